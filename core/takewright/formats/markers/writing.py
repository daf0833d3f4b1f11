"""Encodes a recording in the format that a path's suffix names, and in other units and axes if asked."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.extras import FLOAT, Extras
from takewright.formats.c3d.parameters import Parameters, Processor, declared_points
from takewright.formats.c3d.writer import encode_c3d
from takewright.formats.computed_points import PointKind, kinds_of
from takewright.formats.recording import Recording
from takewright.formats.text.trc import encode_trc
from takewright.storage import limits
from takewright.storage.ledger import MARKERS
from takewright.storage.output_paths import check_suffix


def encode_recording(recording: Recording, path: Path, is_compact: bool = False) -> bytes:
    """Tracklets that share a column get their own again, except in a compact C3D or where that would be too large."""
    check_suffix(path, MARKERS.suffixes)
    is_too_wide = not limits.is_shape(len(recording.points), len(recording.file_names))
    if path.suffix.lower() == ".c3d":
        return encode_c3d(recording, is_compact or is_too_wide)
    extras = recording.extras
    loses_names = is_too_wide and recording.shared
    if loses_names:
        recording = replace(recording, shared=None)
    recording, unknown = _with_computed_columns(recording)
    held: dict[str, object] = {
        "analog data": extras.analog is not None,
        "events": extras.events,
        "timecode": extras.timecode,
        f"{unknown} computed points that would pass for markers": unknown,
        "the names of so many unlabelled tracklets": loses_names,
    }
    lost = [what for what, is_held in held.items() if is_held]
    if lost:
        warnings.warn(f"TRC has no place for {', '.join(lost)}: write a C3D to keep them", stacklevel=2)
    return encode_trc(recording, path.name)


def _with_computed_columns(recording: Recording) -> tuple[Recording, int]:
    """For a format that can mark a computed point only by its name. Also counts those whose name does not."""
    computed = recording.extras.computed
    if not computed:
        return recording, 0
    kinds = kinds_of(recording.names + computed.names)[len(recording.names) :]
    known = [column for column, kind in enumerate(kinds) if kind is not PointKind.MARKER]
    added = tuple(computed.names[column] for column in known)
    points = np.hstack([recording.points, computed.values[:, known]])
    shared = recording.shared and recording.shared.followed_by(added)
    return replace(recording, points=points, names=recording.names + added, shared=shared), len(kinds) - len(known)


def transform_extras(extras: Extras, matrix: Array) -> Extras:
    """`matrix` (3, 3) takes positions, as rows, from the old units and axes to the new. Only positions change."""
    scale = float(np.abs(matrix).max())
    parameters = dict(extras.parameters)
    source = Parameters(Processor.INTEL, extras.parameters)
    # A platform's corners lie in the room, and its origin in its own axes.
    for key, change in (("FORCE_PLATFORM:CORNERS", matrix), ("FORCE_PLATFORM:ORIGIN", scale * np.eye(3))):
        numbers = source.numbers(key)
        if numbers and parameters[key].kind == FLOAT and len(numbers) % 3 == 0:
            moved = np.reshape(numbers, (-1, 3)) @ change
            parameters[key] = replace(parameters[key], data=moved.astype("<f4").tobytes())
    if not np.allclose(matrix, scale * np.eye(3)):
        parameters = {key: value for key, value in parameters.items() if not key.endswith("_SCREEN")}
    if not np.isclose(scale, 1) and source.number("FORCE_PLATFORM:USED"):
        warnings.warn("the force platforms' moment channels stay in their old units of length", stacklevel=2)
    computed = extras.computed
    if computed:
        kinds = kinds_of(computed.names, (), *declared_points(source))
        is_position = np.array([kind is not PointKind.QUANTITY for kind in kinds])
        computed = replace(computed, values=np.where(is_position[:, None], computed.values @ matrix, computed.values))
    residuals = extras.residuals
    if residuals:
        residuals = replace(residuals, step=residuals.step * scale)
    return replace(extras, parameters=parameters, computed=computed, residuals=residuals)
