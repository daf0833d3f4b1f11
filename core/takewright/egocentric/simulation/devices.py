"""Head cameras, pose estimators, SLAM systems and headsets of many kinds. Each window of a batch gets its own.

Joints are (windows, frames, 15, 3). The head is given by its rotations and its pivots.
"""

from dataclasses import replace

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
    PARENTS,
    SHOULDERS,
    TOES,
    WRISTS,
    bone_vectors,
)
from takewright.egocentric.prior.features import HEAD_AXES, RATE, EgoObservations
from takewright.maths.interpolation import fill_linear
from takewright.maths.rotations import frame_from, from_rotvec

_REMOTENESS = np.array([0, *[0.15, 0.5, 0.9] * 2, *[0.4, 0.7, 1, 0.9] * 2], np.float32)  # error grows with it
# Each kind of device: its share of the windows, its joints, and whether it sees them only in front of it.
_HEADSETS: tuple[tuple[float, list[int], bool], ...] = (
    (0.36, WRISTS, False),
    (0.22, WRISTS, True),
    (0.16, [0, *SHOULDERS, *ELBOWS, *WRISTS], False),
    (0.15, [], False),
    (0.03, [*WRISTS, *ANKLES], False),
    (0.02, [*WRISTS, *ANKLES, *HIPS], False),
    (0.06, list(range(COUNT)), False),  # of which a random few are kept
)


class Sampler:
    """Draws one float32 for each window, shaped to multiply arrays of (windows, frames, joints, 3)."""

    def __init__(self, rng: np.random.Generator, windows: int, frames: int) -> None:
        self.rng, self.windows, self.frames = rng, windows, frames

    def uniform(self, low: float, high: float) -> Array:
        return self.rng.uniform(low, high, (self.windows, 1, 1, 1)).astype(np.float32)

    def log_uniform(self, low: float, high: float) -> Array:
        return np.exp(self.uniform(np.log(low), np.log(high)))

    def chance(self, odds: float) -> Array:
        return self.uniform(0, 1) < odds

    def normal(self, *shape: int) -> Array:
        return self.rng.standard_normal((self.windows, *shape), np.float32)

    def gauss_markov(self, seconds: Array, *shape: int) -> Array:
        """A Gauss-Markov process of unit variance."""
        memory = np.exp(-1 / (RATE * seconds[:, 0]))
        fresh = np.sqrt(1 - memory**2)
        path = self.normal(self.frames, *shape)
        for frame in range(1, self.frames):
            path[:, frame] = memory * path[:, frame - 1] + fresh * path[:, frame]
        return path

    def bursts(self, share: Array, longest: int, columns: int) -> Array:
        """(windows, frames, columns, 1) True in runs that cover about `share` of the frames."""
        shape = self.windows, self.frames, columns, 1
        frames = np.arange(self.frames)[:, None, None]
        begins = self.rng.random(shape, np.float32) < share / (longest / 2 + 1)
        ends = np.where(begins, frames + self.rng.integers(2, longest + 1, shape), 0)
        return np.maximum.accumulate(ends, axis=1) > frames


class TypicalSampler(Sampler):
    """The middle of every range, and the likelier side of every chance."""

    def uniform(self, low: float, high: float) -> Array:
        return np.full((self.windows, 1, 1, 1), (low + high) / 2, np.float32)


