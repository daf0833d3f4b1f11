"""Procedural motion: stand with arms out, walk a curve, stop, wave and squat."""

import numpy as np

from takewright.arrays import Array, rotate
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.body.surface import surface
from takewright.maths.rotations import about_z
from takewright.maths.series import smoothstep

_LOOP = 10.0  # seconds, after which the performance starts again
_STRIDE = 1.1  # seconds


def perform(seconds: float, rate: float, fingers: bool = False) -> Pose:
    """The template's pose in each frame. With `fingers`, they open and close."""
    time = np.arange(round(seconds * rate)) / rate
    cycle = time % _LOOP
    phase = 2 * np.pi * time / _STRIDE

    def fade(start: float, stop: float) -> Array:
        """From 0 to 1 and back, between these seconds of each loop."""
        return smoothstep(np.minimum(cycle - start, stop - cycle) / 0.6)

    relaxed = fade(0.3, _LOOP)
    walk = fade(1, 6)
    wave = fade(5.8, 8)
    squat = fade(7.9, 9.7)
    degrees = np.zeros((len(time), len(rig.NAMES), 3))
    for side, lag, raised in (("Left", 0, 0 * wave), ("Right", np.pi, wave)):
        step = phase + lag
        swing = np.maximum(np.cos(step + 0.45), 0)
        hip = walk * (7 + 21 * np.sin(step) + 9 * swing**2) + 65 * squat
        knee = walk * (6 + 55 * swing**2) + 85 * squat
        heel_strike = 14 * np.maximum(np.sin(step), 0) ** 4
        push_off = 42 * np.maximum(np.cos(step + 0.85), 0) ** 4
        elbow = 18 * relaxed + walk * (8 - 10 * np.sin(step)) + raised * (60 + 22 * np.sin(9 * time))
        flexions = {
            "UpLeg": hip,
            "Leg": knee,
            "Foot": knee - hip + walk * (heel_strike - push_off),
            "Arm": -20 * walk * np.sin(step) + 70 * squat,
            "ForeArm": elbow,
            "Hand": relaxed * 12 * np.sin(2 * time + lag),
        }
        for name, flexion in flexions.items():
            degrees[:, rig.INDEX[side + name], 1] = flexion
        arm = rig.INDEX[side + "Arm"]
        degrees[:, arm, 0] = -70 * raised
        degrees[:, arm, 2] = 72 * relaxed - 65 * raised - 45 * squat
    spine = rig.bones("Spine", "Spine1", "Spine2")
    degrees[:, spine, 0] = (3 * walk * np.sin(phase))[:, None]
    degrees[:, spine, 1] = 9 * squat[:, None]
    degrees[:, rig.bones("Neck", "Head"), 0] = (14 * relaxed * np.sin(1.3 * time))[:, None]
    if fingers:
        degrees[:, rig.BODY_BONES :, 1] = 22 * (1 + np.sin(2.5 * time[:, None] + np.arange(30) // 3))
    angles = np.clip(np.radians(degrees), rig.LOWER, rig.UPPER).astype(np.float32)
    heading = 0.3 * np.cumsum(walk * np.maximum(np.cos(2 * phase), 0)) / rate * np.pi
    return _ground(Pose(np.zeros((len(time), 3), np.float32), about_z(heading).astype(np.float32), angles))


def _ground(pose: Pose) -> Pose:
    """Moves the hips so that whichever part of a sole is lowest stays put on the floor."""
    joints = surface().joints
    feet = np.repeat(rig.bones("Foot"), 2)
    heels_and_balls = np.tile([[0, 0.04, 0], [0, -0.13, 0]], (2, 1))
    from_ankles = (joints[feet] + heels_and_balls) * [1, 1, 0] - joints[feet]
    rotations, positions = pose.world(joints)
    soles = positions[:, feet] + rotate(rotations[:, feet], from_ankles)
    lowest = soles[..., 2].min(1, keepdims=True)
    load = np.exp((lowest - soles[..., 2]) / 0.003)
    load /= load.sum(1, keepdims=True)
    slide = np.einsum("tk,tka->ta", load[1:], np.diff(soles, axis=0))
    path = np.r_[np.zeros((1, 2)), -np.cumsum(slide[:, :2], axis=0)]
    return Pose(np.c_[path, -lowest].astype(np.float32), pose.root_rotation, pose.angles)
