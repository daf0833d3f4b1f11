"""Poses of the rig, and forward kinematics."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, rotate
from takewright.body import rig
from takewright.body.rotations import from_twist_swing, to_twist_swing


@dataclass
class Pose:
    """The rig's first J bones over T frames."""

    root: Array  # (T, 3)
    facing: Array  # (T, 3, 3), the hips' rotation
    angles: Array  # (T, J, 3) twist, flex and side; the hips' row is unused

    def __getitem__(self, frames: Array | slice) -> "Pose":
        return Pose(self.root[frames], self.facing[frames], self.angles[frames])

    def __setitem__(self, frames: Array | slice, other: "Pose") -> None:
        self.root[frames], self.facing[frames], self.angles[frames] = other.root, other.facing, other.angles

    def __len__(self) -> int:
        return len(self.root)

    def copy(self) -> "Pose":
        return Pose(self.root.copy(), self.facing.copy(), self.angles.copy())

    def local_rotations(self) -> Array:
        """Each bone's rotation in its parent's frame, (T, J, 3, 3)."""
        axes = rig.AXES[: self.angles.shape[1]]
        local = axes @ from_twist_swing(self.angles) @ axes.swapaxes(1, 2)
        local[:, 0] = self.facing
        return local

    def world(self, joints: Array) -> tuple[Array, Array]:
        """World rotations and joint positions, given the rest joints, (J, 3) or (T, J, 3)."""
        return forward(rig.PARENTS, joints, self.local_rotations(), self.root)


def forward(parents: Array, joints: Array, local: Array, root: Array) -> tuple[Array, Array]:
    """World rotations (T, J, 3, 3) and positions (T, J, 3) of a tree whose parents come before their children."""
    turns, places = local.copy(), np.empty(local.shape[:3], local.dtype)
    places[:, 0] = root
    for bone in range(1, local.shape[1]):
        parent = parents[bone]
        places[:, bone] = places[:, parent] + rotate(turns[:, parent], joints[..., bone, :] - joints[..., parent, :])
        turns[:, bone] = turns[:, parent] @ local[:, bone]
    return turns, places


def angles_of(bone: int, local: Array) -> Array:
    """The twist, flex and side of a bone's rotation in its parent's frame."""
    return to_twist_swing(rig.AXES[bone].T @ local @ rig.AXES[bone])


def rotation_of(bone: int, angles: Array) -> Array:
    return rig.AXES[bone] @ from_twist_swing(angles) @ rig.AXES[bone].T


def mirrored(pose: Pose) -> Pose:
    count = pose.angles.shape[1]
    angles = pose.angles[:, rig.OPPOSITE[:count]]
    angles[:, rig.SIDE[:count] == 0] *= np.array([-1, 1, -1], np.float32)
    return Pose(pose.root * rig.MIRROR, pose.facing * np.outer(rig.MIRROR, rig.MIRROR), angles)
