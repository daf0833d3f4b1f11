"""Twist-swing inverse kinematics: from joint positions and twists to a pose, in one pass down the tree."""

import numpy as np

from takewright.arrays import Array, length, rotate, unit, unrotate
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of, rotation_of
from takewright.body.rotations import frame_from, from_rotvec, shortest_arc

_TRUST_IN_AXIS = 0.15  # metres: a short bone's direction is told better by its own axis than by its child


def twist_swing_ik(joints: Array, axes: Array, rest: Array) -> Pose:
    """The pose of a skeleton with `rest` joints that best meets `joints` (T, 22, 3) and `axes` (T, 22, 2, 3).

    Each bone aims at its child from where its parent really put it, so errors do not add up along a limb.
    """
    frames = len(joints)
    bases = frame_from(axes[:, :, 0], axes[:, :, 1]) @ rig.AXES[: rig.BODY_BONES].swapaxes(1, 2)
    angles = np.zeros((frames, len(rest), 3), np.float32)
    turns, places = {0: bases[:, 0]}, {0: joints[:, 0]}
    for bone in range(1, rig.BODY_BONES):
        parent, child = rig.PARENTS[bone], rig.CHILD[bone]
        places[bone] = places[parent] + rotate(turns[parent], rest[bone] - rest[parent])
        direction, aim = rig.ALONG[bone], rotate(bases[:, bone], rig.ALONG[bone])
        if 0 <= child < rig.BODY_BONES and length(rest[child] - rest[bone]) > 1e-4:
            direction = unit(rest[child] - rest[bone])
            aim = joints[:, child] - places[bone] + _TRUST_IN_AXIS * rotate(bases[:, bone], direction)
        swing = shortest_arc(direction, unrotate(turns[parent], aim))
        flexion = rig.AXES[bone, :, 1]
        wanted = unrotate(turns[parent] @ swing, axes[:, bone, 1])
        twist = np.arctan2(
            wanted @ np.cross(direction, flexion), wanted @ (flexion - direction * (flexion @ direction))
        )
        local = swing @ from_rotvec(twist[:, None] * direction)
        angles[:, bone] = np.clip(angles_of(bone, local), rig.LOWER[bone], rig.UPPER[bone])
        turns[bone] = turns[parent] @ rotation_of(bone, angles[:, bone])
    angles[:, rig.BODY_BONES :, 1] = 0.3  # fingers start relaxed
    return Pose(joints[:, 0].astype(np.float32), bases[:, 0].astype(np.float32), angles)
