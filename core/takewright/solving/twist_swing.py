"""Twist-swing inverse kinematics (RoMo; Pan et al., 2024). Its graph is in training/graphs/ik.py."""

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.runtime.networks import Held, Network

_RELAXED_FINGERS = 0.3  # radians of flexion


def twist_swing_ik(joints: Array | Held, axes: Array | Held, rest: Array) -> Pose:
    """The pose of a skeleton with `rest` joints that best meets `joints` (T, 22, 3) and `axes` (T, 22, 2, 3)."""
    root, root_rotation, body = Network("ik")(joints=joints, axes=axes, rest=rest[: rig.BODY_BONES])
    angles = np.zeros((len(root), len(rest), 3), np.float32)
    angles[:, : rig.BODY_BONES] = body
    angles[:, rig.BODY_BONES :, 1] = _RELAXED_FINGERS
    return Pose(root, root_rotation, angles)
