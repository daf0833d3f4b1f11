"""Sketches a skeleton through the likeliest markers, and measures how well each of its bones carries each point."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from takewright.arrays import Array, length, rotate, squared_distances, unrotate
from takewright.body import rig
from takewright.body.surface import surface
from takewright.errors import NoBodyError
from takewright.labelling.perception.anchors import find_bones, measure_concentration, number_markers
from takewright.labelling.settings import MEMBERSHIP, SHARED
from takewright.maths.statistics import known_median, known_quantile
from takewright.solving.actor import size_of
from takewright.solving.observations import LEAST_MARKERS, Observations

BONES = np.arange(rig.BODY_BONES)
_IS_CHILD = rig.PARENTS[BONES, None] == BONES
ADJACENT = _IS_CHILD | _IS_CHILD.T | np.eye(len(BONES), dtype=bool)


@dataclass(frozen=True)
class BoneFit:
    """The tables are (M, body bones), in metres on the template. They are NaN for a point that no pose shows."""

    used: Array  # (M,) the points that the skeleton was fitted to
    size: float  # of the skeleton, as a multiple of the template's
    slides: Array  # how far the point strays from one spot on the bone
    stand_offs: Array  # how far that spot is from the bone's skin
    travels: Array  # how far that spot moves in the world
    nearest_skin: Array  # (M, body bones, 3)

    @classmethod
    def measure(cls, points: Array, posteriors: Array, on_template: Array) -> "BoneFit":
        """Of `points` (frames, M, 3), with their mean `posteriors` and the template positions that those give."""
        used = _choose_markers(posteriors, on_template)
        if np.isfinite(points[:, used, 0]).sum(1).max() < LEAST_MARKERS:
            raise NoBodyError("too few of the points look like markers on a person")
        # Fitting fingers is slow, and needless on a hand that has another marker to show where it points.
        exact_bones = find_bones(on_template)
        is_needless = (exact_bones >= rig.BODY_BONES) & np.isin(find_body_bones(on_template), exact_bones[used])
        observations = Observations.from_points(points, number_markers(on_template), used & ~is_needless)
        sketch = observations.sketch(MEMBERSHIP.skeleton_poses)
        size = size_of(sketch.actor.model.joints)
        rotations, joints = sketch.rotations[:, None, BONES], sketch.joints[:, None, BONES]

        local = unrotate(rotations, points[sketch.frames, :, None] - joints) / size  # (frames, M, bones, 3)
        spots = known_median(np.moveaxis(local, 0, -1))
        slides = known_quantile(np.moveaxis(length(local - spots), 0, -1), MEMBERSHIP.slide_quantile)
        paths = np.where(np.isnan(local), np.nan, joints / size + rotate(rotations, spots))
        stand_offs, nearest_skin = zip(*map(_measure_from_skin, BONES.tolist(), spots.swapaxes(0, 1)), strict=True)
        return cls(used, size, slides, np.stack(stand_offs, 1), measure_travel(paths), np.stack(nearest_skin, 1))


def measure_travel(paths: Array) -> Array:
    """The diagonal of the box that holds each of the paths (frames, ..., 3)."""
    return length(np.fmax.reduce(paths) - np.fmin.reduce(paths))


def find_body_bones(on_template: Array) -> Array:
    return rig.within(find_bones(on_template), rig.BODY_BONES)


def take_least_nearby(table: Array, bones: Array) -> Array:
    """The least of (M, bones) over each point's bone and the adjacent ones."""
    return np.fmin.reduce(np.where(ADJACENT[bones], table, np.nan), axis=1)


def _choose_markers(posteriors: Array, on_template: Array) -> Array:
    """An uncertain point is judged by a skeleton that it has not pulled on, unless its bone has no other."""
    on_body, bones = posteriors.sum(1), find_body_bones(on_template)
    is_sure = (on_body > MEMBERSHIP.surely_worn) & (measure_concentration(posteriors) > SHARED.least_concentration)
    return is_sure | ((on_body > MEMBERSHIP.perhaps_worn) & ~np.isin(bones, bones[is_sure]))


@cache
def _sample_skin(bone: int) -> Array:
    vertices = np.arange(0, len(surface().skin), 3)
    return vertices[rig.within(surface().bones[vertices, 0], rig.BODY_BONES) == bone]


def _measure_from_skin(bone: int, spots: Array) -> tuple[Array, Array]:
    """The stand-offs of spots (M, 3) in a bone's frame, negative under the skin, and the nearest points of its skin."""
    body = surface()
    positions = body.joints[bone] + spots
    vertices = _sample_skin(bone)
    nearest = vertices[squared_distances(np.nan_to_num(positions), body.skin[vertices]).argmin(1)]
    away = positions - body.skin[nearest]
    height = (away * body.normals[nearest]).sum(1)
    beside = length(away) - MEMBERSHIP.vertex_spacing + height.clip(-MEMBERSHIP.depth, 0)
    return np.maximum(height, beside), body.skin[nearest]
