"""What a marker's own path shows: where it jumps, where it jumps and comes back, and where it drops to rest."""

from typing import NamedTuple

import numpy as np

from takewright.arrays import Array, length, spread_evenly
from takewright.markers.settings import FAULTS, RIGIDITY
from takewright.maths.series import frames_in
from takewright.maths.statistics import known_median

_BATCH = 2048  # frames, whose differences stay in the processor's cache


class Jumps(NamedTuple):
    """Steps that differ from the steps around them, in order of time."""

    frames: Array  # (N,) the first frame after each
    markers: Array  # (N,)
    offsets: Array  # (N, 3) in metres, from where the marker was heading to where it is
    usual_steps: Array  # (N,) the metres that the marker travels in a frame around that time


def find_jumps(points: Array, rate: float) -> Jumps:
    """The jumps in `points` (frames, markers, 3), with NaN in the gaps, that stand out from speed and from noise."""
    limits = np.fmax(_jump_limit(FAULTS.jump, rate), FAULTS.spreads * _measure_jitter(points))
    return _find_jumps_over(points, limits, FAULTS.speed_share)


def find_spike_samples(points: Array, rate: float, least: float) -> Array:
    """A mask (frames, markers) of the few samples between a jump and the jump back, or between a jump and a gap.

    Args:
        points: (frames, markers, 3), with NaN in the gaps.
        rate: Frames a second.
        least: The smallest jump in metres. What real motion can do in one frame is added to it.
    """
    limit = _jump_limit(least, rate)
    jumps = _find_jumps_over(points, np.full(points.shape[1], limit), speed_share=0)
    sizes = length(jumps.offsets)
    # With no jump back to confirm it, a jump must also stand out from the marker's speed.
    stands_out = sizes > limit + jumps.usual_steps

    # The take is padded with a gap at each end, so that its ends need no rule of their own.
    margin = FAULTS.widest_pop + 1
    seen = np.pad(np.isfinite(points[..., 0]), ((margin, margin), (0, 0)))
    frames, markers = jumps.frames + margin, jumps.markers
    jump_at = np.full(seen.shape, -1, np.int32)
    jump_at[frames, markers] = np.arange(len(frames))

    spikes = np.zeros_like(seen)
    for width in range(1, FAULTS.widest_pop + 1):
        back = jump_at[frames + width, markers]
        left_over = length(jumps.offsets + jumps.offsets[back])
        returns = (back >= 0) & (left_over < np.minimum(sizes, sizes[back]) / 2)
        starts_spike = returns | (stands_out & ~seen[frames + width, markers])
        ends_spike = stands_out & ~seen[frames - width - 1, markers]
        starts = np.r_[frames[starts_spike], frames[ends_spike] - width]
        spiking = np.r_[markers[starts_spike], markers[ends_spike]]
        for start, marker in sorted(zip(starts.tolist(), spiking.tolist(), strict=True)):
            stop = start + width
            # The good samples between two spikes look like a spike too, so one may not touch another.
            if seen[start:stop, marker].all() and not spikes[start - 1 : stop + 1, marker].any():
                spikes[start:stop, marker] = True
    return spikes[margin:-margin]


def find_drop(path: Array, rate: float) -> int | None:
    """The frame in which a path (frames, 3) starts to drop to where it finally rests, or None if it does not.

    A foot lands and rests too. Only its neighbours can tell whether a marker has left the body.
    """
    rest = frames_in(FAULTS.rest_time, rate)
    if len(path) <= 2 * rest or not length(path[-1] - path[-1 - rest]) < FAULTS.rest_radius:
        return None
    heights = path[:, 2] - path[-1, 2]
    aloft = np.flatnonzero(heights > FAULTS.off_body)
    step = frames_in(FAULTS.moment, rate)
    if not len(aloft) or not step <= aloft[-1] < len(path) - step:
        return None
    heights = heights[: aloft[-1] + 1]
    sinking = (heights[:-step] - heights[step:]) * rate / step
    if not sinking[-1] >= FAULTS.fall_speed:
        return None
    held = np.flatnonzero(~(sinking >= FAULTS.release_speed))
    return int(held[-1]) + 1 if len(held) else 0


def _jump_limit(least: float, rate: float) -> float:
    return least + FAULTS.real_acceleration / rate**2


def _measure_jitter(points: Array) -> Array:
    """(markers,): the metres by which each marker's step usually differs from the one before; NaN if unknown."""
    if len(points) < 3:
        return np.full(points.shape[1], np.nan)
    frames = spread_evenly(len(points) - 2, RIGIDITY.samples)
    changes = points[frames] - 2 * points[frames + 1] + points[frames + 2]
    # Among a few samples, a jump would pass for the usual.
    return known_median(length(changes).T, least=FAULTS.judged_from)


def _find_jumps_over(points: Array, limits: Array, speed_share: float) -> Jumps:
    """The jumps that are longer than their marker's limit (markers,) plus this share of its usual step."""
    frames, markers = np.nonzero(_find_kinks(points, limits))

    # With one step more than a pop has samples on each side, the median is not moved by the pop's two jumps.
    reach = FAULTS.widest_pop + 1
    around = frames[:, None] + np.arange(-reach - 1, reach + 1)
    paths = points[around.clip(0, len(points) - 1), markers[:, None]]
    paths[(around < 0) | (around >= len(points))] = np.nan
    steps = np.diff(paths, axis=1)
    usual = known_median(steps.swapaxes(1, 2), least=reach)
    offsets = steps[:, reach] - usual
    usual_steps = length(usual)
    kept = length(offsets) > limits[markers] + speed_share * usual_steps
    return Jumps(frames[kept], markers[kept], offsets[kept], usual_steps[kept])


def _find_kinks(points: Array, limits: Array) -> Array:
    """A mask (frames, markers) of the steps that differ by over their limit from the one before or the one after."""
    is_kink = np.zeros((len(points) + 1, points.shape[1]), bool)
    for start in range(0, len(points) - 2, _BATCH):
        changes = np.diff(points[start : start + _BATCH + 2], 2, axis=0)
        is_kink[start + 2 : start + 2 + len(changes)] = np.einsum("fmi,fmi->fm", changes, changes) > limits**2
    return is_kink[:-1] | is_kink[1:]
