"""Drops the keys that straight lines between their neighbours can stand in for (Douglas-Peucker)."""

import numpy as np

from takewright.arrays import Array, length
from takewright.maths.interpolation import interpolate

BLOCK = 512  # keys; the first of each block stays, so that a change can be reduced without the other blocks
_LONG = 128  # keys; a longer stretch is halved, since splitting a repeating motion at its worst key takes many rounds


def needed_keys(times: Array, values: Array, tolerance: float) -> Array:
    """Indices of the keys (N, D) to keep, so that no dropped one is further than `tolerance` from the lines."""
    kept = np.zeros(len(times), bool)
    kept[::BLOCK] = kept[-1] = True
    while True:
        keys = np.flatnonzero(kept)
        errors = length(interpolate(times, times[keys], values[keys]) - values)
        worst = np.maximum.reduceat(errors, keys)
        failing, long = worst > tolerance, np.diff(keys, append=keys[-1]) > _LONG
        if not failing.any():
            return keys
        stretch = np.cumsum(kept) - 1
        peaks = np.flatnonzero((failing & ~long)[stretch] & (errors == worst[stretch]))
        kept[peaks[np.unique(stretch[peaks], return_index=True)[1]]] = True
        halved = np.flatnonzero(failing & long)
        kept[(keys[halved] + keys[halved + 1]) // 2] = True
