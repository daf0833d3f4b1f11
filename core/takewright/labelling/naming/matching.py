"""Names the markers that an actor was found to wear, from a layout or by body part."""

from collections import Counter

import numpy as np
from scipy.optimize import linear_sum_assignment

from takewright.arrays import Array, squared_distances
from takewright.body import rig
from takewright.body.layout import Layout, Marker, layout_names, load_layout
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.perception.anchors import ELSEWHERE, marker_at, unfold

_WORTH = 9.0  # log odds of a marker that sits exactly at a name's place
_SHARP = 1.8  # the tolerances are generous, so the odds understate
_NEARBY = 0.2  # metres
_UNSURE = 0.012  # metres by which the network's average may miss


def name_odds(places: Array, layout: Layout) -> Array:
    """Log odds (places, names) that a marker found at a place has a name, against being one the layout lacks."""
    variance = np.array([marker.tolerance for marker in layout.markers]) ** 2 + _UNSURE**2
    found, usual = unfold(places), unfold(layout.places)

    def odds_at(expected: Array) -> Array:
        misses = squared_distances(found, expected) / (2 * variance)
        # Squares keep a cluster's order when all of it is shifted; the slow tail lets a stray marker keep its name.
        return _WORTH - np.log(variance / 0.03**2) - np.where(misses < 4, misses, 4 + 2.5 * np.log(misses / 4 + 1e-9))

    # A marker on the trunk or head with no twin is there to tell left from right, and may be worn on either side.
    twinless = (squared_distances(usual * rig.MIRROR, usual).min(1) > 0.06**2) & (np.abs(layout.places[:, 0]) < 0.2)
    return np.maximum(odds_at(usual), np.where(twinless & (usual[:, 2] > 1), odds_at(usual * rig.MIRROR) - 2, -np.inf))


def match_names(odds: Array) -> Array:
    """For each row of `odds`, its name's index or -1."""
    rows, names = linear_sum_assignment(np.maximum(odds, 0), maximize=True)
    chosen = np.full(len(odds), -1)
    chosen[rows] = np.where(odds[rows, names] > 0, names, -1)
    return chosen


def last_resort_odds(places: Array, layout: Layout) -> Array:
    """Faint log odds (places, names), so that a marker that is left over takes a name that is left over nearby."""
    apart = np.sqrt(squared_distances(unfold(places), unfold(layout.places)))
    return np.where(apart < _NEARBY, 2 - apart / _NEARBY, -np.inf)


def odds_by_distances(distances: Distances, places: Array, names: Array, layout: Layout) -> Array:
    """Log odds (places, names) from how each marker keeps to those already named, for names far from where it seems.

    This finds a marker that the network puts on the wrong limb throughout, such as one on which a hand rests.
    """
    usual, named = unfold(layout.places), np.flatnonzero(names >= 0)
    expected = np.sqrt(squared_distances(usual, usual[names[named]]))
    expected[names[named], np.arange(len(named))] = np.inf
    nearest = np.argsort(expected, axis=1)[:, :3]
    expected, anchors = np.take_along_axis(expected, nearest, axis=1), named[nearest]
    tolerances = np.array([[marker.tolerance] for marker in layout.markers]) + 0.15 * expected.clip(max=1)
    costs = 0.5 * ((distances.median[:, anchors] - expected) / tolerances) ** 2 + np.log(
        distances.scale[:, anchors] / 0.012
    )
    return np.where(
        squared_distances(unfold(places), usual) > ELSEWHERE**2, 0.5 * _WORTH - costs.sum(-1), -np.inf
    ).clip(-50, 0.8 * _WORTH)


def name_confidence(odds: Array, names: Array) -> Array:
    """For each row, the chance that its name is right, against trading with another row or taking a free name."""
    table = np.c_[odds, np.zeros(len(odds))]
    own = table[np.arange(len(names)), names]
    trades = table[:, names] + table[:, names].T - own[:, None] - own
    free = np.delete(odds, names[names >= 0], axis=1) - own[:, None]
    return np.where(names >= 0, 1 / np.exp(_SHARP * np.c_[trades, free, -own].clip(max=0)).sum(1), 0)


def recognise(places: Array) -> Layout | None:
    """The built-in layout that markers at these places belong to, if any does."""
    candidates = []
    for layout in map(load_layout, layout_names()):
        odds = name_odds(places, layout)
        chosen = match_names(odds)
        astray = np.clip(1 - odds[chosen >= 0, chosen[chosen >= 0]] / _WORTH, 0, 1).sum()
        added, left_off = (chosen < 0).sum(), len(layout.markers) - (chosen >= 0).sum()
        if added <= 0.1 * len(places) and added + astray + 0.3 * left_off < 0.27 * len(places):
            # Between near twins, the count of markers says more than their places do.
            candidates.append((added + 0.7 * left_off + 0.5 * astray, layout))
    return min(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def by_body_part(places: Array) -> Layout:
    """Names such as `LeftForeArm2`, numbered outwards, in the order of `places`."""
    bones = [marker_at("unnamed", place).bone for place in places]
    outwards = [place @ rig.ALONG[rig.INDEX[bone]] for place, bone in zip(places, bones, strict=True)]
    counts: Counter[str] = Counter()
    markers: dict[int, Marker] = {}
    for index in np.argsort(outwards).tolist():
        counts[bones[index]] += 1
        markers[index] = marker_at(f"{bones[index]}_{counts[bones[index]]}", places[index])
    return Layout("found", tuple(markers[index] for index in range(len(places))))
