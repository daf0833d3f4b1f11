"""Spreads corrections over time, so that they start and stop gently."""

from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from takewright.arrays import Array
from takewright.maths.series import neighbours, per_frame, smoothstep


def eased(values: Array, known: Array, width: int) -> Array:
    """`values` where they are `known`. Elsewhere they die away over `width` frames, with no kink where they stop."""
    count = len(known)
    before, after = neighbours(known)
    is_between = (before >= 0) & (after < count)
    widths = np.where(is_between, np.clip(after - before, 1, width), width)
    result = np.where(per_frame(known, values), values, 0.0)
    for edges, inward in ((before, -1), (after, 1)):
        away = np.abs(np.arange(count) - edges)
        frames = np.flatnonzero(~known & (edges >= 0) & (edges < count) & (away < width))
        away = away[frames]
        edges, nearest = np.unique(edges[frames], return_inverse=True)
        slopes = _measure_edge_slopes(values, known, edges, inward)
        hold = 1 - smoothstep(away / widths[frames])
        coast = away * np.maximum(1 - away / np.minimum(widths[frames], width / 2), 0) ** 2
        result[frames] += per_frame(hold, values) * values[edges][nearest] + per_frame(coast, values) * slopes[nearest]
    return result


def _measure_edge_slopes(values: Array, known: Array, edges: Array, inward: int) -> Array:
    """The outward slope at each edge: the median of five steps, so that one bad frame does not throw the curve."""
    frames = np.clip(edges + inward * np.arange(6)[:, None], 0, len(known) - 1)
    is_unbroken = np.minimum.accumulate(known[frames])[1:]
    steps = -np.diff(values[frames], axis=0) * per_frame(is_unbroken, values[frames])
    return np.sort(steps, axis=0)[2]


def nearness(mask: Array, width: int) -> Array:
    """1 where the mask is set, falling smoothly to 0 over `width` frames."""
    return eased(np.ones(len(mask)), mask, width)


def blurred(values: Array, reach: int) -> Array:
    """A bell-shaped mean over `reach` frames each way."""
    bell = np.hanning(2 * reach + 3)[1:-1]
    # Mirrored through the end points, so that steady travel is not slowed at the ends.
    padded = np.pad(values, [(reach, reach)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    return sliding_window_view(padded, 2 * reach + 1, axis=0) @ (bell / bell.sum())


def envelope(values: Array, reach: int) -> Array:
    """A smooth curve that is nowhere below the values."""
    return np.maximum(blurred(dilated(values, reach), reach), values)


def dilated(values: Array, reach: int) -> Array:
    """The greatest value within `reach` frames each way."""
    padded = np.pad(values, [(reach, reach)] + [(0, 0)] * (values.ndim - 1), "edge")
    return reduce(np.maximum, (padded[shift : shift + len(values)] for shift in range(2 * reach + 1)))
