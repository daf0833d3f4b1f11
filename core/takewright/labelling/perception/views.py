"""Chooses what the network is shown: which frames, and which of a frame's points together.

Tracklets carry its posteriors to the other frames. It knows one or two bodies at a time, not a crowd.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from takewright.arrays import Array, length, runs, spread_evenly, squared_distances, take_rows
from takewright.labelling.settings import APPEARANCE, PERCEPTION
from takewright.labelling.tracking.points import frames_per_batch
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.maths.statistics import known_quantile
from takewright.runtime.threads import by_pieces
from takewright.solving.settings import CALIBRATION

LEAST_POINTS = 8  # fewer cannot be told from strays
_NONE = np.zeros(0, int)


@dataclass(frozen=True)
class Views:
    """Sets of points that the network sees together. A frame may have several."""

    frames: Array  # (views,)
    shown: Array  # (views, width) the points in each view
    answered: Array  # (views, width) those that it answers for, which no other view does
    clearance: Array  # (frames, width) metres from each point to the nearest other


def choose_keyframes(tracklets: Tracklets, known: Array = _NONE) -> Array:
    """The frames to show the network, which include the `known` ones. A long tracklet needs no more than a short."""
    counts = tracklets.points.seen.sum(1)
    usable = np.flatnonzero(counts >= LEAST_POINTS)
    typical_lifetime = np.exp(tracklets.lengths @ np.log(tracklets.seconds) / tracklets.lengths.sum())
    needed_rate = max(PERCEPTION.looks_per_tracklet / typical_lifetime, PERCEPTION.steady_keyframe_rate)
    slowest, fastest = PERCEPTION.keyframe_rates
    rate = np.clip(needed_rate, slowest, fastest)
    least = PERCEPTION.least_keyframes * rate / fastest
    frames = usable[spread_evenly(len(usable), int(max(least, len(usable) * rate / tracklets.points.rate)))]
    step = max(int(min(rate / needed_rate, len(frames) / least)), 1)
    frames = _thin_where_steady(frames, counts, step)
    if len(known):
        # A known frame stands in for a wanted one that it is nearest to.
        frames = np.union1d(known, np.delete(frames, np.searchsorted((frames[1:] + frames[:-1]) / 2, known)))

    is_unseen = np.r_[tracklets.count_frames_among(frames) == 0, False]
    added = []
    for frame in usable[is_unseen[tracklets.ids[usable]].sum(1) >= PERCEPTION.unseen_points]:
        if is_unseen[tracklets.ids[frame]].sum() >= PERCEPTION.unseen_points:
            is_unseen[tracklets.ids[frame]] = False
            added.append(frame)
    return np.union1d(frames, added).astype(int)


def _thin_where_steady(frames: Array, counts: Array, step: int) -> Array:
    """Every `step`th of the frames, and those between where the `counts` of points show that someone came or went."""
    if step == 1:
        return frames
    firsts = frames[::step]
    change = np.maximum.reduceat(counts, firsts) - np.minimum.reduceat(counts, firsts)
    is_unsteady = np.repeat(change >= APPEARANCE.least_points, step)[: len(frames)]
    return np.unique(np.r_[firsts, frames[is_unsteady], frames[-1]])


def weigh_keyframes(tracklets: Tracklets, frames: Array) -> Array:
    """A weight for each of the `frames`. The network errs alike throughout one pose, so a long wait counts as short."""
    ids = tracklets.ids[frames[1:]]
    rows, indices = np.nonzero((ids >= 0) & (tracklets.starts[ids] <= frames[:-1, None]))
    before = tracklets.position(ids[rows, indices], frames[rows])
    travel = np.full(ids.shape, np.nan, np.float32)
    travel[rows, indices] = length(tracklets.points.xyz[frames[rows + 1], indices] - before)
    is_still = known_quantile(travel, 0.9) < CALIBRATION.still_travel

    weights = np.ones(len(frames))
    for first, last in runs(is_still):
        seconds = (frames[last] - frames[first]) / tracklets.points.rate
        weights[first : last + 1] = min(CALIBRATION.pose_time / seconds, 1)
    return weights


def choose_views(xyz: Array, seen: Array) -> Views:
    """A view for each well separated group of the points (frames, width, 3), and for each person in a crowd."""
    batch = frames_per_batch(64, xyz.shape[1])
    groups, clearance = by_pieces(lambda span: _group_points(xyz[span], seen[span]), len(xyz), batch)
    numbers = np.arange(groups.max() + 1)
    frames, group = np.nonzero((groups[:, None] == numbers[:, None]).any(2))
    members = groups[frames] == group[:, None]
    is_crowd = members.sum(1) > PERCEPTION.crowd_points
    parts = [(frames[~is_crowd], members[~is_crowd], members[~is_crowd])]
    for frame, crowd in zip(frames[is_crowd], members[is_crowd], strict=True):
        shown, answered = _split_crowd(np.nan_to_num(xyz[frame, :, :2]), crowd)
        parts.append((np.full(len(shown), frame), shown, answered))
    frames, shown, answered = map(np.concatenate, zip(*parts, strict=True))
    return Views(frames, shown, answered, clearance)


def _split_crowd(from_above: Array, crowd: Array) -> tuple[Array, Array]:
    """The points to show for each person, and those that are nearest to them. Points are densest at a trunk."""
    squares = squared_distances(from_above, from_above)
    nearness = np.exp(-squares / PERCEPTION.trunk_radius**2)
    is_free = crowd.astype(np.float32)
    trunks: list[int] = []
    while True:
        density = nearness @ is_free * is_free
        if trunks and density.max() < LEAST_POINTS:
            break
        trunks.append(int(density.argmax()))
        is_free[squares[trunks[-1]] < (2 * PERCEPTION.trunk_radius) ** 2] = 0
    own = crowd & (squares[trunks].argmin(0) == np.arange(len(trunks))[:, None])
    context = crowd & (squares[trunks] < PERCEPTION.context_radius**2)
    return own | context, own


def _group_points(xyz: Array, seen: Array) -> tuple[Array, Array]:
    """Numbers each frame's well separated groups of points from 0, and strays -1. Also gives each point's clearance."""
    frame_count, width = seen.shape
    xyz = np.nan_to_num(xyz)
    squares = np.where(seen[:, None] & seen[..., None], squared_distances(xyz, xyz), np.inf)
    clearance = np.sqrt(np.partition(squares, 1, axis=2)[..., 1])

    frame, one, other = np.nonzero(squares < PERCEPTION.context_radius**2)
    edges = frame * width + one, frame * width + other
    graph = sparse.csr_array((np.ones(len(one), bool), edges), (seen.size, seen.size))
    _, group = connected_components(graph, directed=False)
    is_large = np.bincount(group) >= LEAST_POINTS
    rank = np.where(is_large[group], np.cumsum(is_large)[group], seen.size + 1).reshape(frame_count, width)

    # Each point goes with the nearest that is in a large group, which is itself if it is in one.
    squares = np.where(is_large[group].reshape(frame_count, 1, width), squares, np.inf)
    numbers = take_rows(rank - rank.min(1, keepdims=True), squares.argmin(2), -1)
    return np.where(squares.min(2) < PERCEPTION.stray_distance**2, numbers, -1), clearance
