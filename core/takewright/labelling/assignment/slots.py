"""One slot for each marker that an actor wears: adding those that were missed, and removing those that are not."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from takewright.arrays import Array, squared_distances, take_rows
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.assignment.settings import ASSIGNMENT
from takewright.labelling.assignment.voting import Votes, label_table
from takewright.labelling.perception.anchors import ELSEWHERE, places_of, unfold
from takewright.labelling.tracking.tracklets import Tracklets, averaging


@dataclass(frozen=True)
class Slots:
    signatures: Array  # (slots, anchors) the mean posterior of each
    votes: Votes
    expected: int  # so many of the first slots were there from the start; the rest are spares
    anchored: int = 0  # and so many stand for names that the take came with, and are never dropped

    def __len__(self) -> int:
        return len(self.signatures)

    def extended(self, signatures: Array) -> "Slots":
        shares = np.pad(self.votes.shares, ((0, 0), (0, len(signatures))))
        return replace(
            self, signatures=np.vstack([self.signatures, signatures]), votes=replace(self.votes, shares=shares)
        )

    def filling(self, tracklets: Tracklets) -> Array:
        """(slots, K): each tracklet's share of the time for which a slot is filled."""
        return averaging(self.votes.labels, len(self), tracklets.lengths).toarray()

    def presence(self, tracklets: Tracklets) -> Array:
        """The share of the actor's time in which each slot is filled."""
        filled = np.bincount(self.votes.labels + 1, tracklets.lengths, len(self) + 1)[1:]
        return filled / max(np.percentile(filled, 90), 1)


def lasting(tracklets: Tracklets) -> Array:
    """The tracklets that live longer than a ghost usually does."""
    return tracklets.lengths >= min(
        ASSIGNMENT.lasting_time * tracklets.points.rate, ASSIGNMENT.lasting_share * len(tracklets.ids)
    )


def with_spares(slots: Slots, tracklets: Tracklets, posteriors: sparse.csr_array) -> Slots:
    """A new slot for each marker that keeps turning up on the body and fits none of the others."""
    spare = np.flatnonzero(
        (slots.votes.labels < 0) & lasting(tracklets) & (posteriors.sum(1) > ASSIGNMENT.spare_on_body)
    )
    if not len(spare):
        return slots
    spare_posteriors, lengths = posteriors[spare].toarray(), tracklets.lengths[spare]
    starts, stops = tracklets.starts[spare], tracklets.stops[spare]
    places = unfold(places_of(spare_posteriors))
    labels, free = slots.votes.labels.copy(), np.ones(len(spare), bool)
    added: list[Array] = []
    for seed in np.argsort(-lengths):
        if not free[seed] or len(slots) + len(added) >= ASSIGNMENT.max_slots:
            continue
        apart = squared_distances(places[seed : seed + 1], places)[0]
        members: list[int] = []
        for other in np.argsort(apart)[: (apart < ASSIGNMENT.same_place**2).sum()]:
            if free[other] and not ((starts[members] < stops[other]) & (starts[other] < stops[members])).any():
                members.append(other)
        free[members] = False
        if lengths[members].sum() > ASSIGNMENT.spare_presence * len(tracklets.ids):
            labels[spare[members]] = len(slots) + len(added)
            added.append(lengths[members] @ spare_posteriors[members] / lengths[members].sum())
    if not added:
        return slots
    slots = slots.extended(np.array(added, np.float32))
    slots.votes.shares[spare, labels[spare]] += labels[spare] >= 0
    return replace(slots, votes=replace(slots.votes, labels=labels))


def without_doubles(slots: Slots, tracklets: Tracklets, keyframes: Array) -> Slots:
    """Merge slots that take turns at one marker, and drop those that only ghosts fill."""
    presence, labels, shares = slots.presence(tracklets), slots.votes.labels.copy(), slots.votes.shares.copy()
    table = label_table(tracklets, labels, len(slots))
    filled = table >= 0
    often = filled[keyframes].astype(np.float32)
    together = often.T @ often / np.maximum(np.minimum.outer(often.sum(0), often.sum(0)), 1)
    places = unfold(places_of(slots.signatures))
    apart = squared_distances(places, places)
    distances = Distances.learn(take_rows(tracklets.points.xyz[keyframes], table[keyframes]), places)
    spare = np.arange(len(slots)) >= slots.expected
    # The network may put one marker at two places in two poses. The further apart, the better all else must agree.
    slack = np.interp(
        apart,
        [ASSIGNMENT.near_place**2, ELSEWHERE**2],
        [ASSIGNMENT.spare_twin_difference, ASSIGNMENT.twin_difference],
        right=0,
    )
    alike = distances.dissimilarity() < np.where(
        spare[:, None] | spare, slack, ASSIGNMENT.twin_difference * (apart < ASSIGNMENT.near_place**2)
    )
    on_body, tightest = slots.signatures.sum(1), distances.scale.min(1)
    steadiness = slots.filling(tracklets) @ lasting(tracklets)
    kept = presence > np.where(spare, ASSIGNMENT.kept_spare_presence, ASSIGNMENT.kept_presence)
    kept |= (steadiness > ASSIGNMENT.steady_share) & (on_body > ASSIGNMENT.steady_on_body)
    # An expected marker that is rigid with the body may be mostly hidden, or on a wand and so like a ghost; not both.
    held = ~spare & (tightest < ASSIGNMENT.rigid_scale)
    kept |= held & (presence > ASSIGNMENT.hidden_presence) & (on_body > ASSIGNMENT.hidden_on_body)
    on_wand = held & (presence > ASSIGNMENT.wand_presence)
    kept &= (on_body > ASSIGNMENT.min_on_body / (1 + 2 * on_wand)) & (tightest < ASSIGNMENT.loosest_scale)
    # The network takes a marker in a dense or odd place for a ghost, but ghosts do not keep their place.
    is_steady = (presence > ASSIGNMENT.wand_presence) & (steadiness > ASSIGNMENT.wand_presence)
    kept |= is_steady & ((tightest < 2 * ASSIGNMENT.rigid_scale) | (on_body > ASSIGNMENT.hidden_on_body))
    kept[: slots.anchored], presence[: slots.anchored] = True, np.inf
    for slot in np.argsort(presence)[: len(slots) - slots.anchored]:
        hosts = kept & (presence > presence[slot]) & (together[slot] < ASSIGNMENT.twin_overlap) & alike[slot]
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
        slots.anchored,
    )
