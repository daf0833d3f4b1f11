"""The solving network's estimate of each frame, from whichever markers are seen in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, rotate
from takewright.body.kinematics import Pose
from takewright.body.layout import Marker
from takewright.runtime.networks import Held, Network, batch_size
from takewright.runtime.threads import in_parallel, spans
from takewright.solving.features import bone_features
from takewright.solving.settings import SOLVE
from takewright.solving.twist_swing import twist_swing_ik


@dataclass(frozen=True)
class _Piece:
    """Joints and axes are in the trunk's frame, and stay on the device until the IK has used them."""

    joints: Array | Held  # (T, 22, 3)
    axes: Array | Held  # (T, 22, 2, 3) each bone's axes of twist and flexion
    rotation: Array  # (T, 3, 3) of the trunk
    centre: Array  # (T, 3)

    def pose(self, rest: Array) -> tuple[Array, Array, Array]:
        local = twist_swing_ik(self.joints, self.axes, rest)
        return rotate(self.rotation, local.root) + self.centre, self.rotation @ local.root_rotation, local.angles


@dataclass(frozen=True)
class Estimate:
    """Joint positions and twists, which give a pose for any skeleton."""

    pieces: tuple[_Piece, ...]
    stretch: Array  # (22,) each joint's distance from its parent, as a multiple of the template's

    def pose(self, rest: Array) -> Pose:
        """Of a skeleton with these joints at rest."""
        parts = zip(*in_parallel(lambda piece: piece.pose(rest), self.pieces), strict=True)
        return Pose(*(np.concatenate(part, dtype=np.float32) for part in parts))


def estimate(points: Array, markers: Sequence[Marker], frames: Array) -> tuple[Array, Estimate]:
    """Those of the `frames` of `points` (T, M, 3) that show enough, or else the fullest frame, and their estimate."""
    seen, places = np.isfinite(points[..., 0]), np.array([marker.place for marker in markers])
    shown = seen.sum(1)
    frames = frames[shown[frames] >= max(SOLVE.least_markers, SOLVE.least_share * shown.max())]
    frames = frames if len(frames) else shown.argmax(keepdims=True)

    def run(span: slice) -> tuple[_Piece, Array]:
        features, rotation, centre = bone_features(points[frames[span]], seen[frames[span]], places)
        joints, axes, stretch = Network("solver").holding((0, 1), features=features)
        return _Piece(joints, axes, rotation, centre), stretch

    pieces, stretch = zip(*in_parallel(run, spans(len(frames), batch_size(512))), strict=True)
    return frames, Estimate(pieces, np.exp(np.median(np.concatenate(stretch), axis=0)))
