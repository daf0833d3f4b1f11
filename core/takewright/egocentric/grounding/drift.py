"""Follows a tracker's slow drift, and leaves alone the climbs that are real."""

import numpy as np
from scipy.ndimage import binary_dilation, gaussian_filter1d, median_filter

from takewright.arrays import Array, runs
from takewright.egocentric.prior.features import RATE
from takewright.egocentric.settings import DRIFT
from takewright.maths.interpolation import fill_linear, interpolate

_SECOND = round(RATE)


def may_drift(frames: int) -> bool:
    return frames > DRIFT.shortest * RATE


def explores(positions: Array) -> bool:
    """Whether the scale and the vertical can drift. Within one room a tracker keeps seeing its own map."""
    return may_drift(len(positions)) and bool(np.sqrt(positions.var(0).sum()) > DRIFT.room)


def local_sums(values: Array) -> Array:
    """(T, ...) Gaussian-weighted sums of `values` around each frame, for kernel regression."""
    starts = np.arange(0, len(values), _SECOND)
    sums = gaussian_filter1d(np.add.reduceat(values, starts), DRIFT.smoothing, axis=0, mode="constant")
    return interpolate(np.arange(len(values)), starts + _SECOND / 2, sums)


def floor_drift(levels: Array, is_standing: Array, knows_gravity: bool) -> Array:
    """(T,) by how much the tracker has lifted the ground, from the `levels` (T,) of the feet where `is_standing`.

    A rise that is too quick for drift is a stair, a box or a ramp, and stays. A level near an earlier one is that one.
    """
    drift = np.zeros(len(levels))
    if not may_drift(len(levels)) or not is_standing.any():
        return drift
    levels = median_filter(fill_linear(levels[:, None], is_standing)[:, 0], 2 * _SECOND + 1, mode="mirror")
    reach = round(RATE * (DRIFT.climb_time_with_gravity if knows_gravity else DRIFT.climb_time) / 2)
    padded = np.pad(levels, reach, "edge")
    rises = padded[2 * reach :] - padded[: -2 * reach]
    if not knows_gravity:  # a vertical that is a little off makes a steady slope of a level walk
        slopes = median_filter(rises, round(DRIFT.slope_time * RATE), mode="mirror")
        rises -= slopes.clip(-DRIFT.slope, DRIFT.slope)
    is_level = ~binary_dilation(np.abs(rises) > DRIFT.climb, iterations=reach)
    floors: list[float] = []
    carried = 0.0
    for start, stop in runs(is_level):
        smooth = gaussian_filter1d(levels[start:stop], DRIFT.floor_smoothing * RATE, mode="nearest")
        floors.append(_known_floor(floors, smooth[0] - carried))
        drift[start:stop] = smooth - floors[-1]
        carried = drift[stop - 1]
    return fill_linear(drift[:, None], is_level)[:, 0] if floors else drift


def _known_floor(floors: list[float], height: float) -> float:
    """An earlier floor near `height`, or else that. Drift goes unseen in a climb, so a long one has more leeway."""
    if not floors:
        return height
    nearest = min(floors, key=lambda floor: abs(floor - height))
    return nearest if abs(nearest - height) < max(DRIFT.climb, DRIFT.climb_error * abs(height - floors[-1])) else height
