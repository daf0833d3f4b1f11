"""Works out which way is up, from how the body stands or lies.

Someone who lies looks like someone who stands, turned over. Flat feet tell the one, and a level support the other.
Most laboratories put the floor at zero, but not all.
"""

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.findings import Finding, Grade
from takewright.labelling.orientation.sampling import BodySample
from takewright.labelling.orientation.settings import ORIENTATION
from takewright.takes import TO_Z_UP

# On the template: two heights, and how far the trunk reaches to either side.
_ANKLE, _HIP = 0.12, 0.93
_TRUNK_SIDE = 0.25
_USUAL_AXES = ("Z", "Y")


def find_up(body: BodySample, size: float) -> tuple[str, list[Finding]]:
    """The axis that points up, and a finding if it is uncertain.

    Args:
        body: In metres.
        size: Its stature as a multiple of the template's.
    """
    scores = {up: _score_axis(body, size, up) for up in TO_Z_UP}
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    points = body.points @ TO_Z_UP[best].T
    has_feet = _has_feet(body)
    # A body that only lies might also be standing on a floor that is not at zero, so it needs twice the margin.
    only_lies = _measure_uprightness(points, body.on_template).max() < 0.5
    needed = 2 * ORIENTATION.sure_margin if only_lies else ORIENTATION.sure_margin
    # With neither feet nor a floor, a body that lies along an axis looks just like one that stands.
    is_supported = has_feet or only_lies or _is_aloft(points) or best == "Z"
    if scores[best] - scores[second] > needed and is_supported:
        return best, []
    # An upper body that is bent over seems to stand along a level axis, and hardly any system has such an axis up.
    grade: Grade = "check" if has_feet or best in _USUAL_AXES else "bad"
    return best, [Finding("up", grade, f"the up axis is in doubt: {best} was taken, but it may be {second}")]


def _score_axis(body: BodySample, size: float, up: str) -> float:
    points = body.points @ TO_Z_UP[up].T
    uprightness = _measure_uprightness(points, body.on_template)
    score = ORIENTATION.axis_priors.get(up, 0)
    if body.sharpness is not None:
        score += ORIENTATION.sharpness_weight * body.sharpness[list(TO_Z_UP).index(up)]
    score += ORIENTATION.posture_weight * _score_posture(body, points / size, uprightness)
    return score + _score_floor(body, points, size, uprightness)


def _score_posture(body: BodySample, points: Array, uprightness: Array) -> float:
    """Up to one for being upright, and one more for standing. `points` are at the template's size."""
    stance = np.sqrt(np.mean(_is_standing(points, body.on_template) & (uprightness > 0.5)))
    credence = np.interp(stance, [0, 1], [ORIENTATION.footless_share, 1]) if _has_feet(body) else 1
    return uprightness.mean() * credence + stance


def _score_floor(body: BodySample, points: Array, size: float, uprightness: Array) -> float:
    lowest = np.nanmin(points[..., 2], axis=1)
    highest = np.nanmax(points[..., 2], axis=1)
    deepest, shallowest = ORIENTATION.zero_floor
    level = np.mean(np.abs(lowest - np.percentile(lowest, 25)) < ORIENTATION.level_tolerance)
    lying = np.mean((highest - lowest < ORIENTATION.lying_height * size) & (np.abs(uprightness) < 0.5))
    at_zero = np.mean((lowest > deepest) & (lowest < shallowest))
    floor = (lying + at_zero) * level
    if not _has_feet(body):
        # The lowest marker may be far above the floor, and one at zero may be there by chance.
        floor *= ORIENTATION.footless_share
        if _is_aloft(points):
            floor += max(uprightness.mean(), 0)
    return ORIENTATION.floor_weight * floor + ORIENTATION.hint_weight * (level + (lowest.min() > deepest))


def _has_feet(body: BodySample) -> bool:
    foot_markers = (body.on_template[..., 2] < _ANKLE).sum(1)
    return bool(np.mean(foot_markers >= 2) > 0.5)


def _is_aloft(points: Array) -> bool:
    """Whether the lowest marker is about as high over zero as a trunk's is over the floor."""
    low, high = ORIENTATION.aloft
    return bool(low < np.median(np.nanmin(points[..., 2], axis=1)) < high)


def _measure_uprightness(points: Array, on_template: Array) -> Array:
    """(frames,) from 1 for upright to -1 for upside down. The arms do not count, as they may point anywhere."""
    is_axial = np.abs(on_template[..., 0]) < _TRUNK_SIDE
    levers = np.where(is_axial, on_template[..., 2] - _average(on_template[..., 2:], is_axial), 0)
    long_axes = unit(np.einsum("fn,fna->fa", levers, np.nan_to_num(points)))
    return long_axes[:, 2]


def _is_standing(points: Array, on_template: Array) -> Array:
    """(frames,): whether a foot is flat, with nothing below it and the body above it."""
    sideways, backwards, height = np.moveaxis(on_template, -1, 0)
    lift = np.nan_to_num(points[..., 2] - height)
    trunk = _average(points, (np.abs(height - _HIP) < 0.3) & (np.abs(sideways) < _TRUNK_SIDE))
    is_standing = np.zeros(len(points), bool)
    for side in (1, -1):
        on_foot = (height < _ANKLE) & (side * sideways > 0)
        levers = np.where(on_foot, backwards - _average(backwards[..., None], on_foot), 0)
        pitch = (levers * lift).sum(1) / ((levers**2).sum(1) + 1e-9)
        is_flat = (on_foot.sum(1) >= 2) & (np.abs(pitch) < ORIENTATION.flat_foot)
        foot = _average(points, on_foot)
        is_lowest = foot[:, 2] < np.nanmin(points[..., 2], axis=1) + _ANKLE
        is_balanced = length((trunk - foot)[:, :2]) < ORIENTATION.balance_radius
        is_standing |= is_flat & is_lowest & is_balanced
    return is_standing


def _average(values: Array, chosen: Array) -> Array:
    """(frames, axes) over each frame's chosen points."""
    return np.where(chosen[..., None], values, 0).sum(1) / chosen.sum(1).clip(1)[:, None]
