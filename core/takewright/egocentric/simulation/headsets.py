"""Headsets and glasses: an exact head, and a few joints that are nearly exact, or none."""

import numpy as np

from takewright.arrays import Array, length
from takewright.egocentric.joints import ANKLES, COUNT, ELBOWS, HIPS, OPPOSITE, SHOULDERS, WRISTS
from takewright.egocentric.prior.features import Observations
from takewright.egocentric.simulation.estimators import mounted
from takewright.egocentric.simulation.sampler import Sampler
from takewright.maths.interpolation import fill_linear
from takewright.maths.rotations import from_rotvec

# Each kind of device: its share of the windows, its joints, and whether it sees them only in front of it.
_DEVICES: tuple[tuple[float, list[int], bool], ...] = (
    (0.36, WRISTS, False),
    (0.22, WRISTS, True),
    (0.16, [0, *SHOULDERS, *ELBOWS, *WRISTS], False),
    (0.15, [], False),
    (0.03, [*WRISTS, *ANKLES], False),
    (0.02, [*WRISTS, *ANKLES, *HIPS], False),
    (0.06, list(range(COUNT)), False),  # of which a random few are kept
)


def headset_observations(joints: Array, head: Array, pivots: Array, rng: np.random.Generator) -> Observations:
    """From true `joints` (windows, frames, 15, 3), and the head's rotations and pivots."""
    count, draw = len(joints), Sampler(rng, *joints.shape[:2])
    eyes = rng.normal([0, -0.105, 0.075], [0.006, 0.022, 0.02], (count, 3))
    eyes[:, 0] += (rng.random(count) < 0.08) * rng.normal(0, 0.05, count)  # glasses are tracked at a temple
    eyes[rng.random(count) < 0.04] *= 0.2  # and a rig's head at its pivot
    rotations, positions = mounted(head, pivots, rng.normal(0, [0.09, 0.03, 0.04], (count, 3)), eyes)
    shake = draw.log_uniform(0.0005, 0.006) * draw.gauss_markov(draw.log_uniform(0.3, 3), 2, 3)
    rotations, positions = rotations @ from_rotvec(1.5 * shake[:, :, 0]), positions + 0.7 * shake[:, :, 1]
    noise = draw.log_uniform(0.001, 0.018) * draw.gauss_markov(draw.log_uniform(0.1, 1), COUNT, 3)
    local = (joints + noise - positions[:, :, None]) @ rotations
    seen = _visibility(local, draw)
    local = np.where(seen[..., None].any(1, keepdims=True), fill_linear(local, seen, 1), np.nan)
    return Observations(local, seen, np.full(seen.shape, np.nan, np.float32), rotations, positions)


def _visibility(local: Array, draw: Sampler) -> Array:
    shares, joints, is_narrow = zip(*_DEVICES, strict=True)
    device = draw.rng.choice(len(shares), draw.windows, p=shares)
    tracked = np.array([np.isin(np.arange(COUNT), some) for some in joints])[device]
    kept = draw.rng.random(tracked.shape) < draw.uniform(0.1, 0.9)[:, 0, 0]
    kept = np.where(draw.chance(0.6)[:, 0, 0], kept[:, np.minimum(np.arange(COUNT), OPPOSITE)], kept)
    tracked &= kept | (device < len(shares) - 1)[:, None]
    dip, half_angle = draw.uniform(-0.3, 0.5).clip(min=0)[..., 0], draw.uniform(0.85, 1.3)[..., 0]
    in_view = np.sin(dip) * local[..., 2] - np.cos(dip) * local[..., 1] > np.cos(half_angle) * length(local)
    lost = draw.bursts(draw.chance(0.15) * draw.log_uniform(0.02, 0.4), 45, COUNT)[..., 0]
    return tracked[:, None] & ~lost & (in_view | ~np.array(is_narrow)[device, None, None])
