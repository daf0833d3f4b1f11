"""`takewright train`."""

from argparse import Namespace
from pathlib import Path

from takewright.cli.grammar import Commands, add_command
from takewright.errors import TakewrightError


def add_commands(commands: Commands) -> None:
    trained = add_command(commands, "train", train, "train a network; needs the `train` extra")
    trained.add_argument(
        "model",
        choices=["body", "hand", "membership", "solver", "ego", "up", "surface", "graphs"],
        help="`surface` bakes the body template, and `graphs` exports the graphs that need no training",
    )
    trained.add_argument("--motion", type=Path, metavar="FOLDER", help="the motion corpus")
    trained.add_argument("--weights", type=Path, default=Path("weights"), metavar="FOLDER", help="default: %(default)s")
    trained.add_argument("--steps", type=int, help="in all; default: as many as the shipped weights had")
    trained.add_argument("--seed", type=int, default=0)
    trained.add_argument("--device", dest="trainer", choices=["auto", "cpu", "cuda"], default="auto")
    trained.add_argument("--fresh", action="store_true", help="start from random weights")


def train(options: Namespace) -> None:
    try:
        from takewright.training.run import run

        run(options.model, options.motion, options.weights, options.steps, options.seed, options.trainer, options.fresh)
    except ModuleNotFoundError as error:
        raise TakewrightError(f'training needs {error.name}: in a checkout, run pip install ".[train,body]"') from error
