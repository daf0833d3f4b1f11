"""Opens a marker file of any format that we read."""

from pathlib import Path

import numpy as np

from takewright.errors import TakewrightError
from takewright.formats.c3d.reader import read_c3d
from takewright.formats.recording import Recording, no_frames, warn_of_damage
from takewright.formats.text.exports import read_export
from takewright.formats.text.trc_reader import read_trc
from takewright.storage.files import check_readable, naming_faults

READERS = {".c3d": read_c3d, ".trc": read_trc, ".csv": read_export, ".tsv": read_export}


def read_recording(path: str | Path) -> Recording:
    """The format goes by the suffix. Every fault is a one-line TakewrightError that names the file."""
    with naming_faults(path):
        check_readable(Path(path))
        suffix = Path(path).suffix
        if suffix.lower() not in READERS:
            raise TakewrightError(f"unknown file type {suffix!r}: choose from {', '.join(READERS)}")
        recording = READERS[suffix.lower()](Path(path))
        if not len(recording.points):
            raise no_frames(0)
        if np.isnan(recording.points[..., 0]).all():
            raise TakewrightError("it holds no points: no marker is seen in any frame")
        return recording


def read_and_warn(path: str | Path) -> Recording:
    """As `read_recording`, with a warning for each of its findings."""
    recording = read_recording(path)
    warn_of_damage(path, recording.findings)
    return recording
