"""Finds a rigid shape among each frame's points, by its distances alone."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from takewright.arrays import Array, length, squared_distances
from takewright.markers.rigidity import is_collinear, triangle_axes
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
    found_frames = [np.zeros(0, int)]
    found_points = [np.zeros((0, len(shape)), int)]
    found_scores = [np.zeros(0)]
    triangles = _choose_triangles(shape)
    for start in range(0, len(points), _BATCH):
        batch = points[start : start + _BATCH].astype(float)
        distances = np.sqrt(squared_distances(batch, batch))
        most_possible = np.minimum(np.isfinite(batch[..., 0]).sum(1), len(shape))
        most_found = np.full(len(batch), 2)
        for triangle in triangles:
            # A fit of most of the markers, and of more than three, is no accident.
            may_be_chance = most_found <= max(3, len(shape) / 2)
            pending = np.flatnonzero((most_found < most_possible) & may_be_chance)
            if not len(pending):
                break
            rows, corners = _find_congruent(shape[triangle], distances[pending])
            frames = pending[rows]
            matched, scores = _complete_match(shape, triangle, batch[frames], corners)
            np.maximum.at(most_found, frames, (matched >= 0).sum(1))
            found_frames.append(start + frames)
            found_points.append(matched)
            found_scores.append(scores)
    return Matches(np.concatenate(found_frames), np.concatenate(found_points), np.concatenate(found_scores))


def _choose_triangles(shape: Array) -> Array:
    """Large ones first, but rotating over the markers, so that no hidden marker is in all of the first few."""
    triangles = np.array(list(combinations(range(len(shape)), 3)))
    corners = shape[triangles]
    areas = length(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    uses = np.zeros(len(shape))
    picked: list[int] = []
    while len(picked) < SETTINGS.most_triangles and areas.max() > 0:
        best = int((areas / 2 ** uses[triangles].sum(1)).argmax())
        areas[best] = 0
        if not picked or not is_collinear(corners[best]):
            picked.append(best)
            uses[triangles[best]] += 1
    return triangles[picked]


def _find_congruent(triangle: Array, distances: Array) -> tuple[Array, Array]:
    """The rows of `distances` (frames, width, width), and the three points in each, that make this triangle."""
    sides = length(triangle[:, None] - triangle)
    rows, first, second = np.nonzero(np.abs(distances - sides[0, 1]) < SETTINGS.tolerance)
    fits_first = np.abs(distances[rows, first] - sides[0, 2]) < SETTINGS.tolerance
    fits_second = np.abs(distances[rows, second] - sides[1, 2]) < SETTINGS.tolerance
    pair, third = np.nonzero(fits_first & fits_second)
    return rows[pair], np.c_[first[pair], second[pair], third]


def _complete_match(shape: Array, triangle: Array, points: Array, corners: Array) -> tuple[Array, Array]:
    """The points that lie where the markers should, once the triangle is laid on its corners; and each fit's score."""
    own = shape[triangle]
    seen = np.take_along_axis(points, corners[..., None], 1)
    rotations = triangle_axes(seen) @ triangle_axes(own).T
    expected = (shape - own.mean(0)) @ rotations.swapaxes(1, 2) + seen.mean(1, keepdims=True)
    costs = np.nan_to_num(squared_distances(expected, points), nan=np.inf)
    nearest = costs.argmin(2)
    misfits = costs.min(2) / (2 * SETTINGS.tolerance) ** 2
    # A point serves only the marker that is nearest to it.
    is_mutual = np.take_along_axis(costs.argmin(1), nearest, 1) == np.arange(len(shape))
    is_found = (misfits < 1) & is_mutual
    return np.where(is_found, nearest, -1), np.where(is_found, 1 - misfits / 2, 0).sum(1)
