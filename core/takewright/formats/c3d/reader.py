"""Reads the markers of a C3D file."""

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from takewright.arrays import Array
from takewright.extras import Residuals
from takewright.formats.c3d.extras import read_extras
from takewright.formats.c3d.header import Header, read_header
from takewright.formats.c3d.numbers import WORD_MAX
from takewright.formats.c3d.point_labels import declared_points, subjects_by_prefix, with_subject
from takewright.formats.computed_points import Kind, kinds_of, marker_columns
from takewright.formats.recording import Recording, computed_points, is_gap, units_named, unnamed

_CHUNK_BYTES = 2**20


def read_c3d(path: Path) -> Recording:
    with path.open("rb") as file:
        header = read_header(file, path.stat().st_size)
        parameters = header.parameters
        labels = (parameters.texts("POINT:LABELS") + [""] * header.columns)[: header.columns]
        subjects, descriptions = subjects_by_prefix(parameters), parameters.texts("POINT:DESCRIPTIONS")
        names = [with_subject(label, subjects) or unnamed(column) for column, label in enumerate(labels)]
        declared, quantities = ({with_subject(one, subjects) for one in group} for group in declared_points(parameters))
        kinds = kinds_of(names, descriptions, declared, quantities)
        may_be_zero = np.array([kind in (Kind.AXIS, Kind.QUANTITY) for kind in kinds])
        points, words, seen, analog = _read_frames(file, header, may_be_zero)
    kept = marker_columns(names, descriptions, declared, quantities, seen.tolist())
    order = kept + sorted(set(range(len(names))) - set(kept))
    extras = replace(
        read_extras(header, analog),
        descriptions={name: text for name, text in zip(names, descriptions, strict=False) if text},
        residuals=Residuals(tuple(names[column] for column in order), words.take(order, axis=1), abs(header.scale)),
        computed=computed_points(points, names, kept),
    )
    return Recording(
        points if len(kept) == len(names) else points.take(kept, axis=1),
        header.rate,
        tuple(names[column] for column in kept),
        units_named(next(iter(parameters.texts("POINT:UNITS")), "")),
        header.first_frame,
        extras,
        header.findings,
    )


def _read_frames(file: BinaryIO, header: Header, may_be_zero: Array) -> tuple[Array, Array, Array, Array]:
    """The points, their residual words, which columns are ever seen, and (frames, analog samples)."""
    processor = header.parameters.processor
    decode, scale = (processor.floats, 1.0) if header.scale < 0 else (processor.integers, header.scale)
    points, seen = np.empty((header.frames, header.columns, 3)), np.zeros(header.columns, bool)
    words = np.empty(points.shape[:2], np.uint16)
    analog = np.empty((header.frames, header.analog_samples), np.float32)
    step = max(_CHUNK_BYTES // header.frame_bytes, 1)
    file.seek(header.data_start)
    for start in range(0, header.frames, step):
        chunk = points[start : start + step]
        numbers = decode(file.read(len(chunk) * header.frame_bytes)).reshape(len(chunk), -1)
        samples = numbers[:, : 4 * header.columns].reshape(len(chunk), -1, 4)
        with np.errstate(invalid="ignore"):  # any bit pattern may turn up, signalling NaNs too
            analog[start : start + step] = numbers[:, 4 * header.columns :]
            chunk[:] = samples[..., :3]
            chunk *= scale
            gaps, fourth = is_gap(chunk), samples[..., 3].astype(np.float32)
            gaps[:, may_be_zero] &= chunk[:, may_be_zero].any(-1)
            gaps |= fourth < 0
            chunk[gaps] = np.nan
            words[start : start + step] = np.where(~gaps & (fourth <= WORD_MAX), fourth, 0)
        seen |= ~gaps.all(0)
    return points, words, seen, analog
