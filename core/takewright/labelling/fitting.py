"""Labels one actor's tracklets: first by the network alone, then again and again against what it learns of the actor.

The labels here are slots, one for each marker that the actor wears. Naming them comes afterwards.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from takewright.arrays import Array, squared_distances
from takewright.labelling.anchors import places_of, signatures_of, unfold
from takewright.labelling.distances import Distances
from takewright.labelling.evidence import LEAST_POINTS, Evidence
from takewright.labelling.joining import joins
from takewright.labelling.tracklets import Tracklets, averaging
from takewright.labelling.voting import Votes, labelled_positions, vote, wearers

_MOST_ROUNDS = 7
_SAMPLE_SPACING = 0.12  # seconds
_LEAST_PRESENCE = 0.1  # share of the take for which a slot must be filled


@dataclass(frozen=True)
class Slots:
    signatures: Array  # (slots, anchors) what the network says of each, on average
    votes: Votes

    def extended(self, signatures: Array) -> "Slots":
        shares = np.pad(self.votes.shares, ((0, 0), (0, len(signatures))))
        return Slots(np.vstack([self.signatures, signatures]), replace(self.votes, shares=shares))

    def only(self, kept: Array) -> "Slots":
        labels = np.r_[np.where(kept, np.cumsum(kept) - 1, -1), -1][self.votes.labels]
        return Slots(self.signatures[kept], replace(self.votes, labels=labels, shares=self.votes.shares[:, kept]))


@dataclass(frozen=True)
class ActorFit:
    tracklets: Tracklets
    evidence: Evidence

    @cached_property
    def owners(self) -> Array:
        """The tracklet of each row of the evidence."""
        return self.tracklets.ids[self.evidence.frames, self.evidence.indices]

    @cached_property
    def pooling(self) -> sparse.csr_array:
        return averaging(self.owners, len(self.tracklets))

    @cached_property
    def features(self) -> sparse.csr_array:
        return self.pooling @ self.evidence.places

    @cached_property
    def joins(self) -> sparse.csr_array:
        return joins(self.tracklets, self.features)

    @cached_property
    def keyframes(self) -> Array:
        return np.unique(self.evidence.frames)

    @cached_property
    def voting_frames(self) -> Array:
        return self.tracklets.meeting_frames(np.arange(len(self.tracklets)), self.keyframes[::3])

    @cached_property
    def samples(self) -> tuple[Array, Array]:
        return self.tracklets.samples(np.arange(len(self.tracklets)), _SAMPLE_SPACING)

    @cached_property
    def weights(self) -> Array:
        """(K, 1): a long tracklet is surer than one frame, though far less so than independent frames would be."""
        return 1 + 0.3 * np.log1p(self.tracklets.lengths[:, None] / (0.1 * self.tracklets.points.rate))

    def point_scores(self, signatures: Array) -> Array:
        """Log odds (rows of evidence, slots) from the network."""
        likeness = self.evidence.places @ (signatures / (signatures.sum(0) + 0.02) ** 0.5).T
        return np.log((likeness + 3e-4) / (0.02 * (1.05 - self.evidence.on_body))[:, None])

    def network_scores(self, signatures: Array) -> Array:
        unseen = np.bincount(self.owners, minlength=len(self.tracklets))[:, None] == 0
        return self.pooling @ self.point_scores(signatures) - 2 * unseen

    def distance_scores(self, slots: Slots) -> Array:
        labels = np.where(slots.votes.confidence > 0.5, slots.votes.labels, -1)
        markers = labelled_positions(self.tracklets, labels, len(slots.signatures))
        distances = Distances.learn(markers[self.keyframes], places_of(slots.signatures)[0])
        owners, frames = self.samples
        scores = distances.scores(self.tracklets.position(owners, frames), frames, markers)
        return averaging(owners, len(self.tracklets)) @ scores

    def first_guess(self, signatures: Array, came_as: Array | None = None) -> Slots:
        """By the network alone, unless the tracklets `came_as` (K, slots) some of the slots."""
        scores = self.network_scores(signatures) * self.weights + (0 if came_as is None else 15 * came_as)
        votes = vote(self.tracklets, scores, self.voting_frames)
        return Slots(signatures, vote(self.tracklets, scores + self.joins @ votes.shares, self.voting_frames))

    def discover(self) -> Slots:
        """With no layout to go by: a slot for each point on the body, in the frame that shows the most for longest."""
        worth = np.r_[np.where(self.features.sum(1) > 0.5, np.log1p(self.tracklets.lengths), 0), 0]
        best = self.tracklets.ids[self.keyframes[worth[self.tracklets.ids[self.keyframes]].sum(1).argmax()]]
        places, _ = places_of(self.features[best[worth[best] > 0]].toarray())
        return self.first_guess(signatures_of(places, np.full(len(places), 0.015)))

    def improved(self, slots: Slots, adjust: Callable[[Array], Array] = np.asarray) -> Slots:
        signatures = self.own_signatures(slots)
        scores = self.network_scores(signatures) + self.distance_scores(Slots(signatures, slots.votes))
        scores = scores * self.weights + self.joins @ slots.votes.shares
        return Slots(signatures, vote(self.tracklets, adjust(scores), self.voting_frames))

    def own_signatures(self, slots: Slots) -> Array:
        labels = slots.votes.labels[self.owners]
        confidence = slots.votes.confidence[self.owners]
        said = (averaging(labels, len(slots.signatures), confidence) @ self.evidence.places).toarray()
        counts = np.bincount(labels + 1, confidence, len(said) + 1)[1:, None]
        return ((counts * said + 2 * slots.signatures) / (counts + 2)).astype(np.float32)

    def filling(self, slots: Slots) -> Array:
        """(slots, K): each tracklet's share of the time for which a slot is filled."""
        return averaging(slots.votes.labels, len(slots.signatures), self.tracklets.lengths).toarray()

    def presence(self, slots: Slots) -> Array:
        """The share of the actor's time in which each slot is filled."""
        filled = np.bincount(slots.votes.labels + 1, self.tracklets.lengths, len(slots.signatures) + 1)[1:]
        return filled / max(np.percentile(filled, 90), 1)

    def settle(self, slots: Slots) -> Slots:
        for round_ in range(_MOST_ROUNDS):
            before = slots.votes.labels
            if 0 < round_ < _MOST_ROUNDS - 1:
                slots = self.with_spares(self.without_doubles(slots))
            labels = slots.votes.labels
            slots = self.improved(slots)
            changed = self.tracklets.lengths @ ((labels != slots.votes.labels) | ((before < 0) != (labels < 0)))
            if round_ > 0 and changed < 2e-4 * self.tracklets.lengths.sum():
                break
        return slots

    def without_doubles(self, slots: Slots) -> Slots:
        """Merge slots that take turns at one marker, and drop those that only ghosts fill."""
        count, presence = len(slots.signatures), self.presence(slots)
        filled = (wearers(self.tracklets, slots.votes.labels, count)[self.keyframes] >= 0).astype(np.float32)
        together = filled.T @ filled / np.maximum(np.minimum.outer(filled.sum(0), filled.sum(0)), 1)
        places = unfold(places_of(slots.signatures)[0])
        doubles = (together < 0.25) & (squared_distances(places, places) < 0.09**2)
        longest = np.zeros(count + 1)
        np.maximum.at(longest, slots.votes.labels, self.tracklets.lengths)
        kept = (presence > _LEAST_PRESENCE) | ((longest[:-1] > self.lasting) & (slots.signatures.sum(1) > 0.8))
        for slot in np.argsort(presence):
            kept[slot] &= not (doubles[slot] & kept & (presence > presence[slot])).any()
        return slots.only(kept) if kept.sum() >= LEAST_POINTS else slots

    @property
    def lasting(self) -> float:
        """Frames that a ghost seldom outlives."""
        return min(0.4 * self.tracklets.points.rate, 0.3 * len(self.tracklets.ids))

    def with_spares(self, slots: Slots) -> Slots:
        """A new slot for each marker that keeps turning up on the body and fits none of the others."""
        lasting = self.tracklets.lengths >= self.lasting
        spare = np.flatnonzero((slots.votes.labels < 0) & lasting & (self.features.sum(1) > 0.5))
        if not len(spare):
            return slots
        features, lengths = self.features[spare].toarray(), self.tracklets.lengths[spare]
        starts, stops = self.tracklets.starts[spare], self.tracklets.stops[spare]
        places = unfold(places_of(features)[0])
        labels, free, added = slots.votes.labels.copy(), np.ones(len(spare), bool), []
        for seed in np.argsort(-lengths):
            if not free[seed]:
                continue
            apart = squared_distances(places[seed : seed + 1], places)[0]
            members: list[int] = []
            for other in np.argsort(apart)[: (apart < 0.05**2).sum()]:
                if free[other] and not ((starts[members] < stops[other]) & (starts[other] < stops[members])).any():
                    members.append(other)
            free[members] = False
            if lengths[members].sum() > _LEAST_PRESENCE * len(self.tracklets.ids):
                labels[spare[members]] = len(slots.signatures) + len(added)
                added.append(lengths[members] @ features[members] / lengths[members].sum())
        if not added:
            return slots
        slots = slots.extended(np.array(added))
        slots.votes.shares[spare, labels[spare]] += labels[spare] >= 0
        return Slots(slots.signatures, replace(slots.votes, labels=labels))
