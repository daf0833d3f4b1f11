"""Works out a recording's units and which way is up, from the body in it."""

import numpy as np

from takewright.arrays import Array, spread_evenly, squared_distances, take_rows, unit
from takewright.body.surface import surface
from takewright.labelling.perception.anchors import anchor_vertices
from takewright.labelling.perception.evidence import MOST_POINTS, infer_places
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.tracking.points import pack
from takewright.takes import METRES, TO_Z_UP

_FRAMES, _LOOKED_AT = 60, 8
_USUAL_UP = {"Z": 0.9, "Y": 0.9, "X": 0.3}  # a head start
_USUAL_REACH = 0.4  # metres from a marker to its twelfth neighbour, give or take a factor of two


def sample_frames(points: Array) -> Array:
    """A few full frames from all over the take, packed: (frames, width, 3)."""
    points = points[spread_evenly(len(points), 2000)]
    seen = np.isfinite(points.sum(-1))
    counts = seen.sum(1)
    full = np.flatnonzero(counts >= max(0.6 * np.percentile(counts, 90), 1))
    full = full[spread_evenly(len(full), _FRAMES)]
    return take_rows(points[full], pack(seen[full]))[:, :MOST_POINTS]


def find_units(sample: Array, stated: str | None) -> str:
    """The stated units, unless they would make the body absurd; else those that give it a human size."""
    apart = np.sort(squared_distances(sample[::4], sample[::4]), axis=2)
    neighbours = np.isfinite(apart).sum(2).max(initial=0) - 1
    if neighbours < LEAST_POINTS - 1:
        return stated or "mm"
    reach = np.sqrt(np.nanmedian(apart[:, :, min(12, neighbours)])) + 1e-12

    def oddness(units: str) -> float:
        return abs(np.log(reach * METRES[units] / _USUAL_REACH))

    return stated if stated and oddness(stated) < np.log(6) else min(("mm", "cm", "m"), key=oddness)


def find_up(sample: Array) -> str:
    """The axis along which the body stands, and under which there is a floor. `sample` is in metres."""
    if len(sample) == 0 or np.isfinite(sample[..., 0]).sum(1).max() < LEAST_POINTS:
        return "Z"
    heights = surface().skin[anchor_vertices(), 2]
    few = sample[spread_evenly(len(sample), _LOOKED_AT)]
    few = few - np.nanmedian(few, axis=1, keepdims=True)
    views = np.concatenate([few @ TO_Z_UP[up].T for up in "XYZ"]).astype(np.float32)
    evidence = infer_places(views, np.arange(len(views)), np.isfinite(views[..., 0]))
    # Whichever way up it was shown, the network tells head from feet, and is surest when it was shown rightly.
    on_body, points = evidence.on_body, few[evidence.frames % len(few), evidence.indices]
    lever = evidence.posteriors @ heights - 0.95 * on_body
    axes = np.stack([np.bincount(evidence.frames, lever * axis, len(views)) for axis in points.T], axis=1)
    concentration = np.bincount(evidence.frames, (evidence.posteriors**2).sum(1), len(views)).reshape(3, -1) + 1e-9
    concentration /= concentration.sum(0)
    upright = (unit(axes).reshape(3, -1, 3) * concentration[..., None] ** 2).sum(0) / (concentration**2).sum(0)[:, None]

    body = _without_strays(sample)

    def score(up: str) -> float:
        direction, looks_right = TO_Z_UP[up][2], concentration["XYZ".index(up[-1])].mean()
        return _floor_score(body @ direction, np.mean(upright @ direction)) + looks_right + _USUAL_UP.get(up, 0)

    return max(TO_Z_UP, key=score)


def _without_strays(sample: Array) -> Array:
    """In frames that would keep too few, all points stay."""
    in_company = (squared_distances(sample, sample) < _USUAL_REACH**2).sum(2) > 3
    kept = in_company | (in_company.sum(1, keepdims=True) < LEAST_POINTS)
    return np.where(kept[..., None], sample, np.nan)


def _floor_score(heights: Array, upright: float) -> float:
    """Someone who lies looks like someone who stands, turned over. What tells them apart is the floor.

    The body stays on it, is never far above it, and nearly every studio puts it at zero.
    """
    lowest = np.sort(heights, axis=1)[:, 1]
    floor, usual, highest = np.nanpercentile(lowest, [8, 25, 95])
    on_floor = np.mean(np.abs(lowest - usual) < 0.08)
    lying = np.mean((lowest > -0.06) & (lowest < 0.2)) * on_floor**0.5
    standing = upright * np.interp(floor, [-0.1, -0.04, 0.25, 0.7], [0, 1, 1, 0])  # perhaps on a box, or jumping
    return upright + 0.6 * on_floor + 2 * max(lying, standing) - np.clip(highest - floor - 1, 0, 1)
