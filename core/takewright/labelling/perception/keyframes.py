"""Chooses the frames that the network looks at: tracklets carry its posteriors to the rest."""

import numpy as np

from takewright.arrays import Array, spread_evenly
from takewright.errors import NoBodyError
from takewright.labelling.perception.evidence import Evidence, infer_places
from takewright.labelling.perception.settings import PERCEPTION
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.runtime.progress import Progress, silent


def choose_keyframes(tracklets: Tracklets) -> Array:
    usable = np.flatnonzero(tracklets.points.seen.sum(1) >= LEAST_POINTS)
    frames = usable[
        spread_evenly(
            len(usable),
            max(PERCEPTION.min_keyframes, int(len(usable) * PERCEPTION.keyframe_rate / tracklets.points.rate)),
        )
    ]
    unseen = np.r_[np.searchsorted(frames, tracklets.starts) == np.searchsorted(frames, tracklets.stops), False]
    added = []
    for frame in usable[unseen[tracklets.ids[usable]].sum(1) >= PERCEPTION.unseen_points]:
        if unseen[tracklets.ids[frame]].sum() >= PERCEPTION.unseen_points:
            unseen[tracklets.ids[frame]] = False
            added.append(frame)
    return np.union1d(frames, added).astype(int)


def infer_at_keyframes(tracklets: Tracklets, progress: Progress = silent) -> Evidence:
    frames = choose_keyframes(tracklets)
    if not len(frames):
        raise NoBodyError(f"no frame has {LEAST_POINTS} points")
    evidence = infer_places(tracklets.points.xyz, frames, tracklets.points.seen[frames], progress)
    if not len(evidence.frames):
        raise NoBodyError("the points are too far apart")
    return evidence
