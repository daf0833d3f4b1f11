"""Lets one process at a time change a file. The system frees the lock if its holder is killed."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from takewright.errors import TakewrightError

_PATIENCE = 300  # seconds in all
_PAUSE = 0.02  # seconds between tries


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """The lock is a hidden file beside `path`, which is there only while it is in use."""
    lock = path.with_name(f".{path.name}.lock")
    deadline = time.monotonic() + _PATIENCE
    try:
        while (handle := _try_to_acquire(lock)) is None:
            if time.monotonic() > deadline:
                raise TakewrightError(f"cannot write {path}: another process has held it for {_PATIENCE} s")
            time.sleep(_PAUSE)
    except OSError as error:
        raise TakewrightError(f"cannot write {path}: {error.strerror}") from error
    try:
        yield
    finally:
        _release(lock, handle)


if sys.platform == "win32":
    import msvcrt

    from takewright.storage.files import patiently

    def _try_to_acquire(lock: Path) -> int | None:
        handle = patiently(lambda: os.open(lock, os.O_RDWR | os.O_CREAT))  # its last holder may be deleting it
        with suppress(OSError):  # held by another; Wine gives that no errno
            msvcrt.locking(handle, msvcrt.LK_NBLCK, 1)
            return handle
        os.close(handle)
        return None

    def _release(lock: Path, handle: int) -> None:
        msvcrt.locking(handle, msvcrt.LK_UNLCK, 1)
        os.close(handle)
        with suppress(OSError):  # someone who waits has it open
            lock.unlink()

else:
    import fcntl

    def _try_to_acquire(lock: Path) -> int | None:
        handle = os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(os.fstat(handle), lock.stat()):  # its last holder may have deleted it meanwhile
                return handle
        except OSError as error:
            if error.errno in (errno.ENOLCK, errno.ENOTSUP, errno.ENOSYS):  # some network drives have no locks
                return handle
        os.close(handle)
        return None

    def _release(lock: Path, handle: int) -> None:
        with suppress(OSError):
            lock.unlink()
        os.close(handle)
