"""Finds which tracklet carries on which, across gaps and broken links."""

import numpy as np
from scipy import sparse

from takewright.arrays import Array, length
from takewright.labelling.tracking.tracklets import Tracklets

_LONGEST_GAP = 0.3  # seconds
_STRONGEST = 6.0  # log odds


def joins(tracklets: Tracklets, features: sparse.csr_array) -> sparse.csr_array:
    """(K, K), symmetric: the log odds that two tracklets are one marker, where they are above even.

    `features` has a row for each tracklet, which is empty where the network never saw it.
    """
    rate, everyone = tracklets.points.rate, np.arange(len(tracklets))
    lasts, firsts = tracklets.stops - 1, tracklets.starts
    ends, beginnings = tracklets.position(everyone, lasts), tracklets.position(everyone, firsts)
    back = np.minimum(tracklets.lengths - 1, max(round(0.025 * rate), 1))
    per_second = (rate / np.maximum(back, 1))[:, None]
    leaving = (ends - tracklets.position(everyone, lasts - back)) * per_second
    arriving = (tracklets.position(everyone, firsts + back) - beginnings) * per_second

    low = np.searchsorted(firsts, lasts + 1)
    counts = np.minimum(np.searchsorted(firsts, lasts + 1 + _LONGEST_GAP * rate) - low, 150)
    old = np.repeat(everyone, counts)
    new = np.arange(len(old)) + np.repeat(low - np.cumsum(counts) + counts, counts)
    gap = (firsts[new] - lasts[old]) / rate
    known = (back[old] > 0).astype(int) + (back[new] > 0)
    velocity = (leaving[old] + arriving[new]) / np.maximum(known, 1)[:, None]
    miss = length(beginnings[new] - ends[old] - velocity * gap[:, None])
    turn = length(leaving[old] - arriving[new]) * (known == 2)
    spread = 0.003 + gap * (np.choose(known, [1.0, 0.15, 0.04]) + 0.08 * length(velocity) + 0.1 * turn) + 0.6 * gap**2
    odds = np.minimum(2 * np.log(0.12 / spread), _STRONGEST) - 0.5 * (miss / spread) ** 2
    old, new, odds = old[odds > 0], new[odds > 0], odds[odds > 0]
    odds = odds * _likeness(features, old, new)

    # A tracklet has one successor and one predecessor, so rivals share the odds.
    weights = np.exp(odds)
    odds *= weights / np.maximum(np.bincount(old, weights)[old], np.bincount(new, weights)[new])
    matrix = sparse.csr_array((odds.astype(np.float32), (old, new)), shape=(len(tracklets),) * 2)
    return matrix + matrix.T


def _likeness(features: sparse.csr_array, these: Array, those: Array) -> Array:
    """From a half to one, by the overlap of where on the body the two seem to be."""
    roots, known = features.sqrt(), features.sum(1) > 0
    overlap = roots[these].multiply(roots[those]).sum(1)
    return np.where(known[these] & known[those], 0.5 + 0.5 * np.minimum(2 * overlap, 1), 1)
