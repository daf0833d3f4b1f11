"""How given names and pins bear on the labelling of one actor."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from takewright.arrays import Array
from takewright.body.layout import Layout
from takewright.errors import TakewrightError
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.slots import Slots
from takewright.labelling.naming.hints import Columns, Pinned, column_shares
from takewright.labelling.perception.anchors import signatures_of
from takewright.labelling.tracking.tracklets import Tracklets

# Log odds.
_KEEP_NAME, _LIKELY, _CERTAIN = 4.0, 15.0, 100.0


@dataclass(frozen=True)
class Constraints:
    columns: Columns = field(default_factory=dict)
    pinned: Sequence[Pinned] = ()

    def came_as(self, tracklets: Tracklets, layout: Layout) -> Array:
        """(K, markers): how much of each tracklet lies in the columns of each name."""
        if not self.columns:
            return np.zeros((len(tracklets), len(layout.markers)), np.float32)
        return column_shares(tracklets, [self.columns.get(name, ()) for name in layout.names])

    def first_odds(self, tracklets: Tracklets, layout: Layout) -> Array:
        return _LIKELY * self.came_as(tracklets, layout)

    def naming_odds(self, odds: Array, filling: Array, tracklets: Tracklets, layout: Layout) -> Array:
        """Named markers may trade names, but never take one that the take lacks. A long pinned run renames its slot."""
        came_as = filling @ self.came_as(tracklets, layout)
        odds = np.where(came_as > 0.5, np.maximum(odds, 0), odds) + _KEEP_NAME * came_as
        odds[np.ix_(came_as.sum(1) > 0.5, came_as.sum(0) == 0)] = -1
        for pin in self.pinned:
            if pin.name is not None:
                odds[:, _index(layout, pin.name)] += (
                    3 * _LIKELY * filling[:, np.r_[pin.tracklets, pin.continued]].sum(1)
                )
        return odds


def constrained(
    fit: TrackletFit, layout: Layout, slots: Slots, names: Array, known: Constraints
) -> tuple[Slots, Array]:
    """Label once more, with the pins as constraints, and with a given name kept unless the point is plainly another.

    The names that had no slot get one, so the slots' `names` come back longer.
    """
    tracklets, unused = fit.tracklets, np.setdiff1d(np.arange(len(layout.markers)), names)
    lowest = np.full((len(tracklets), len(names) + len(unused)), -np.inf)
    highest, bias = np.full_like(lowest, _CERTAIN / 4), np.zeros_like(lowest)
    highest[:, len(names) :] = -_CERTAIN
    slots, names = (
        slots.extended(signatures_of(layout.places, np.full(len(layout.markers), 0.03))[unused]),
        np.r_[names, unused],
    )

    own = (known.came_as(tracklets, layout)[:, names] > 0.5) & (names >= 0)
    lowest[own], highest[own], bias[own] = 3, _CERTAIN / 4, _KEEP_NAME
    highest[np.ix_(own.any(1), names < 0)] = -_CERTAIN
    for pin in known.pinned:
        bias[pin.continued] -= _LIKELY
        if pin.name is not None:
            slot = np.flatnonzero(names == _index(layout, pin.name))[0]
            bias[pin.continued, slot] += 2 * _LIKELY
            highest[pin.continued, slot] = _CERTAIN / 4
    for pin in known.pinned:  # after the above, since one pin may continue another
        highest[pin.tracklets] = -_CERTAIN
        if pin.name is not None:
            slot = np.flatnonzero(names == _index(layout, pin.name))[0]
            starts, stops = tracklets.starts[:, None], tracklets.stops[:, None]
            rivals = ((starts < tracklets.stops[pin.tracklets]) & (stops > tracklets.starts[pin.tracklets])).any(1)
            highest[rivals, slot] = -_CERTAIN
            highest[pin.tracklets, slot] = lowest[pin.tracklets, slot] = _CERTAIN
    for _ in range(3 if known.pinned else 1):
        slots = fit.improved(slots, lambda scores: np.minimum(np.maximum(scores + bias, lowest), highest))
    return slots, names


def _index(layout: Layout, name: str) -> int:
    if name not in layout.names:
        raise TakewrightError(f"cannot pin {name!r}: the markers of {layout.name} are {', '.join(layout.names)}")
    return layout.names.index(name)
