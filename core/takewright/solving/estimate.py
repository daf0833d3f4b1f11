"""The solving network's estimate of each frame, from whichever markers are seen in it."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, rotate
from takewright.body.kinematics import Pose
from takewright.runtime.networks import Held, Network, batch_size
from takewright.runtime.threads import in_parallel, spans
from takewright.solving.features import bone_features
from takewright.solving.twist_swing import twist_swing_ik


@dataclass(frozen=True)
class _Piece:
    """Joints and axes are in the trunk's frame, and stay on the device until the IK has used them."""

    joints: Array | Held  # (T, 22, 3)
    axes: Array | Held  # (T, 22, 2, 3) each bone's axes of twist and flexion
    turn: Array  # (T, 3, 3) of the trunk
    centre: Array  # (T, 3)

    def pose(self, rest: Array) -> tuple[Array, Array, Array]:
        local = twist_swing_ik(self.joints, self.axes, rest)
        return rotate(self.turn, local.root) + self.centre, self.turn @ local.root_rotation, local.angles


@dataclass(frozen=True)
class Estimate:
    pieces: tuple[_Piece, ...]
    stretch: Array  # (22,) each joint's distance from its parent, as a multiple of the template's

    def pose(self, rest: Array) -> Pose:
        """Of a skeleton with these joints at rest."""
        parts = zip(*in_parallel(lambda piece: piece.pose(rest), self.pieces), strict=True)
        return Pose(*(np.concatenate(part, dtype=np.float32) for part in parts))


def estimate(points: Array, places: Array) -> Estimate:
    """From markers (T, M, 3), NaN where unseen, that are worn at `places` (M, 3) on the template."""

    def run(span: slice) -> tuple[_Piece, Array]:
        features, turn, centre = bone_features(points[span], np.isfinite(points[span, :, 0]), places)
        joints, axes, stretch = Network("solver").holding((0, 1), features=features)
        return _Piece(joints, axes, turn, centre), stretch

    pieces, stretch = zip(*in_parallel(run, spans(len(points), batch_size(512))), strict=True)
    return Estimate(pieces, np.exp(np.median(np.concatenate(stretch), axis=0)))
