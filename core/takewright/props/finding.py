"""Finds props among the points that belong to no actor."""

import numpy as np

from takewright.arrays import Array, length, spread_evenly
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.maths.series import frames_in
from takewright.props.prop import MOST_MARKERS, TOLERANCE, Prop, in_a_line, mean_shape
from takewright.props.tracking import PropTrack, follow, linked, spare_points
from takewright.takes import LabelledTake, MarkerCloud

_SEEDS = 60  # frames from which to look
_SAMPLES = 40  # frames in which each look checks the distances
_WATCH = 2.0  # seconds, each way, over which those are spread
_BRIEFEST = 0.2  # seconds for which markers must be seen together
_TRAVEL = 0.1  # metres; points that never move this far together may be reflections
_WIDEST = 2.5  # metres


def find_props(source: LabelledTake | MarkerCloud) -> list[PropTrack]:
    """Groups of three or more unlabelled points that move rigidly, named Prop1, Prop2 and so on, and tracked."""
    cloud = spare_points(source)
    if cloud.seen.sum(1).max(initial=0) < 3:
        return []
    tracklets = linked(cloud)
    lasting = tracklets.lengths >= frames_in(_BRIEFEST, cloud.rate)
    seeds = spread_evenly(len(cloud.points), _SEEDS).tolist()
    groups = [(seed, group) for seed in seeds for group in _rigid_groups(tracklets, lasting, seed)]
    groups.sort(key=lambda pair: (-len(pair[1]), -tracklets.lengths[pair[1]].min()))

    tracks: list[PropTrack] = []
    taken = np.zeros_like(cloud.seen)
    for seed, group in groups:
        frames = _frames_together(tracklets, group)
        indices = tracklets.index_at(group, frames[:, None])
        if taken[frames[:, None], tracklets.points.columns[frames[:, None], indices]].mean() > 0.1:
            continue
        shape, misfit = mean_shape(tracklets.position(group, frames[:, None]))
        if misfit > TOLERANCE / 2 or in_a_line(shape):
            continue
        markers = tuple(f"M{number + 1}" for number in range(len(shape)))
        track = follow(Prop(f"Prop{len(tracks) + 1}", markers, shape), cloud, tracklets)
        if track is not None and track.seen[seed]:
            tracks.append(track)
            rows, slots = np.nonzero(track.columns >= 0)
            taken[rows, track.columns[rows, slots]] = True
    return tracks


def _frames_together(tracklets: Tracklets, group: Array) -> Array:
    start, stop = tracklets.starts[group].max(), tracklets.stops[group].min()
    return start + spread_evenly(stop - start, _SAMPLES)


def _rigid_groups(tracklets: Tracklets, lasting: Array, seed: int) -> list[Array]:
    """Among the tracklets of one frame, the sets in which every two keep their distance while they travel."""
    alive = np.flatnonzero(lasting & (tracklets.starts <= seed) & (seed < tracklets.stops))
    if len(alive) < 3:
        return []
    rigid = _rigid_pairs(tracklets, alive, seed)
    groups, free = [], np.ones(len(alive), bool)
    for first in np.argsort(-rigid.sum(1)):
        members, open_to_join = [first], rigid[first] & free & free[first]
        while open_to_join.any() and len(members) < MOST_MARKERS:
            members.append(np.where(open_to_join, (rigid & open_to_join).sum(1), -1).argmax())
            open_to_join &= rigid[members[-1]]
        if len(members) >= 3:
            free[members] = False
            groups.append(alive[np.sort(members)])
    return groups


def _rigid_pairs(tracklets: Tracklets, alive: Array, seed: int) -> Array:
    # Denser near the seed, where short tracklets overlap.
    offsets = np.linspace(-1, 1, _SAMPLES + 1)
    frames = seed + np.unique((offsets * np.abs(offsets) * _WATCH * tracklets.points.rate).round().astype(int))[:, None]
    starts, stops = tracklets.starts[alive], tracklets.stops[alive]
    paths = tracklets.position(alive, np.clip(frames, starts, stops - 1))
    there = (frames >= starts) & (frames < stops)
    together = there[:, :, None] & there[:, None]
    apart = length(paths[:, :, None] - paths[:, None])
    usual = (apart * together).sum(0) / together.sum(0)
    variation = np.sqrt(((apart - usual) ** 2 * together).sum(0) / together.sum(0))
    travel = (length(paths - tracklets.position(alive, np.array(seed)))[..., None] * together).max(0)
    moving = np.minimum(travel, travel.T) > _TRAVEL
    return moving & (variation < TOLERANCE / 3) & (usual > 2 * TOLERANCE) & (usual < _WIDEST)
