"""Interpolation between samples and across gaps, of vectors and of rotations. Ends are held."""

import numpy as np

from takewright.arrays import Array
from takewright.maths.quaternions import slerp
from takewright.maths.series import neighbours, per_frame


def bracket(wanted: Array, times: Array) -> tuple[Array, Array, Array]:
    """For each wanted time, the indices of the ascending `times` on either side, and how far between them it is."""
    after = np.searchsorted(times, wanted, "right")
    before = np.maximum(after - 1, 0)
    after = np.minimum(after, len(times) - 1)
    widths = np.where(after > before, times[after] - times[before], np.inf)
    return before, after, (wanted - times[before]) / widths


def interpolate(wanted: Array, times: Array, values: Array) -> Array:
    """(W, ...) at the `wanted` times, from `values` (N, ...) at `times`."""
    before, after, share = bracket(wanted, times)
    return values[before] + per_frame(share, values) * (values[after] - values[before])


def upsample(values: Array, stride: int) -> Array:
    """With `stride` rows for each step between rows of `values`, along a Catmull-Rom spline through them."""
    if stride == 1 or len(values) == 1:
        return values
    slopes = np.gradient(values, axis=0)[:, None]
    rise = np.diff(values, axis=0)[:, None]
    share = per_frame(np.arange(stride) / stride, values).astype(values.dtype)
    bulge = (1 - share) * (slopes[:-1] - rise) - share * (slopes[1:] - rise)
    between = values[:-1, None] + share * (rise + (1 - share) * bulge)
    return np.concatenate([between.reshape(-1, *values.shape[1:]), values[-1:]])


def interpolate_rotations(wanted: Array, times: Array, rotations: Array) -> Array:
    """(W, ..., 3, 3) at the `wanted` times, by slerp between `rotations` (N, ..., 3, 3) at `times`."""
    before, after, share = bracket(wanted, times)
    return slerp(rotations[before], rotations[after], per_frame(share, rotations[..., 0, 0]))


def fill_linear(values: Array, seen: Array, axis: int = 0) -> Array:
    """`values` (..., D) with straight lines over what is not `seen` (...). Time is that `axis` of `seen`."""
    axis %= seen.ndim
    values = np.moveaxis(values, axis, 0)
    seen = np.moveaxis(seen, axis, 0)
    count = len(seen)
    previous, following = neighbours(seen)
    before = np.where(previous < 0, following, previous)
    after = np.where(following == count, previous, following)
    start = np.take_along_axis(values, before.clip(0, count - 1)[..., None], 0)
    stop = np.take_along_axis(values, after.clip(0, count - 1)[..., None], 0)
    frames = per_frame(np.arange(count), seen)
    share = np.clip((frames - before) / np.maximum(after - before, 1), 0, 1).astype(values.dtype)
    return np.moveaxis(start + share[..., None] * (stop - start), 0, axis)
