"""Postures that the corpus hardly has: seated, on the floor, and stretched through the joints' ranges."""

from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.maths.rotations import about_z, from_rotvec
from takewright.training.synthesis.poses import PoseSampler

_SPINE = rig.bones("Spine", "Spine1", "Spine2")
_HIPS, _KNEES, _ANKLES = (rig.bones(name) for name in ("UpLeg", "Leg", "Foot"))


def draw_postures(sampler: PoseSampler, rng: np.random.Generator, count: int, is_whole: bool, is_seated: bool) -> Pose:
    """`count` poses for one body. Laboratories that mark only part of a body seldom see acrobatics."""
    pose = sampler.draw(rng, count, evenly=rng.random() < (0.1 if is_whole else 0.55))
    if not is_seated:
        _onto_floor(pose, np.flatnonzero(rng.random(count) < (0.12 if is_whole else 0.03)), rng)
    limbs = rng.choice(["Arm", "ForeArm", "UpLeg", "Leg"], 3, replace=False).tolist()
    _stretch(pose, np.flatnonzero(rng.random(count) < 0.07), limbs, rng)
    uprightness = pose.root_rotation[:, 2, 2]
    if not is_whole and len(upright := np.flatnonzero(uprightness > 0.85)):
        tilted = np.flatnonzero((uprightness < 0.6) & (rng.random(count) < 0.6))
        pose.root_rotation[tilted] = _headings(rng, len(tilted)) @ pose.root_rotation[rng.choice(upright, len(tilted))]
    if is_seated:
        seat(pose, rng)
    np.clip(pose.angles, rig.LOWER, rig.UPPER, out=pose.angles)
    return pose


def _headings(rng: np.random.Generator, count: int) -> Array:
    return about_z(rng.uniform(0, 2 * np.pi, count))


def seat(pose: Pose, rng: np.random.Generator) -> None:
    count = len(pose)
    lean = rng.uniform(-0.2, 0.35, count) + (rng.random(count) < 0.3) * rng.uniform(0, 0.7, count)
    pose.root_rotation[:] = _headings(rng, count) @ from_rotvec(np.outer(lean, [1, 0, 0]))
    pose.angles[:, _HIPS, 1] = rng.normal(1.3 + lean[:, None], 0.2, (count, 2))
    pose.angles[:, _KNEES, 1] = rng.normal(1.4, 0.35, (count, 2))
    pose.angles[:, _SPINE, 1] += 0.3 * lean.clip(0)[:, None]


def _onto_floor(pose: Pose, frames: Array, rng: np.random.Generator) -> None:
    """Lying, kneeling, curled up and on all fours."""
    count, rows, flex = len(frames), frames[:, None], pose.angles[..., 1]
    curl = rng.beta(0.8, 0.8, (count, 1))
    knees = np.where(rng.random((count, 1)) < 0.7, 2.4 * curl, rng.uniform(0, 2.7, (count, 1)))
    flex[rows, _HIPS] = 2.2 * curl + rng.normal(0, 0.3, (count, 2))
    flex[rows, _KNEES] = knees + rng.normal(0, 0.3, (count, 2))
    flex[rows, _ANKLES] = rng.uniform(-1.2, 0.5, (count, 1)) + rng.normal(0, 0.15, (count, 2))
    flex[rows, _SPINE] = curl * rng.uniform(0, 0.5, (count, 1)) + rng.normal(0, 0.1, (count, 3))
    _stretch(pose, frames[rng.random(count) < 0.6], ("Arm", "ForeArm"), rng)
    pitch = np.where(rng.random(count) < 0.75, rng.normal(np.pi / 2, 0.3, count), rng.uniform(-0.3, 1.3, count))
    roll = np.where(pitch > 1.2, rng.choice([0, 0, 0, 1, 2, 2, 3], count) * np.pi / 2, 0) + rng.normal(0, 0.25, count)
    pose.root_rotation[frames] = _headings(rng, count) @ from_rotvec(np.outer(pitch, [1, 0, 0])) @ about_z(roll)


def _stretch(pose: Pose, frames: Array, limbs: Sequence[str], rng: np.random.Generator) -> None:
    """Moves joints towards anywhere in their range, often alike on both sides."""
    for bones in map(rig.bones, limbs):
        shares = rng.beta(1.8, 1.8, (len(frames), 2, 3))
        shares = np.where(rng.random((len(frames), 1, 1)) < 0.5, shares[:, :1], shares)
        goal, now = rig.LOWER[bones] + shares * (rig.UPPER - rig.LOWER)[bones], pose.angles[frames[:, None], bones]
        pose.angles[frames[:, None], bones] = now + rng.uniform(0.4, 1, (len(frames), 1, 1)) * (goal - now)
