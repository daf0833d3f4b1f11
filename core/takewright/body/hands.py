"""The poses that a hand can be given, as angles of the rig's fingers."""

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.kinematics import forward
from takewright.maths.rotations import from_twist_swing

FINGER_BONES = 3 * len(rig.FINGERS)  # of one hand. The left hand's follow the body's, and then come the right's

# Degrees, from the thumb on: the first joint's twist, flex and side, and the flex of the other two.
_DEGREES = {
    "relaxed": ((10, 14, 0, 12, 14), (0, 16, 2, 24, 12), (0, 22, 0, 32, 15), (0, 26, -1, 38, 17), (0, 30, -2, 40, 18)),
    "fist": ((38, 18, -21, 46, 55), (0, 85, 4, 100, 60), (0, 88, 0, 100, 60), (0, 90, -3, 98, 60), (0, 92, -7, 98, 60)),
    "grip": ((40, 22, -32, 25, 38), (0, 42, 0, 68, 38), (0, 50, 0, 72, 40), (0, 54, 0, 70, 40), (0, 56, 0, 62, 38)),
    "flat": ((0, 4, 24, 4, 0), (0, 0, 0, 0, 0), (0, 0, 0, 0, 0), (0, 0, 0, 0, 0), (0, 0, 0, 0, 0)),
}  # fmt: skip
HAND_POSES = tuple(_DEGREES)


def finger_angles(pose: str) -> Array:
    """(30, 3) twist, flex and side in radians, for the bones that follow `rig.BODY_BONES`: both hands in one pose."""
    degrees = np.zeros((len(rig.FINGERS), 3, 3), np.float32)
    table = np.array(_DEGREES[pose])
    degrees[:, 0] = table[:, :3]
    degrees[:, 1:, 1] = table[:, 3:]
    return np.tile(np.radians(degrees).reshape(-1, 3), (2, 1))


def finger_rotations(pose: str) -> Array:
    """(30, 3, 3) the same, with each bone in its parent's frame."""
    return from_twist_swing(finger_angles(pose), rig.AXES[rig.BODY_BONES :])


def pose_at_rest(pose: str, joints: Array) -> tuple[Array, Array]:
    """World rotations (52, 3, 3) and joints (52, 3) of a body with these rest `joints`, when only its fingers move."""
    local = np.r_[np.tile(np.eye(3), (rig.BODY_BONES, 1, 1)), finger_rotations(pose)]
    rotations, positions = forward(rig.PARENTS, joints, local[None], joints[:1])
    return rotations[0], positions[0]
