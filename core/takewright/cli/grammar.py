"""The parts that commands share on the command line."""

import argparse
from collections.abc import Callable

from takewright.runtime.devices import CHOICES

Commands = argparse._SubParsersAction

MARKER_FILE = "a C3D, TRC, Motive CSV, Vicon CSV or Qualisys TSV file"

DEVICE = argparse.ArgumentParser(add_help=False)
DEVICE.add_argument("--device", choices=CHOICES, default="auto", help="auto, the default, takes a GPU if one works")

READING = argparse.ArgumentParser(add_help=False, parents=[DEVICE])
READING.add_argument("--up", metavar="AXIS", help="X, Y or Z, or as in --up=-Y (default: worked out)")
READING.add_argument("--units", help="mm, cm, m, in or ft (default: worked out)")

LABELLING = argparse.ArgumentParser(add_help=False, parents=[READING])
LABELLING.add_argument("--layout", metavar="NAME|FILE", help="the marker set (default: recognised, or found)")
LABELLING.add_argument("--actors", type=int, metavar="N", help="how many people there are (default: counted)")


def command(
    group: Commands, name: str, run: Callable[[argparse.Namespace], None], about: str, *parents: argparse.ArgumentParser
) -> argparse.ArgumentParser:
    added = group.add_parser(name, help=about, description=about, parents=parents)
    added.set_defaults(run=run)
    return added
