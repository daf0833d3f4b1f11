"""Finds markers that drop off and stay where they land."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import length
from takewright.labelling.tracking.settings import TRACKING
from takewright.labelling.tracking.tracklets import Tracklets


@dataclass(frozen=True)
class Fall:
    tracklet: int
    frame: int  # the first in which it is off the body


def find_falls(tracklets: Tracklets) -> list[Fall]:
    """A foot lands and rests too, but the markers that were beside it stay beside it."""
    rate = tracklets.points.rate
    rest = max(round(TRACKING.rest_time * rate), 2)
    ids = np.flatnonzero(tracklets.lengths > 2 * rest)
    lasts = tracklets.stops[ids] - 1
    ends = tracklets.position(ids, lasts)
    is_resting = length(ends - tracklets.position(ids, lasts - rest)) < TRACKING.rest_radius
    has_moved = length(ends - tracklets.position(ids, tracklets.starts[ids])) > TRACKING.fall_height
    falls = (_fall_of(tracklets, tracklet) for tracklet in ids[is_resting & has_moved].tolist())
    return [fall for fall in falls if fall]


def _fall_of(tracklets: Tracklets, tracklet: int) -> Fall | None:
    rate, frames = tracklets.points.rate, np.arange(tracklets.starts[tracklet], tracklets.stops[tracklet])
    path = tracklets.position(np.full(len(frames), tracklet), frames)
    aloft = np.flatnonzero(path[:, 2] > path[-1, 2] + TRACKING.fall_height)
    step = max(round(TRACKING.velocity_time * rate), 1)
    if not len(aloft) or not step <= aloft[-1] < len(path) - step:
        return None
    sinking = (path[: aloft[-1] + 1 - step, 2] - path[step : aloft[-1] + 1, 2]) * rate / step
    if sinking[-1] < TRACKING.fall_speed:
        return None
    start = len(sinking) - int(np.argmax(np.r_[sinking[::-1], 0] < TRACKING.release_speed))
    before = max(start - step, 0)
    apart = length(tracklets.points.xyz[frames[before]] - path[before])
    nearest = np.argsort(apart)[1:4]
    if ((neighbours := tracklets.ids[frames[before], nearest]) < 0).any():
        return None
    later = np.minimum(tracklets.stops[neighbours] - 1, frames[-1])
    parted = length(tracklets.position(neighbours, later) - path[later - frames[0]]) - apart[nearest]
    return Fall(tracklet, int(frames[start])) if np.min(parted) > TRACKING.fall_height else None
