"""Opens inputs with care, and writes outputs whole or not at all."""

import secrets
import stat
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from takewright.errors import TakewrightError
from takewright.storage import limits

Result = TypeVar("Result")
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)  # seconds


@contextmanager
def naming_faults(path: str | Path) -> Iterator[None]:
    """Turns each fault in reading a file into a one-line error that names it."""
    name = str(path) if str(path).isprintable() else repr(str(path))
    try:
        yield
    except TakewrightError as error:
        raise TakewrightError(f"cannot read {name}: {error}") from error
    except FileNotFoundError as error:
        raise TakewrightError(f"cannot read {name}: there is no such file") from error
    except OSError as error:
        raise TakewrightError(f"cannot read {name}: {error.strerror or error}") from error
    except MemoryError as error:
        raise TakewrightError(f"cannot read {name}: there is not enough memory to hold it") from error


def check_readable(path: Path, is_streamed: bool = False) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise TakewrightError("it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not a regular file")
    if not status.st_size:
        raise TakewrightError("it is empty")
    limits.check_count(status.st_size, limits.MAX_STREAMED_BYTES if is_streamed else limits.MAX_BYTES, "bytes")


def patiently(action: Callable[[], Result]) -> Result:
    """Windows refuses a file while it is open or being renamed, as by a virus scanner. That is usually soon over."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """Every file is written beside its place first, and moved there only when all have been."""
    drafts = {path: path.with_name(f".{secrets.token_hex(8)}.part") for path in contents}
    try:
        for path, draft in drafts.items():
            if path.is_dir():
                raise TakewrightError(f"cannot write {path}: it is a folder")
            draft.write_bytes(contents[path])
        # One file that is open or read-only must not leave the others half new and half old.
        for path in drafts:
            if len(drafts) > 1 and path.exists():
                patiently(partial(_probe, path))
        for path, draft in drafts.items():
            patiently(partial(draft.replace, path))
    except OSError as error:
        may_be_open = isinstance(error, PermissionError) and path.exists()
        hint = "; is it open in another program?" if may_be_open else ""
        raise TakewrightError(f"cannot write {path}: {error.strerror}{hint}") from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _probe(path: Path) -> None:
    """Fails, on Windows, if the file could not be replaced. It changes nothing."""
    if sys.platform == "win32":
        path.open("r+b").close()
        path.rename(path)
