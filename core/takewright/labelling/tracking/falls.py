"""Finds the tracklets of markers that drop off and stay where they land, before any has a label."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import length
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.markers.jumps import find_drop
from takewright.markers.settings import FAULTS
from takewright.maths.series import frames_in


@dataclass(frozen=True)
class Fall:
    tracklet: int
    frame: int  # the first in which it is off the body


def find_falls(tracklets: Tracklets) -> list[Fall]:
    """A foot lands and rests too, but the markers that were beside it stay beside it."""
    rate = tracklets.points.rate
    rest = frames_in(FAULTS.rest_time, rate)

    # Few tracklets end at rest far from where they began, and only those are looked at in full.
    ids = np.flatnonzero(tracklets.lengths > 2 * rest)
    last_frames = tracklets.stops[ids] - 1
    ends = tracklets.position(ids, last_frames)
    is_resting = length(ends - tracklets.position(ids, last_frames - rest)) < FAULTS.rest_radius
    has_moved = length(ends - tracklets.position(ids, tracklets.starts[ids])) > FAULTS.off_body

    falls = []
    for tracklet in ids[is_resting & has_moved].tolist():
        frames = np.arange(tracklets.starts[tracklet], tracklets.stops[tracklet])
        drop = find_drop(tracklets.position(np.array(tracklet), frames), rate)
        if drop is None:
            continue
        worn = frames[max(drop - frames_in(FAULTS.moment, rate), 0)]
        if _is_left_behind(tracklets, tracklet, worn):
            falls.append(Fall(tracklet, int(frames[drop])))
    return falls


def _is_left_behind(tracklets: Tracklets, tracklet: int, frame: int) -> bool:
    """Whether the three points nearest to the tracklet in this frame are all far from it when last seen with it."""
    own = np.array(tracklet)
    before = length(tracklets.points.xyz[frame] - tracklets.position(own, np.array(frame)))
    nearest = np.argsort(before)[1:4]
    neighbours = tracklets.ids[frame, nearest]
    if not len(neighbours) or (neighbours < 0).any():
        return False
    last_frames = np.minimum(tracklets.stops[neighbours], tracklets.stops[tracklet]) - 1
    after = length(tracklets.position(neighbours, last_frames) - tracklets.position(own, last_frames))
    return bool(np.min(after - before[nearest]) > FAULTS.off_body)
