"""Works out which way is up, from how the body stands or lies.

Someone who lies looks like someone who stands, turned over. Flat feet tell the one, and a level support the other.
Most laboratories put the floor at zero, but not all.
"""

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.findings import Finding
from takewright.labelling.orientation.sampling import BodySample
from takewright.labelling.orientation.settings import ORIENTATION
from takewright.takes import TO_Z_UP

_ANKLE, _HIP = 0.12, 0.93  # heights on the template


def find_up(body: BodySample, size: float) -> tuple[str, list[Finding]]:
    """`body` is in metres, and `size` is its stature as a multiple of the template's."""
    scores = {up: _score(body, size, up) for up in TO_Z_UP}
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    # A body that only lies might also be standing on a floor that is not at zero.
    points = body.points @ TO_Z_UP[best].T
    only_lies = _long_axes(points, body.places)[:, 2].max() < 0.5
    margin = scores[best] - scores[second] - only_lies * ORIENTATION.lying_margin
    # With neither feet nor a floor, a body that lies along an axis looks just like one that stands.
    is_unsupported = not (_has_feet(body) or only_lies or _is_aloft(points)) and best != "Z"
    if margin > ORIENTATION.doubtful_margin and not is_unsupported:
        return best, []
    return best, [Finding("up", "check", f"the up axis is in doubt: {best} was taken, but it may be {second}")]


def _score(body: BodySample, size: float, up: str) -> float:
    points = body.points @ TO_Z_UP[up].T
    heights = points[..., 2]
    lowest, highest = np.nanmin(heights, axis=1), np.nanmax(heights, axis=1)
    upright = _long_axes(points, body.places)[:, 2]
    has_feet = _has_feet(body)
    stance = np.sqrt(np.mean(_standing(points / size, body.places) & (upright > 0.5)))
    level = np.mean(np.abs(lowest - np.percentile(lowest, 25)) < ORIENTATION.level_tolerance)
    lying = np.mean((highest - lowest < ORIENTATION.lying_height * size) & (np.abs(upright) < 0.5)) * level
    on_zero = np.mean((lowest > ORIENTATION.zero_floor[0]) & (lowest < ORIENTATION.zero_floor[1]))
    # Without feet in view, the lowest marker may be far above the floor, and one at zero may be a chance.
    floor_weight = 1 if has_feet else ORIENTATION.footless_floor
    is_aloft = not has_feet and _is_aloft(points)
    credence = ORIENTATION.footless_upright + (1 - ORIENTATION.footless_upright) * stance if has_feet else 1
    return (
        ORIENTATION.axis_priors.get(up, 0)
        + ORIENTATION.upright_weight * upright.mean() * credence
        + (0 if body.sharpness is None else ORIENTATION.sharpness_weight * body.sharpness[list(TO_Z_UP).index(up)])
        + ORIENTATION.stance_weight * stance
        + ORIENTATION.level_weight * level
        + ORIENTATION.above_zero_weight * (lowest.min() > ORIENTATION.zero_floor[0])
        + floor_weight * (ORIENTATION.lying_weight * lying + ORIENTATION.zero_floor_weight * on_zero * level)
        + ORIENTATION.zero_floor_weight * is_aloft * max(upright.mean(), 0)
    )


def _has_feet(body: BodySample) -> bool:
    return bool(np.mean((body.places[..., 2] < _ANKLE).sum(1) >= 2) > 0.5)


def _is_aloft(points: Array) -> bool:
    """Whether the lowest marker is about as high over zero as a trunk's is over the floor."""
    return bool(ORIENTATION.aloft[0] < np.median(np.nanmin(points[..., 2], axis=1)) < ORIENTATION.aloft[1])


def _long_axes(points: Array, places: Array) -> Array:
    """(frames, 3) from the feet towards the head. The arms do not count, as they may point anywhere."""
    heights = np.where(np.abs(places[..., 0]) < 0.25, places[..., 2], np.nan)
    levers = np.nan_to_num(heights - np.nansum(heights, 1)[:, None] / np.isfinite(heights).sum(1).clip(1)[:, None])
    return unit(np.einsum("fn,fna->fa", levers, np.nan_to_num(points)))


def _standing(points: Array, places: Array) -> Array:
    """(frames,): whether a foot is flat, with nothing below it and the body above it."""
    offsets, standing = points[..., 2] - places[..., 2], np.zeros(len(points), bool)
    trunk = (np.abs(places[..., 2] - _HIP) < 0.3) & (np.abs(places[..., 0]) < 0.25)
    for side in (1, -1):
        foot = (places[..., 2] < _ANKLE) & (side * places[..., 0] > 0)
        levers = np.where(foot, places[..., 1] - _mean(places[..., 1:2], foot), 0)
        pitch = (levers * np.nan_to_num(offsets)).sum(1) / ((levers**2).sum(1) + 1e-9)
        is_flat = (np.ptp(levers, axis=1) > ORIENTATION.shortest_foot) & (np.abs(pitch) < ORIENTATION.flat_foot)
        sole = _mean(points, foot)
        is_lowest = sole[:, 2] < np.nanmin(points[..., 2], axis=1) + _ANKLE
        standing |= is_flat & is_lowest & (length((_mean(points, trunk) - sole)[:, :2]) < ORIENTATION.balance_radius)
    return standing


def _mean(values: Array, chosen: Array) -> Array:
    """(frames, axes) over each frame's chosen points."""
    return np.where(chosen[..., None], values, 0).sum(1) / chosen.sum(1).clip(1)[:, None]
