"""How given names and pins bear on the labelling of one actor: as evidence, and as constraints."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from takewright.arrays import Array, length
from takewright.body.layout import Layout
from takewright.body.nomenclature.reading import Meaning, read_names
from takewright.body.surface import surface
from takewright.errors import TakewrightError
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.voting import Candidates
from takewright.labelling.naming.hints import PinnedTracklets
from takewright.labelling.naming.settings import NAMING
from takewright.labelling.perception.anchors import (
    anchor_positions,
    locate_on_template,
    measure_concentration,
    predict_signatures,
    region_weights,
)
from takewright.labelling.perception.evidence import PointEvidence
from takewright.labelling.settings import SHARED


@dataclass(frozen=True)
class Constraints:
    """Each given name has a candidate of its own, and those candidates come first."""

    names: tuple[str, ...]
    given: Array  # (K,) the index of the name that each tracklet came with, or -1
    pinned: Sequence[PinnedTracklets] = ()

    def guess_candidates(self, fit: TrackletFit) -> Candidates:
        """The first labels: the given names, except where the evidence prefers another by any margin at all.

        A swap would otherwise teach the very distances that judge it. Later rounds give a name back unless it is
        plainly wrong.
        """
        count = len(self.names)
        signatures = pool_with_names(fit.evidence, self.given[fit.owners], count, read_names(self.names))
        known = np.where(self.given[:, None] == np.arange(count), NAMING.certain, -NAMING.certain)
        known[self.given < 0] = -NAMING.likely
        as_named = replace(fit.guess(signatures.astype(np.float32), known), named=count)
        return fit.improve(as_named, partial(self.favour_names, margin=0), is_early=True)

    def favour_names(self, scores: Array, margin: float = NAMING.keep_name) -> Array:
        """Scores (K, candidates) under which a named tracklet keeps its name unless it is plainly another's."""
        if not self.names:
            return scores
        scores = scores.copy()
        named = np.flatnonzero(self.given >= 0)
        scores[self.given < 0, : len(self.names)] -= NAMING.gap_penalty
        scores[named, len(self.names) :] = -NAMING.certain
        own = named, self.given[named]
        scores[own] = np.maximum(scores[own] + margin, SHARED.misfit_score)
        return scores

    def score_pins(self, shares: Array, layout: Layout) -> Array:
        """Log odds (candidates, names) by which a long pinned run renames its candidate, by `shares` of time."""
        scores = np.zeros((len(shares), len(layout.markers)))
        for pin in self.pinned:
            if pin.name is not None:
                share = shares[:, np.r_[pin.tracklets, pin.continued]].sum(1)
                scores[:, _find_pinned_marker(layout, pin.name)] += NAMING.certain * share
        return scores

    def enforce(
        self, fit: TrackletFit, layout: Layout, candidates: Candidates, names: Array
    ) -> tuple[Candidates, Array]:
        """Labels once more, obeying the pins, and with no trade between named markers that are worn and those not.

        `names` is each candidate's index in the layout. The names that had no candidate get one, so both come back
        longer.
        """
        tracklets = fit.tracklets
        unused = np.setdiff1d(np.arange(len(layout.markers)), names)
        candidates = candidates.extend(predict_signatures(layout.places, SHARED.usual_tolerance)[unused])
        names = np.r_[names, unused]

        # Each score is shifted by a bias, and then held between two bounds.
        shape = len(tracklets), len(names)
        allowed = NAMING.certain / 2
        bias = np.zeros(shape)
        lowest = np.full(shape, -np.inf)
        highest = np.full(shape, allowed)
        highest[:, len(names) - len(unused) :] = -NAMING.certain
        is_worn = names >= 0
        highest[(self.given[:, None] >= 0) & (is_worn[self.given, None] != is_worn)] = -NAMING.certain

        def find_candidate(name: str) -> int:
            return np.flatnonzero(names == _find_pinned_marker(layout, name))[0]

        for pin in self.pinned:
            bias[pin.continued] -= 2 * NAMING.likely
            if pin.name is not None:
                bias[pin.continued, find_candidate(pin.name)] += 3 * NAMING.likely
                highest[pin.continued, find_candidate(pin.name)] = allowed
        for pin in self.pinned:  # after the above, since one pin may continue another
            highest[pin.tracklets] = -NAMING.certain
            if pin.name is not None:
                candidate = find_candidate(pin.name)
                starts_before = tracklets.starts[:, None] < tracklets.stops[pin.tracklets]
                stops_after = tracklets.stops[:, None] > tracklets.starts[pin.tracklets]
                highest[(starts_before & stops_after).any(1), candidate] = -NAMING.certain
                highest[pin.tracklets, candidate] = lowest[pin.tracklets, candidate] = NAMING.certain

        def adjust(scores: Array) -> Array:
            return np.clip(self.favour_names(scores) + bias, lowest, highest)

        for _ in range(3 if self.pinned else 1):
            candidates = fit.improve(candidates, adjust)
        return candidates, names


