"""Finds a rigid shape among each frame's points, by its distances alone."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from takewright.arrays import Array, length, squared_distances
from takewright.maths.rotations import frame_from
from takewright.props.prop import collinear
from takewright.props.settings import SETTINGS

_BATCH = 512  # frames


@dataclass(frozen=True)
class Matches:
    """Ways in which the shape fits. A frame may have several, or none."""

    frames: Array  # (N,)
    points: Array  # (N, markers) each marker's point in that frame, or -1
    scores: Array  # (N,) the number of markers found, less up to a half for each that fits badly


def match_shape(shape: Array, points: Array) -> Matches:
    """`points` is (frames, width, 3), NaN for none. Triangles of the shape are tried until a frame is explained."""
    found = [Matches(np.zeros(0, int), np.zeros((0, len(shape)), int), np.zeros(0))]
    triangles = _triangles(shape)
    for start in range(0, len(points), _BATCH):
        batch = points[start : start + _BATCH].astype(float)
        distances = np.sqrt(squared_distances(batch, batch))
        most, best = np.minimum(np.isfinite(batch[..., 0]).sum(1), len(shape)), np.full(len(batch), 2)
        for triangle in triangles:
            # A fit of most of the markers, and of more than three, is no accident.
            pending = np.flatnonzero((best < most) & (best <= max(3, len(shape) / 2)))
            if not len(pending):
                break
            rows, corners = _congruent(shape[triangle], distances[pending])
            frames = pending[rows]
            matched, scores = _completed(shape, triangle, batch[frames], corners)
            np.maximum.at(best, frames, (matched >= 0).sum(1))
            found.append(Matches(start + frames, matched, scores))
    return Matches(
        *(np.concatenate([getattr(part, name) for part in found]) for name in ("frames", "points", "scores"))
    )


def _triangles(shape: Array) -> Array:
    """Large ones first, but rotating over the markers, so that no hidden marker is in all of the first few."""
    triangles = np.array(list(combinations(range(len(shape)), 3)))
    corners = shape[triangles]
    areas = length(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    uses = np.zeros(len(shape))
    picked: list[int] = []
    while len(picked) < SETTINGS.most_triangles and areas.max() > 0:
        best = int((areas / 2 ** uses[triangles].sum(1)).argmax())
        areas[best] = 0
        if not picked or not collinear(corners[best]):
            picked.append(best)
            uses[triangles[best]] += 1
    return triangles[picked]


def _congruent(triangle: Array, distances: Array) -> tuple[Array, Array]:
    """The rows of `distances` (frames, width, width), and the three points in each, that make this triangle."""
    sides = length(triangle[:, None] - triangle)
    rows, first, second = np.nonzero(np.abs(distances - sides[0, 1]) < SETTINGS.tolerance)
    fits = (np.abs(distances[rows, first] - sides[0, 2]) < SETTINGS.tolerance) & (
        np.abs(distances[rows, second] - sides[1, 2]) < SETTINGS.tolerance
    )
    pair, third = np.nonzero(fits)
    return rows[pair], np.c_[first[pair], second[pair], third]


def _completed(shape: Array, triangle: Array, points: Array, corners: Array) -> tuple[Array, Array]:
    """The points that lie where the other markers should, once the triangle is laid on its corners."""
    own, seen = shape[triangle], np.take_along_axis(points, corners[..., None], 1)
    rotations = (
        frame_from(seen[:, 1] - seen[:, 0], seen[:, 2] - seen[:, 0]) @ frame_from(own[1] - own[0], own[2] - own[0]).T
    )
    expected = (shape - own.mean(0)) @ rotations.swapaxes(1, 2) + seen.mean(1, keepdims=True)
    costs = np.nan_to_num(squared_distances(expected, points), nan=np.inf)
    nearest, residuals = costs.argmin(2), costs.min(2) / (2 * SETTINGS.tolerance) ** 2
    # A point serves only the marker that is nearest to it.
    found = (residuals < 1) & (np.take_along_axis(costs.argmin(1), nearest, 1) == np.arange(len(shape)))
    return np.where(found, nearest, -1), np.where(found, 1 - residuals / 2, 0).sum(1)
