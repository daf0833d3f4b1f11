"""One slot for each marker that an actor wears: adding those that were missed, and removing those that are not."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from takewright.arrays import Array, squared_distances, take_rows
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.assignment.voting import Votes, wearers
from takewright.labelling.perception.anchors import ELSEWHERE, places_of, unfold
from takewright.labelling.tracking.tracklets import Tracklets, averaging

_LEAST_PRESENCE = 0.1  # share of the take for which a slot must be filled
_SAME_PLACE, _NEAR_PLACE = 0.05, 0.1  # metres on the template
_ON_BODY, _LOOSEST = 0.45, 0.05  # a marker seems to be on the body, and keeps its distance from some other
_RIGID = 0.012  # metres
_ALIKE, _SPARE_ALIKE = 0.01, 0.045  # metres, in the distances to other markers


@dataclass(frozen=True)
class Slots:
    signatures: Array  # (slots, anchors) what the network says of each, on average
    votes: Votes
    expected: int  # so many of the first slots were there from the start; the rest are spares

    def __len__(self) -> int:
        return len(self.signatures)

    def extended(self, signatures: Array) -> "Slots":
        shares = np.pad(self.votes.shares, ((0, 0), (0, len(signatures))))
        return Slots(np.vstack([self.signatures, signatures]), replace(self.votes, shares=shares), self.expected)

    def filling(self, tracklets: Tracklets) -> Array:
        """(slots, K): each tracklet's share of the time for which a slot is filled."""
        return averaging(self.votes.labels, len(self), tracklets.lengths).toarray()

    def presence(self, tracklets: Tracklets) -> Array:
        """The share of the actor's time in which each slot is filled."""
        filled = np.bincount(self.votes.labels + 1, tracklets.lengths, len(self) + 1)[1:]
        return filled / max(np.percentile(filled, 90), 1)


def lasting(tracklets: Tracklets) -> Array:
    """The tracklets that live longer than a ghost usually does."""
    return tracklets.lengths >= min(0.5 * tracklets.points.rate, 0.3 * len(tracklets.ids))


def with_spares(slots: Slots, tracklets: Tracklets, features: sparse.csr_array) -> Slots:
    """A new slot for each marker that keeps turning up on the body and fits none of the others."""
    spare = np.flatnonzero((slots.votes.labels < 0) & lasting(tracklets) & (features.sum(1) > 0.5))
    if not len(spare):
        return slots
    said, lengths = features[spare].toarray(), tracklets.lengths[spare]
    starts, stops = tracklets.starts[spare], tracklets.stops[spare]
    places = unfold(places_of(said))
    labels, free = slots.votes.labels.copy(), np.ones(len(spare), bool)
    added: list[Array] = []
    for seed in np.argsort(-lengths):
        if not free[seed]:
            continue
        apart = squared_distances(places[seed : seed + 1], places)[0]
        members: list[int] = []
        for other in np.argsort(apart)[: (apart < _SAME_PLACE**2).sum()]:
            if free[other] and not ((starts[members] < stops[other]) & (starts[other] < stops[members])).any():
                members.append(other)
        free[members] = False
        if lengths[members].sum() > _LEAST_PRESENCE * len(tracklets.ids):
            labels[spare[members]] = len(slots) + len(added)
            added.append(lengths[members] @ said[members] / lengths[members].sum())
    if not added:
        return slots
    slots = slots.extended(np.array(added, np.float32))
    slots.votes.shares[spare, labels[spare]] += labels[spare] >= 0
    return replace(slots, votes=replace(slots.votes, labels=labels))


def without_doubles(slots: Slots, tracklets: Tracklets, keyframes: Array) -> Slots:
    """Merge slots that take turns at one marker, and drop those that only ghosts fill."""
    presence, labels, shares = slots.presence(tracklets), slots.votes.labels.copy(), slots.votes.shares.copy()
    table = wearers(tracklets, labels, len(slots))
    filled = table >= 0
    often = filled[keyframes].astype(np.float32)
    together = often.T @ often / np.maximum(np.minimum.outer(often.sum(0), often.sum(0)), 1)
    places = unfold(places_of(slots.signatures))
    apart = squared_distances(places, places)
    distances = Distances.learn(take_rows(tracklets.points.xyz[keyframes], table[keyframes]), places)
    spare = np.arange(len(slots)) >= slots.expected
    # The network may put one marker at two places in two poses. The further apart, the better all else must agree.
    slack = np.interp(apart, [_NEAR_PLACE**2, ELSEWHERE**2], [_SPARE_ALIKE, _ALIKE], right=0)
    alike = distances.unlikeness() < np.where(spare[:, None] | spare, slack, _ALIKE * (apart < _NEAR_PLACE**2))
    on_body, tightest = slots.signatures.sum(1), distances.spread.min(1)
    steadiness = slots.filling(tracklets) @ lasting(tracklets)
    kept = (presence > np.where(spare, 0.6, 0.3)) | ((steadiness > 0.4) & (on_body > 0.7))
    # An expected marker that is rigid with the body may be mostly hidden, or on a wand and so like a ghost; not both.
    held = ~spare & (tightest < _RIGID)
    kept |= held & (presence > 0.15) & (on_body > 0.75)
    on_wand = held & (presence > 0.7)
    kept &= (on_body > _ON_BODY / (1 + 2 * on_wand)) & (tightest < _LOOSEST)
    for slot in np.argsort(presence):
        hosts = kept & (presence > presence[slot]) & (together[slot] < 0.12) & alike[slot]
        if hosts.any():
            host = np.where(hosts, apart[slot] + 0.02 * together[slot], np.inf).argmin()
            for moved in np.flatnonzero(labels == slot):
                span = slice(tracklets.starts[moved], tracklets.stops[moved])
                labels[moved] = -1 if filled[span, host].any() else host
                filled[span, host] |= labels[moved] == host
            shares[:, host] += shares[:, slot]
            kept[slot] = False
    labels = np.r_[np.where(kept, np.cumsum(kept) - 1, -1), -1][labels]
    return Slots(
        slots.signatures[kept],
        replace(slots.votes, labels=labels, shares=shares[:, kept]),
        kept[: slots.expected].sum(),
    )