def _find_pinned_marker(layout: Layout, name: str) -> int:
    if name not in layout.names:
        raise TakewrightError(f"cannot pin {name!r}: the markers of {layout.name} are {', '.join(layout.names)}")
    return layout.names.index(name)


def pool_with_names(evidence: PointEvidence, groups: Array, count: int, meanings: Sequence[Meaning]) -> Array:
    """As `PointEvidence.pool`, where the first groups have names: the network must be sure to overrule one."""
    anchors = anchor_positions()
    allowed = np.ones((count, len(anchors)), bool)
    for row, meaning in enumerate(meanings):
        allowed[row] = meaning.distance(anchors) < SHARED.usual_tolerance
    allowed_regions = allowed.astype(np.float32) @ (region_weights() > 0.5) > 0
    posteriors = evidence.pool(groups, count, np.log(np.where(allowed_regions, 1, NAMING.contradiction_odds)))

    allowed[:, len(surface().body_anchors) :] = False
    for row, meaning in enumerate(meanings):
        if meaning.site:
            prior = allowed[row] * np.exp(-length(anchors - meaning.place) / (2 * SHARED.usual_tolerance))
            posteriors[row] += NAMING.name_prior * prior / (prior.sum() + 1e-9)
    return posteriors


def undo_swaps(names: Sequence[str], posteriors: Array, layout: Layout | None) -> tuple[str, ...]:
    """The names of the first candidates, where two trade if both are plainly wrong, and right once traded.

    A layout that has the names knows them better than words do.
    """
    if not names:
        return ()
    posteriors = posteriors[: len(names)]
    is_sure = np.minimum(posteriors.sum(1), measure_concentration(posteriors)) > SHARED.sure_concentration
    on_template = np.where(is_sure[:, None], locate_on_template(posteriors), np.nan)
    tolerance = SHARED.usual_tolerance
    is_wrong, is_right = np.zeros((2, len(names), len(names)), bool)  # (name, candidate)
    for index, (name, meaning) in enumerate(zip(names, read_names(names), strict=True)):
        from_site = meaning.distance(on_template)
        is_wrong[index] = from_site > 2 * tolerance
        is_right[index] = from_site < tolerance
        if layout and name in layout.names:
            marker = layout.markers[layout.names.index(name)]
            from_marker = length(on_template - marker.place)
            is_wrong[index] |= from_marker > max(2 * tolerance, 3 * marker.tolerance)
            is_right[index] &= from_marker < tolerance + marker.tolerance

    order = np.arange(len(names))
    for one, other in combinations(np.flatnonzero(np.diagonal(is_wrong)), 2):
        are_untraded = order[one] == one and order[other] == other
        if are_untraded and is_right[one, other] and is_right[other, one]:
            order[[one, other]] = other, one
    return tuple(names[index] for index in order.tolist())
