"""The command line's grammar. A command imports what it needs only when it runs, so that help comes at once."""

import argparse
from collections.abc import Sequence

from takewright.cli import demo, ego, files, layouts, solving, training
from takewright.version import __version__


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="takewright", description="Turns raw motion capture into clean animation.")
    parser.add_argument("--version", action="version", version=__version__)
    parser.set_defaults(device="auto")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for group in (demo, solving, layouts, ego, files, training):
        group.add_commands(commands)
    return parser.parse_args(arguments)
