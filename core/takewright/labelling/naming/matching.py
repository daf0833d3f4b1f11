"""Matches the markers that an actor was found to wear to the names of a layout, one to one."""

import numpy as np

from takewright.arrays import Array, squared_distances
from takewright.body import rig
from takewright.body.layout import Layout
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.naming.clusters import with_clusters_moved
from takewright.labelling.naming.settings import NAMING
from takewright.labelling.perception.anchors import ELSEWHERE, unfold
from takewright.maths.assignment import best_assignment


def layout_odds(
    places: Array, distances: Distances, presence: Array, layout: Layout, plates: Array | float, is_chosen: bool
) -> Array:
    """Log odds (markers, names) from all that is known. A layout that the user chose gives its names more freely."""
    layout = with_clusters_moved(layout, places[presence > NAMING.min_presence])
    odds, rarity = name_odds(places, layout), np.log(presence.clip(0.01, 1))[:, None]
    names = match_names(odds)
    if (names < 0).any() and 3 < (names >= 0).sum() < len(layout.markers):
        odds = np.maximum(odds, _odds_by_distances(distances, places, names, layout))
    apart = np.sqrt(squared_distances(unfold(places), unfold(layout.places))) / NAMING.leftover_distance
    leftover = np.where(apart < (1 if is_chosen else 0.6), 2 - apart, -np.inf)
    plates = plates * _on_same_plates(distances, match_names(odds + plates), layout)
    return np.maximum(odds + plates + 2 * rarity, leftover + rarity)


def _on_same_plates(distances: Distances, names: Array, layout: Layout) -> Array:
    """(names,): whose rigid pairs, and partners' pairs, all hold. Another person's plate matches some by chance."""
    slots = {layout.names[name]: slot for slot, name in enumerate(names.tolist()) if name >= 0}
    pairs = [(one, other, metres) for one, other, metres in layout.rigid if one in slots and other in slots]
    broken = {
        name
        for one, other, metres in pairs
        if abs(distances.median[slots[one], slots[other]] - metres) > NAMING.plate_agreement
        for name in (one, other)
    }
    broken |= {name for pair in pairs if broken & set(pair[:2]) for name in pair[:2]}
    return ~np.isin(layout.names, list(broken))


def name_odds(places: Array, layout: Layout) -> Array:
    """Log odds (places, names) that a marker found at a place has a name, against being one the layout lacks."""
    variance = np.array([marker.tolerance for marker in layout.markers]) ** 2 + NAMING.network_error**2
    found, usual, limit = unfold(places), unfold(layout.places), NAMING.quadratic_limit

    def odds_at(expected: Array) -> Array:
        costs = squared_distances(found, expected) / (2 * variance)
        # Squares keep a cluster's order when all of it is shifted; the slow tail lets a stray marker keep its name.
        costs = np.where(costs < limit, costs, limit + NAMING.tail_weight * np.log(costs / limit + 1e-9))
        return NAMING.exact_score - np.log(variance / NAMING.usual_tolerance**2) - costs

    # A marker on the trunk or head with no twin is there to tell left from right, and may be worn on either side.
    twinless = squared_distances(usual * rig.MIRROR, usual).min(1) > NAMING.twin_distance**2
    either_side = twinless & (np.abs(layout.places[:, 0]) < 0.2) & (usual[:, 2] > 1)
    mirrored = np.where(either_side, odds_at(usual * rig.MIRROR) - NAMING.other_side_penalty, -np.inf)
    return np.maximum(odds_at(usual), mirrored)


def match_names(odds: Array) -> Array:
    """For each row of `odds`, its name's index or -1."""
    rows, names = best_assignment(np.maximum(odds, 0))
    chosen = np.full(len(odds), -1)
    chosen[rows] = np.where(odds[rows, names] > 0, names, -1)
    return chosen


def _odds_by_distances(distances: Distances, places: Array, names: Array, layout: Layout) -> Array:
    """Log odds (places, names) from how each marker keeps to those already named, for names far from where it seems.

    This finds a marker that the network puts on the wrong limb throughout, such as one on which a hand rests.
    """
    usual, named = unfold(layout.places), np.flatnonzero(names >= 0)
    expected = np.sqrt(squared_distances(usual, usual[names[named]]))
    expected[names[named], np.arange(len(named))] = np.inf
    nearest = np.argsort(expected, axis=1)[:, :3]
    expected, anchors = np.take_along_axis(expected, nearest, axis=1), named[nearest]
    tolerances = np.array([[marker.tolerance] for marker in layout.markers]) + NAMING.size_error * expected.clip(max=1)
    costs = 0.5 * ((distances.median[:, anchors] - expected) / tolerances) ** 2
    costs += np.log(distances.scale[:, anchors] / NAMING.network_error)
    # A name whose neighbours are all missing is on a bare limb.
    applies = (squared_distances(unfold(places), usual) > ELSEWHERE**2) & (expected[:, 1] < ELSEWHERE)
    return np.where(applies, 0.5 * NAMING.exact_score - costs.sum(-1), -np.inf).clip(-50, 0.8 * NAMING.exact_score)


def name_confidence(odds: Array, names: Array) -> Array:
    """For each row, the chance that its name is right, against trading with another row or taking a free name."""
    table = np.c_[odds.clip(-NAMING.certain), np.zeros(len(odds))]
    own = table[np.arange(len(names)), names]
    trades = table[:, names] + table[:, names].T - own[:, None] - own
    free = np.delete(odds, names[names >= 0], axis=1) - own[:, None]
    return np.where(names >= 0, 1 / np.exp(NAMING.sharpness * np.c_[trades, free, -own].clip(max=0)).sum(1), 0)
