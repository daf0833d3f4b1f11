"""Finds which tracklet carries on which, across gaps and broken links."""

import numpy as np
from scipy import sparse

from takewright.arrays import Array, length
from takewright.labelling.tracking.settings import TRACKING
from takewright.labelling.tracking.tracklets import Tracklets


def joins(tracklets: Tracklets, posteriors: sparse.csr_array) -> sparse.csr_array:
    """(K, K), symmetric: the log odds that two tracklets are one marker, where they are above even.

    `posteriors` has a row for each tracklet, which is empty where the network never saw it.
    """
    rate, everyone = tracklets.points.rate, np.arange(len(tracklets))
    lasts, firsts = tracklets.stops - 1, tracklets.starts
    ends, beginnings = tracklets.position(everyone, lasts), tracklets.position(everyone, firsts)
    back = np.minimum(tracklets.lengths - 1, max(round(TRACKING.velocity_time * rate), 1))
    per_second = (rate / np.maximum(back, 1))[:, None]
    leaving = (ends - tracklets.position(everyone, lasts - back)) * per_second
    arriving = (tracklets.position(everyone, firsts + back) - beginnings) * per_second

    low = np.searchsorted(firsts, lasts + 1)
    counts = np.minimum(np.searchsorted(firsts, lasts + 1 + TRACKING.longest_gap * rate) - low, TRACKING.max_successors)
    old = np.repeat(everyone, counts)
    new = np.arange(len(old)) + np.repeat(low - np.cumsum(counts) + counts, counts)
    gap = (firsts[new] - lasts[old]) / rate
    known = (back[old] > 0).astype(int) + (back[new] > 0)
    velocity = (leaving[old] + arriving[new]) / np.maximum(known, 1)[:, None]
    residual = length(beginnings[new] - ends[old] - velocity * gap[:, None])
    swerve = length(leaving[old] - arriving[new]) * (known == 2)
    drift = np.choose(known, TRACKING.scale_speeds) + TRACKING.scale_per_travel * length(velocity)
    scale = (
        TRACKING.scale_noise + gap * (drift + TRACKING.scale_per_swerve * swerve) + TRACKING.scale_acceleration * gap**2
    )
    odds = np.minimum(2 * np.log(TRACKING.chance_scale / scale), TRACKING.max_join_odds) - 0.5 * (residual / scale) ** 2
    old, new, odds = old[odds > 0], new[odds > 0], odds[odds > 0]
    odds = odds * _similarity(posteriors, old, new)

    # A tracklet has one successor and one predecessor, so rivals share the odds.
    weights = np.exp(odds)
    odds *= weights / np.maximum(np.bincount(old, weights)[old], np.bincount(new, weights)[new])
    matrix = sparse.csr_array((odds.astype(np.float32), (old, new)), shape=(len(tracklets),) * 2)
    return matrix + matrix.T


def _similarity(posteriors: sparse.csr_array, these: Array, those: Array) -> Array:
    """From a half to one, by the Bhattacharyya coefficient of the two posteriors."""
    roots, known = posteriors.sqrt(), posteriors.sum(1) > 0
    overlap = roots[these].multiply(roots[those]).sum(1)
    return np.where(known[these] & known[those], 0.5 + 0.5 * np.minimum(2 * overlap, 1), 1)
