"""An estimator's errors that depend on the pose, and so do not average out. Joints are (windows, frames, 15, 3)."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, unit
from takewright.egocentric.joints import (
    ANKLES,
    COUNT,
    ELBOWS,
    HIPS,
    KNEES,
    OPPOSITE,
    SHOULDERS,
    TOES,
    WRISTS,
    torso_frame,
)
from takewright.egocentric.simulation.devices import Sampler
from takewright.maths.rotations import about_z, from_rotvec

_JOINTS = np.arange(COUNT)
_IS_LEG = np.isin(_JOINTS, [*KNEES, *ANKLES, *TOES])[:, None]
_IS_ARM = np.isin(_JOINTS, [*ELBOWS, *WRISTS])[:, None]
_LIMB_PARENTS = np.array([0, 1, 1, 2, 4, 4, 5, 7, 7, 8, 9, 11, 11, 12, 13])  # the torso's joints are their own
_LIMB = np.array([0, 0, 1, 1, 0, 2, 2, 0, 3, 3, 3, 0, 4, 4, 4])  # the torso, each arm and each leg
_PAIR = np.minimum(_JOINTS, OPPOSITE)
_OUTWARDS = np.c_[np.sign(_JOINTS - OPPOSITE), np.ones((COUNT, 2))].astype(np.float32)
_ARM = [(0, 0, 0), (0.2, 0, -1), (0, -0.7, -0.7)]
_LEG = [(0, 0, 0), (0.05, -0.15, -1), (0, 0.2, -1), (0.2, -1, -0.3)]
_STANDING = unit(np.array([(0, 0, 0), *_ARM * 2, *_LEG * 2], np.float32)) * _OUTWARDS  # each limb bone's direction
_DOWN_THE_LEG = np.array([0] * 7 + [1, 0.4, 0, 0] * 2, np.float32)[:, None]
# Millimetres by which data sets disagree on where each joint is: outwards, back and up.
_ARM_SPREAD = [(15, 12, 18), (5, 5, 5), (5, 5, 5)]
_LEG_SPREAD = [(16, 22, 40), (8, 12, 15), (6, 12, 18), (8, 20, 10)]
_DEFINITIONS = np.array([(0, 20, 35), *_ARM_SPREAD * 2, *_LEG_SPREAD * 2], np.float32) / 1000


def with_other_hips(joints: Array, draw: Sampler) -> Array:
    """The true joints on the skeleton of another data set, whose hips may be up to twice as far apart as ours."""
    outwards = unit(joints[:, :, HIPS[:1]] - joints[:, :, HIPS[1:]]) * _OUTWARDS[:, :1]
    return joints + draw.uniform(-0.025, 0.06) * _DOWN_THE_LEG * outwards


def misread(joints: Array, draw: Sampler) -> tuple[Array, Array]:
    """The joints, in the world, as an estimator reads them, and (windows,) the share of the legs' swing in them."""
    centre = joints[:, :, SHOULDERS].mean(2, keepdims=True)
    torso = torso_frame(joints)
    level = about_z(np.arctan2(torso[..., 1, 0] - torso[..., 0, 1], torso[..., 0, 0] + torso[..., 1, 1]))
    body, swing = _regress((joints - centre) @ level, draw)
    body = body @ level.swapaxes(-1, -2)
    offsets = draw.chance(0.7) * draw.normal(1, COUNT, 3)[:, :, _PAIR] * _DEFINITIONS * _OUTWARDS
    body += offsets @ torso.swapaxes(-1, -2)
    body = _misjudge_depth(body, level, draw)
    body *= np.exp(draw.chance(0.6) * (0.01 + 0.07 * draw.normal(1, 1, 1)))
    return _freeze_joints(_swap_sides(body, draw), draw) + centre, swing


def _regress(body: Array, draw: Sampler) -> tuple[Array, Array]:
    """Limbs that swing too little about their mean, lag behind, and fall back to standing where they are hidden."""
    bones = body - body[:, :, _LIMB_PARENTS]
    lengths = length(bones)[..., None]
    standing = lengths * _STANDING
    usual = bones.mean(1, keepdims=True)
    usual = usual + draw.uniform(0, 0.8) * (standing - usual)
    swing = np.where(draw.chance(0.6), draw.uniform(0.6, 1), 1)
    shares = np.where(_IS_LEG, swing, draw.uniform(0.7, 1.05))
    wander = draw.uniform(0, 0.2) * draw.gauss_markov(draw.log_uniform(0.4, 3), 5, 1)
    shares = shares * np.exp(wander)[:, :, _LIMB]
    blurred = gaussian_filter1d(bones, draw.rng.uniform(1, 4), axis=1, mode="nearest")
    bones = usual + shares * (np.where(draw.chance(0.3), blurred, bones) - usual)
    both_legs = draw.bursts(draw.chance(0.25) * draw.log_uniform(0.03, 0.6), 60, 1) & _IS_LEG
    one_limb = draw.bursts(draw.chance(0.3) * draw.log_uniform(0.02, 0.25), 30, 5)[:, :, _LIMB]
    throughout = draw.chance(0.03) & _IS_LEG
    hidden = gaussian_filter1d((both_legs | one_limb | throughout).astype(np.float32), 1.5, axis=1)
    bones += hidden * draw.uniform(0.5, 1) * (standing - bones)
    bones += draw.uniform(0, 1.6).clip(max=1) * (unit(bones) * lengths - bones)  # some estimators keep the lengths
    for joint in np.flatnonzero(_IS_LEG | _IS_ARM):
        body[:, :, joint] = body[:, :, _LIMB_PARENTS[joint]] + bones[:, :, joint]
    return body, swing.ravel()


def _misjudge_depth(body: Array, level: Array, draw: Sampler) -> Array:
    """The whole body leans and turns about the shoulders, and is flattened along one direction."""
    lean = 0.7 * draw.normal(1, 3) + 0.7 * (level @ draw.normal(1, 3, 1))[..., 0]
    lean = lean + draw.gauss_markov(draw.log_uniform(0.3, 2), 1, 3)[:, :, 0] * np.array([0.6, 0.6, 1.5], np.float32)
    body = body @ from_rotvec((draw.chance(0.7) * draw.uniform(0, 0.12))[:, 0] * lean)
    depth = unit(draw.normal(1, 1, 3) * np.array([1, 1, 0.15], np.float32))
    return body + draw.chance(0.5) * draw.uniform(-0.4, 0.15) * depth * (body @ depth.swapaxes(-1, -2))


def _swap_sides(body: Array, draw: Sampler) -> Array:
    """Left and right legs, or arms, are taken for each other for a while."""
    legs, arms = (draw.bursts(draw.chance(odds) * draw.log_uniform(0.01, 0.2), 15, 1) for odds in (0.25, 0.08))
    is_leg = _IS_LEG | draw.chance(0.3) & np.isin(_JOINTS, HIPS)[:, None]
    return np.where((legs & is_leg) | (arms & _IS_ARM), body[:, :, OPPOSITE], body)


def _freeze_joints(body: Array, draw: Sampler) -> Array:
    """A joint keeps its last position for a while."""
    stuck = draw.bursts(draw.chance(0.15) * draw.log_uniform(0.01, 0.2), 25, COUNT) & (_IS_LEG | _IS_ARM)
    frames = np.arange(draw.frames)[:, None, None]
    last = np.maximum.accumulate(np.where(stuck, 0, frames), axis=1)
    return np.take_along_axis(body, last, 1)
