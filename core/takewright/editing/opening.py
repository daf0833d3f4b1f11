"""Opens whatever file the artist drops on Blender."""

from pathlib import Path
from typing import Unpack

from takewright.editing.documents import ReadOptions
from takewright.editing.files import read_take
from takewright.editing.session import Session
from takewright.runtime.progress import Progress, silent


def open_take(
    path: Path, rate: float | None, engine: str | None, progress: Progress = silent, **options: Unpack[ReadOptions]
) -> Session:
    """Reads a file of markers, or a headset's whole recording."""
    if path.suffix.lower() not in (".c3d", ".trc"):  # which need not wait for SciPy
        from takewright.egocentric.reading import is_headset_recording, read_ego

        if is_headset_recording(path):
            progress("Reading", 0)
            return Session(read_ego(path, rate=rate, units=options.get("units"), engine=engine))
    return read_take(path, progress, rate, **options)
