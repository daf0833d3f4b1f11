"""What the solving network sees: for each bone, a summary of the markers on or near it, whatever the layout."""

from functools import cache

import numpy as np

from takewright.arrays import Array, squared_distances
from takewright.body import rig
from takewright.body.surface import surface
from takewright.maths.rotations import kabsch

FEATURES = 19 * rig.BODY_BONES + 3
_RIDGE = 0.025**2
_REACH = 0.035  # metres from a bone's skin, beyond which a marker tells little of it
_TRUNK = rig.bones("Hips", "Spine", "Spine1", "Spine2")


@cache
def _owned_anchors() -> tuple[Array, Array]:
    body = surface()
    owners = rig.within(body.bones[body.body_anchors], rig.BODY_BONES)
    owned = (owners[..., None] == np.arange(rig.BODY_BONES)) & (body.weights[body.body_anchors, :, None] > 0.3)
    return body.unfolded[body.body_anchors], np.where(owned.any(1), 0, 9).astype(np.float32)


def _memberships(vertices: Array, joints: Array) -> Array:
    """(M, bones): how much each marker tells of each bone. A joint centre lies on both bones that meet there."""
    anchors, elsewhere = _owned_anchors()
    gaps = (squared_distances(surface().unfolded[vertices], anchors)[..., None] + elsewhere).min(1)
    memberships = (1 + gaps / _REACH**2) ** -2
    centres = np.flatnonzero(joints >= 0)
    memberships[centres] *= 0.25
    for bones in (joints[centres], rig.PARENTS[joints[centres]].clip(0)):
        memberships[centres, rig.within(bones, rig.BODY_BONES)] = 1
    memberships[np.isin(joints, rig.bones("Arm")), rig.INDEX["Spine2"]] = 0.5
    return memberships


def bone_features(points: Array, seen: Array, places: Array) -> tuple[Array, Array, Array]:
    """Features (T, FEATURES) of markers (T, M, 3), and the trunk's rotation and centre that they are relative to.

    `places` (M, 3) are on the template: on its skin, or at one of its joints. The numbers here are part of the
    trained network.
    """
    body, frames = surface(), len(points)
    vertices, joints = body.nearest(places), body.joint_at(places)
    places = np.where(joints[:, None] < 0, body.skin[vertices], body.joints[joints])
    memberships, weights = _memberships(vertices, joints), seen.astype(np.float32)
    points = np.where(seen[..., None], points, 0).astype(np.float32)
    rotation, centre = kabsch(places - body.joints[2], points, weights * (memberships[:, _TRUNK].max(1) + 0.01))
    points = (points - centre[:, None]) @ rotation * weights[..., None]

    # A ridge regression of the markers' positions on their places, about each joint.
    offsets = np.concatenate(
        [np.ones((*memberships.shape, 1), np.float32), places[:, None] - body.joints[: rig.BODY_BONES]], -1
    )
    weighted = memberships[..., None] * offsets
    shape = weights @ np.concatenate([weighted, weighted[..., 1:] * offsets[..., 1:]], -1).reshape(len(places), -1)
    shape = shape.reshape(frames, -1, 7)
    total = shape[..., :1] + 1e-9
    mean, spread = shape[..., 1:4] / total, shape[..., 4:] / total
    spread = np.maximum(spread - mean**2, 0) + _RIDGE
    moments = (points.swapaxes(1, 2) @ weighted.reshape(len(places), -1)).reshape(frames, 3, -1, 4) / total[:, None]
    slopes = (moments[..., 1:] - moments[..., :1] * mean[:, None]) / spread[:, None]
    parts = [4 * moments[..., 0], slopes, 12 * mean, 2 - 3 * _RIDGE / spread, np.log(total + 0.01) / 2, rotation[:, 2]]
    return np.concatenate([part.reshape(frames, -1) for part in parts], axis=1), rotation, centre
