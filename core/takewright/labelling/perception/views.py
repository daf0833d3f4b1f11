"""Chooses which of a frame's points the network sees together. It knows one or two bodies at a time, not a crowd."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from takewright.arrays import Array, squared_distances, take_rows
from takewright.labelling.perception.settings import PERCEPTION
from takewright.labelling.tracking.points import frames_per_batch
from takewright.runtime.threads import by_pieces

LEAST_POINTS = 8  # fewer cannot be told from strays


def choose_views(xyz: Array, shown: Array) -> tuple[Array, Array, Array, Array]:
    """Each view's frame, the points (views, width) that it shows, and those that it answers for, which no other does.

    Last comes each point's distance (frames, width) from the nearest other.
    """
    groups, clearance = by_pieces(
        lambda span: _groups(xyz[span], shown[span]), len(xyz), frames_per_batch(64, xyz.shape[1])
    )
    frames, which = np.nonzero((groups[:, None] == np.arange(groups.max() + 1)[:, None]).any(2))
    within = groups[frames] == which[:, None]
    crowded = within.sum(1) > PERCEPTION.crowd_points
    parts = [(frames[~crowded], within[~crowded], within[~crowded])]
    for frame, crowd in zip(frames[crowded], within[crowded], strict=True):
        near, own = _around_each_trunk(np.nan_to_num(xyz[frame, :, :2]), crowd)
        parts.append((np.full(len(own), frame), near, own))
    frames, within, about = map(np.concatenate, zip(*parts, strict=True))
    return frames, within, about, clearance


def _around_each_trunk(ground: Array, crowd: Array) -> tuple[Array, Array]:
    """Seen from above, points are densest where someone stands."""
    apart = squared_distances(ground, ground)
    nearness, left = np.exp(-apart / (2 * PERCEPTION.trunk_radius**2)), crowd.astype(np.float32)
    trunks: list[int] = []
    while (density := nearness @ left * left).max() >= LEAST_POINTS or not trunks:
        trunks.append(int(density.argmax()))
        left[apart[trunks[-1]] < PERCEPTION.personal_space**2] = 0
    own = crowd & (apart[trunks].argmin(0) == np.arange(len(trunks))[:, None])
    return own | (crowd & (apart[trunks] < PERCEPTION.context_radius**2)), own


def _groups(xyz: Array, shown: Array) -> tuple[Array, Array]:
    """Numbers each frame's well separated groups of points from 0, and strays -1. Also gives each point's clearance."""
    frames, width = shown.shape
    xyz = np.nan_to_num(xyz)
    apart = np.where(shown[:, None] & shown[..., None], squared_distances(xyz, xyz), np.inf)
    clearance = np.sqrt(np.partition(apart, 1, axis=2)[..., 1])
    frame, one, other = np.nonzero(apart < PERCEPTION.group_gap**2)
    graph = sparse.csr_array((np.ones(len(one), bool), (frame * width + one, frame * width + other)), (shown.size,) * 2)
    _, group = connected_components(graph, directed=False)
    large = np.bincount(group) >= LEAST_POINTS
    rank = np.where(large[group], np.cumsum(large)[group], shown.size + 1).reshape(frames, width)
    apart = np.where(large[group].reshape(frames, 1, width), apart, np.inf)
    numbers = take_rows(rank - rank.min(1, keepdims=True), apart.argmin(2), -1)
    return np.where(apart.min(2) < PERCEPTION.stray_distance**2, numbers, -1), clearance
