"""Encodes a recording in the format that a path's suffix names."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from takewright.formats.c3d.writer import encode_c3d
from takewright.formats.computed_points import Kind, kinds_of
from takewright.formats.recording import Recording
from takewright.formats.text.trc_writer import encode_trc
from takewright.storage.ledger import MARKERS
from takewright.storage.output_paths import check_suffix


def encode_recording(recording: Recording, path: Path) -> bytes:
    check_suffix(path, MARKERS.suffixes)
    if path.suffix.lower() == ".c3d":
        return encode_c3d(recording)
    extras = recording.extras
    recording, unknown = _with_computed_columns(recording)
    held: dict[str, object] = {
        "analog data": extras.analog is not None,
        "events": extras.events,
        "timecode": extras.timecode,
    }
    held[f"{unknown} computed points that would pass for markers"] = unknown
    if lost := [what for what, is_held in held.items() if is_held]:
        warnings.warn(f"TRC has no place for {', '.join(lost)}: write a C3D to keep them", stacklevel=2)
    return encode_trc(recording, path.name)


def _with_computed_columns(recording: Recording) -> tuple[Recording, int]:
    """For a format that can mark a computed point only by its name. Also counts those whose name does not."""
    if not (computed := recording.extras.computed):
        return recording, 0
    kinds = kinds_of(recording.names + computed.names)[len(recording.names) :]
    known = [column for column, kind in enumerate(kinds) if kind is not Kind.MARKER]
    names = recording.names + tuple(computed.names[column] for column in known)
    points = np.hstack([recording.points, computed.values[:, known]])
    return replace(recording, points=points, names=names), len(kinds) - len(known)
