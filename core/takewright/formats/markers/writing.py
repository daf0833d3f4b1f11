"""Encodes a recording in the format that a path's suffix names."""

import warnings
from pathlib import Path

from takewright.errors import TakewrightError
from takewright.formats.c3d.writer import encode_c3d
from takewright.formats.recording import Recording
from takewright.formats.text.trc_writer import encode_trc

WRITTEN_SUFFIXES = (".c3d", ".trc")


def written_suffix(path: Path) -> str:
    if path.suffix.lower() not in WRITTEN_SUFFIXES:
        raise TakewrightError(f"cannot write {path}: its name must end in {' or '.join(WRITTEN_SUFFIXES)}")
    return path.suffix.lower()


def encode_recording(recording: Recording, path: Path) -> bytes:
    if written_suffix(path) == ".c3d":
        return encode_c3d(recording)
    extras = recording.extras
    held = {"analog data": extras.analog is not None, "events": extras.events, "timecode": extras.timecode}
    if lost := [what for what, is_held in held.items() if is_held]:
        warnings.warn(f"TRC has no place for {', '.join(lost)}: write a C3D to keep them", stacklevel=2)
    return encode_trc(recording, path.name)
