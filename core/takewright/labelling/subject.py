"""Labels one actor: finds the markers worn, then names them."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length
from takewright.body.layout import MOST_MARKERS, Layout, Marker
from takewright.errors import NoBodyError, TakewrightError
from takewright.findings import Finding
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.found_markers import FoundMarkers
from takewright.labelling.naming.constraints import Constraints
from takewright.labelling.naming.given_names import built_in_for, respelled
from takewright.labelling.naming.invention import INVENTED, OWN_NAMES, by_body_part
from takewright.labelling.naming.matching import layout_odds, match_names, name_confidence
from takewright.labelling.naming.recognition import recognise
from takewright.labelling.naming.settings import NAMING
from takewright.labelling.perception.anchors import ELSEWHERE, marker_at
from takewright.labelling.perception.views import LEAST_POINTS


@dataclass(frozen=True)
class SubjectLabels:
    layout: Layout
    markers: tuple[Marker, ...]  # the layout's, at the places where this actor wears them
    labels: Array  # (K,) index into the layout, or -1
    confidence: Array  # (K,)
    scores: Array  # (K,) log odds of the label, to settle a point that two actors want
    findings: tuple[Finding, ...]


def label_subject(
    fit: TrackletFit, chosen: Layout | None, constraints: Constraints, may_recognise: bool = True
) -> SubjectLabels:
    """A marker that the `chosen` layout lacks gets no label, unless it came with a name. With none chosen, all do."""
    given = constraints.names
    layout = chosen or (built_in_for(given) if given and may_recognise else None)
    layout = respelled(layout, given) if layout and given else layout
    found = FoundMarkers.find(fit, layout, constraints)
    if may_recognise and not layout and not given:
        # Near twins differ by a marker or two, so one that may be a run of ghosts must not count.
        layout = recognise(found.places[found.is_worn & (found.presence > 2 * NAMING.min_presence)])
        if layout and not len(found.slots) == found.is_worn.sum() == len(layout.markers):
            found = FoundMarkers.find(fit, layout, constraints)  # knowing what to look for, it finds what was missed

    layout, names, sureness = _named(fit, found, layout, constraints, is_chosen=chosen is not None)
    markers = list(layout.markers)
    for name, place, wand in zip(names.tolist(), found.places, found.wands, strict=True):
        if name >= 0 and (markers[name].name in given or length(place - markers[name].place) < ELSEWHERE):
            markers[name] = marker_at(markers[name].name, place, wand)
    slots, findings = found.slots, _unclear(found, names, chosen is not None)
    if given or constraints.pinned:
        slots, names = constraints.enforced(fit, layout, slots, names)
    votes = slots.votes
    sureness = np.r_[sureness, np.full(len(names) - len(sureness), 0.5), 0]
    # Winning the vote is not enough: a ghost wins it whenever the true marker is hidden, but with a poor score.
    fitting = (1 + np.tanh((votes.scores - NAMING.even_score) / (2 * NAMING.score_scale))) / 2
    confidence = votes.confidence**NAMING.vote_exponent * sureness[votes.labels] * fitting
    return SubjectLabels(layout, tuple(markers), np.r_[names, -1][votes.labels], confidence, votes.scores, findings)


def _unclear(found: FoundMarkers, names: Array, is_chosen: bool) -> tuple[Finding, ...]:
    """Lasting points that may or may not be worn. A layout that the user chose has settled which are."""
    count = int(
        (found.is_unclear & (found.presence > 2 * NAMING.min_presence) & ((names >= 0) | (not is_chosen))).sum()
    )
    text = (
        f"it is unclear whether {count} of the points near the actor {'is a marker' if count == 1 else 'are markers'}"
    )
    return (Finding("unclear", "check", text),) * bool(count)


def _named(
    fit: TrackletFit, found: FoundMarkers, base: Layout | None, constraints: Constraints, is_chosen: bool
) -> tuple[Layout, Array, Array]:
    """The layout with every name that is given out, each slot's index in it or -1, and the confidence in that."""
    markers, known = list(base.markers if base else ()), base.names if base else ()
    worn = {name: slot for slot, name in enumerate(found.given) if found.is_worn[slot]}
    markers += [marker_at(name, found.places[slot]) for name, slot in worn.items() if name not in known]
    del markers[MOST_MARKERS:]
    names, sureness = np.full(len(found.slots), -1), np.ones(len(found.slots))
    title = base.name if base else OWN_NAMES if worn else INVENTED
    if markers:
        layout = Layout(title, tuple(markers), base.rigid if base else ())
        odds = layout_odds(found.places, found.distances, found.presence, layout, found.plate_odds, is_chosen)
        odds[: len(found.given)] = odds[:, np.isin(layout.names, found.given)] = -NAMING.likely
        for name, slot in worn.items():
            odds[slot, np.array(layout.names) == name] = NAMING.likely
        odds[~found.is_worn] = -NAMING.likely
        odds += constraints.pin_odds(found.slots.filling(fit.tracklets), layout)
        names = match_names(odds * found.presence.clip(0.01, 1)[:, None])  # a wrong name costs by its samples
        sureness = np.where(names >= 0, name_confidence(odds, names), 1)
        if is_chosen and (names >= 0).sum() < LEAST_POINTS:
            raise TakewrightError(f"fewer than {LEAST_POINTS} of the markers found fit the layout {title}")
    is_spare = (names < 0) & found.is_worn & (found.presence > NAMING.min_presence * (1 + bool(markers)))
    room = 0 if is_chosen else MOST_MARKERS - len(markers)
    spare = np.flatnonzero(is_spare[len(found.given) :])[:room] + len(found.given)
    names[spare] = len(markers) + np.arange(len(spare))
    markers += by_body_part(found.places[spare], {*found.given, *known})
    if len(markers) < LEAST_POINTS:
        raise NoBodyError
    return Layout(title, tuple(markers), base.rigid if base else ()), names, sureness
