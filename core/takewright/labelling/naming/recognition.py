"""Recognises a built-in layout by where the markers are worn."""

import numpy as np

from takewright.arrays import Array, squared_distances
from takewright.body.layout import Layout, layout_names, load_layout
from takewright.labelling.naming.matching import match_names, name_odds
from takewright.labelling.naming.settings import NAMING
from takewright.labelling.perception.anchors import unfold


def recognise(places: Array) -> Layout | None:
    """The layout that markers at these places belong to, if any does. Whole parts of the body may be left bare."""
    mismatches = {layout: _mismatch(places, layout) for layout in map(load_layout, layout_names()) if len(places)}
    best = min(mismatches, key=mismatches.__getitem__, default=None)
    return best if best and np.isfinite(mismatches[best]) else None


def _mismatch(places: Array, layout: Layout) -> float:
    odds = name_odds(places, layout)
    names = match_names(odds)
    astray = np.clip(1 - odds[names >= 0, names[names >= 0]] / NAMING.exact_score, 0, 1).sum()
    added, unfound = (names < 0).sum(), ~np.isin(np.arange(len(layout.markers)), names)
    on_bare_part = squared_distances(unfold(layout.places), unfold(places)).min(1) > NAMING.bare_distance**2
    missing = (unfound & ~on_bare_part).sum()
    limits = np.array([NAMING.max_added, NAMING.max_missing, NAMING.max_mismatch]) * len(places)
    if ([added, missing, added + astray + 0.5 * missing] > limits).any() or unfound.sum() > len(places):
        return np.inf
    # Between near twins, the count of markers says more than their places do.
    return float(added + 0.7 * unfound.sum() + 0.5 * astray)
