"""Names the markers that an actor was found to wear, from a layout or by body part."""

from collections import Counter

import numpy as np
from scipy.optimize import linear_sum_assignment

from takewright.arrays import Array, squared_distances
from takewright.body import rig
from takewright.body.layout import Layout, Marker, layout_names, load_layout
from takewright.labelling.anchors import unfold
from takewright.labelling.learning import marker_at

_WORTH = 9.0  # log odds of a marker that sits exactly at a name's place
_UNSURE = 0.012  # metres by which the network's average may miss


def name_odds(places: Array, layout: Layout) -> Array:
    """Log odds (places, names) that a marker found at a place has a name, against being one the layout lacks."""
    variance = np.array([marker.tolerance for marker in layout.markers]) ** 2 + _UNSURE**2
    misses = squared_distances(unfold(places), unfold(layout.places)) / (2 * variance)
    # Squares keep a cluster's order when the whole of it is shifted; the slow tail lets a stray marker keep its name.
    return _WORTH - np.log(variance / 0.03**2) - np.where(misses < 4, misses, 4 + 2.5 * np.log(misses / 4 + 1e-9))


def match_names(odds: Array) -> Array:
    """For each row of `odds`, its name's index or -1."""
    rows, names = linear_sum_assignment(np.maximum(odds, 0), maximize=True)
    chosen = np.full(len(odds), -1)
    chosen[rows] = np.where(odds[rows, names] > 0, names, -1)
    return chosen


def recognise(places: Array) -> Layout | None:
    """The built-in layout that markers at these places belong to, if any does."""
    best, best_misfit = None, 0.3 * len(places)
    for layout in map(load_layout, layout_names()):
        odds = name_odds(places, layout)
        chosen = match_names(odds)
        fits = np.clip(odds[chosen >= 0, chosen[chosen >= 0]] / _WORTH, 0, 1).sum()
        # Leaving markers off is more usual than adding some.
        misfit = len(places) - fits + 0.35 * (len(layout.markers) - (chosen >= 0).sum())
        if misfit < best_misfit:
            best, best_misfit = layout, misfit
    return best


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
