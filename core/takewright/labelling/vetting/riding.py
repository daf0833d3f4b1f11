"""How each point rides on each bone of a fitted skeleton."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from takewright.arrays import Array, length, rotate, squared_distances, unrotate
from takewright.body import rig
from takewright.body.surface import surface
from takewright.labelling.perception.anchors import marker_at
from takewright.labelling.vetting.settings import VETTING
from takewright.solving.actor import size_of
from takewright.solving.observations import Observations


@dataclass(frozen=True)
class Riding:
    """Arrays are (points, body bones), in metres on the template, and NaN for a point that no fitted frame shows."""

    slides: Array  # how far the point strays from one spot on the bone
    stand_offs: Array  # how far that spot is from the bone's skin
    travels: Array  # how far that spot moves in the world
    places: Array  # (points, body bones, 3) the bone's skin nearest to it

    @classmethod
    def on_skeleton(cls, points: Array, places: Array, used: Array) -> "Riding":
        """Of `points` (frames, M, 3), on the skeleton that the `used` ones give if they are worn at `places`."""
        markers = [marker_at(str(index), place) for index, place in enumerate(places)]
        sketch = Observations.from_points(points, markers, used & ~_on_fingers(places, used)).sketch(VETTING.poses)
        size, body = size_of(sketch.actor.model.joints), slice(rig.BODY_BONES)
        rotations, joints = sketch.rotations[:, None, body], sketch.joints[:, None, body]
        shown = np.isfinite(points[sketch.frames, :, 0])
        local = unrotate(rotations, points[sketch.frames, :, None] - joints) / size  # (frames, M, bones, 3)
        offsets = _quantile(local, shown, 0.5)
        slides = _quantile(length(local - offsets), shown, VETTING.slide_percentile / 100)
        paths = joints / size + rotate(rotations, offsets) + 0 * local
        travels = length(_quantile(paths, shown, 1) - _quantile(paths, shown, 0))
        stand_offs, nearest = zip(*map(_to_skin, range(rig.BODY_BONES), offsets.swapaxes(0, 1)), strict=True)
        return cls(slides, np.stack(stand_offs, axis=1), travels, np.stack(nearest, axis=1))


def body_bones(vertices: Array) -> Array:
    """The bone under each vertex, with the fingers counted as their hand."""
    bones = surface().bones[vertices, 0]
    return np.where(bones < rig.BODY_BONES, bones, np.where(rig.SIDE[bones] > 0, *rig.bones("Hand")))


def _on_fingers(places: Array, used: Array) -> Array:
    """The finger markers of each hand that has another to show where it points. Fitting fingers is slow."""
    bones = surface().bones[surface().nearest(places), 0]
    hands = np.where(rig.SIDE[bones] > 0, *rig.bones("Hand"))
    return (bones >= rig.BODY_BONES) & np.isin(hands, bones[used])


def _quantile(values: Array, shown: Array, share: float) -> Array:
    """Over the frames that show each point. Sorting puts the others last."""
    ranks = np.round(share * (shown.sum(0) - 1).clip(0)).astype(int)
    return np.sort(values, axis=0)[ranks, np.arange(len(ranks))]


@cache
def _skin_of(bone: int) -> Array:
    vertices = np.arange(0, len(surface().skin), 3)
    return vertices[body_bones(vertices) == bone]


def _to_skin(bone: int, offsets: Array) -> tuple[Array, Array]:
    body = surface()
    positions = body.joints[bone] + offsets
    nearest = _skin_of(bone)[squared_distances(np.nan_to_num(positions), body.skin[_skin_of(bone)]).argmin(1)]
    away = positions - body.skin[nearest]
    height = (away * body.normals[nearest]).sum(1)
    return np.maximum(height, length(away) - VETTING.vertex_spacing + height.clip(-VETTING.depth, 0)), body.skin[
        nearest
    ]
