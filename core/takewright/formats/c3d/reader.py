"""Reads the markers of a C3D file."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from takewright.arrays import Array
from takewright.formats.c3d.extras import read_extras
from takewright.formats.c3d.header import Header, read_header
from takewright.formats.c3d.parameters import Parameters
from takewright.formats.computed_points import left_out, marker_columns
from takewright.formats.recording import Recording, is_gap, units_named, unnamed

_COMPUTED_GROUPS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS", "MODELED_MARKERS")
_CHUNK_BYTES = 2**20


def read_c3d(path: Path) -> Recording:
    with path.open("rb") as file:
        header = read_header(file, path.stat().st_size)
        parameters = header.parameters
        labels = parameters.texts("POINT:LABELS")[: header.columns]
        labels += [""] * (header.columns - len(labels))
        kept = marker_columns(labels, parameters.texts("POINT:DESCRIPTIONS"), _declared_computed(parameters))
        points, analog = _read_frames(file, header, kept)
    subjects = _subjects_by_prefix(parameters)
    names = tuple(_with_subject(labels[column], subjects) or unnamed(column) for column in kept)
    units = units_named(next(iter(parameters.texts("POINT:UNITS")), ""))
    extras, computed = read_extras(header, analog), left_out(labels, kept)
    return Recording(points, header.rate, names, units, header.first_frame, header.missing_frames, extras, computed)


def _read_frames(file: BinaryIO, header: Header, kept: list[int]) -> tuple[Array, Array]:
    """The kept points, and (frames, analog samples)."""
    processor = header.parameters.processor
    decode, scale = (processor.floats, 1.0) if header.scale < 0 else (processor.integers, header.scale)
    points = np.empty((header.frames, len(kept), 3))
    analog = np.empty((header.frames, header.analog_samples), np.float32)
    step = max(_CHUNK_BYTES // header.frame_bytes, 1)
    file.seek(header.data_start)
    for start in range(0, header.frames, step):
        chunk = points[start : start + step]
        numbers = decode(file.read(len(chunk) * header.frame_bytes)).reshape(len(chunk), -1)
        samples = numbers[:, : 4 * header.columns].reshape(len(chunk), -1, 4).take(kept, axis=1)
        with np.errstate(invalid="ignore"):  # any bit pattern may turn up, signalling NaNs too
            analog[start : start + step] = numbers[:, 4 * header.columns :]
            chunk[:] = samples[..., :3]
            chunk *= scale
            chunk[(samples[..., 3] < 0) | is_gap(chunk)] = np.nan
    return points, analog


def _declared_computed(parameters: Parameters) -> set[str]:
    groups = {*_COMPUTED_GROUPS, *map(str.upper, parameters.texts("POINT:TYPE_GROUPS"))} - {"MARKERS", "LABELS"}
    return {name for group in groups for name in parameters.texts(f"POINT:{group}") if name}


def _subjects_by_prefix(parameters: Parameters) -> dict[str, str]:
    """For the prefixes that do not end in a colon already, such as "Anna_"."""
    if not parameters.number("SUBJECTS:USES_PREFIXES"):
        return {}
    pairs = zip(parameters.texts("SUBJECTS:LABEL_PREFIXES"), parameters.texts("SUBJECTS:NAMES"), strict=False)
    return {prefix: subject for prefix, subject in pairs if prefix and subject and not prefix.endswith(":")}


def _with_subject(label: str, subjects: dict[str, str]) -> str:
    prefix = max(filter(label.startswith, subjects), key=len, default="")
    return f"{subjects[prefix]}:{label.removeprefix(prefix)}" if prefix and ":" not in label else label
