"""Names as evidence for where markers sit, and the swaps that they give away."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from takewright.arrays import Array, length
from takewright.body.layout import Layout
from takewright.body.nomenclature.reading import Meaning
from takewright.body.surface import surface
from takewright.labelling.naming.settings import NAMING
from takewright.labelling.perception.anchors import anchor_vertices, region_weights
from takewright.labelling.perception.evidence import Evidence


def named_posteriors(evidence: Evidence, groups: Array, count: int, meanings: Sequence[Meaning]) -> Array:
    """As `Evidence.pooled`, where the first groups have names: the network must be sure to overrule one."""
    anchors = surface().skin[anchor_vertices()]
    allowed = np.ones((count, len(anchors)), bool)
    for row, meaning in zip(allowed, meanings, strict=False):
        row[:] = meaning.distance(anchors) < NAMING.agreement
    overlaps = allowed.astype(np.float32) @ (region_weights() > 0.5) > 0
    posteriors = evidence.pooled(groups, count, np.log(np.where(overlaps, 1, NAMING.contradiction_odds)))
    for row, inside, meaning in zip(posteriors, allowed, meanings, strict=False):
        if meaning.site:
            inside = inside & (np.arange(len(anchors)) < len(surface().body_anchors))
            prior = inside * np.exp(-length(anchors - meaning.place) / NAMING.swap_distance)
            row += NAMING.name_prior * prior / (prior.sum() + 1e-9)
    return posteriors


def mended_order(names: Sequence[str], meanings: Sequence[Meaning], places: Array, layout: Layout | None) -> Array:
    """For each named marker, the index of its right name. Two trade if both are plainly wrong, and right once traded.

    `places` is NaN for a marker whose place is not sure. A layout that has the names knows them better than words do.
    """
    wrong, right = np.zeros((2, len(names), len(names)), bool)  # (name, marker)
    for index, (name, meaning) in enumerate(zip(names, meanings, strict=True)):
        distances = meaning.distance(places)
        wrong[index], right[index] = distances > 2 * NAMING.agreement, distances < NAMING.agreement
        if layout and name in layout.names:
            marker = layout.markers[layout.names.index(name)]
            distances = length(places - marker.place)
            wrong[index] |= (distances > max(NAMING.swap_distance, 3 * marker.tolerance)) & (distances < np.inf)
            right[index] &= distances < NAMING.agreement + marker.tolerance
    order = np.arange(len(names))
    for one, other in combinations(np.flatnonzero(np.diagonal(wrong)), 2):
        if right[one, other] and right[other, one] and order[one] == one and order[other] == other:
            order[[one, other]] = other, one
    return order
