"""The first half of the decision: one candidate for each lasting thing near the body, and none for ghosts.

It goes by how often and how steadily a candidate is seen. `vetting` then says which of them are worn.
"""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, squared_distances, take_rows
from takewright.labelling.assignment.distances import learn_distances
from takewright.labelling.assignment.fitting import MOST_CANDIDATES, Adjust, TrackletFit
from takewright.labelling.assignment.voting import Candidates, Votes, is_lasting, tabulate_labels
from takewright.labelling.perception.anchors import ELSEWHERE, locate_on_template, unfold
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.settings import ASSIGNMENT, MEMBERSHIP, SHARED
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


@dataclass(frozen=True)
class _Traits:
    """What tells a marker from a run of ghosts. Each is (candidates,)."""

    is_expected: Array
    presence: Array
    steadiness: Array  # the share of its samples that are in lasting tracklets
    on_body: Array  # the network's probability
    least_spread: Array  # of its distance to any other candidate


def _is_usual_marker(traits: _Traits) -> Array:
    return (traits.presence > SHARED.usual_presence) & (traits.on_body > MEMBERSHIP.perhaps_worn)


def _is_seldom_seen_marker(traits: _Traits) -> Array:
    """One that is mostly hidden must look like a marker, and either last or be rigid with the body."""
    is_steady = traits.steadiness > SHARED.usual_presence
    is_rigid = (traits.least_spread < SHARED.rigid_spread) & (traits.presence > SHARED.rare_presence)
    return (traits.on_body > MEMBERSHIP.probably_worn) & (is_steady | (is_rigid & traits.is_expected))


def _is_odd_marker(traits: _Traits) -> Array:
    """The network takes a marker in a dense or odd position for a ghost, but ghosts do not keep their position."""
    is_constant = np.minimum(traits.presence, traits.steadiness) > MEMBERSHIP.constant_presence
    return is_constant & (traits.least_spread < 2 * SHARED.rigid_spread)


def _prune(fit: TrackletFit, candidates: Candidates) -> Candidates:
    """Merges candidates that take turns at one marker, and drops those that only ghosts fill."""
    tracklets, votes = fit.tracklets, candidates.votes
    table = tabulate_labels(tracklets, votes.labels, len(candidates))
    unfolded = unfold(locate_on_template(candidates.signatures))
    rigidity = learn_distances(take_rows(tracklets.points.xyz[fit.keyframes], table[fit.keyframes]), unfolded)
    traits = _Traits(
        is_expected=np.arange(len(candidates)) < candidates.expected,
        presence=candidates.measure_presence(tracklets),
        steadiness=candidates.measure_shares(tracklets) @ is_lasting(tracklets),
        on_body=candidates.signatures.sum(1),
        least_spread=rigidity.spread.min(1),
    )
    kept = _is_usual_marker(traits) | _is_seldom_seen_marker(traits) | _is_odd_marker(traits)
    kept[: candidates.named] = True
    precedence = traits.presence.copy()
    precedence[: candidates.named] = np.inf

    is_seen = table >= 0
    twin_costs = _rate_twins(is_seen[fit.keyframes], unfolded, rigidity, traits.is_expected)
    labels, shares = votes.labels.copy(), votes.shares.copy()
    for twin in np.argsort(precedence)[: len(candidates) - candidates.named]:
        costs = np.where(kept & (precedence > precedence[twin]), twin_costs[twin], np.inf)
        if np.isinf(costs).all():
            continue
        host = costs.argmin()
        for tracklet in np.flatnonzero(labels == twin):
            span = slice(tracklets.starts[tracklet], tracklets.stops[tracklet])
            if is_seen[span, host].any():
                labels[tracklet] = -1
            else:
                labels[tracklet] = host
                is_seen[span, host] = True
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
