"""Opens inputs with care, and writes outputs whole or not at all."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from takewright.errors import TakewrightError
from takewright.storage import limits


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


def check_readable(path: Path) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise TakewrightError("it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not a regular file")
    if not status.st_size:
        raise TakewrightError("it is empty")
    limits.check_bytes(status.st_size)


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """Every file is written beside its place first, and moved there only when all have been."""
    drafts = {path: path.with_name(f".{os.getpid()}-{index}.part") for index, path in enumerate(contents)}
    try:
        for path, draft in drafts.items():
            if path.is_dir():
                raise TakewrightError(f"cannot write {path}: it is a folder")
            draft.write_bytes(contents[path])
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise TakewrightError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for draft in filter(Path.exists, drafts.values()):
            draft.unlink()
