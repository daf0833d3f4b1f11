"""Writes a recording as a C3D file: Intel byte order, float samples."""

import io
import struct

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.extras import MEASURED
from takewright.formats.c3d.numbers import BLOCK, SIGNATURE, WORD_MAX
from takewright.formats.c3d.writer_parameters import parameter_section
from takewright.formats.recording import Recording, check_writable

_CHUNK_SAMPLES = 20_000  # small enough to stay in the processor's cache
_INTEGER_RANGE = 32_000  # the C3D manual's steps from the origin to the largest coordinate
_MOST_STEPS = 255  # of a residual


def encode_c3d(recording: Recording) -> bytes:
    check_writable(recording)
    names, computed = recording.names + recording.left_out, recording.extras.computed
    frames, columns = len(recording.points), len(names)
    words, scale = _residual_words(recording, names)
    first = recording.first_frame if 0 <= recording.first_frame < 2**32 - frames else 1
    last = first + frames - 1
    in_a_frame, channels = recording.extras.analog_shape
    analog = recording.extras.analog
    if analog is not None and (len(analog) != frames or in_a_frame * channels > WORD_MAX):
        raise TakewrightError(f"analog data of the shape {analog.shape} cannot be written with {frames:,} frames")

    # The section says where the frames start, which depends on its own length.
    data_block = 2 + len(parameter_section(recording, first, scale, 0)) // BLOCK
    header = struct.pack(
        "<2B5Hf2Hf",
        *(2, SIGNATURE, columns, in_a_frame * channels),
        *(min(first, WORD_MAX), min(last, WORD_MAX), 0),  # TRIAL has the true span
        *(-scale, data_block, in_a_frame, recording.rate),
    )
    file, step = io.BytesIO(), max(_CHUNK_SAMPLES // columns, 1)
    file.write(header.ljust(BLOCK, b"\0") + parameter_section(recording, first, scale, data_block))
    for start in range(0, frames, step):
        span = slice(start, start + step)
        points = np.hstack([recording.points[span], computed.values[span]]) if computed else recording.points[span]
        numbers = _samples(points, words[span])
        if analog is not None:
            numbers = np.hstack([numbers, analog[span].reshape(len(numbers), -1)], dtype="<f4")
        file.write(numbers.data)
    # When the header's count is stuck at its maximum, some readers go on to the end and take padding for frames.
    file.write(bytes(-file.tell() % BLOCK if last < WORD_MAX else 0))
    return file.getvalue()


def _residual_words(recording: Recording, names: tuple[str, ...]) -> tuple[Array, float]:
    """(frames, names), and the file's scale factor, which is both a step of a residual and of an integer coordinate."""
    residuals, points = recording.extras.residuals, recording.points
    if residuals and residuals.step not in (0, 1):  # 1 is what software writes that does not work the factor out
        return residuals.of(names), residuals.step
    reach = np.fmax(np.fmax.reduce(points, axis=None), -np.fmin.reduce(points, axis=None))
    scale = float(reach) / _INTEGER_RANGE if 0 < reach < np.inf else 1 / _INTEGER_RANGE
    if not residuals:
        words = np.where(np.arange(len(names)) < len(recording.names), MEASURED, 0)
        return np.broadcast_to(words, (len(points), len(names))), scale
    words = residuals.of(names)
    if not residuals.step:
        return words, scale
    steps = words & _MOST_STEPS
    scale = max(scale, float(steps.max()) / _MOST_STEPS)
    rescaled = np.rint(np.arange(_MOST_STEPS + 1) / scale).clip(MEASURED, _MOST_STEPS).astype(np.uint16)
    rescaled[0] = 0
    return words - steps + rescaled[steps], scale


def _samples(points: Array, words: Array) -> Array:
    """For each frame, every point's x, y, z and residual word, which is -1 where the point is unseen."""
    samples = np.empty((*points.shape[:2], 4), "<f4")
    samples[..., 3] = words
    for axis in range(3):
        samples[..., axis] = points[..., axis]
    x, y, z, _ = np.moveaxis(np.isfinite(samples), -1, 0)
    samples[~(x & y & z)] = 0, 0, 0, -1
    return samples.reshape(len(points), -1)
