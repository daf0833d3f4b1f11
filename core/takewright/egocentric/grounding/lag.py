"""Finds by how much the poses' clock and the camera's differ."""

from dataclasses import replace
from functools import cache

import numpy as np

from takewright.arrays import Array, length
from takewright.egocentric.camera import STALE
from takewright.egocentric.grounding.ground import GroundedTrack
from takewright.egocentric.grounding.sampling import SampledTrack, find_best_span
from takewright.egocentric.prior.encoder import encode
from takewright.egocentric.prior.features import RATE, STRIDE, EgoObservations, smooth
from takewright.egocentric.settings import CLOCK, SEARCH


def find_lag_by_shake(sampled: SampledTrack, grounded: GroundedTrack) -> float:
    """Seconds to add to the poses' times for the head's movements to stop shaking the body.

    It is zero if no lag does clearly better than none.
    """
    observations, camera = grounded.observations, sampled.camera
    if len(sampled.times) < SEARCH.shortest * RATE:
        return 0.0
    span = _find_liveliest(observations, sampled.tracked)
    local = np.nan_to_num(observations.local[span]).astype(np.float32)
    seen = observations.seen[span].any(1)
    count = len(local)
    reach = _limit_lag(count)
    lags = np.arange(-reach, reach + 1)

    camera_times = sampled.times[span][0] + np.arange(-reach, count + reach) / RATE
    rotations = camera.rotations_at(camera_times).astype(np.float32)
    tracked = camera.staleness(camera_times) < STALE
    is_inside = (camera.times[0] < camera_times) & (camera_times < camera.times[-1])
    camera_jolts = _measure_jolts(camera.positions_at(camera_times)) * is_inside[1:-1, None]
    camera_jolts = (camera_jolts / (np.abs(camera_jolts).max() + 1e-30)).astype(np.float32)

    def measure_shake(lag: int) -> Array:
        """(frames, joints), after as much of the camera's own jolts as helps: their scale is not yet known."""
        start = reach + lag
        counted = (seen & tracked[start : start + count])[1:-1, None]
        jolts = _measure_jolts(local @ rotations[start : start + count].swapaxes(1, 2))
        pushes = camera_jolts[start : start + len(counted)] * counted
        shares = np.maximum(-np.einsum("tja,ta->j", jolts, pushes), 0) / ((pushes * pushes).sum() + 1e-9)
        return np.where(counted, length(jolts + shares[:, None] * pushes[:, None]), np.nan)

    unlagged = measure_shake(0)
    gains = np.array([_measure_gain(unlagged, measure_shake(lag)) for lag in lags.tolist()])
    best = int((gains - CLOCK.penalty * np.abs(lags) / RATE).argmax())
    if gains[best] < CLOCK.least_gain or abs(lags[best]) == reach:
        return 0.0
    return float(lags[best] + _find_vertex(*gains[best - 1 : best + 2])) / RATE


def find_lag_by_uncertainty(sampled: SampledTrack, grounded: GroundedTrack) -> float:
    """Seconds to add to the poses' times for the encoder to be surest. This shows a lag that a steady head hides."""
    step = CLOCK.encoder_step
    reach = _limit_lag(SEARCH.shortest * RATE) // step * step  # the same short way in any take, as each step is costly
    span = _find_liveliest(grounded.observations, sampled.tracked)
    observations, tracked = grounded.observations[span], sampled.tracked[span]
    frames = np.arange(reach, len(tracked) - reach - len(tracked) % STRIDE)
    if len(frames) < SEARCH.shortest * RATE or tracked[frames].mean() < 0.5:
        return 0.0

    @cache
    def measure_uncertainty(lag: int) -> float:
        later = observations[frames + lag]
        lagged = replace(observations[frames], rotations=later.rotations, positions=later.positions)
        errors = encode(lagged, grounded.sigmas, overlap=0).errors
        return float(np.log(errors[tracked[frames]]).mean())

    best = 0
    while abs(best) < reach:
        neighbour = min(best - step, best + step, key=measure_uncertainty)
        if measure_uncertainty(neighbour) >= measure_uncertainty(best):
            break
        best = neighbour
    if abs(best) == reach or measure_uncertainty(0) - measure_uncertainty(best) < CLOCK.least_gain:
        return 0.0
    around = [measure_uncertainty(lag) for lag in (best - step, best, best + step)]
    return (best + step * _find_vertex(*around)) / RATE


def _limit_lag(frames: float) -> int:
    """The longest lag, in frames each way, that a stretch of so many frames can show."""
    return round(min(CLOCK.search * RATE, frames / 4))


def _measure_gain(before: Array, after: Array) -> float:
    """The mean log of the factor by which each joint's shake (frames, joints) falls, over the frames of both."""
    shared = np.isfinite(before[:, 0] + after[:, 0])
    if shared.sum() <= RATE:
        return 0.0
    factors = (before[shared].sum(0) + 1e-3) / (after[shared].sum(0) + 1e-3)
    return float(np.log(factors).mean())


def _find_vertex(before: float, middle: float, after: float) -> float:
    """The vertex of the parabola through three values, in steps from the middle one."""
    curvature = before - 2 * middle + after
    return float(np.clip((before - after) / (2 * curvature + 1e-12), -1, 1))


def _find_liveliest(observations: EgoObservations, tracked: Array) -> slice:
    """The stretch in which the head turns most."""
    turning = np.abs(np.diff(observations.rotations, 2, axis=0)).sum((1, 2))
    is_known = (tracked & observations.seen.any(1))[1:-1]
    size = min(round(SEARCH.longest * RATE), len(turning))
    start = find_best_span(turning * is_known, size)
    return slice(start, start + size + 2)


def _measure_jolts(path: Array) -> Array:
    return np.diff(smooth(path, SEARCH.smoothing), 2, axis=0)
