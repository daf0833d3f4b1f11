"""Finds by how much the poses' clock and the camera's differ."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length
from takewright.egocentric.camera import STALE
from takewright.egocentric.features import RATE, STRIDE, Sightings
from takewright.egocentric.grounding import Grounded
from takewright.egocentric.prior import SETTLED, encode
from takewright.egocentric.timing import SEARCH, Sampled

_CONVINCING = 0.03  # a lag is believed if it takes away this share of the shake
_PER_SECOND = 0.05  # against long lags, since in a walk one stride looks like the next
_FEWEST_FRAMES, _MOST_FRAMES = 48, 750
_STEP, _REACH = 3, 15  # frames, of the search by the encoder
_TELLING = 0.015  # the share of its doubt that a lag must take away


def lag_by_shake(sampled: Sampled, grounded: Grounded) -> float:
    """Seconds to add to the poses' times for the head's movements no longer to shake the body.

    It is zero if no lag does clearly better than none.
    """
    sightings, times, camera = grounded.sightings, sampled.times, sampled.camera
    if len(times) < _FEWEST_FRAMES:
        return 0.0
    span = _liveliest(sightings, sampled.tracked)
    local, seen, times = sightings.local[span].astype(np.float32), sightings.seen[span].any(1), times[span]
    steps = round(min(SEARCH * RATE, len(times) / 4))
    wide = times[0] + np.arange(-steps, len(times) + steps) / RATE
    turns, known = camera.turns_at(wide).astype(np.float32), camera.staleness(wide) < STALE
    pushes = (
        _jolts(camera.places_at(wide)) * (camera.times[0] < wide[1:-1, None]) * (wide[1:-1, None] < camera.times[-1])
    )
    pushes = (pushes / (np.abs(pushes).max() + 1e-30)).astype(np.float32)

    def shake(lag: int) -> Array:
        """(frames, joints), after as much of the camera's own jolts as helps: their scale is not yet known."""
        counts = (seen & known[lag : lag + len(times)])[1:-1, None]
        jolts, push = (
            _jolts(local @ turns[lag : lag + len(times)].swapaxes(1, 2)),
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
    best = int((gains - _PER_SECOND * np.abs(np.arange(-steps, steps + 1)) / RATE).argmax())
    if gains[best] < _CONVINCING or best in (0, 2 * steps):
        return 0.0
    return (best - steps + _vertex(*gains[best - 1 : best + 2])) / RATE


def lag_by_doubt(sampled: Sampled, grounded: Grounded) -> float:
    """A steady head hides a lag from `lag_by_shake`. In a grounded track it still shows, as doubt in the encoder."""
    span = _liveliest(grounded.sightings, sampled.tracked)
    whole, tracked = grounded.sightings[span], sampled.tracked[span]
    frames = np.arange(_REACH, len(tracked) - _REACH - len(tracked) % STRIDE)
    if len(frames) < _FEWEST_FRAMES or tracked[frames].mean() < 0.5:
        return 0.0

    @cache
    def doubt(lag: int) -> float:
        lagged = replace(whole[frames], turns=whole.turns[frames + lag], places=whole.places[frames + lag])
        return float(np.log(encode(lagged, SETTLED, 0).misses[tracked[frames]]).mean())

    best = 0
    while abs(best) < _REACH and doubt(way := min(best - _STEP, best + _STEP, key=doubt)) < doubt(best):
        best = way
    if abs(best) == _REACH or doubt(0) - doubt(best) < _TELLING:
        return 0.0
    return (best + _STEP * _vertex(doubt(best - _STEP), doubt(best), doubt(best + _STEP))) / RATE


def _vertex(before: float, middle: float, after: float) -> float:
    """Of the parabola through three values, in steps from the middle one."""
    return float(np.clip((before - after) / (2 * (before - 2 * middle + after) + 1e-12), -1, 1))


def _liveliest(sightings: Sightings, tracked: Array) -> slice:
    """The stretch in which the head turns most."""
    turning = np.abs(np.diff(sightings.turns, 2, axis=0)).sum((1, 2)) * (tracked & sightings.seen.any(1))[1:-1]
    size = min(_MOST_FRAMES, len(turning))
    totals = np.r_[0, np.cumsum(np.sqrt(turning))]
    start = int((totals[size:] - totals[:-size]).argmax())
    return slice(start, start + size + 2)


def _jolts(path: Array) -> Array:
    return np.diff(gaussian_filter1d(path, 1.5, axis=0, mode="nearest"), 2, axis=0)
