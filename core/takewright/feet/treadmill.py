"""Finds the motion of a treadmill's belt from the feet that it carries."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from takewright.arrays import Array, length, spread_evenly
from takewright.feet.settings import BELT, CONTACTS
from takewright.maths.interpolation import interpolate
from takewright.maths.series import frames_in, lasting, velocity
from takewright.maths.statistics import known_median


def belt_travel(points: Array, rate: float) -> Array:
    """(frames, 3) metres that the ground has moved since the first frame; zero where there is no treadmill.

    `points` (frames, 4, 3) are on the soles. There is a belt where the lowest of them keeps one velocity, stance after
    stance, while the feet as a pair stay in place.
    """
    count = len(points)
    travel = np.zeros((count, 3))
    width = min(frames_in(BELT.window, rate), count)
    if width < max(BELT.window * rate / 2, 2):
        return travel
    starts = spread_evenly(count - width + 1, 3 * count // width - 1)
    velocities = _find_belt_velocities(points, rate, starts, width)
    if velocities.any():
        steps = interpolate(np.arange(count), starts + width / 2, velocities) / rate
        travel[:, :2] = np.cumsum(steps, axis=0) - steps[0]
    return travel


def _find_belt_velocities(points: Array, rate: float, starts: Array, width: int) -> Array:
    """(windows, 2) m/s in the windows of `width` frames that begin at `starts`; zero in those without a belt."""
    frames = np.arange(len(points))
    lowest = points[..., 2].argmin(1)
    all_velocities = velocity(points[..., :2], rate, frames_in(CONTACTS.speed_window, rate))
    velocities = sliding_window_view(all_velocities[frames, lowest], width, 0)[starts]  # (windows, 2, width)
    heights = sliding_window_view(points[frames, lowest, 2], width)[starts]
    is_left = sliding_window_view(lowest < 2, width)[starts]

    stance = heights <= heights.min(1, keepdims=True) + BELT.stance_height
    belt = known_median(np.where(stance[:, None], velocities, np.nan))
    speed = length(belt)
    slip = length(velocities.swapaxes(1, 2) - belt[:, None])
    carried = stance & (slip < BELT.tolerance * speed[:, None])
    feet_travel = (points[starts + width - 1] - points[starts]).mean(1)
    feet_speed = length(feet_travel[:, :2]) * rate / width
    frames_on_rarer_foot = np.minimum((carried & is_left).sum(1), (carried & ~is_left).sum(1))

    running = speed > BELT.slowest
    running &= carried.sum(1) > BELT.agreement * stance.sum(1)
    running &= feet_speed < BELT.travel_share * speed
    running &= frames_on_rarer_foot > BELT.each_foot * width
    return belt * lasting(running, BELT.least_windows)[:, None]
