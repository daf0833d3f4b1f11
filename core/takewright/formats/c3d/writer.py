"""Writes a recording as a C3D file: Intel byte order, float samples."""

import io
import struct

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.c3d.numbers import BLOCK, SIGNATURE, WORD_MAX
from takewright.formats.c3d.writer_parameters import FLOAT_SCALE, parameter_section
from takewright.formats.recording import Recording, check_writable

_CHUNK_SAMPLES = 20_000  # small enough to stay in the processor's cache


def encode_c3d(recording: Recording) -> bytes:
    check_writable(recording)
    frames, columns, _ = recording.points.shape
    first = recording.first_frame if 0 <= recording.first_frame < 2**32 - frames else 1
    last = first + frames - 1
    in_a_frame, channels = recording.extras.analog_shape
    analog = recording.extras.analog
    if analog is not None and (len(analog) != frames or in_a_frame * channels > WORD_MAX):
        raise TakewrightError(f"analog data of the shape {analog.shape} cannot be written with {frames:,} frames")

    # The section says where the frames start, which depends on its own length.
    data_block = 2 + len(parameter_section(recording, first, 0)) // BLOCK
    header = struct.pack(
        "<2B5Hf2Hf",
        *(2, SIGNATURE, columns, in_a_frame * channels),
        *(min(first, WORD_MAX), min(last, WORD_MAX), 0),  # TRIAL has the true span
        *(FLOAT_SCALE, data_block, in_a_frame, recording.rate),
    )
    file, step = io.BytesIO(), max(_CHUNK_SAMPLES // columns, 1)
    file.write(header.ljust(BLOCK, b"\0") + parameter_section(recording, first, data_block))
    for start in range(0, frames, step):
        numbers = _samples(recording.points[start : start + step])
        if analog is not None:
            numbers = np.hstack([numbers, analog[start : start + step].reshape(len(numbers), -1)], dtype="<f4")
        file.write(numbers.data)
    # When the header's count is stuck at its maximum, some readers go on to the end and take padding for frames.
    file.write(bytes(-file.tell() % BLOCK if last < WORD_MAX else 0))
    return file.getvalue()


def _samples(points: Array) -> Array:
    """For each frame, every point's x, y, z and residual, which is -1 where the point is unseen."""
    samples = np.zeros((*points.shape[:2], 4), "<f4")
    for axis in range(3):
        samples[..., axis] = points[..., axis]
    x, y, z, _ = np.moveaxis(np.isfinite(samples), -1, 0)
    samples[~(x & y & z)] = 0, 0, 0, -1
    return samples.reshape(len(points), -1)
