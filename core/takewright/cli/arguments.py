"""The command line's grammar."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from takewright import __version__


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="takewright", description="Turns raw motion capture into clean animation.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    reading = argparse.ArgumentParser(add_help=False)
    reading.add_argument("--up", metavar="AXIS", help="X, Y or Z, or as in --up=-Y (default: worked out)")
    reading.add_argument("--units", help="mm, cm, m, in or ft (default: worked out)")
    labelling = argparse.ArgumentParser(add_help=False, parents=[reading])
    labelling.add_argument("--layout", metavar="NAME|FILE", help="the marker set (default: recognised, or found)")
    labelling.add_argument("--actors", type=int, metavar="N", help="how many people there are (default: counted)")

    def command(
        group: argparse._SubParsersAction, name: str, run: str, about: str, *parents: argparse.ArgumentParser
    ) -> argparse.ArgumentParser:
        added = group.add_parser(name, help=about, description=about, parents=parents)
        added.set_defaults(run=run)
        return added

    demo = command(commands, "demo", "demo", "make a raw take, solve it, and say how well that went")
    demo.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="default: a new folder, takewright-demo")

    solve = command(commands, "solve", "solve", "label takes and solve their skeletons", labelling)
    solve.add_argument("takes", nargs="+", type=Path, metavar="TAKE", help="a C3D or TRC file")
    solve.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.bvh", help="a folder for several takes")
    solve.add_argument("--labelled", type=Path, metavar="OUT.c3d", help="also write the labelled markers")
    solve.add_argument("--report", type=Path, metavar="OUT.json", help="also write doubtful ranges and mended swaps")
    solve.add_argument(
        "--actor", type=Path, action="append", default=[], metavar="FILE", help="from `calibrate`; one for each actor"
    )
    solve.add_argument("--lock-feet", action="store_true", help="pin planted feet to the ground")

    label = command(commands, "label", "label", "name the markers of a take", labelling)
    label.add_argument("take", type=Path, metavar="TAKE")
    label.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.c3d")
    label.add_argument("--report", type=Path, metavar="OUT.json", help="also write doubtful ranges and mended swaps")

    calibrate = command(commands, "calibrate", "calibrate", "measure an actor, for use in all their takes", labelling)
    calibrate.add_argument("take", type=Path, metavar="TAKE")
    calibrate.add_argument("-o", "--output", type=Path, required=True, metavar="ACTOR.json")

    layout = commands.add_parser("layout", help="list or learn marker sets").add_subparsers(
        required=True, metavar="ACTION"
    )
    command(layout, "list", "list_layouts", "show the built-in layouts")
    learn = command(layout, "learn", "learn_layout", "make a layout from labelled takes", reading)
    learn.add_argument("takes", nargs="+", type=Path, metavar="LABELLED")
    learn.add_argument("-o", "--output", type=Path, required=True, metavar="LAYOUT.json")

    train = command(commands, "train", "train", "train a network; needs the `train` extra")
    train.add_argument("model", choices=["body", "hand", "solver", "surface"], help="`surface` bakes the body template")
    train.add_argument("--motion", type=Path, metavar="FOLDER", help="the motion corpus")
    train.add_argument("--weights", type=Path, default=Path("weights"), metavar="FOLDER", help="default: %(default)s")
    train.add_argument("--steps", type=int, help="in all; default: as many as the shipped weights had")
    train.add_argument("--seed", type=int, default=0)
    train.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    train.add_argument("--fresh", action="store_true", help="start from random weights")
    return parser.parse_args(arguments)
