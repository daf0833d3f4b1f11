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
    seconds = tracklets.lengths / tracklets.points.rate
    lifetime = np.exp(tracklets.lengths @ np.log(seconds) / tracklets.lengths.sum())  # of a typical sample's tracklet
    # A long tracklet needs no more looks than a short one.
    rate = np.clip(PERCEPTION.looks_per_tracklet / lifetime, *PERCEPTION.keyframe_rates)
    least = PERCEPTION.min_keyframes * rate / PERCEPTION.keyframe_rates[1]
    frames = usable[spread_evenly(len(usable), int(max(least, len(usable) * rate / tracklets.points.rate)))]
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
