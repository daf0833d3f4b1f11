"""Finds the motion of a treadmill's belt from the feet that ride on it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from takewright.arrays import Array, length, spread_evenly
from takewright.feet.settings import BELT, CONTACTS
from takewright.maths.interpolation import interpolate
from takewright.maths.series import frames_in, lasting, velocity


def belt_travel(points: Array, rate: float) -> Array:
    """(frames, 3) metres that the ground has moved since the first frame; zero where there is no treadmill.

    `points` (frames, 4, 3) are on the soles. There is a belt where the lowest of them keeps one velocity, stance after
    stance, while the feet as a pair stay in place.
    """
    count = len(points)
    width = min(frames_in(BELT.window, rate), count)
    if width < max(BELT.window * rate / 2, 2):
        return np.zeros((count, 3))
    starts = spread_evenly(count - width + 1, 3 * count // width - 1)
    lowest = (np.arange(count), points[..., 2].argmin(1))
    velocities = velocity(points[..., :2], rate, frames_in(CONTACTS.speed_window, rate))[lowest]
    velocities, heights = (sliding_window_view(one, width, 0)[starts] for one in (velocities, points[lowest][:, 2]))
    stance = heights <= heights.min(1, keepdims=True) + BELT.stance_height
    belt = np.ma.median(np.ma.array(velocities, mask=np.stack([~stance] * 2, 1)), axis=2).data
    speed = length(belt)
    riding = stance & (length(velocities.swapaxes(1, 2) - belt[:, None]) < BELT.tolerance * speed[:, None])
    travel = length((points[starts + width - 1] - points[starts]).mean(1)[:, :2]) * rate / width
    on_left = (riding & (sliding_window_view(lowest[1], width)[starts] < 2)).sum(1)
    running = (speed > BELT.slowest) & (riding.sum(1) > BELT.agreement * stance.sum(1))
    running &= (travel < BELT.travel_share * speed) & (
        np.minimum(on_left, riding.sum(1) - on_left) > BELT.each_foot * width
    )
    running = lasting(running, BELT.least_windows)
    if not running.any():
        return np.zeros((count, 3))
    steps = interpolate(np.arange(count), starts + width / 2, belt * running[:, None]) / rate
    return np.c_[np.cumsum(steps, axis=0) - steps[0], np.zeros(count)]
