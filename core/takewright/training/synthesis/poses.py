"""Draws varied poses from a corpus: rare ones more often, and with the joints that it lacks set moving.

Postures that it hardly has are made up: seated, on the floor, and stretched through the joints' ranges.
"""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.vq import kmeans2

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of, mirrored, rotation_of
from takewright.body.surface import surface
from takewright.maths.rotations import about_z, from_rotvec

_ARMS = np.flatnonzero(rig.CARRIES[rig.bones("Shoulder")].any(0))
_SPINE = rig.bones("Spine", "Spine1", "Spine2")
_HIPS, _KNEES, _ANKLES = rig.bones("UpLeg"), rig.bones("Leg"), rig.bones("Foot")
_SWINGING = rig.bones("Arm", "ForeArm", "UpLeg", "Leg")

# Standard deviation of the twist, flex and side that are added at random, in degrees.
_LOOSENESS = {
    "Spine": (4, 6, 3), "Spine1": (4, 5, 3), "Spine2": (4, 5, 3), "Neck": (8, 8, 4), "Head": (8, 8, 4),
    "Shoulder": (4, 7, 6), "Arm": (15, 7, 7), "ForeArm": (28, 8, 0), "Hand": (3, 22, 11), "UpLeg": (8, 5, 4),
    "Leg": (0, 5, 0), "Foot": (7, 10, 6), "ToeBase": (0, 12, 0),
}  # fmt: skip


def at_times(values: Array, chance: float, rng: np.random.Generator) -> Array:
    """Each of the values with this chance, and otherwise zero."""
    return np.where(rng.random(values.shape) < chance, values, 0)


