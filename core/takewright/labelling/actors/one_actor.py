"""Labels one actor: finds the markers worn and which tracklets each is, and only then names them."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from takewright.arrays import Array, length
from takewright.body.layout import MOST_MARKERS, Layout, Marker
from takewright.body.nomenclature.reading import read_names
from takewright.errors import NoBodyError, TakewrightError
from takewright.findings import Finding
from takewright.labelling.assignment.distances import learn_distances, score_plates
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.predictions import settle_uncertain
from takewright.labelling.assignment.voting import Candidates, Votes, gather_markers
from takewright.labelling.membership.candidates import add_leftovers, settle_candidates
from takewright.labelling.membership.features import Sightings
from takewright.labelling.membership.vetting import Membership, vet
from takewright.labelling.naming.constraints import Constraints, pool_with_names, undo_swaps
from takewright.labelling.naming.invention import INVENTED, OWN_NAMES, name_by_body_part
from takewright.labelling.naming.matching import (
    match_names,
    measure_confidence,
    recognise_by_names,
    recognise_by_positions,
    respell,
    score_names,
)
from takewright.labelling.naming.settings import NAMING
from takewright.labelling.perception.anchors import ELSEWHERE, marker_at, measure_concentration, predict_signatures
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.settings import SHARED
from takewright.markers.rigidity import Rigidity
from takewright.maths.statistics import known_median


@dataclass(frozen=True)
class ActorLabels:
    """The labels of one actor's K tracklets."""

    layout: Layout
    markers: tuple[Marker, ...]  # the layout's, at the template positions where this actor wears them
    labels: Array  # (K,) index into the layout, or -1
    confidence: Array  # (K,)
    scores: Array  # (K,) log odds of the label, to settle a point that two actors want
    findings: tuple[Finding, ...]
    reasons: Array  # (K,) why it has no label, or 0 if it was no candidate
    is_misled: bool  # whether the body network took a prop or a part of the room for markers


@dataclass(frozen=True)
class _FoundMarkers:
    """An actor's markers before they are named. The arrays have a row for each candidate."""

    candidates: Candidates
    is_leftover: Array  # whether it holds only tracklets that fitted no other candidate
    membership: Membership
    rigidity: Rigidity
    presence: Array
    given: tuple[str, ...]  # the names of the first candidates, with whole-take swaps undone
    plate_scores: Array | float  # (candidates, the layout's markers)


def label_actor(
    fit: TrackletFit, chosen: Layout | None, constraints: Constraints, may_recognise: bool = True
) -> ActorLabels:
    """A marker that the `chosen` layout lacks gets no label, unless it came with a name. With none chosen, all do."""
    given = constraints.names
    layout = chosen
    if given and may_recognise and not layout:
        layout = recognise_by_names(given)
    if given and layout:
        layout = respell(layout, given)
    found = _find_markers(fit, layout, constraints)
    if may_recognise and not layout and not given:
        # Near twins differ by a marker or two, so one that may be a run of ghosts must not count.
        is_worn, is_usual = found.membership.is_worn, found.presence > SHARED.usual_presence
        layout = recognise_by_positions(found.membership.on_template[is_worn & is_usual])
        has_pieces = (is_worn & ~is_usual & ~found.is_leftover).any()
        if layout and (has_pieces or (is_worn & is_usual).sum() != len(layout.markers)):
            found = _find_markers(fit, layout, constraints)  # knowing what to look for, it finds what was missed

    layout, names, name_confidence = _name_markers(fit, found, layout, constraints, is_chosen=chosen is not None)
    markers = _move_to_where_worn(layout, found, names)
    findings = found.membership.findings + _report_unclear(found, names, is_chosen=chosen is not None)
    candidates = found.candidates
    if given or constraints.pinned:
        candidates, names = constraints.enforce(fit, layout, candidates, names)
    name_confidence = np.pad(name_confidence, (0, len(names) - len(name_confidence)), constant_values=0.5)
    votes = candidates.votes
    labels = np.r_[names, -1][votes.labels]
    reasons = np.r_[found.membership.reasons, 0][found.candidates.votes.labels]
    confidence = _rate_labels(votes, name_confidence)
    return ActorLabels(layout, markers, labels, confidence, votes.scores, findings, reasons, found.membership.is_misled)


def _find_markers(fit: TrackletFit, layout: Layout | None, constraints: Constraints) -> _FoundMarkers:
    """The search starts from the given names, or else from the layout, or else from the fullest frame."""
    plates = None
    if constraints.names:
        candidates = constraints.guess_candidates(fit)
    elif layout:
        expected = predict_signatures(layout.places, np.array([marker.tolerance for marker in layout.markers]))
        plates = score_plates(fit.tracklets, layout, fit.score_tracklets(expected))
        candidates = fit.guess(expected, plates)
    else:
        candidates = fit.discover()
    candidates = settle_candidates(fit, candidates, constraints.favour_names)
    if len(candidates) < LEAST_POINTS:
        raise NoBodyError
    settled = settle_uncertain(fit, candidates, constraints.favour_names)
    candidates = add_leftovers(fit, settled)
    is_leftover = np.arange(len(candidates)) >= len(settled)

    labels = candidates.votes.labels
    posteriors = fit.pool(candidates)
    given = undo_swaps(constraints.names, posteriors, layout)
    meanings = read_names(given)
    if given:
        posteriors = pool_with_names(fit.evidence, labels[fit.owners], len(candidates), meanings)
    points = gather_markers(fit.tracklets, labels, len(candidates), _choose_telling_frames(fit, labels))
    if not given and not _is_surely_body(fit, points):
        raise NoBodyError
    in_layout = np.arange(len(candidates)) < (0 if plates is None else candidates.expected)
    presence, steadiness = candidates.measure_presence(fit.tracklets), candidates.measure_steadiness(fit.tracklets)
    membership = vet(Sightings(points, posteriors, meanings, in_layout, presence, steadiness))
    plate_scores = 0 if plates is None else candidates.measure_shares(fit.tracklets) @ plates
    return _FoundMarkers(candidates, is_leftover, membership, learn_distances(points), presence, given, plate_scores)


