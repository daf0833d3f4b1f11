"""Head cameras, pose estimators and SLAM systems of many kinds. Each window of a batch gets its own."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, unit
from takewright.egocentric.joints import ANKLES, COUNT, HIPS, KNEES, PARENTS, TOES, bone_vectors
from takewright.egocentric.prior.features import HEAD_AXES, Observations
from takewright.egocentric.simulation.sampler import Sampler, TypicalSampler
from takewright.maths.interpolation import fill_linear
from takewright.maths.rotations import from_rotvec

_REMOTENESS = np.array([0, *[0.15, 0.5, 0.9] * 2, *[0.4, 0.7, 1, 0.9] * 2], np.float32)  # error grows with it


def head_cameras(head: Array, pivots: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Rotations and positions of cameras on caps, glasses and headsets: x to the right, y back, z to the feet."""
    count = len(head)
    mount = rng.uniform([-0.02, -0.28, -0.01], [0.02, -0.08, 0.14], (count, 3))
    mount[:, 0] += (rng.random(count) < 0.15) * rng.normal(0, 0.05, count)
    return mounted(head, pivots, rng.normal(0, 0.15, (count, 3)), mount)


def mounted(head: Array, pivots: Array, rotvecs: Array, offsets: Array) -> tuple[Array, Array]:
    """Cameras that are turned by `rotvecs` (windows, 3) and moved by `offsets` (windows, 3) on the head's axes."""
    rotations = head @ (from_rotvec(rotvecs[:, None]) @ HEAD_AXES).astype(np.float32)
    return rotations, pivots + (head @ offsets[:, None, :, None].astype(np.float32))[..., 0]


def random_levels(count: int, rng: np.random.Generator) -> Array:
    """Mostly as poor as real estimators are, sometimes good, and sometimes perfect."""
    draw = Sampler(rng, count, 0)
    poor, good = draw.log_uniform(0.04, 0.11), draw.log_uniform(0.003, 0.04)
    return np.where(draw.chance(0.86), poor, good * draw.chance(0.6)).ravel()


def observed(
    joints: Array, rotations: Array, positions: Array, levels: Array, rng: np.random.Generator, is_typical: bool = False
) -> Observations:
    """What estimators and trackers make of joints and cameras. `levels` are metres of random error at the ankles."""
    draw, level = (TypicalSampler if is_typical else Sampler)(rng, *joints.shape[:2]), levels[:, None, None, None]
    local = (joints - positions[:, :, None]) @ rotations
    own = _unit_errors(draw)
    floor = draw.uniform(0.15, 0.55)
    error = own * level * (floor + (1 - floor) * _REMOTENESS[:, None]) * np.exp(0.15 * draw.normal(1, COUNT, 1))
    inherited = np.where(draw.chance(0.75), draw.uniform(0.4, 0.95), draw.uniform(0, 0.4))[:, 0]
    for joint in range(1, COUNT):
        error[:, :, joint] += inherited * error[:, :, PARENTS[joint]]
    rays = unit(local)
    error += draw.uniform(0, 1.7) * rays * np.einsum("...i,...i->...", error, rays)[..., None]
    noticed = np.where(draw.chance(0.7), length(own)[..., None], length(error)[..., None] / (level + 1e-4))
    local, skeletal = local + error, draw.chance(0.12).ravel()
    local[skeletal] = _with_steady_bones(local[skeletal])
    local, seen = _with_gaps(local, draw)
    shake = draw.log_uniform(0.001, 0.012) * (draw.chance(0.3) | (level > 0))
    shake = shake * draw.gauss_markov(draw.log_uniform(0.3, 3), 2, 3)
    tracked = rotations @ from_rotvec(shake[:, :, 0]), positions + shake[:, :, 1]
    return Observations(local, seen, _confidence(noticed, draw), *tracked)


def _unit_errors(draw: Sampler) -> Array:
    bias, jitter = draw.uniform(0.15, 0.6), draw.log_uniform(0.003, 0.15)
    changing = np.sqrt(1 - bias) * draw.gauss_markov(draw.log_uniform(0.2, 1.2), COUNT, 3)
    changing += np.sqrt(jitter) * draw.normal(draw.frames, COUNT, 3)
    error = np.sqrt(bias) * draw.normal(1, COUNT, 3) + changing
    outliers = draw.bursts(draw.uniform(0, 0.045), 9, COUNT)
    strays = np.where(draw.chance(0.5), error, draw.normal(1, COUNT, 3))
    error += outliers * draw.uniform(1.5, 4.5) * strays
    filtered = draw.chance(0.15).ravel()  # estimators that smooth their own output
    error[filtered] = gaussian_filter1d(error[filtered], draw.rng.uniform(0.6, 2.5), axis=1)
    return error


def _with_steady_bones(local: Array) -> Array:
    """As from an estimator that poses a skeleton, whose errors do not show in the lengths of its bones."""
    bones = bone_vectors(local)
    bones = unit(bones) * length(bones).mean(1, keepdims=True)[..., None]
    for joint in range(1, COUNT):
        local[:, :, joint] = local[:, :, PARENTS[joint]] + bones[:, :, joint - 1]
    return local


def _confidence(error: Array, draw: Sampler) -> Array:
    """From telling to useless, on any curve, or absent."""
    felt = np.where(draw.chance(0.1), 1.5, error + 1e-3)
    felt = felt * np.exp(draw.uniform(0.25, 1.3) * draw.gauss_markov(draw.log_uniform(0.05, 1), COUNT, 1))
    doubt = (felt / draw.log_uniform(1.5, 6)) ** draw.uniform(1, 2.6)
    confidence = np.where(draw.chance(0.7), 1 / (1 + doubt), np.exp(-0.7 * doubt))
    return np.where(draw.chance(0.25), np.nan, confidence)[..., 0]


def _with_gaps(local: Array, draw: Sampler) -> tuple[Array, Array]:
    """Joints and whole frames are lost for a while, and some estimators never give some joints."""
    seen = np.ones(local.shape[:3], bool)
    patchy = np.flatnonzero(draw.chance(0.15))
    some = Sampler(draw.rng, len(patchy), draw.frames)
    lost = some.bursts(some.log_uniform(0.01, 0.3), 40, COUNT) | some.bursts(some.log_uniform(0.01, 0.2), 30, 1)
    lost[:, draw.rng.integers(draw.frames)] = False
    seen[patchy] = ~lost[..., 0]
    local[patchy] = fill_linear(local[patchy], seen[patchy], 1)
    legs = [*TOES, *ANKLES, *KNEES]
    for odds, joints in ((0.2, TOES), (0.025, legs), (0.025, legs + HIPS), (0.04, draw.rng.integers(COUNT, size=3))):
        seen &= ~(draw.chance(odds)[..., 0] & np.isin(np.arange(COUNT), joints))
    return np.where(seen[..., None].any(1, keepdims=True), local, np.nan), seen
