"""Finds the markers that one actor wears, and which tracklets each is, before any of them has a name."""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array
from takewright.body.layout import Layout
from takewright.body.nomenclature.reading import read_names
from takewright.errors import NoBodyError
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.plates import plate_scores
from takewright.labelling.assignment.second_opinion import with_doubts_settled
from takewright.labelling.assignment.slots import Slots
from takewright.labelling.assignment.voting import labelled_positions
from takewright.labelling.naming.constraints import Constraints
from takewright.labelling.naming.evidence import mended_order, named_posteriors
from takewright.labelling.naming.settings import NAMING
from takewright.labelling.perception.anchors import concentration, places_of, signatures_of
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.vetting.pipeline import vet


@dataclass(frozen=True)
class FoundMarkers:
    """Arrays have a row for each slot."""

    slots: Slots
    places: Array
    wands: Array
    distances: Distances
    is_worn: Array
    is_unclear: Array
    presence: Array
    given: tuple[str, ...]  # the names of the first slots, with whole-take swaps mended
    plate_odds: Array | float = 0  # (slots, the layout's markers)

    @classmethod
    def find(cls, fit: TrackletFit, layout: Layout | None, constraints: Constraints) -> "FoundMarkers":
        """The search starts from the given names, or else from the layout, or else from the fullest frame."""
        plates = None
        if constraints.names:
            first = _from_names(fit, constraints)
        elif layout:
            expected = signatures_of(layout.places, np.array([marker.tolerance for marker in layout.markers]))
            plates = plate_scores(fit.tracklets, layout, fit.network_scores(expected))
            first = fit.first_guess(expected, plates)
        else:
            first = fit.discover()
        slots = fit.settle(first, constraints.with_names_kept)
        if len(slots) < LEAST_POINTS:
            raise NoBodyError
        slots = with_doubts_settled(fit, slots, constraints.with_names_kept)

        groups, meanings = slots.votes.labels[fit.owners], read_names(constraints.names)
        posteriors = fit.pooled(slots)
        order = mended_order(constraints.names, meanings, _sure_places(posteriors[: len(meanings)]), layout)
        if meanings := [meanings[index] for index in order]:
            posteriors = named_posteriors(fit.evidence, groups, len(slots), meanings)
        points = labelled_positions(fit.tracklets, slots.votes.labels, len(slots), _telling_frames(fit, slots))
        in_layout = np.arange(len(slots)) < (slots.expected if plates is not None else 0)
        vetted = vet(points, posteriors, meanings, in_layout)
        return cls(
            slots,
            vetted.places,
            vetted.wands,
            vetted.distances,
            vetted.is_worn,
            vetted.is_unclear,
            slots.presence(fit.tracklets),
            tuple(constraints.names[index] for index in order),
            0 if plates is None else slots.filling(fit.tracklets) @ plates,
        )


def _from_names(fit: TrackletFit, constraints: Constraints) -> Slots:
    count = len(constraints.names)
    signatures = named_posteriors(fit.evidence, constraints.given[fit.owners], count, read_names(constraints.names))
    own = np.where(constraints.given[:, None] == np.arange(count), NAMING.certain, -NAMING.certain)
    slots = fit.first_guess(
        signatures.astype(np.float32), np.where(constraints.given[:, None] < 0, -NAMING.likely, own)
    )
    return replace(slots, anchored=count)


def _sure_places(posteriors: Array) -> Array:
    is_sure = (posteriors.sum(1) > NAMING.sure_posterior) & (concentration(posteriors) > NAMING.sure_posterior)
    return np.where(is_sure[:, None], places_of(posteriors), np.nan)


def _telling_frames(fit: TrackletFit, slots: Slots) -> Array:
    """The keyframes, and a frame for each marker that none of them shows."""
    labels = slots.votes.labels
    unseen = (labels >= 0) & ~np.isin(labels, labels[fit.owners])
    return np.union1d(fit.keyframes, fit.tracklets.middles[unseen][np.unique(labels[unseen], return_index=True)[1]])
