"""The `takewright` command."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence

from takewright.cli.arguments import parse
from takewright.cli.streams import forgiving_streams
from takewright.errors import TakewrightError
from takewright.runtime.devices import use_device


@forgiving_streams()
def main(arguments: Sequence[str] | None = None) -> int:
    # Arrays make no cycles, and searching the imported modules for them takes a tenth of a short take's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads are never used, but spin as they start
    options = parse(arguments)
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


def complain(kind: str, message: object) -> None:
    print(f"takewright: {kind}: {printable(message)}", file=sys.stderr)


def printable(text: object) -> str:
    """Names from a file may hold line breaks or terminal codes."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(text))
