"""Head cameras, pose estimators and SLAM systems of many kinds. Each window of a batch gets its own."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, unit
from takewright.egocentric.joints import ANKLES, COUNT, PARENTS, TOES, bone_vectors
from takewright.egocentric.prior.features import RATE, Observations
from takewright.maths.interpolation import fill_linear
from takewright.maths.rotations import from_rotvec

_REMOTENESS = np.array([0, *[0.15, 0.5, 0.9] * 2, *[0.4, 0.7, 1, 0.9] * 2], np.float32)  # error grows with it


class _Sampler:
    """Draws one float32 for each window, shaped to multiply arrays of (windows, frames, joints, 3)."""

    def __init__(self, rng: np.random.Generator, windows: int, frames: int) -> None:
        self.rng, self.windows, self.frames = rng, windows, frames

    def between(self, low: float, high: float) -> Array:
        return self.rng.uniform(low, high, (self.windows, 1, 1, 1)).astype(np.float32)

    def ratio(self, low: float, high: float) -> Array:
        return np.exp(self.between(np.log(low), np.log(high)))

    def chance(self, odds: float) -> Array:
        return self.between(0, 1) < odds

    def normal(self, *shape: int) -> Array:
        return self.rng.standard_normal((self.windows, *shape), np.float32)

    def gauss_markov(self, seconds: Array, *shape: int) -> Array:
        """A Gauss-Markov process of unit variance."""
        memory = np.exp(-1 / (RATE * seconds[:, 0]))
        path, fresh = self.normal(self.frames, *shape), np.sqrt(1 - memory**2)
        for frame in range(1, self.frames):
            path[:, frame] = memory * path[:, frame - 1] + fresh * path[:, frame]
        return path

    def bursts(self, share: Array, longest: int, columns: int) -> Array:
        """(windows, frames, columns, 1) True in runs that cover about `share` of the frames."""
        shape = self.windows, self.frames, columns, 1
        frames = np.arange(self.frames)[:, None, None]
        begins = self.rng.random(shape, np.float32) < share / (longest / 2 + 1)
        return np.maximum.accumulate(begins * (frames + self.rng.integers(2, longest + 1, shape)), axis=1) > frames


class _TypicalSampler(_Sampler):
    """The middle of every range, and the likelier side of every chance."""

    def between(self, low: float, high: float) -> Array:
        return np.full((self.windows, 1, 1, 1), (low + high) / 2, np.float32)


def head_cameras(head: Array, pivots: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Turns and places of cameras on caps, glasses and headsets: x to the right, y back, z to the feet."""
    count = len(head)
    mount = rng.uniform([-0.02, -0.28, -0.01], [0.02, -0.08, 0.14], (count, 3))
    mount[:, 0] += (rng.random(count) < 0.15) * rng.normal(0, 0.05, count)
    rotations = head @ (from_rotvec(rng.normal(0, 0.15, (count, 1, 3))) * [-1, 1, -1]).astype(np.float32)
    return rotations, pivots + (head @ mount[:, None, :, None].astype(np.float32))[..., 0]


def random_levels(count: int, rng: np.random.Generator) -> Array:
    """Mostly as poor as real estimators are, sometimes good, and sometimes perfect."""
    draw = _Sampler(rng, count, 0)
    return np.where(draw.chance(0.8), draw.ratio(0.035, 0.11), draw.ratio(0.003, 0.035) * draw.chance(0.5)).ravel()


def observed(
    joints: Array, rotations: Array, positions: Array, levels: Array, rng: np.random.Generator, is_typical: bool = False
) -> Observations:
    """What estimators and trackers make of true joints and cameras. `levels` are metres of error at the ankles."""
    draw, level = (_TypicalSampler if is_typical else _Sampler)(rng, *joints.shape[:2]), levels[:, None, None, None]
    local = (joints - positions[:, :, None]) @ rotations
    own = _unit_errors(draw)
    floor = draw.between(0.15, 0.55)
    error = own * level * (floor + (1 - floor) * _REMOTENESS[:, None]) * np.exp(0.15 * draw.normal(1, COUNT, 1))
    inherited = np.where(draw.chance(0.75), draw.between(0.4, 0.95), draw.between(0, 0.4))[:, 0]
    for joint in range(1, COUNT):
        error[:, :, joint] += inherited * error[:, :, PARENTS[joint]]
    rays = unit(local)
    error += draw.between(0, 1.7) * rays * np.einsum("...i,...i->...", error, rays)[..., None]
    noticed = np.where(draw.chance(0.7), length(own)[..., None], length(error)[..., None] / (level + 1e-4))
    local, skeletal = local + error, draw.chance(0.12).ravel()
    local[skeletal] = _with_steady_bones(local[skeletal])
    local, seen = _with_gaps(local, draw)
    shake = draw.ratio(0.001, 0.012) * (draw.chance(0.3) | (level > 0)) * draw.gauss_markov(draw.ratio(0.3, 3), 2, 3)
    tracked = rotations @ from_rotvec(shake[:, :, 0]), positions + shake[:, :, 1]
    return Observations(local, seen, _confidence(noticed, draw), *tracked)


def _unit_errors(draw: _Sampler) -> Array:
    bias, jitter = draw.between(0.15, 0.6), draw.ratio(0.003, 0.15)
    changing = np.sqrt(1 - bias) * draw.gauss_markov(draw.ratio(0.2, 1.2), COUNT, 3)
    changing += np.sqrt(jitter) * draw.normal(draw.frames, COUNT, 3)
    error = np.sqrt(bias) * draw.normal(1, COUNT, 3) + changing
    outliers = draw.bursts(draw.between(0, 0.045), 9, COUNT)
    strays = np.where(draw.chance(0.5), error, draw.normal(1, COUNT, 3))
    error += outliers * draw.between(1.5, 4.5) * strays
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


def _confidence(error: Array, draw: _Sampler) -> Array:
    """From telling to useless, on any curve, or absent."""
    felt = np.where(draw.chance(0.1), 1.5, error + 1e-3)
    felt = felt * np.exp(draw.between(0.25, 1.3) * draw.gauss_markov(draw.ratio(0.05, 1), COUNT, 1))
    sigma = (felt / draw.ratio(1.5, 6)) ** draw.between(1, 2.6)
    confidence = np.where(draw.chance(0.7), 1 / (1 + sigma), np.exp(-0.7 * sigma))
    return np.where(draw.chance(0.25), np.nan, confidence)[..., 0]


def _with_gaps(local: Array, draw: _Sampler) -> tuple[Array, Array]:
    seen = np.ones(local.shape[:3], bool)
    patchy = np.flatnonzero(draw.chance(0.15))
    some = _Sampler(draw.rng, len(patchy), draw.frames)
    lost = some.bursts(some.ratio(0.01, 0.3), 40, COUNT) | some.bursts(some.ratio(0.01, 0.2), 30, 1)
    lost[:, draw.rng.integers(draw.frames)] = False
    seen[patchy] = ~lost[..., 0]
    local[patchy] = fill_linear(local[patchy], seen[patchy], -2)
    toeless = np.flatnonzero(draw.chance(0.08))
    for toe, ankle in zip(TOES, ANKLES, strict=True):
        local[toeless, :, toe], seen[toeless, :, toe] = local[toeless, :, ankle], False
    return local, seen
