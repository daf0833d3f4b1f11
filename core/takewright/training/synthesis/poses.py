"""Draws varied poses from a corpus: rare ones more often, and with the joints that it lacks set moving."""

import numpy as np
from scipy.cluster.vq import kmeans2

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of, mirrored, rotation_of
from takewright.body.surface import surface
from takewright.maths.rotations import about_z, from_rotvec

_ARMS = np.flatnonzero(rig.CARRIES[rig.bones("Shoulder")].any(0))
_SWINGING = rig.bones("Arm", "ForeArm", "UpLeg", "Leg")

# Standard deviation of the twist, flex and side that are added at random, in degrees.
_LOOSENESS = {
    "Spine": (4, 6, 3), "Spine1": (4, 5, 3), "Spine2": (4, 5, 3), "Neck": (8, 8, 4), "Head": (8, 8, 4),
    "Shoulder": (4, 7, 6), "Arm": (15, 7, 7), "ForeArm": (28, 8, 0), "Hand": (3, 22, 11), "UpLeg": (8, 5, 4),
    "Leg": (0, 5, 0), "Foot": (7, 10, 6), "ToeBase": (0, 12, 0),
}  # fmt: skip


class PoseSampler:
    def __init__(self, corpus: Pose) -> None:
        self._corpus = corpus
        _, positions = Pose(0 * corpus.root, corpus.root_rotation, corpus.angles[:, : rig.BODY_BONES]).world(
            surface().joints
        )
        ends = positions[:, rig.bones("Head", "Hand", "ForeArm", "Leg", "Foot")]
        shape = np.c_[(ends @ corpus.root_rotation).reshape(len(ends), -1), ends[..., 2], corpus.root_rotation[:, 2]]
        _, cluster = kmeans2(shape, min(200, len(shape) // 8 + 1), iter=6, minit="points", seed=0)
        self._odds = np.cumsum(np.bincount(cluster)[cluster] ** -0.9)

    def draw(self, rng: np.random.Generator, count: int, evenly: bool = False) -> Pose:
        """Poses at the origin, at any heading. Drawn `evenly` from the corpus, most are of walking and standing."""

        def pick() -> Pose:
            if evenly:
                return self._corpus[rng.integers(len(self._corpus), size=count)]
            return self._corpus[np.searchsorted(self._odds, rng.uniform(0, self._odds[-1], count))]

        pose, other = pick(), pick()
        flipped = rng.random(count) < 0.5
        pose[flipped] = mirrored(pose[flipped])
        borrowed = np.flatnonzero(rng.random(count) < 0.25)[:, None], _ARMS
        pose.angles[borrowed] = other.angles[borrowed]
        _loosen(pose.angles, rng)
        shrug(pose.angles, rng.uniform(0.05, 0.25, (2, count)))
        pose.angles[:, rig.BODY_BONES :] = finger_angles(rng, 2 * count).reshape(count, -1, 3)
        tilt = rng.normal(size=(count, 3)) * np.where(rng.random((count, 1)) < 0.1, 1.1, 0.06)
        root_rotation = about_z(rng.uniform(0, 2 * np.pi, count)) @ from_rotvec(tilt) @ pose.root_rotation
        return Pose(0 * pose.root, root_rotation.astype(np.float32), np.clip(pose.angles, rig.LOWER, rig.UPPER))


def _loosen(angles: Array, rng: np.random.Generator) -> None:
    count = len(angles)
    # Retargeting left the corpus's limbs a little bent.
    straighten = np.radians(rng.uniform(0, 20, (count, 1)))
    for name, share in (("Leg", 1), ("UpLeg", 0.5), ("Foot", 0.8), ("ForeArm", 1)):
        angles[:, rig.bones(name), 1] -= share * straighten
    angles[:, _SWINGING, 1] *= 1 + (rng.random((count, 1)) < 0.2) * rng.uniform(0, 0.5, (count, 1))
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


def finger_angles(rng: np.random.Generator, count: int) -> Array:
    """(count, 15, 3) within anatomical limits: fingers curl together, or each by itself as in signing."""
    first = rig.BODY_BONES
    lower, upper = rig.LOWER[first : first + 15], rig.UPPER[first : first + 15]
    shared = rng.beta(1.0, 1.6, (count, 1)) + rng.normal(0, 0.07, (count, 5))
    curl = np.where(rng.random((count, 1)) < 0.4, rng.beta(0.45, 0.55, (count, 5)), shared)
    knuckle = np.where(rng.random((count, 1)) < 0.3, curl + rng.normal(0, 0.35, (count, 1)), curl)
    flex = np.stack([1.45 * knuckle - 0.1, 1.8 * curl, 1.1 * curl], -1) + rng.normal(0, 0.12, (count, 5, 3))
    angles = np.zeros((count, 15, 3))
    angles[..., 1] = flex.reshape(count, 15)
    fan = rng.beta(1, 2, (count, 1)) * [-0.3, -0.03, 0.22, 0.5] + rng.normal(0, 0.05, (count, 4))
    angles[:, 3::3, 2] = fan * np.clip(1 - knuckle[:, 1:], 0, 1)
    angles[:, :3] = lower[:3] + (upper - lower)[:3] * rng.beta(1.8, 2, (count, 3, 3))
    return np.clip(angles, lower, upper).astype(np.float32)
