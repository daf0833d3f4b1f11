"""Finds props among the points that belong to no actor."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from takewright.arrays import Array, length, spread_evenly
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.markers.rigidity import Rigidity, is_collinear
from takewright.maths.series import frames_in
from takewright.props.prop import MOST_MARKERS, Prop, fit_shape, number_markers
from takewright.props.settings import SETTINGS
from takewright.props.tracking import PropTrack, follow_prop, link_points, prop_of_points, select_unlabelled
from takewright.takes import LabelledTake, MarkerCloud


def find_props(source: LabelledTake | MarkerCloud) -> list[PropTrack]:
    """Groups of three or more points that move rigidly, named Prop1, Prop2 and so on, and tracked.

    Args:
        source: A take, of which only the unlabelled points are searched, or a cloud, of which all are.
    """
    cloud = select_unlabelled(source)
    if cloud.seen.sum(1).max(initial=0) < 3:
        return []
    tracklets = link_points(cloud)
    tracks: list[PropTrack] = []
    taken = np.zeros_like(cloud.seen)
    for seed, group in _list_candidates(tracklets):
        start, stop = tracklets.starts[group].max(), tracklets.stops[group].min()
        frames = start + spread_evenly(stop - start, SETTINGS.rigidity_samples)[:, None]
        columns = tracklets.points.columns[frames, tracklets.index_at(group, frames)]
        if taken[frames, columns].mean() > SETTINGS.most_shared:
            continue
        shape, residual = fit_shape(tracklets.position(group, frames))
        if residual > SETTINGS.tolerance / 2 or is_collinear(shape):
            continue
        prop = Prop(f"Prop{len(tracks) + 1}", number_markers(len(shape)), shape)
        track = follow_prop(prop, cloud, tracklets)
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
    cloud = select_unlabelled(source)
    defined = {}
    for index in sorted(range(len(props)), key=lambda index: -len(props[index].markers)):
        track = follow_prop(props[index], cloud, link_points(cloud)) if cloud.seen.any() else None
        if track is not None:
            defined[index] = track
            taken = prop_of_points([track], cloud) == 0
            cloud = MarkerCloud(np.where(taken[..., None], np.nan, cloud.points), cloud.rate)
    tracks = [defined[index] for index in sorted(defined)]

    if find:
        used_names = {prop.name for prop in props}
        free_names = (f"Prop{number}" for number in count(1) if f"Prop{number}" not in used_names)
        for track in find_props(cloud):
            tracks.append(replace(track, prop=track.prop.renamed(next(free_names))))
    return tracks


def _list_candidates(tracklets: Tracklets) -> list[tuple[int, Array]]:
    """Rigid groups of tracklets, each with the frame in which it was found. The largest and longest come first."""
    is_lasting = tracklets.lengths >= frames_in(SETTINGS.shortest_tracklet, tracklets.points.rate)
    candidates = []
    for seed in spread_evenly(len(tracklets.ids), SETTINGS.seed_frames).tolist():
        alive = np.flatnonzero(is_lasting & (tracklets.starts <= seed) & (seed < tracklets.stops))
        if len(alive) >= 3:
            cliques = _find_cliques(_find_rigid_pairs(tracklets, alive, seed))
            candidates += [(seed, alive[clique]) for clique in cliques]
    return sorted(candidates, key=lambda pair: (-len(pair[1]), -tracklets.lengths[pair[1]].min()))


def _find_rigid_pairs(tracklets: Tracklets, alive: Array, seed: int) -> Array:
    """(alive, alive): whether two tracklets keep their distance around the frame `seed`, while both travel."""
    # The samples are denser near the seed, where short tracklets overlap.
    shares = np.linspace(-1, 1, SETTINGS.rigidity_samples + 1)
    offsets = shares * np.abs(shares) * SETTINGS.rigidity_window * tracklets.points.rate
    frames = seed + np.unique(offsets.round().astype(int))[:, None]
    starts, stops = tracklets.starts[alive], tracklets.stops[alive]
    paths = tracklets.position(alive, np.clip(frames, starts, stops - 1))
    is_seen = (frames >= starts) & (frames < stops)
    rigidity = Rigidity.learn(np.where(is_seen[..., None], paths, np.nan))
    is_rigid = rigidity.wide_spread < SETTINGS.tolerance / 3
    is_distinct = rigidity.distance > 2 * SETTINGS.tolerance

    is_away = is_seen & (length(paths - tracklets.position(alive, np.array(seed))) > SETTINGS.least_travel)
    travels_with = is_away.T @ is_seen  # the first is away from its start in some frame that shows the second
    return is_rigid & is_distinct & travels_with & travels_with.T


def _find_cliques(is_linked: Array) -> list[Array]:
    """Greedy groups of three or more, with no member in common, in which every two are linked."""
    cliques = []
    is_free = np.ones(len(is_linked), bool)
    for first in np.argsort(-is_linked.sum(1)):
        members = [first]
        may_join = is_linked[first] & is_free & is_free[first]
        while may_join.any() and len(members) < MOST_MARKERS:
            links = (is_linked & may_join).sum(1)
            members.append(np.where(may_join, links, -1).argmax())
            may_join &= is_linked[members[-1]]
        if len(members) >= 3:
            is_free[members] = False
            cliques.append(np.sort(members))
    return cliques
