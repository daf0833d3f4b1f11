"""Poses of the rig, and forward kinematics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.maths.rotations import from_twist_swing, to_twist_swing
from takewright.runtime.threads import by_pieces


@dataclass
class Pose:
    """The rig's first J bones over T frames."""

    root: Array  # (T, 3) the hips, in metres
    root_rotation: Array  # (T, 3, 3), the hips' rotation
    angles: Array  # (T, J, 3) twist, flex and side in radians; the hips' row is unused

    def __getitem__(self, frames: Array | slice) -> "Pose":
        return Pose(self.root[frames], self.root_rotation[frames], self.angles[frames])

    def __setitem__(self, frames: Array | slice, other: "Pose") -> None:
        self.root[frames] = other.root
        self.root_rotation[frames] = other.root_rotation
        self.angles[frames] = other.angles

    def __len__(self) -> int:
        return len(self.root)

    def copy(self) -> "Pose":
        return Pose(self.root.copy(), self.root_rotation.copy(), self.angles.copy())

    def local_rotations(self) -> Array:
        """Each bone's rotation in its parent's frame, (T, J, 3, 3)."""
        axes = rig.AXES[: self.angles.shape[1]]
        (local,) = by_pieces(lambda span: [from_twist_swing(self.angles[span], axes)], len(self))
        local[:, 0] = self.root_rotation
        return local

    def world(self, joints: Array) -> tuple[Array, Array]:
        """World rotations and joint positions, given the rest joints, (J, 3) or (T, J, 3)."""
        return forward(rig.PARENTS, joints, self.local_rotations(), self.root)


def concatenated(poses: Sequence[Pose]) -> Pose:
    return Pose(
        np.concatenate([pose.root for pose in poses]),
        np.concatenate([pose.root_rotation for pose in poses]),
        np.concatenate([pose.angles for pose in poses]),
    )


def forward(parents: Array, joints: Array, local: Array, root: Array) -> tuple[Array, Array]:
    """World rotations (T, J, 3, 3) and positions (T, J, 3) of a tree whose parents come before their children."""
    frames, bone_count = local.shape[:2]
    parents = parents[:bone_count]
    offsets = joints[..., :bone_count, :] - joints[..., parents, :]
    offsets = np.broadcast_to(offsets, (frames, bone_count, 3))
    rotations, positions = by_pieces(lambda span: _chain_bones(parents, offsets[span], local[span], root[span]), frames)
    return rotations, positions


def _chain_bones(parents: Array, offsets: Array, local: Array, root: Array) -> tuple[Array, Array]:
    """Frames run along the last axis meanwhile, which numpy multiplies far faster than many 3 x 3 matrices."""
    # Each bone's rotation, and its position beside it.
    transforms = np.empty((len(parents), 3, 4, len(local)), local.dtype)
    transforms[:, :, :3] = np.moveaxis(local, 0, -1)
    transforms[:, :, 3] = np.moveaxis(offsets, 0, -1)
    transforms[0, :, 3] = root.T
    for bone, parent in enumerate(parents[1:].tolist(), 1):
        transforms[bone] = np.einsum("abt,bct->act", transforms[parent, :, :3], transforms[bone])
        transforms[bone, :, 3] += transforms[parent, :, 3]
    by_frame = np.moveaxis(transforms, -1, 0)
    return by_frame[..., :3].copy(), by_frame[..., 3].copy()


def angles_of(bone: int, local: Array) -> Array:
    """The twist, flex and side of a bone's rotation in its parent's frame."""
    return to_twist_swing(rig.AXES[bone].T @ local @ rig.AXES[bone])


def rotation_of(bone: int, angles: Array) -> Array:
    """The inverse of `angles_of`."""
    return from_twist_swing(angles, rig.AXES[bone])


def mirrored(pose: Pose) -> Pose:
    """With left and right exchanged."""
    count = pose.angles.shape[1]
    angles = pose.angles[:, rig.OPPOSITE[:count]]
    angles[:, rig.SIDE[:count] == 0] *= np.array([-1, 1, -1], np.float32)
    return Pose(pose.root * rig.MIRROR, pose.root_rotation * np.outer(rig.MIRROR, rig.MIRROR), angles)
