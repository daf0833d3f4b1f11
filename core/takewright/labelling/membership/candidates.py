"""The first half of the decision: one candidate for each lasting thing near the body. `vetting` says what each is."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, squared_distances
from takewright.labelling.assignment.distances import learn_distances
from takewright.labelling.assignment.fitting import MOST_CANDIDATES, Adjust, TrackletFit
from takewright.labelling.assignment.voting import Candidates, Votes, gather_markers, is_lasting
from takewright.labelling.perception.anchors import ELSEWHERE, locate_on_template, unfold
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.settings import ASSIGNMENT, MEMBERSHIP, SHARED
from takewright.labelling.tracking.tracklets import averaging_matrix
from takewright.markers.rigidity import Rigidity
from takewright.runtime.threads import by_pieces


def settle_candidates(fit: TrackletFit, candidates: Candidates, adjust: Adjust = np.asarray) -> Candidates:
    """Relabels, and adds, merges and drops candidates, until hardly anything changes."""
    lengths = fit.tracklets.lengths
    candidates = fit.improve(candidates, adjust, is_early=True)
    for number in range(1, ASSIGNMENT.max_rounds):
        relabelled = fit.improve(candidates, adjust, is_early=number == 1)
        changed = lengths @ (candidates.votes.labels != relabelled.votes.labels)
        candidates = _prune(fit, _add_extras(fit, relabelled))
        changed += lengths @ (relabelled.votes.labels != candidates.votes.labels)
        is_settled = number > 1 and changed < ASSIGNMENT.settled_change * lengths.sum()
        if is_settled or len(candidates) < LEAST_POINTS:
            break
    return candidates


def _add_extras(fit: TrackletFit, candidates: Candidates) -> Candidates:
    """A new candidate for each marker that keeps turning up on the body and fits none of the others."""
    tracklets = fit.tracklets
    may_be_worn = is_lasting(tracklets) & (fit.posteriors.sum(1) > SHARED.faint)
    spare = np.flatnonzero((candidates.votes.labels < 0) & may_be_worn)
    if not len(spare):
        return candidates
    posteriors = fit.posteriors[spare].toarray()
    starts, stops, lengths = tracklets.starts[spare], tracklets.stops[spare], tracklets.lengths[spare]
    unfolded = unfold(locate_on_template(posteriors))

    labels = candidates.votes.labels.copy()
    is_free = np.ones(len(spare), bool)
    signatures: list[Array] = []
    for seed in np.argsort(-lengths):
        label = len(candidates) + len(signatures)
        if not is_free[seed] or label >= MOST_CANDIDATES:
            continue
        # It gathers the tracklets that take turns at the seed's position.
        squares = squared_distances(unfolded[seed : seed + 1], unfolded)[0]
        members: list[int] = []
        for other in np.argsort(squares)[: (squares < MEMBERSHIP.same_position**2).sum()]:
            overlaps = (starts[members] < stops[other]) & (starts[other] < stops[members])
            if is_free[other] and not overlaps.any():
                members.append(other)
        is_free[members] = False
        if lengths[members].sum() > MEMBERSHIP.extra_presence * len(tracklets.ids):
            labels[spare[members]] = label
            signatures.append(lengths[members] @ posteriors[members] / lengths[members].sum())
    if not signatures:
        return candidates
    candidates = candidates.extend(np.array(signatures, np.float32))
    added = spare[labels[spare] >= 0]
    candidates.votes.shares[added, labels[added]] += 1
    return candidates.with_labels(labels)


def add_leftovers(fit: TrackletFit, candidates: Candidates) -> Candidates:
    """Further candidates for the longest tracklets that have no label, so that they are judged with the rest."""
    tracklets, labels = fit.tracklets, candidates.votes.labels.copy()
    spare = np.flatnonzero((labels < 0) & is_lasting(tracklets))
    # Pieces say too little by themselves, so those of one column go together.
    is_piece = tracklets.lengths[spare] < SHARED.usual_presence * len(tracklets.ids)
    _, groups = np.unique(np.where(is_piece, -1 - tracklets.first_source_columns[spare], spare), return_inverse=True)
    ranks = np.argsort(np.argsort(-np.bincount(groups, tracklets.lengths[spare])))[groups]
    is_added = ranks < min(len(candidates), MOST_CANDIDATES - len(candidates))
    labels[spare[is_added]] = len(candidates) + ranks[is_added]
    signatures = averaging_matrix(labels - len(candidates), ranks[is_added].max(initial=-1) + 1) @ fit.posteriors
    candidates = candidates.extend(signatures.toarray())
    candidates.votes.shares[spare[is_added], labels[spare[is_added]]] += 1
    return candidates.with_labels(labels)


def _prune(fit: TrackletFit, candidates: Candidates) -> Candidates:
    """Merges candidates that take turns at one marker, and drops those that only ghosts fill."""
    tracklets, votes = fit.tracklets, candidates.votes
    markers = gather_markers(tracklets, votes.labels, len(candidates), fit.keyframes)
    unfolded = unfold(locate_on_template(candidates.signatures))
    rigidity = learn_distances(markers, unfolded)
    presence = candidates.measure_presence(tracklets)
    is_expected = np.arange(len(candidates)) < candidates.expected
    is_steady = candidates.measure_steadiness(tracklets) > SHARED.usual_presence
    is_often_seen = presence > np.where(is_expected, SHARED.rare_presence, SHARED.usual_presence)
    on_body = candidates.signatures.sum(1)
    kept = (is_steady & (on_body > MEMBERSHIP.hardly_worn)) | (is_often_seen & (on_body > MEMBERSHIP.perhaps_worn))
    kept[: candidates.named] = True
    precedence = presence.copy()
    precedence[: candidates.named] = np.inf

    twin_costs = _rate_twins(np.isfinite(markers[..., 0]), unfolded, rigidity, is_expected)
    labels, shares = votes.labels.copy(), votes.shares.copy()
    for twin in np.argsort(precedence)[: len(candidates) - candidates.named]:
        costs = np.where(kept & (precedence > precedence[twin]), twin_costs[twin], np.inf)
        if np.isinf(costs).all():
            continue
        host = costs.argmin()
        for tracklet in np.flatnonzero(labels == twin):
            overlaps = (tracklets.starts < tracklets.stops[tracklet]) & (tracklets.starts[tracklet] < tracklets.stops)
            labels[tracklet] = -1 if (overlaps & (labels == host)).any() else host
        shares[:, host] += shares[:, twin]
        kept[twin] = False

    new_labels = np.r_[np.where(kept, np.cumsum(kept) - 1, -1), -1]
    votes = Votes(new_labels[labels], shares[:, kept], votes.scores)
    expected = kept[: candidates.expected].sum()
    return replace(candidates, signatures=candidates.signatures[kept], votes=votes, expected=expected)


def _rate_twins(is_seen: Array, unfolded: Array, rigidity: Rigidity, is_expected: Array) -> Array:
    """(candidates, candidates): the cost of taking two for one marker, which is infinite if they are not."""
    seen = is_seen.astype(np.float32)
    overlap = seen.T @ seen / np.maximum(np.minimum.outer(seen.sum(0), seen.sum(0)), 1)
    squares = squared_distances(unfolded, unfolded)
    # The network may put one marker at two positions in two poses. The further apart, the better all else must agree.
    limits = [MEMBERSHIP.same_position, MEMBERSHIP.twin_difference]
    for_extras = np.interp(squares, [SHARED.near**2, ELSEWHERE**2], limits, right=0)
    for_expected = np.where(squares < SHARED.near**2, MEMBERSHIP.twin_difference, 0)
    allowed = np.where(is_expected[:, None] & is_expected, for_expected, for_extras)
    is_twin = (overlap < MEMBERSHIP.twin_overlap) & (_compare_distances(rigidity) < allowed)
    return np.where(is_twin, squares + 0.02 * overlap, np.inf)


def _compare_distances(rigidity: Rigidity) -> Array:
    """(candidates, candidates): the metres by which two differ in their distances to those that hold them both."""

    def compare(span: slice) -> list[Array]:
        variances = rigidity.spread[span, None] ** 2 + rigidity.spread**2 + MEMBERSHIP.twin_difference**2
        weights = variances**-2
        differences = rigidity.distance[span, None] - rigidity.distance
        return [np.sqrt((weights * differences**2).sum(-1) / weights.sum(-1))]

    return by_pieces(compare, len(rigidity.spread), 64)[0]
