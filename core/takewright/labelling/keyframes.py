"""Chooses the frames that the network looks at: tracklets carry its answers to the rest."""

import numpy as np

from takewright.arrays import Array, spread_evenly
from takewright.labelling.evidence import LEAST_POINTS
from takewright.labelling.tracklets import Tracklets

_PER_SECOND = 6
_AT_LEAST = 100
_UNSEEN_POINTS = 5  # in one frame: the tracking has broken down, as it does in very fast motion


def choose_keyframes(tracklets: Tracklets) -> Array:
    usable = np.flatnonzero(tracklets.points.seen.sum(1) >= LEAST_POINTS)
    frames = usable[spread_evenly(len(usable), max(_AT_LEAST, int(len(usable) * _PER_SECOND / tracklets.points.rate)))]
    unseen = np.r_[np.searchsorted(frames, tracklets.starts) == np.searchsorted(frames, tracklets.stops), False]
    added = []
    for frame in usable[unseen[tracklets.ids[usable]].sum(1) >= _UNSEEN_POINTS]:
        if unseen[tracklets.ids[frame]].sum() >= _UNSEEN_POINTS:
            unseen[tracklets.ids[frame]] = False
            added.append(frame)
    return np.union1d(frames, added).astype(int)
