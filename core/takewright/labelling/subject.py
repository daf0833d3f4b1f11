"""Labels one actor: finds the markers worn, then names them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from takewright.arrays import Array, length
from takewright.body.layout import MOST_MARKERS, Layout, Marker
from takewright.errors import NoBodyError, TakewrightError
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.plates import plate_scores
from takewright.labelling.assignment.skeleton_check import skeleton_scores
from takewright.labelling.assignment.slots import Slots
from takewright.labelling.assignment.vetting import relocated, riding_on_skeleton
from takewright.labelling.assignment.voting import labelled_positions
from takewright.labelling.naming.constraints import Constraints, constrained
from takewright.labelling.naming.matching import (
    by_body_part,
    last_resort_odds,
    match_names,
    name_confidence,
    name_odds,
    odds_by_distances,
    recognise,
)
from takewright.labelling.perception.anchors import ELSEWHERE, SURE, concentration, marker_at, signatures_of
from takewright.labelling.perception.views import LEAST_POINTS

_EVEN = 7.0  # the score at which a label earns half the confidence of its vote
_LEAST_PRESENCE = 0.15  # share of the take, for a marker that no layout vouches for
_PLAINLY_WORN = 0.9  # the network's mean belief that a marker is on the body


@dataclass(frozen=True)
class ActorLabels:
    layout: Layout
    markers: tuple[Marker, ...]  # the layout's, at the places where this actor wears them
    labels: Array  # (K,) index into the layout, or -1
    confidence: Array  # (K,)
    scores: Array  # (K,) log odds of the label, to settle a point that two actors want


@dataclass(frozen=True)
class FoundMarkers:
    """The markers that the actor was found to wear, as yet unnamed."""

    slots: Slots
    places: Array
    distances: Distances
    usable: Array  # False for those that turned out not to be on the body

    @classmethod
    def find(cls, fit: TrackletFit, first_guess: Slots) -> "FoundMarkers":
        slots = fit.settle(first_guess)
        if len(slots) >= LEAST_POINTS and (skeleton := skeleton_scores(fit, slots)) is not None:
            slots = fit.improved(slots, skeleton=skeleton)
        if len(slots) < LEAST_POINTS:
            raise NoBodyError
        points = labelled_positions(fit.tracklets, slots.votes.labels, len(slots))[fit.keyframes]
        distances = Distances.learn(points, np.zeros((len(slots), 3)))
        places = relocated(fit.places(slots), distances)
        sure = concentration(slots.signatures).mean() > SURE
        if not (usable := sure & (slots.signatures.sum(1) > _PLAINLY_WORN)).all():
            usable |= riding_on_skeleton(points, places, sure)
        if usable.sum() < max(LEAST_POINTS, 0.6 * len(slots)):
            raise NoBodyError("no skeleton fits the points; they may cover too little of a person")
        return cls(slots, places, distances, usable)


def label_actor(fit: TrackletFit, layout: Layout | None, known: Constraints) -> ActorLabels:
    if layout is None:
        worn = FoundMarkers.find(fit, fit.discover())
        seen_for = worn.usable * worn.slots.presence(fit.tracklets)
        # Near twins differ by a marker or two, so one that may be a run of ghosts must not count.
        if (layout := recognise(worn.places[seen_for > 2 * _LEAST_PRESENCE])) is None:
            steady = seen_for > _LEAST_PRESENCE
            named = steady & (np.cumsum(steady) <= MOST_MARKERS)
            names = np.where(named, np.cumsum(named) - 1, -1)
            return _finish(fit, by_body_part(worn.places[named]), worn, names, named.astype(float), known)
    expected = signatures_of(layout.places, np.array([marker.tolerance for marker in layout.markers]))
    plates = plate_scores(fit.tracklets, layout, fit.network_scores(expected))
    worn = FoundMarkers.find(fit, fit.first_guess(expected, plates + known.first_odds(fit.tracklets, layout)))

    odds = name_odds(worn.places, layout)
    names = match_names(odds)
    if (names < 0).any() and (names >= 0).sum() < len(layout.markers):
        odds = np.maximum(odds, odds_by_distances(worn.distances, worn.places, names, layout))
    filling, presence = worn.slots.filling(fit.tracklets), worn.slots.presence(fit.tracklets).clip(0.01, 1)[:, None]
    odds += filling @ plates + 2 * np.log(presence)
    odds = np.maximum(odds, last_resort_odds(worn.places, layout) + np.log(presence))
    odds = known.naming_odds(odds, filling, fit.tracklets, layout)
    odds[~worn.usable] = -1
    names = match_names(odds * presence)  # a wrong name costs by the samples that bear it
    if (names >= 0).sum() < LEAST_POINTS:
        raise TakewrightError(f"fewer than {LEAST_POINTS} of the markers found fit the layout {layout.name}")
    return _finish(fit, layout, worn, names, name_confidence(odds, names), known)


def _finish(
    fit: TrackletFit, layout: Layout, worn: FoundMarkers, names: Array, sure: Array, known: Constraints
) -> ActorLabels:
    """`names` gives each slot's index in the layout, and `sure` the confidence in that."""
    markers = list(layout.markers)
    for name, place in zip(names.tolist(), worn.places, strict=True):
        if name >= 0 and length(place - markers[name].place) < ELSEWHERE:
            markers[name] = marker_at(markers[name].name, place)
    slots = worn.slots
    if known.columns or known.pinned:
        slots, names = constrained(fit, layout, slots, names, known)
    votes = slots.votes
    sure = np.r_[sure, np.full(len(names) - len(sure), 0.5), 0]
    # Winning the vote is not enough: a ghost wins it whenever the true marker is hidden, but with a poor score.
    confidence = votes.confidence**1.5 * sure[votes.labels] * expit((votes.scores - _EVEN) / 3)
    return ActorLabels(layout, tuple(markers), np.r_[names, -1][votes.labels], confidence, votes.scores)
