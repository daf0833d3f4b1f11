"""Opens a marker file of any format that we read."""

import stat
from pathlib import Path

import numpy as np

from takewright.errors import TakewrightError
from takewright.formats import limits
from takewright.formats.c3d_reader import read_c3d
from takewright.formats.recording import Recording
from takewright.formats.trc_reader import read_trc

READERS = {".c3d": read_c3d, ".trc": read_trc}


def read_recording(path: str | Path) -> Recording:
    """The format goes by the suffix. Every fault is a one-line TakewrightError that names the file."""
    name = str(path) if str(path).isprintable() else repr(str(path))
    try:
        return _read(Path(path))
    except TakewrightError as error:
        raise TakewrightError(f"cannot read {name}: {error}") from error
    except FileNotFoundError as error:
        raise TakewrightError(f"cannot read {name}: there is no such file") from error
    except OSError as error:
        raise TakewrightError(f"cannot read {name}: {error.strerror or error}") from error
    except MemoryError as error:
        raise TakewrightError(f"cannot read {name}: there is not enough memory to hold it") from error


def _read(path: Path) -> Recording:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise TakewrightError("it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not a regular file")
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise TakewrightError(f"unknown file type {path.suffix!r}: choose from {', '.join(READERS)}")
    if not status.st_size:
        raise TakewrightError("it is empty")
    limits.check_bytes(status.st_size)
    recording = reader(path)
    if not len(recording.points):
        raise TakewrightError("it holds no frames")
    if np.isnan(recording.points[..., 0]).all():
        raise TakewrightError("it holds no points: no marker is seen in any frame")
    return recording
