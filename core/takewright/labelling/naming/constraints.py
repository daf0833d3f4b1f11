"""How given names and pins bear on the labelling of one actor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.body.layout import Layout
from takewright.errors import TakewrightError
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.slots import Slots
from takewright.labelling.naming.hints import Pinned
from takewright.labelling.naming.settings import NAMING
from takewright.labelling.perception.anchors import signatures_of


@dataclass(frozen=True)
class Constraints:
    """Each given name has a slot of its own, and those slots come first."""

    names: tuple[str, ...]
    given: Array  # (K,) the index of the name that each tracklet came with, or -1
    pinned: Sequence[Pinned] = ()

    def with_names_kept(self, scores: Array) -> Array:
        """Scores (K, slots) under which a named tracklet keeps its slot unless it is plainly another named marker."""
        if not self.names:
            return scores
        named, scores = np.flatnonzero(self.given >= 0), scores.copy()
        scores[self.given < 0, : len(self.names)] -= NAMING.gap_penalty
        scores[named, len(self.names) :] = -NAMING.certain
        own = named, self.given[named]
        scores[own] = np.maximum(scores[own] + NAMING.keep_name, NAMING.least_own_score)
        return scores

    def pin_odds(self, filling: Array, layout: Layout) -> Array:
        """Log odds (slots, names): a long pinned run renames its slot."""
        odds = np.zeros((len(filling), len(layout.markers)))
        for pin in self.pinned:
            if pin.name is not None:
                share = filling[:, np.r_[pin.tracklets, pin.continued]].sum(1)
                odds[:, _index(layout, pin.name)] += NAMING.certain * share
        return odds

    def enforced(self, fit: TrackletFit, layout: Layout, slots: Slots, names: Array) -> tuple[Slots, Array]:
        """Label once more, obeying the pins, and with no trade between named markers that are worn and those not.

        `names` is each slot's index in the layout. The names that had no slot get one, so it comes back longer.
        """
        tracklets, unused = fit.tracklets, np.setdiff1d(np.arange(len(layout.markers)), names)
        lowest = np.full((len(tracklets), len(names) + len(unused)), -np.inf)
        highest, bias = np.full_like(lowest, NAMING.certain / 2), np.zeros_like(lowest)
        highest[:, len(names) :] = -NAMING.certain
        slots = slots.extended(
            signatures_of(layout.places, np.full(len(layout.markers), NAMING.usual_tolerance))[unused]
        )
        names = np.r_[names, unused]
        highest[(self.given[:, None] >= 0) & ((names[self.given, None] >= 0) != (names >= 0))] = -NAMING.certain
        for pin in self.pinned:
            bias[pin.continued] -= 2 * NAMING.likely
            if pin.name is not None:
                slot = np.flatnonzero(names == _index(layout, pin.name))[0]
                bias[pin.continued, slot] += 3 * NAMING.likely
                highest[pin.continued, slot] = NAMING.certain / 2
        for pin in self.pinned:  # after the above, since one pin may continue another
            highest[pin.tracklets] = -NAMING.certain
            if pin.name is not None:
                slot = np.flatnonzero(names == _index(layout, pin.name))[0]
                starts, stops = tracklets.starts[:, None], tracklets.stops[:, None]
                rivals = ((starts < tracklets.stops[pin.tracklets]) & (stops > tracklets.starts[pin.tracklets])).any(1)
                highest[rivals, slot] = -NAMING.certain
                highest[pin.tracklets, slot] = lowest[pin.tracklets, slot] = NAMING.certain

        def adjust(scores: Array) -> Array:
            return np.minimum(np.maximum(self.with_names_kept(scores) + bias, lowest), highest)

        for _ in range(3 if self.pinned else 1):
            slots = fit.improved(slots, adjust)
        return slots, names


def _index(layout: Layout, name: str) -> int:
    if name not in layout.names:
        raise TakewrightError(f"cannot pin {name!r}: the markers of {layout.name} are {', '.join(layout.names)}")
    return layout.names.index(name)
