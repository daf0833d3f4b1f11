"""The floor's height, and how far each sole's estimate is from it. Heights are (frames, 4), as `CONTACT_NAMES`."""

import numpy as np

from takewright.arrays import Array
from takewright.feet.settings import CONTACTS


def find_floor(heights: Array, still: Array, size: float, least: int) -> tuple[float, Array]:
    """The lowest level at which feet rest for `least` frames, and the height above it at which each sole does."""
    error = CONTACTS.sole_error * max(size, 1)
    if still.sum() < least:  # as in a glide
        return float(np.quantile(heights.min(1), 0.1)), np.zeros(4)
    heel_above_toe = np.array([_tilt(heights[:, foot], still[:, foot], error) for foot in ([0, 1], [2, 3])])
    bias = np.outer(heel_above_toe, [0.5, -0.5]).ravel()
    flat = (heights - bias).reshape(-1, 2, 2)
    bearing = still.reshape(-1, 2, 2) & (flat <= flat.min(2, keepdims=True))
    levels = np.array([_lowest_level(flat[:, foot][bearing[:, foot]], least, error) for foot in range(2)])
    if not np.isfinite(levels).any():
        return float(heights[still].min()), np.zeros(4)
    on_floor = levels < levels.min() + error * 2 / 3  # the other foot may never leave its step
    floor = levels[on_floor].mean()
    return float(floor), bias + np.repeat(np.where(on_floor, levels - floor, 0), 2)


def _tilt(heights: Array, still: Array, error: float) -> float:
    """How far the heel reads above the toe when the foot is flat; 0 if it never is."""
    apart = (heights[:, 0] - heights[:, 1])[still.all(1)]
    apart = apart[np.abs(apart) < error]
    if not len(apart):
        return 0.0
    # Heels lift far more often than toes do, so a flat foot lies towards the low end.
    return float(np.median(apart[apart <= np.quantile(apart, 0.25) + error / 4]))


def _lowest_level(heights: Array, least: int, error: float) -> float:
    if not len(heights):
        return np.inf
    heights = np.sort(heights)
    level = heights[min(least, len(heights)) // 2]
    for _ in range(3):  # climb from the lowest samples to the middle of their cluster
        level = np.median(heights[heights <= level + error])
    return float(level)