def place_cameras(head: Array, pivots: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Rotations and positions of cameras on caps, glasses and headsets: x to the right, y back, z to the feet."""
    count = len(head)
    mount = rng.uniform([-0.02, -0.28, -0.01], [0.02, -0.08, 0.14], (count, 3))
    mount[:, 0] += (rng.random(count) < 0.15) * rng.normal(0, 0.05, count)
    return _mount(head, pivots, rng.normal(0, 0.15, (count, 3)), mount)


def _mount(head: Array, pivots: Array, rotvecs: Array, offsets: Array) -> tuple[Array, Array]:
    """Cameras that are turned by `rotvecs` (windows, 3) and moved by `offsets` (windows, 3) on the head's axes."""
    rotations = head @ (from_rotvec(rotvecs[:, None]) @ HEAD_AXES).astype(np.float32)
    return rotations, pivots + (head @ offsets[:, None, :, None].astype(np.float32))[..., 0]


def draw_levels(count: int, rng: np.random.Generator) -> Array:
    """Metres of error: mostly as poor as real estimators are, sometimes good, and sometimes perfect."""
    draw = Sampler(rng, count, 0)
    poor, good = draw.log_uniform(0.04, 0.11), draw.log_uniform(0.003, 0.04)
    return np.where(draw.chance(0.86), poor, good * draw.chance(0.6)).ravel()


def simulate_estimators(
    joints: Array, rotations: Array, positions: Array, levels: Array, rng: np.random.Generator, is_typical: bool = False
) -> EgoObservations:
    """What estimators and trackers make of joints and cameras. `levels` are metres of random error at the ankles."""
    sampler = TypicalSampler if is_typical else Sampler
    draw = sampler(rng, *joints.shape[:2])
    level = levels[:, None, None, None]
    local = (joints - positions[:, :, None]) @ rotations
    own = _draw_errors(draw)
    at_neck = draw.uniform(0.15, 0.55)
    by_joint = at_neck + (1 - at_neck) * _REMOTENESS[:, None]
    error = own * level * by_joint * np.exp(0.15 * draw.normal(1, COUNT, 1))
    inherited = np.where(draw.chance(0.75), draw.uniform(0.4, 0.95), draw.uniform(0, 0.4))[:, 0]
    for joint in range(1, COUNT):
        error[:, :, joint] += inherited * error[:, :, PARENTS[joint]]
    rays = unit(local)
    error += draw.uniform(0, 1.7) * rays * np.einsum("...i,...i->...", error, rays)[..., None]
    noticed = np.where(draw.chance(0.7), length(own)[..., None], length(error)[..., None] / (level + 1e-4))
    local = local + error
    skeletal = draw.chance(0.12).ravel()
    local[skeletal] = _with_steady_bones(local[skeletal])
    local, seen = _with_gaps(local, draw)

    shake = draw.log_uniform(0.001, 0.012)  # of the tracker, in radians and in metres
    shake = np.where(draw.chance(0.3) | (level > 0), shake, 0)
    shake = shake * draw.gauss_markov(draw.log_uniform(0.3, 3), 2, 3)
    tracked = rotations @ from_rotvec(shake[:, :, 0]), positions + shake[:, :, 1]
    return EgoObservations(local, seen, _draw_confidence(noticed, draw), *tracked)


def _draw_errors(draw: Sampler) -> Array:
    """Errors of about unit size: a bias, a slow drift, jitter, and bursts of outliers."""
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


def _draw_confidence(error: Array, draw: Sampler) -> Array:
    """From telling to useless, on any curve, or absent."""
    felt = np.where(draw.chance(0.1), 1.5, error + 1e-3)
    felt = felt * np.exp(draw.uniform(0.25, 1.3) * draw.gauss_markov(draw.log_uniform(0.05, 1), COUNT, 1))
    odds = (felt / draw.log_uniform(1.5, 6)) ** draw.uniform(1, 2.6)
    confidence = np.where(draw.chance(0.7), 1 / (1 + odds), np.exp(-0.7 * odds))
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


def simulate_headsets(joints: Array, head: Array, pivots: Array, rng: np.random.Generator) -> EgoObservations:
    """What headsets and glasses report: an exact head, and a few joints that are nearly exact, or none."""
    count, frames = joints.shape[:2]
    draw = Sampler(rng, count, frames)
    eyes = rng.normal([0, -0.105, 0.075], [0.006, 0.022, 0.02], (count, 3))
    eyes[:, 0] += (rng.random(count) < 0.08) * rng.normal(0, 0.05, count)  # glasses are tracked at a temple
    eyes[rng.random(count) < 0.04] *= 0.2  # and a rig's head at its pivot
    rotations, positions = _mount(head, pivots, rng.normal(0, [0.09, 0.03, 0.04], (count, 3)), eyes)
    shake = draw.log_uniform(0.0005, 0.006) * draw.gauss_markov(draw.log_uniform(0.3, 3), 2, 3)
    rotations = rotations @ from_rotvec(1.5 * shake[:, :, 0])
    positions = positions + 0.7 * shake[:, :, 1]
    noise = draw.log_uniform(0.001, 0.018) * draw.gauss_markov(draw.log_uniform(0.1, 1), COUNT, 3)
    local = (joints + noise - positions[:, :, None]) @ rotations
    seen = _draw_visibility(local, draw)
    local = np.where(seen[..., None].any(1, keepdims=True), fill_linear(local, seen, 1), np.nan)
    return EgoObservations(local, seen, np.full(seen.shape, np.nan, np.float32), rotations, positions)


def with_hand_rotations(observations: EgoObservations, hands: Array, rng: np.random.Generator) -> EgoObservations:
    """Gives most windows their `hands` (windows, frames, 2, 2, 3), which come in the world.

    They are turned by the error in a first guess at the grip, and by a wrist that bends more than the corpus's do.
    """
    draw = Sampler(rng, *hands.shape[:2])
    grip_errors = draw.log_uniform(0.06, 0.3) * rng.normal(size=(len(hands), 1, 2, 3))
    bends = draw.log_uniform(0.03, 0.3) * draw.gauss_markov(draw.log_uniform(0.3, 2), 2, 3)
    along_and_across = frame_from(hands[..., 0, :], hands[..., 1, :]) @ from_rotvec(grip_errors + bends)[..., :2]
    local = along_and_across.swapaxes(-1, -2) @ observations.rotations[:, :, None]
    return replace(observations, hands=np.where(draw.chance(0.6)[..., None], local, np.nan))


def _draw_visibility(local: Array, draw: Sampler) -> Array:
    """(windows, frames, 15) which joints each window's kind of headset sees."""
    shares, joints, is_narrow = zip(*_HEADSETS, strict=True)
    device = draw.rng.choice(len(shares), draw.windows, p=shares)
    tracked = np.array([np.isin(np.arange(COUNT), some) for some in joints])[device]
    kept = draw.rng.random(tracked.shape) < draw.uniform(0.1, 0.9)[:, 0, 0]
    symmetric = kept[:, np.minimum(np.arange(COUNT), OPPOSITE)]
    kept = np.where(draw.chance(0.6)[:, 0, 0], symmetric, kept)
    tracked &= kept | (device < len(shares) - 1)[:, None]
    dip = draw.uniform(-0.3, 0.5).clip(min=0)[..., 0]  # radians by which the view points down
    half_angle = draw.uniform(0.85, 1.3)[..., 0]
    in_view = np.sin(dip) * local[..., 2] - np.cos(dip) * local[..., 1] > np.cos(half_angle) * length(local)
    lost = draw.bursts(draw.chance(0.15) * draw.log_uniform(0.02, 0.4), 45, COUNT)[..., 0]
    return tracked[:, None] & ~lost & (in_view | ~np.array(is_narrow)[device, None, None])
