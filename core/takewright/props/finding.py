"""Finds props among the points that belong to no actor."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from takewright.arrays import Array, length, spread_evenly
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.maths.series import frames_in
from takewright.props.prop import MOST_MARKERS, Prop, collinear, mean_shape
from takewright.props.settings import SETTINGS
from takewright.props.tracking import PropTrack, prop_of_points, tracked, tracklets_of, unlabelled_points
from takewright.takes import LabelledTake, MarkerCloud


def find_props(source: LabelledTake | MarkerCloud) -> list[PropTrack]:
    """Groups of three or more points that move rigidly, named Prop1, Prop2 and so on, and tracked.

    Args:
        source: A take, of which only the unlabelled points are searched, or a cloud, of which all are.
    """
    cloud = unlabelled_points(source)
    if cloud.seen.sum(1).max(initial=0) < 3:
        return []
    tracklets = tracklets_of(cloud)
    lasting = tracklets.lengths >= frames_in(SETTINGS.shortest_tracklet, cloud.rate)
    seeds = spread_evenly(len(cloud.points), SETTINGS.seed_frames).tolist()
    groups = [(seed, group) for seed in seeds for group in _rigid_groups(tracklets, lasting, seed)]
    groups.sort(key=lambda pair: (-len(pair[1]), -tracklets.lengths[pair[1]].min()))

    tracks: list[PropTrack] = []
    taken = np.zeros_like(cloud.seen)
    for seed, group in groups:
        frames = _frames_together(tracklets, group)
        indices = tracklets.index_at(group, frames[:, None])
        if taken[frames[:, None], tracklets.points.columns[frames[:, None], indices]].mean() > SETTINGS.most_shared:
            continue
        shape, residual = mean_shape(tracklets.position(group, frames[:, None]))
        if residual > SETTINGS.tolerance / 2 or collinear(shape):
            continue
        markers = tuple(f"M{number + 1}" for number in range(len(shape)))
        track = tracked(Prop(f"Prop{len(tracks) + 1}", markers, shape), cloud, tracklets)
        if track is not None and track.seen[seed]:
            tracks.append(track)
            taken |= prop_of_points([track], cloud) == 0
    return tracks


def track_props(source: LabelledTake | MarkerCloud, props: Sequence[Prop] = (), find: bool = True) -> list[PropTrack]:
    """The tracks of the defined props that are in the take, in their order, and then of any others.

    Args:
        source: A take, of which only the unlabelled points are searched, or a cloud, of which all are.
        props: Those with more markers choose their points first, and a point that one has is hidden from the rest.
        find: Whether to look for other props among the points that are left. They are named Prop1, Prop2 and so on.
    """
    cloud, defined = unlabelled_points(source), {}
    for index, prop in sorted(enumerate(props), key=lambda pair: -len(pair[1].markers)):
        if cloud.seen.any() and (track := tracked(prop, cloud, tracklets_of(cloud))):
            defined[index], taken = track, prop_of_points([track], cloud) == 0
            cloud = MarkerCloud(np.where(taken[..., None], np.nan, cloud.points), cloud.rate)
    names = (name for name in map("Prop{}".format, count(1)) if all(name != prop.name for prop in props))
    found = [replace(track, prop=track.prop.renamed(next(names))) for track in (find_props(cloud) if find else [])]
    return [defined[index] for index in sorted(defined)] + found


def _frames_together(tracklets: Tracklets, group: Array) -> Array:
    start, stop = tracklets.starts[group].max(), tracklets.stops[group].min()
    return start + spread_evenly(stop - start, SETTINGS.rigidity_samples)


def _rigid_groups(tracklets: Tracklets, lasting: Array, seed: int) -> list[Array]:
    """Among the tracklets of one frame, greedy cliques in which every two keep their distance while they travel."""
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
    offsets = np.linspace(-1, 1, SETTINGS.rigidity_samples + 1)
    frames = (
        seed
        + np.unique((offsets * np.abs(offsets) * SETTINGS.rigidity_window * tracklets.points.rate).round().astype(int))[
            :, None
        ]
    )
    starts, stops = tracklets.starts[alive], tracklets.stops[alive]
    paths = tracklets.position(alive, np.clip(frames, starts, stops - 1))
    there = (frames >= starts) & (frames < stops)
    together = there[:, :, None] & there[:, None]
    distances = length(paths[:, :, None] - paths[:, None])
    means = (distances * together).sum(0) / together.sum(0)
    variation = np.sqrt(((distances - means) ** 2 * together).sum(0) / together.sum(0))
    travel = (length(paths - tracklets.position(alive, np.array(seed)))[..., None] * together).max(0)
    moving = np.minimum(travel, travel.T) > SETTINGS.least_travel
    return moving & (variation < SETTINGS.tolerance / 3) & (means > 2 * SETTINGS.tolerance) & (means < SETTINGS.widest)
