"""Chooses the frames that the trajectory is fitted to: many where markers are missing or move fast, few elsewhere."""

from math import ceil

import numpy as np

from takewright.arrays import Array, length, spread_evenly
from takewright.solving.settings import SOLVE
from takewright.solving.visibility import Visibility


def space_frames(view: Visibility) -> Array:
    """Frames at an even pace of at least the `trajectory_rate`, of which one or more is clear."""
    total = len(view.is_clear)
    stride = max(int(view.rate / SOLVE.trajectory_rate), 1)
    frames = spread_evenly(total, ceil((total - 1) / stride) + 1)
    return frames if view.is_clear[frames].any() else np.union1d(frames, view.is_clear.argmax())


def choose_keys(points: Array, is_clear: Array) -> Array:
    """Those of the evenly spaced frames of `points` (T, M, 3) that their neighbours cannot stand in for.

    Every other frame is dropped if a cubic through its neighbours passes near its markers, and few of those are
    missing. Then the same is done with every other one of the rest, where the frames beside it were dropped.
    """
    shown = np.isfinite(points[..., 0]).sum(1)
    is_full = is_clear & (shown >= (1 - SOLVE.key_missing) * np.percentile(shown, 90))
    is_kept = np.ones(len(points), bool)
    for reach in 2 ** np.arange(SOLVE.key_halvings):
        middles = np.arange(3 * reach, len(points) - 3 * reach, 2 * reach)
        near = points[middles - reach] + points[middles + reach]
        far = points[middles - 3 * reach] + points[middles + 3 * reach]
        misses = length((9 * near - far) / 16 - points[middles])
        is_spare = ~(misses > SOLVE.key_miss).any(1)
        is_spare &= is_full[middles - reach] & is_full[middles] & is_full[middles + reach]
        if reach > 1:
            is_spare &= ~is_kept[middles - reach // 2] & ~is_kept[middles + reach // 2]
        is_kept[middles[is_spare]] = False
    return np.flatnonzero(is_kept)
