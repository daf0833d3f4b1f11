"""Finds where a headset's log holds no measurement: placeholders, frozen controllers, and a headset put down."""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from takewright.arrays import Array, length, runs
from takewright.egocentric.frames import measure_rate
from takewright.egocentric.settings import DROPOUTS
from takewright.maths.interpolation import fill_linear
from takewright.maths.series import frames_in, lasting


def find_lost(times: Array, positions: Array) -> Array:
    """(poses, devices) whether each of `positions` (poses, devices, 3) is missing, a placeholder or frozen."""
    is_lost = np.asarray(np.isnan(positions).any(-1) | ~positions.any(-1))
    repeats = np.pad((positions[1:] == positions[:-1]).all(-1), [(1, 0), (0, 0)])
    moves = ~repeats & ~is_lost
    for device in np.flatnonzero(moves[1:].any(0)):
        for start, stop in runs(repeats[:, device]):
            # Nobody holds one device perfectly still while moving another.
            if times[stop - 1] - times[start - 1] > DROPOUTS.frozen_time and moves[start:stop].any():
                is_lost[start:stop, device] = True
    return is_lost


def find_unworn(times: Array, head: Array, up: Array) -> Array:
    """(poses,) whether the `head` (poses, 3) in metres lies on something, or is on its way there or back."""
    rate = measure_rate(np.unique(times))
    head = fill_linear(head, np.isfinite(head[:, 0]))
    window = frames_in(DROPOUTS.rest_time, rate)
    sway = length(maximum_filter1d(head, window, axis=0) - minimum_filter1d(head, window, axis=0))
    is_resting = lasting(sway < DROPOUTS.rest_sway, window // 2)
    is_unworn = np.zeros(len(times), bool)
    if is_resting.all():
        return is_unworn
    heights = head @ up
    drops = np.median(heights[~is_resting]) - heights
    is_resting &= drops > DROPOUTS.put_down
    # It is carried for a little while before and after it rests.
    is_near = maximum_filter1d(is_resting, 2 * frames_in(DROPOUTS.carry_time, rate) + 1)
    for start, stop in runs(is_near & (drops > DROPOUTS.lowered)):
        is_unworn[start:stop] = is_resting[start:stop].any()
    return is_unworn
