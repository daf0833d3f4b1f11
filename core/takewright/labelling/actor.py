"""Labels one actor: finds the markers worn, names them, and honours what was known beforehand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from takewright.arrays import Array, length
from takewright.body.layout import Layout, Marker
from takewright.errors import TakewrightError
from takewright.labelling.anchors import signatures_of
from takewright.labelling.distances import Distances
from takewright.labelling.fitting import ActorFit
from takewright.labelling.hints import column_shares
from takewright.labelling.learning import marker_at
from takewright.labelling.naming import (
    ELSEWHERE,
    by_body_part,
    match_names,
    name_confidence,
    name_odds,
    odds_by_distances,
    recognise,
)
from takewright.labelling.plates import plate_scores
from takewright.labelling.skeleton_check import skeleton_scores
from takewright.labelling.slots import Slots
from takewright.labelling.voting import labelled_positions

NO_BODY = "no human body was found in this take"
_KEEP_NAME = 4.0  # log odds in favour of the name that a marker came with
_EVEN = 4.0  # the score at which a label is as likely wrong as right
_CERTAIN, _LIKELY = 100.0, 10.0


@dataclass(frozen=True)
class Known:
    """For one actor. Tracklets are that actor's own."""

    columns: Mapping[str, Sequence[int]] = field(default_factory=dict)  # of the cloud, by marker name
    pinned: Sequence[
        tuple[str | None, Array, Array]
    ] = ()  # a name, the tracklets pinned to it, and those they continue


@dataclass(frozen=True)
class ActorLabels:
    layout: Layout
    markers: tuple[Marker, ...]  # the layout's, at the places where this actor wears them
    labels: Array  # (K,) index into the layout, or -1
    confidence: Array  # (K,)
    scores: Array  # (K,) log odds of the label, to settle a point that two actors want


def label_actor(fit: ActorFit, layout: Layout | None, known: Known) -> ActorLabels:
    if layout is None:
        found = fit.settle(fit.discover())
        places = fit.places(found)
        if len(places) < 8:
            raise TakewrightError(NO_BODY)
        layout = recognise(places) or by_body_part(places)
    tolerances = np.array([marker.tolerance for marker in layout.markers])
    expected = signatures_of(layout.places, tolerances)
    came_as = (
        column_shares(fit.tracklets, [known.columns.get(name, ()) for name in layout.names]) if known.columns else None
    )
    plates = plate_scores(fit.tracklets, layout, fit.network_scores(expected))
    slots = fit.settle(fit.first_guess(expected, plates + (0 if came_as is None else 15 * came_as)))

    if (skeleton := skeleton_scores(fit, slots)) is not None:
        slots = fit.improved(slots, skeleton=skeleton)

    places = fit.places(slots)
    odds = name_odds(places, layout)
    names = match_names(odds)
    if (names < 0).any() and (names >= 0).sum() < len(layout.markers):
        markers_at = labelled_positions(fit.tracklets, slots.votes.labels, len(slots))[fit.keyframes]
        odds = np.maximum(odds, odds_by_distances(Distances.learn(markers_at, 0 * places), places, names, layout))
    odds += 2 * np.log(slots.presence(fit.tracklets).clip(0.01, 1))[:, None]
    filling = slots.filling(fit.tracklets)
    odds += filling @ (plates + (0 if came_as is None else _KEEP_NAME * came_as))
    for name, pinned, continued in known.pinned:
        if name is not None:
            odds[:, _index(layout, name)] += 4 * _LIKELY * filling[:, np.r_[pinned, continued]].sum(1)
    names = match_names(odds)
    sure = name_confidence(odds, names)
    if came_as is not None or known.pinned:
        slots, names, sure = _honour(fit, layout, expected, slots, names, sure, known, came_as)
    votes = slots.votes
    # Winning the vote is not enough: a ghost wins it whenever the true marker is hidden, but with a poor score.
    confidence = np.sqrt(votes.confidence) * np.r_[sure, 0][votes.labels] * expit((votes.scores - _EVEN) / 3)
    markers = list(layout.markers)
    for name, place in zip(names.tolist(), places, strict=False):
        if name >= 0 and length(place - markers[name].place) < ELSEWHERE:
            markers[name] = marker_at(markers[name].name, place)
    return ActorLabels(layout, tuple(markers), np.r_[names, -1][votes.labels], confidence, votes.scores)


def _honour(
    fit: ActorFit,
    layout: Layout,
    expected: Array,
    slots: Slots,
    names: Array,
    sure: Array,
    known: Known,
    came_as: Array | None,
) -> tuple[Slots, Array, Array]:
    """Label once more, with the pins as constraints, and with a given name kept unless a better point wants it."""
    unused = np.setdiff1d(np.arange(len(layout.markers)), names)
    slots, names, sure = slots.extended(expected[unused]), np.r_[names, unused], np.r_[sure, np.full(len(unused), 0.5)]
    tracklets = fit.tracklets
    lowest = np.full((len(tracklets), len(names)), -np.inf)
    highest, bias = np.full_like(lowest, 2 * _LIKELY), np.zeros_like(lowest)
    highest[:, len(names) - len(unused) :] = -_CERTAIN
    if came_as is not None:
        own = (came_as[:, names] > 0.5) & (names >= 0)
        lowest[own] = 2
        highest[own] = 2 * _LIKELY
    for name, pinned, continued in known.pinned:
        highest[pinned] = lowest[pinned] = -_CERTAIN
        if name is None:
            bias[continued] -= _LIKELY
            continue
        slot = np.flatnonzero(names == _index(layout, name))[0]
        bias[continued, slot] += _LIKELY
        highest[continued, slot] = 2 * _LIKELY
        rivals = (
            (tracklets.starts[:, None] < tracklets.stops[pinned])
            & (tracklets.stops[:, None] > tracklets.starts[pinned])
        ).any(1)
        highest[rivals, slot] = lowest[rivals, slot] = -_CERTAIN
        highest[pinned, slot] = lowest[pinned, slot] = _CERTAIN
    for _ in range(3 if known.pinned else 1):
        slots = fit.improved(slots, lambda scores: np.clip(scores + bias, lowest, highest))
    return slots, names, sure


def _index(layout: Layout, name: str) -> int:
    if name not in layout.names:
        raise TakewrightError(f"cannot pin {name!r}: the markers of {layout.name} are {', '.join(layout.names)}")
    return layout.names.index(name)