def _is_surely_body(fit: TrackletFit, points: Array) -> bool:
    """A skeleton can be laid through any still cloud, so one of which the network is not sure must bend like a body."""
    sureness = np.average(measure_concentration(fit.evidence.posteriors), weights=fit.evidence.on_body)
    if sureness > SHARED.sure_concentration:
        return True
    return bool(known_median(Rigidity.learn(points).spread.ravel()) > SHARED.rigid_spread)


def _choose_telling_frames(fit: TrackletFit, labels: Array) -> Array:
    """The keyframes, and a frame for each candidate that none of them shows."""
    is_unseen = (labels >= 0) & ~np.isin(labels, labels[fit.owners])
    _, one_of_each = np.unique(labels[is_unseen], return_index=True)
    return np.union1d(fit.keyframes, fit.tracklets.middles[is_unseen][one_of_each])


def _name_markers(
    fit: TrackletFit, found: _FoundMarkers, base: Layout | None, constraints: Constraints, is_chosen: bool
) -> tuple[Layout, Array, Array]:
    """The layout with every name that is given out, each candidate's index in it or -1, and the confidence in that."""
    is_worn, on_template = found.membership.is_worn, found.membership.on_template
    worn_names = {name: candidate for candidate, name in enumerate(found.given) if is_worn[candidate]}
    if base:
        title, markers, rigid = base.name, list(base.markers), base.rigid
    else:
        title, markers, rigid = OWN_NAMES if worn_names else INVENTED, [], ()
    known = {marker.name for marker in markers}
    markers += [marker_at(name, on_template[candidate]) for name, candidate in worn_names.items() if name not in known]
    del markers[MOST_MARKERS:]

    names = np.full(len(is_worn), -1)
    confidence = np.ones(len(is_worn))
    if markers:
        layout = Layout(title, tuple(markers), rigid)
        scores = score_names(on_template, found.rigidity, found.presence, layout, found.plate_scores, is_chosen)
        scores[: len(found.given)] = -NAMING.likely
        scores[:, np.isin(layout.names, found.given)] = -NAMING.likely
        for name, candidate in worn_names.items():
            scores[candidate, np.array(layout.names) == name] = NAMING.likely
        scores[~is_worn] = -NAMING.likely
        scores += constraints.score_pins(found.candidates.measure_shares(fit.tracklets), layout)
        names = match_names(scores * found.presence.clip(0.01, 1)[:, None])  # a wrong name costs by its samples
        confidence = measure_confidence(scores, names)
        if is_chosen and (names >= 0).sum() < LEAST_POINTS:
            raise TakewrightError(f"fewer than {LEAST_POINTS} of the markers found fit the layout {title}")

    if not is_chosen:
        needed = SHARED.usual_presence if markers else SHARED.rare_presence
        is_extra = (names < 0) & is_worn & (found.presence > needed)
        is_extra[: len(found.given)] = False
        extras = np.flatnonzero(is_extra)[: MOST_MARKERS - len(markers)]
        names[extras] = len(markers) + np.arange(len(extras))
        markers += name_by_body_part(on_template[extras], {*found.given, *known})
    if len(markers) < LEAST_POINTS:
        raise NoBodyError
    return Layout(title, tuple(markers), rigid), names, confidence


def _move_to_where_worn(layout: Layout, found: _FoundMarkers, names: Array) -> tuple[Marker, ...]:
    """The layout's markers at the found positions. One that was found on another limb keeps the layout's."""
    markers = list(layout.markers)
    for candidate in np.flatnonzero(names >= 0):
        marker = markers[names[candidate]]
        on_template = found.membership.on_template[candidate]
        if marker.name in found.given or length(on_template - marker.place) < ELSEWHERE:
            markers[names[candidate]] = marker_at(marker.name, on_template, found.membership.stand_offs[candidate])
    return tuple(markers)


def _report_unclear(found: _FoundMarkers, names: Array, is_chosen: bool) -> tuple[Finding, ...]:
    """Lasting points that may or may not be worn. A layout that the user chose has settled which are."""
    is_unclear = found.membership.is_unclear & (found.presence > SHARED.usual_presence)
    if is_chosen:
        is_unclear &= names >= 0
    findings = []
    for kind, fate, is_so in (("unclear", "used", names >= 0), ("unworn", "left out", names < 0)):
        if count := (is_unclear & is_so).sum():
            listed = ", ".join(compress(found.given, is_unclear & is_so))
            text = f"it is unclear whether the actor wears {count} of the points that were {fate}: {listed}"
            findings.append(Finding(kind, "check", text.removesuffix(": ")))
    return tuple(findings)


def _rate_labels(votes: Votes, name_confidence: Array) -> Array:
    """(K,) the confidence in each tracklet's label, from 0 to 1."""
    # Winning the vote is not enough: a ghost wins it whenever the true marker is hidden, but with a poor score.
    fitting = (1 + np.tanh((votes.scores - NAMING.even_score) / (2 * NAMING.score_scale))) / 2
    return votes.confidence**NAMING.vote_exponent * np.r_[name_confidence, 0][votes.labels] * fitting
