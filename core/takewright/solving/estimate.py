"""The solving network's estimate of each frame, from whichever markers are seen in it.

For each bone, the network sees a summary of the markers on or near it, so it works with any layout.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from takewright.arrays import Array, rotate, squared_distances
from takewright.body import rig
from takewright.body.kinematics import Pose, concatenated
from takewright.body.layout import Marker
from takewright.body.surface import surface
from takewright.maths.rotations import kabsch
from takewright.runtime.networks import Held, Network, batch_size
from takewright.runtime.threads import in_parallel, spans
from takewright.solving.settings import SOLVE, UNSEEN
from takewright.solving.twist_swing import twist_swing_ik

# These numbers, and those in `bone_features`, are part of the trained network.
FEATURES = 19 * rig.BODY_BONES + 3
_RIDGE = 0.025**2
_REACH = 0.035  # metres from a bone's skin, beyond which a marker tells little of it
_TRUNK = rig.bones("Hips", "Spine", "Spine1", "Spine2")


@dataclass(frozen=True)
class _EstimatedFrames:
    """Joints and axes are in the trunk's frame, and stay on the device until the IK has used them."""

    joints: Array | Held  # (T, 22, 3)
    axes: Array | Held  # (T, 22, 2, 3) each bone's axes of twist and flexion
    rotation: Array  # (T, 3, 3) of the trunk
    centre: Array  # (T, 3)

    def pose(self, rest: Array) -> Pose:
        local = twist_swing_ik(self.joints, self.axes, rest)
        root = rotate(self.rotation, local.root) + self.centre
        root_rotation = self.rotation @ local.root_rotation
        return Pose(root.astype(np.float32), root_rotation.astype(np.float32), local.angles)


@dataclass(frozen=True)
class PoseEstimate:
    """Joint positions and twists, which give a pose for any skeleton."""

    pieces: tuple[_EstimatedFrames, ...]
    stretch: Array  # (22,) each joint's distance from its parent, as a multiple of the template's

    def pose(self, rest: Array) -> Pose:
        """Of a skeleton with these joints at rest."""
        return concatenated(list(in_parallel(lambda piece: piece.pose(rest), self.pieces)))


def estimate(points: Array, markers: Sequence[Marker], frames: Array) -> tuple[Array, PoseEstimate]:
    """Those of the `frames` of `points` (T, M, 3) that show enough, or else the fullest frame, and their estimate."""
    positions = np.array([marker.place for marker in markers])
    seen = np.isfinite(points[..., 0])
    shown = seen.sum(1)
    frames = frames[shown[frames] >= max(SOLVE.least_markers, UNSEEN.blind_share * shown.max())]
    if not len(frames):
        frames = shown.argmax(keepdims=True)

    def run(span: slice) -> tuple[_EstimatedFrames, Array]:
        features, rotation, centre = bone_features(points[frames[span]], seen[frames[span]], positions)
        joints, axes, log_stretch = Network("solver").holding((0, 1), features=features)
        return _EstimatedFrames(joints, axes, rotation, centre), log_stretch

    pieces, log_stretches = zip(*in_parallel(run, spans(len(frames), batch_size(512))), strict=True)
    stretch = np.exp(np.median(np.concatenate(log_stretches), axis=0))
    return frames, PoseEstimate(pieces, stretch)


def bone_features(points: Array, seen: Array, positions: Array) -> tuple[Array, Array, Array]:
    """What the network sees of each frame.

    Args:
        points: (T, M, 3) the markers in metres.
        seen: (T, M) which of them count.
        positions: (M, 3) their template positions, on the skin or at a joint.

    Returns:
        The features (T, FEATURES), and the trunk's rotation (T, 3, 3) and centre (T, 3) that they are relative to.
    """
    body = surface()
    frame_count, marker_count = seen.shape
    vertices = body.nearest(positions)
    joints = body.joint_at(positions)
    positions = np.where(joints[:, None] < 0, body.skin[vertices], body.joints[joints])
    memberships = _find_memberships(vertices, joints)

    weights = seen.astype(np.float32)
    points = np.where(seen[..., None], points, 0).astype(np.float32)
    trunk_weights = weights * (memberships[:, _TRUNK].max(1) + 0.01)
    rotation, centre = kabsch(positions - body.joints[rig.INDEX["Spine1"]], points, trunk_weights)
    points = (points - centre[:, None]) @ rotation * weights[..., None]

    # A ridge regression of the markers on their template positions, about each joint.
    offsets = positions[:, None] - body.joints[: rig.BODY_BONES]
    regressors = np.concatenate([np.ones((*memberships.shape, 1), np.float32), offsets], -1)
    weighted = memberships[..., None] * regressors
    powers = np.concatenate([weighted, weighted[..., 1:] * offsets], -1)  # of the offsets: 0th, 1st and 2nd
    sums = (weights @ powers.reshape(marker_count, -1)).reshape(frame_count, -1, 7)
    total = sums[..., :1] + 1e-9
    mean = sums[..., 1:4] / total
    variance = np.maximum(sums[..., 4:] / total - mean**2, 0) + _RIDGE
    moments = points.swapaxes(1, 2) @ weighted.reshape(marker_count, -1)
    moments = moments.reshape(frame_count, 3, -1, 4) / total[:, None]
    slopes = (moments[..., 1:] - moments[..., :1] * mean[:, None]) / variance[:, None]

    parts = [
        4 * moments[..., 0],
        slopes,
        12 * mean,
        2 - 3 * _RIDGE / variance,
        np.log(total + 0.01) / 2,
        rotation[:, 2],
    ]
    features = np.concatenate([part.reshape(frame_count, -1) for part in parts], axis=1)
    return features, rotation, centre


def _find_memberships(vertices: Array, joints: Array) -> Array:
    """(M, bones): how much each marker tells of each bone. A joint centre lies on both bones that meet there."""
    anchors, penalties = _list_anchors()
    to_anchors = squared_distances(surface().unfolded[vertices], anchors)
    to_bones = (to_anchors[..., None] + penalties).min(1)
    memberships = (1 + to_bones / _REACH**2) ** -2
    centres = np.flatnonzero(joints >= 0)
    memberships[centres] *= 0.25
    for bones in (joints[centres], rig.PARENTS[joints[centres]].clip(0)):
        memberships[centres, rig.within(bones, rig.BODY_BONES)] = 1
    memberships[np.isin(joints, rig.bones("Arm")), rig.INDEX["Spine2"]] = 0.5
    return memberships


@cache
def _list_anchors() -> tuple[Array, Array]:
    """Points all over the skin (A, 6), and a penalty (A, bones) that is large where a bone does not move the point."""
    body = surface()
    owners = rig.within(body.bones[body.body_anchors], rig.BODY_BONES)
    is_strong = body.weights[body.body_anchors, :, None] > 0.3
    is_owned = ((owners[..., None] == np.arange(rig.BODY_BONES)) & is_strong).any(1)
    return body.unfolded[body.body_anchors], np.where(is_owned, 0, 9).astype(np.float32)
