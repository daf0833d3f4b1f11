"""Finds the floor under the feet that the prior takes to be planted, and follows it as a tracker's height drifts.

Joints are (T, 15, 3) in a world that is about level. `planted` (T, 4) is the chance that each of `FEET` is still.
"""

import numpy as np
from scipy.ndimage import binary_dilation, median_filter

from takewright.arrays import Array, length, runs, unit
from takewright.egocentric.joints import ANKLES, FEET, HIPS, KNEES
from takewright.egocentric.prior.features import RATE, smooth
from takewright.egocentric.settings import DRIFT, FLOOR, SEARCH
from takewright.humanoid.t_pose import UP
from takewright.maths.interpolation import fill_linear


def measure_foot_heights(joints: Array, planted: Array) -> Array:
    """(4,) how high the ankles and toes of `FEET` are above the ground when the foot is flat on it."""
    thighs = length(joints[:, HIPS] - joints[:, KNEES])
    shins = length(joints[:, KNEES] - joints[:, ANKLES])
    leg = np.median(thighs + shins)
    feet = joints[:, FEET[::2]] - joints[:, FEET[1::2]]  # from each toe to its ankle
    is_flat = planted[:, ::2] * planted[:, 1::2]
    rise = _find_quantile(feet[..., 2].ravel(), is_flat.ravel(), FLOOR.flat_quantile)
    rise = min(max(rise, 0), 0.7 * np.median(length(feet)))
    return FLOOR.toe_height * leg + np.array([rise, 0, rise, 0])


def find_lowest_soles(joints: Array, planted: Array) -> Array:
    """(T, 3) the lowest point of the soles in each frame."""
    soles = joints[:, FEET] - np.outer(measure_foot_heights(joints, planted), UP)
    return soles[np.arange(len(soles)), soles[..., 2].argmin(1)]


def find_floor(joints: Array, planted: Array, may_tilt: bool) -> tuple[float, Array]:
    """The height at the origin, and the normal, of the lowest plane that the feet stand on for long.

    It is fitted by iteratively reweighted least squares, under the Geman-McClure loss.
    """
    soles = find_lowest_soles(joints, planted)
    heights = soles[:, 2]
    seconds = (planted.max(1) ** 2 + 1e-3) / RATE  # that each frame counts for
    centre = np.average(soles[:, :2], axis=0, weights=seconds)
    design = np.c_[soles[:, :2] - centre, np.ones(len(soles))]
    slope_precision = (FLOOR.tilt_sigma if may_tilt else 1e-6) ** -2
    prior = np.diag([slope_precision, slope_precision, 0])
    plane = np.array([0, 0, _find_quantile(heights, seconds, FLOOR.floor_quantile)])  # two slopes and a height
    for loss_scale in FLOOR.loss_scales:
        misses = (heights - design @ plane) / (loss_scale * FLOOR.foot_error)
        weighted = design.T * (seconds / FLOOR.foot_error**2 / (1 + misses**2) ** 2)
        plane = np.linalg.solve(weighted @ design + prior, weighted @ heights)
    normal = unit(np.r_[-plane[:2], 1])
    return float(np.r_[centre, plane[2]] @ normal), normal


def follow_floor(levels: Array, is_standing: Array, knows_gravity: bool) -> Array:
    """(T,) by how much the tracker has lifted the ground, from the `levels` (T,) of the feet where `is_standing`.

    A rise that is too quick for drift is a stair, a box or a ramp, and stays. A level near an earlier one is that one.
    """
    drift = np.zeros(len(levels))
    if len(levels) <= SEARCH.long * RATE or not is_standing.any():
        return drift
    levels = _bridge(levels, is_standing)
    levels = median_filter(levels, round(FLOOR.level_time * RATE) + 1, mode="mirror")
    is_level = ~_find_climbs(levels, knows_gravity)
    floors: list[float] = []
    carried = 0.0
    for start, stop in runs(is_level):
        ground = smooth(levels[start:stop], FLOOR.level_time * RATE / 3)  # rounds off the median's steps
        floors.append(_match_floor(floors, ground[0] - carried))
        drift[start:stop] = ground - floors[-1]
        carried = drift[stop - 1]
    return _bridge(drift, is_level) if floors else drift


def is_steady(drift: Array) -> bool:
    """Whether it keeps going one way. A level that comes and goes is the estimator's error, or floor work."""
    return bool(np.ptp(drift) > 0 and abs(np.corrcoef(drift, np.arange(len(drift)))[0, 1]) > DRIFT.steadiness)


def _find_climbs(levels: Array, knows_gravity: bool) -> Array:
    """(T,) whether the feet rise or fall too quickly for drift around each frame."""
    seconds = DRIFT.climb_time_with_gravity if knows_gravity else DRIFT.climb_time
    reach = round(RATE * seconds / 2)
    padded = np.pad(levels, reach, "edge")
    rises = padded[2 * reach :] - padded[: -2 * reach]
    if not knows_gravity:
        rises -= _measure_false_slope(rises)
    return binary_dilation(np.abs(rises) > DRIFT.climb, iterations=reach)


def _measure_false_slope(rises: Array) -> Array:
    """(T,) the part of each rise that is due to a vertical which is a little off.

    That is gentler than a climb, and lasts as long as the stretch over which the vertical is smoothed.
    """
    lasting = median_filter(rises, round(2 * DRIFT.smoothing * RATE), mode="mirror")
    return lasting.clip(-DRIFT.climb, DRIFT.climb)


def _match_floor(floors: list[float], height: float) -> float:
    """An earlier floor near `height`, or else that. Drift goes unseen in a climb, so a long one has more leeway."""
    if not floors:
        return height
    nearest = min(floors, key=lambda floor: abs(floor - height))
    leeway = max(DRIFT.climb, DRIFT.climb_error * abs(height - floors[-1]))
    return nearest if abs(nearest - height) < leeway else height


def _bridge(values: Array, known: Array) -> Array:
    return fill_linear(values[:, None], known)[:, 0]


def _find_quantile(values: Array, weights: Array, share: float) -> float:
    """The value below which lies this `share` of the weight."""
    order = np.argsort(values)
    rank = np.searchsorted(np.cumsum(weights[order]), share * weights.sum())
    return float(values[order[rank]])
