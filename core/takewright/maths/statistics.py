"""Order statistics of arrays that hold NaN for what is unknown. They are far quicker than numpy's own."""

import numpy as np

from takewright.arrays import Array


def known_quantile(values: Array, share: float, least: int = 1) -> Array:
    """Along the last axis, between the two nearest known values. It is NaN where fewer than `least` are known."""
    ordered = np.sort(values)  # NaN goes last
    known = np.count_nonzero(ordered == ordered, axis=-1, keepdims=True)
    rank = share * np.maximum(known - 1, 0)
    below = np.take_along_axis(ordered, np.floor(rank).astype(int), -1)
    above = np.take_along_axis(ordered, np.ceil(rank).astype(int), -1)
    quantile = below + (rank % 1).astype(below.dtype) * (above - below)
    return np.where(known >= least, quantile, np.nan)[..., 0]


def known_median(values: Array, least: int = 1) -> Array:
    return known_quantile(values, 0.5, least)
