from dataclasses import replace

import numpy as np

from takewright.arrays import rotate
from takewright.maths.rotations import from_rotvec
from takewright.tracks import MarkerTracks


def tumbling(rate=120.0, seconds=2.0):
    """Markers A to D on one body, and E on its own."""
    time = np.arange(round(seconds * rate))[:, None] / rate
    body = rotate(from_rotvec(np.sin(time * [3, 2, 5]))[:, None], np.r_[0.1 * np.eye(3), [[-0.05, -0.05, 0]]])
    points = np.concatenate([body + np.sin(time * [2, 4, 1])[:, None], np.cos(time * [1, 2, 3])[:, None]], axis=1)
    return MarkerTracks(tuple("ABCDE"), points, rate, np.zeros(points.shape[:2], bool))


def hidden(tracks, *gaps):
    return tracks.without(np.any([tracks.selected(frames, marker) for marker, frames in gaps], axis=0))


def noisy(tracks, metres=0.001):
    return replace(tracks, points=tracks.points + np.random.default_rng(0).normal(0, metres, tracks.points.shape))