class PoseSampler:
    """Groups a corpus into clusters of like poses, and draws from each about as often."""

    def __init__(self, corpus: Pose) -> None:
        self._corpus = corpus
        at_origin = Pose(0 * corpus.root, corpus.root_rotation, corpus.angles[:, : rig.BODY_BONES])
        _, positions = at_origin.world(surface().joints)
        ends = positions[:, rig.bones("Head", "Hand", "ForeArm", "Leg", "Foot")]
        from_hips = (ends @ corpus.root_rotation).reshape(len(ends), -1)
        shapes = np.c_[from_hips, ends[..., 2], corpus.root_rotation[:, 2]]
        _, clusters = kmeans2(shapes, min(200, len(shapes) // 8 + 1), iter=6, minit="points", seed=0)
        self._odds = np.cumsum(np.bincount(clusters)[clusters] ** -0.9)

    def draw(self, rng: np.random.Generator, count: int, evenly: bool = False) -> Pose:
        """Poses at the origin, at any heading. Drawn `evenly` from the corpus, most are of walking and standing."""

        def pick() -> Pose:
            if evenly:
                return self._corpus[rng.integers(len(self._corpus), size=count)]
            return self._corpus[np.searchsorted(self._odds, rng.uniform(0, self._odds[-1], count))]

        pose, other = pick(), pick()
        flipped = rng.random(count) < 0.5
        pose[flipped] = mirrored(pose[flipped])
        borrowed = np.ix_(np.flatnonzero(rng.random(count) < 0.25), _ARMS)
        pose.angles[borrowed] = other.angles[borrowed]
        _loosen(pose.angles, rng)
        shrug(pose.angles, rng.uniform(0.05, 0.25, (2, count)))
        pose.angles[:, rig.BODY_BONES :] = _draw_fingers(rng, 2 * count).reshape(count, -1, 3)
        tilt = rng.normal(size=(count, 3))
        is_tumbling = rng.random((count, 1)) < 0.1
        tilt *= np.where(is_tumbling, 1.1, 0.06)
        root_rotation = draw_headings(rng, count) @ from_rotvec(tilt) @ pose.root_rotation
        return Pose(0 * pose.root, root_rotation.astype(np.float32), np.clip(pose.angles, rig.LOWER, rig.UPPER))


def _loosen(angles: Array, rng: np.random.Generator) -> None:
    count = len(angles)
    # Retargeting left the corpus's limbs a little bent.
    straighten = np.radians(rng.uniform(0, 20, (count, 1)))
    for name, share in (("Leg", 1), ("UpLeg", 0.5), ("Foot", 0.8), ("ForeArm", 1)):
        angles[:, rig.bones(name), 1] -= share * straighten
    is_exaggerated = rng.random((count, 1)) < 0.2
    angles[:, _SWINGING, 1] *= np.where(is_exaggerated, 1 + rng.uniform(0, 0.5, (count, 1)), 1)
    angles[:, rig.bones("ForeArm"), 0] -= np.radians(12)
    amount = rng.uniform(0.4, 1.5, (count, 1, 1))
    for name, degrees in _LOOSENESS.items():
        bones = rig.bones(name)
        angles[:, bones] += amount * np.radians(degrees) * rng.normal(size=(count, len(bones), 3))


def shrug(angles: Array, shares: Array) -> None:
    """The left and right collar bones take these shares of raising the arm and of reaching forward."""
    for collar, arm, share in zip(rig.bones("Shoulder"), rig.bones("Arm"), shares, strict=True):
        whole = rotation_of(arm, angles[:, arm])
        angles[:, collar, 1] += 0.7 * share * angles[:, arm, 1]
        angles[:, collar, 2] += share * np.minimum(angles[:, arm, 2] - 1, 0)
        angles[:, arm] = angles_of(arm, rotation_of(collar, angles[:, collar]).swapaxes(1, 2) @ whole)


def _draw_fingers(rng: np.random.Generator, count: int) -> Array:
    """Angles (count, 15, 3) of one hand: fingers curl together, or each by itself as in signing."""
    hand = slice(rig.BODY_BONES, rig.BODY_BONES + 15)
    lower, upper = rig.LOWER[hand], rig.UPPER[hand]
    together = rng.beta(1.0, 1.6, (count, 1)) + rng.normal(0, 0.07, (count, 5))
    is_signing = rng.random((count, 1)) < 0.4
    curl = np.where(is_signing, rng.beta(0.45, 0.55, (count, 5)), together)
    has_own_knuckles = rng.random((count, 1)) < 0.3
    knuckle = np.where(has_own_knuckles, curl + rng.normal(0, 0.35, (count, 1)), curl)
    flex = np.stack([1.45 * knuckle - 0.1, 1.8 * curl, 1.1 * curl], -1) + rng.normal(0, 0.12, (count, 5, 3))
    fan = rng.beta(1, 2, (count, 1)) * [-0.3, -0.03, 0.22, 0.5] + rng.normal(0, 0.05, (count, 4))
    angles = np.zeros((count, 15, 3))
    angles[..., 1] = flex.reshape(count, 15)
    angles[:, 3::3, 2] = fan * np.clip(1 - knuckle[:, 1:], 0, 1)
    angles[:, :3] = lower[:3] + (upper - lower)[:3] * rng.beta(1.8, 2, (count, 3, 3))  # the thumb
    return np.clip(angles, lower, upper).astype(np.float32)


def draw_postures(sampler: PoseSampler, rng: np.random.Generator, count: int, is_whole: bool, is_seated: bool) -> Pose:
    """`count` poses for one body. Laboratories that mark only part of a body seldom see acrobatics."""
    pose = sampler.draw(rng, count, evenly=rng.random() < (0.1 if is_whole else 0.55))
    if not is_seated:
        is_on_floor = rng.random(count) < (0.12 if is_whole else 0.03)
        _put_on_floor(pose, np.flatnonzero(is_on_floor), rng)
    limbs = rng.choice(["Arm", "ForeArm", "UpLeg", "Leg"], 3, replace=False).tolist()
    _stretch(pose, np.flatnonzero(rng.random(count) < 0.07), limbs, rng)
    uprightness = pose.root_rotation[:, 2, 2]
    upright = np.flatnonzero(uprightness > 0.85)
    if not is_whole and len(upright):
        tilted = np.flatnonzero((uprightness < 0.6) & (rng.random(count) < 0.6))
        headings = draw_headings(rng, len(tilted))
        pose.root_rotation[tilted] = headings @ pose.root_rotation[rng.choice(upright, len(tilted))]
    if is_seated:
        seat(pose, rng)
    np.clip(pose.angles, rig.LOWER, rig.UPPER, out=pose.angles)
    return pose


def draw_headings(rng: np.random.Generator, count: int) -> Array:
    """Rotations (count, 3, 3) about Z."""
    return about_z(rng.uniform(0, 2 * np.pi, count))


def seat(pose: Pose, rng: np.random.Generator) -> None:
    """Sits the poses down, in place. Some lean far forwards."""
    count = len(pose)
    lean = rng.uniform(-0.2, 0.35, count)
    is_reaching = rng.random(count) < 0.3
    lean += np.where(is_reaching, rng.uniform(0, 0.7, count), 0)
    pose.root_rotation[:] = draw_headings(rng, count) @ from_rotvec(np.outer(lean, [1, 0, 0]))
    pose.angles[:, _HIPS, 1] = rng.normal(1.3 + lean[:, None], 0.2, (count, 2))
    pose.angles[:, _KNEES, 1] = rng.normal(1.4, 0.35, (count, 2))
    pose.angles[:, _SPINE, 1] += 0.3 * lean.clip(0)[:, None]


def _put_on_floor(pose: Pose, frames: Array, rng: np.random.Generator) -> None:
    """Lying, kneeling, curled up and on all fours."""
    count = len(frames)
    curl = rng.beta(0.8, 0.8, (count, 1))
    knees_follow = rng.random((count, 1)) < 0.7
    knees = np.where(knees_follow, 2.4 * curl, rng.uniform(0, 2.7, (count, 1)))
    flex = pose.angles[..., 1]
    rows = frames[:, None]
    flex[rows, _HIPS] = 2.2 * curl + rng.normal(0, 0.3, (count, 2))
    flex[rows, _KNEES] = knees + rng.normal(0, 0.3, (count, 2))
    flex[rows, _ANKLES] = rng.uniform(-1.2, 0.5, (count, 1)) + rng.normal(0, 0.15, (count, 2))
    flex[rows, _SPINE] = curl * rng.uniform(0, 0.5, (count, 1)) + rng.normal(0, 0.1, (count, 3))
    _stretch(pose, frames[rng.random(count) < 0.6], ("Arm", "ForeArm"), rng)

    is_lying = rng.random(count) < 0.75
    pitch = np.where(is_lying, rng.normal(np.pi / 2, 0.3, count), rng.uniform(-0.3, 1.3, count))
    quarter_turns = rng.choice([0, 0, 0, 1, 2, 2, 3], count)  # face down, on a side or on the back
    roll = np.where(pitch > 1.2, quarter_turns * np.pi / 2, 0) + rng.normal(0, 0.25, count)
    pose.root_rotation[frames] = draw_headings(rng, count) @ from_rotvec(np.outer(pitch, [1, 0, 0])) @ about_z(roll)


def _stretch(pose: Pose, frames: Array, limbs: Sequence[str], rng: np.random.Generator) -> None:
    """Moves joints towards anywhere in their range, often alike on both sides."""
    count = len(frames)
    for bones in map(rig.bones, limbs):
        shares = rng.beta(1.8, 1.8, (count, 2, 3))
        is_symmetric = rng.random((count, 1, 1)) < 0.5
        shares = np.where(is_symmetric, shares[:, :1], shares)
        goal = rig.LOWER[bones] + shares * (rig.UPPER - rig.LOWER)[bones]
        cells = frames[:, None], bones
        pose.angles[cells] += rng.uniform(0.4, 1, (count, 1, 1)) * (goal - pose.angles[cells])
