"""Procedural motion: stand with arms out, walk a curve, stop, wave and squat."""

import numpy as np

from takewright.arrays import Array, rotate
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.body.surface import surface
from takewright.maths.rotations import about_z

_LOOP = 10.0  # seconds, after which the performance starts again
_STRIDE = 1.1  # seconds


def perform(seconds: float, rate: float, fingers: bool = False) -> Pose:
    time = np.arange(round(seconds * rate)) / rate
    cycle, phase = time % _LOOP, 2 * np.pi * time / _STRIDE

    def during(start: float, stop: float) -> Array:
        edges = np.clip(np.minimum(cycle - start, stop - cycle) / 0.6, 0, 1)
        return edges * edges * (3 - 2 * edges)

    relaxed, walk, wave, squat = during(0.3, _LOOP), during(1, 6), during(5.8, 8), during(7.9, 9.7)
    degrees = np.zeros((len(time), len(rig.NAMES), 3))
    for side, lag in (("Left", 0), ("Right", np.pi)):
        at, swing = phase + lag, np.maximum(np.cos(phase + lag + 0.45), 0)
        joint = {
            name: degrees[:, rig.INDEX[side + name]] for name in ("UpLeg", "Leg", "Foot", "Arm", "ForeArm", "Hand")
        }
        joint["UpLeg"][:, 1] = walk * (7 + 21 * np.sin(at) + 9 * swing**2) + 65 * squat
        joint["Leg"][:, 1] = walk * (6 + 55 * swing**2) + 85 * squat
        joint["Foot"][:, 1] = joint["Leg"][:, 1] - joint["UpLeg"][:, 1]
        joint["Foot"][:, 1] += walk * (14 * np.maximum(np.sin(at), 0) ** 4 - 42 * np.maximum(np.cos(at + 0.85), 0) ** 4)
        raised = wave * (side == "Right")
        joint["Arm"][:, 0] = -70 * raised
        joint["Arm"][:, 1] = -20 * walk * np.sin(at) + 70 * squat
        joint["Arm"][:, 2] = 72 * relaxed - 65 * raised - 45 * squat
        joint["ForeArm"][:, 1] = 18 * relaxed + walk * (8 - 10 * np.sin(at)) + raised * (60 + 22 * np.sin(9 * time))
        joint["Hand"][:, 1] = relaxed * 12 * np.sin(2 * time + lag)
    degrees[:, rig.bones("Spine", "Spine1", "Spine2"), 0] = (3 * walk * np.sin(phase))[:, None]
    degrees[:, rig.bones("Spine", "Spine1", "Spine2"), 1] = 9 * squat[:, None]
    degrees[:, rig.bones("Neck", "Head"), 0] = (14 * relaxed * np.sin(1.3 * time))[:, None]
    if fingers:
        degrees[:, rig.BODY_BONES :, 1] = 22 * (1 + np.sin(2.5 * time[:, None] + np.arange(30) // 3))
    angles = np.clip(np.radians(degrees), rig.LOWER, rig.UPPER).astype(np.float32)
    root_rotation = about_z(0.3 * np.cumsum(walk * np.maximum(np.cos(2 * phase), 0)) / rate * np.pi).astype(np.float32)
    return _grounded(Pose(np.zeros((len(time), 3), np.float32), root_rotation, angles))


def _grounded(pose: Pose) -> Pose:
    """Move the hips so that whichever part of a sole is lowest stays put on the floor."""
    joints, feet = surface().joints, np.repeat(rig.bones("Foot"), 2)
    rotations, positions = pose.world(joints)
    soles = positions[:, feet] + rotate(
        rotations[:, feet], (joints[feet] + np.tile([[0, 0.04, 0], [0, -0.13, 0]], (2, 1))) * [1, 1, 0] - joints[feet]
    )
    lowest = soles[..., 2].min(1, keepdims=True)
    load = np.exp((lowest - soles[..., 2]) / 0.003)
    slide = np.einsum("tk,tka->ta", (load / load.sum(1, keepdims=True))[1:], np.diff(soles, axis=0))
    root = np.c_[np.r_[np.zeros((1, 2)), -np.cumsum(slide[:, :2], axis=0)], -lowest]
    return Pose(root.astype(np.float32), pose.root_rotation, pose.angles)
