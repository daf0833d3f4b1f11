"""Finds by how much the poses' clock and the camera's differ."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length
from takewright.egocentric.camera import STALE
from takewright.egocentric.grounding.ground import Grounded
from takewright.egocentric.grounding.timing import Sampled
from takewright.egocentric.prior.encoder import encode
from takewright.egocentric.prior.features import RATE, STRIDE, Observations
from takewright.egocentric.settings import CLOCK


def lag_by_shake(sampled: Sampled, grounded: Grounded) -> float:
    """Seconds to add to the poses' times for the head's movements no longer to shake the body.

    It is zero if no lag does clearly better than none.
    """
    observations, times, camera = grounded.observations, sampled.times, sampled.camera
    if len(times) < CLOCK.fewest_frames:
        return 0.0
    span = _liveliest(observations, sampled.tracked)
    local, seen, times = (
        np.nan_to_num(observations.local[span]).astype(np.float32),
        observations.seen[span].any(1),
        times[span],
    )
    steps = round(min(CLOCK.search * RATE, len(times) / 4))
    wide = times[0] + np.arange(-steps, len(times) + steps) / RATE
    rotations, known = camera.rotations_at(wide).astype(np.float32), camera.staleness(wide) < STALE
    pushes = (
        _jolts(camera.positions_at(wide)) * (camera.times[0] < wide[1:-1, None]) * (wide[1:-1, None] < camera.times[-1])
    )
    pushes = (pushes / (np.abs(pushes).max() + 1e-30)).astype(np.float32)

    def shake(lag: int) -> Array:
        """(frames, joints), after as much of the camera's own jolts as helps: their scale is not yet known."""
        counts = (seen & known[lag : lag + len(times)])[1:-1, None]
        jolts, push = (
            _jolts(local @ rotations[lag : lag + len(times)].swapaxes(1, 2)),
            pushes[lag : lag + len(counts)] * counts,
        )
        shares = np.maximum(-np.einsum("tja,ta->j", jolts, push), 0) / ((push * push).sum() + 1e-9)
        return np.where(counts, length(jolts + shares[:, None] * push[:, None]), np.nan)

    def gain(lagged: Array) -> float:
        shared = np.isfinite(lagged[:, 0] + unlagged[:, 0])
        before, after = (part[shared].sum(0) + 1e-3 for part in (unlagged, lagged))
        return float(np.log(before / after).mean()) if shared.sum() > RATE else 0.0

    unlagged = shake(steps)
    gains = np.array([gain(shake(lag)) for lag in range(2 * steps + 1)])
    best = int((gains - CLOCK.penalty * np.abs(np.arange(-steps, steps + 1)) / RATE).argmax())
    if gains[best] < CLOCK.least_gain or best in (0, 2 * steps):
        return 0.0
    return (best - steps + _vertex(*gains[best - 1 : best + 2])) / RATE


def lag_by_uncertainty(sampled: Sampled, grounded: Grounded) -> float:
    """A steady head hides a lag from `lag_by_shake`. Once grounded, it still shows, as the encoder's uncertainty."""
    span = _liveliest(grounded.observations, sampled.tracked)
    whole, tracked = grounded.observations[span], sampled.tracked[span]
    frames = np.arange(CLOCK.encoder_reach, len(tracked) - CLOCK.encoder_reach - len(tracked) % STRIDE)
    if len(frames) < CLOCK.fewest_frames or tracked[frames].mean() < 0.5:
        return 0.0

    @cache
    def sigma(lag: int) -> float:
        lagged = replace(
            whole[frames], rotations=whole.rotations[frames + lag], positions=whole.positions[frames + lag]
        )
        return float(np.log(encode(lagged, grounded.sigmas, 0).errors[tracked[frames]]).mean())

    best = 0
    while abs(best) < CLOCK.encoder_reach and sigma(
        way := min(best - CLOCK.encoder_step, best + CLOCK.encoder_step, key=sigma)
    ) < sigma(best):
        best = way
    if abs(best) == CLOCK.encoder_reach or sigma(0) - sigma(best) < CLOCK.encoder_gain:
        return 0.0
    return (
        best
        + CLOCK.encoder_step * _vertex(sigma(best - CLOCK.encoder_step), sigma(best), sigma(best + CLOCK.encoder_step))
    ) / RATE


def _vertex(before: float, middle: float, after: float) -> float:
    """Of the parabola through three values, in steps from the middle one."""
    return float(np.clip((before - after) / (2 * (before - 2 * middle + after) + 1e-12), -1, 1))


def _liveliest(observations: Observations, tracked: Array) -> slice:
    """The stretch in which the head turns most."""
    turning = (
        np.abs(np.diff(observations.rotations, 2, axis=0)).sum((1, 2)) * (tracked & observations.seen.any(1))[1:-1]
    )
    size = min(CLOCK.most_frames, len(turning))
    totals = np.r_[0, np.cumsum(np.sqrt(turning))]
    start = int((totals[size:] - totals[:-size]).argmax())
    return slice(start, start + size + 2)


def _jolts(path: Array) -> Array:
    return np.diff(gaussian_filter1d(path, 1.5, axis=0, mode="nearest"), 2, axis=0)
