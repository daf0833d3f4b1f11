"""The parts that commands share on the command line."""

import argparse
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from takewright.runtime.devices import CHOICES

if TYPE_CHECKING:
    from takewright.exporting import Output

Commands = argparse._SubParsersAction

MARKER_FILE = "a C3D, TRC, CSV, TSV, CSM or Visual3D file"

DEVICE = argparse.ArgumentParser(add_help=False)
DEVICE.add_argument(
    "--device", choices=CHOICES, default="auto", help="auto, the default, takes a GPU for very long takes"
)

RATE = argparse.ArgumentParser(add_help=False)
RATE.add_argument("--rate", type=float, metavar="FPS", help="of a file that states none")

READING = argparse.ArgumentParser(add_help=False, parents=[DEVICE, RATE])
READING.add_argument("--up", metavar="AXIS", help="X, Y or Z, or as in --up=-Y (default: worked out)")
READING.add_argument("--units", help="mm, cm, m, in or ft (default: worked out)")
READING.add_argument("--handed", choices=("left", "right"), help="of the file's axes (default: worked out)")

LABELLING = argparse.ArgumentParser(add_help=False, parents=[READING])
LABELLING.add_argument(
    "--layout", metavar="NAME|FILE", help="the marker set (default: recognised, or else made from the take)"
)
LABELLING.add_argument("--actors", type=int, metavar="N", help="how many people there are (default: counted)")
LABELLING.add_argument("--trust-labels", action="store_true", help="take the file's own labels as they are")
LABELLING.add_argument("--no-recognise", action="store_true", help="do not look for a built-in layout")


def mirrored_of(options: argparse.Namespace) -> bool | None:
    return options.handed == "left" if options.handed else None


def _frame_numbers(text: str) -> tuple[int | None, int | None]:
    found = re.fullmatch(r"(-?\d+)?:(-?\d+)?", text)
    if not found:
        raise argparse.ArgumentTypeError(f"write FIRST:LAST, as in 100:400 or 100:, not {text!r}")
    first, last = (int(number) if number else None for number in found.groups())
    return first, last


RANGE = argparse.ArgumentParser(add_help=False)
RANGE.add_argument(
    "--frames",
    type=_frame_numbers,
    default=(None, None),
    metavar="FIRST:LAST",
    help="use only these, both included, as `info` numbers them",
)

REPLACING = argparse.ArgumentParser(add_help=False)
REPLACING.add_argument(
    "--overwrite", action="store_true", help="also replace files that may be someone's work; never an input"
)

WRITING = argparse.ArgumentParser(add_help=False, parents=[RANGE, REPLACING])
_add = WRITING.add_argument_group("output").add_argument
_add("--out-rate", type=float, metavar="FPS", help="resample to this rate (default: the take's)")
_add("--out-up", metavar="AXIS", help="default: Y for BVH, and the take's for markers")
_add("--out-units", metavar="UNITS", help="default: cm for BVH, and the take's for markers")

ROTATION_ORDER = argparse.ArgumentParser(add_help=False)
ROTATION_ORDER.add_argument(
    "--rotation-order", metavar="ORDER", help="of every bone in the BVH, such as ZXY (default: each bone's safest)"
)


def output_of(options: argparse.Namespace) -> "Output":
    from takewright.exporting import Output

    given = vars(options)
    return Output(
        given.get("out_rate"),
        given.get("out_up"),
        given.get("out_units"),
        given.get("t_pose", False),
        given.get("rotation_order"),
    )


def add_command(
    group: Commands, name: str, run: Callable[[argparse.Namespace], None], about: str, *parents: argparse.ArgumentParser
) -> argparse.ArgumentParser:
    added = group.add_parser(name, help=about, description=about, parents=parents)
    added.set_defaults(run=run)
    return added
