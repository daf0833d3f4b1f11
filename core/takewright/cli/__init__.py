"""The `takewright` command. Each command imports what it needs only when it runs, so that help comes at once."""

import argparse
import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence

from takewright.cli import demo, ego, files, layouts, live, solving, training
from takewright.cli.streams import forgiving_streams
from takewright.errors import TakewrightError
from takewright.runtime.devices import use_device
from takewright.runtime.memory import share_one_heap
from takewright.version import __version__


@forgiving_streams()
def main(arguments: Sequence[str] | None = None) -> int:
    # Arrays make no cycles, and searching the imported modules for them takes a tenth of a short take's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads are never used, but spin as they start
    share_one_heap()
    options = _parse(arguments)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: complain("warning", message)
        try:
            use_device(options.device)
            options.run(options)
        except TakewrightError as error:
            complain("error", error)
            return 1
        except MemoryError:
            complain("error", "there is not enough memory: close other programs, or work on a part with --frames")
            return 1
        except KeyboardInterrupt:
            return 130
    return 0


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="takewright", description="Turns raw motion capture into clean animation.")
    parser.add_argument("--version", action="version", version=__version__)
    parser.set_defaults(device="auto")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for group in (demo, solving, layouts, ego, live, files, training):
        group.add_commands(commands)
    return parser.parse_args(arguments)


def complain(kind: str, message: object) -> None:
    print(f"takewright: {kind}: {printable(message)}", file=sys.stderr)


def printable(text: object) -> str:
    """Escapes what a terminal would act on: names from a file may hold line breaks or terminal codes."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(text))
