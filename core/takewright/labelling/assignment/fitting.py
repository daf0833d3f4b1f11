"""Labels one actor's tracklets: first by the network alone, then again and again against what it learns of the actor.

The labels here are slots, one for each marker that the actor wears. Naming them comes afterwards.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from takewright.arrays import Array, length
from takewright.errors import NoBodyError
from takewright.labelling.assignment.column_habits import column_scores
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.assignment.plates import fingerprint_scores
from takewright.labelling.assignment.settings import ASSIGNMENT
from takewright.labelling.assignment.slots import Slots, with_spares, without_doubles
from takewright.labelling.assignment.voting import labelled_positions, vote
from takewright.labelling.perception.anchors import places_of, signatures_of
from takewright.labelling.perception.evidence import Evidence
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.tracking.joining import joins
from takewright.labelling.tracking.tracklets import Tracklets, averaging


@dataclass(frozen=True)
class TrackletFit:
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
    def posteriors(self) -> sparse.csr_array:
        """(K, anchors): each tracklet's mean posterior."""
        return self.pooling @ self.evidence.posteriors

    @cached_property
    def joins(self) -> sparse.csr_array:
        return joins(self.tracklets, self.posteriors)

    @cached_property
    def keyframes(self) -> Array:
        return np.unique(self.evidence.frames)

    @cached_property
    def voting_frames(self) -> Array:
        return self.tracklets.meeting_frames(np.arange(len(self.tracklets)), self.keyframes[::3])

    @cached_property
    def straying(self) -> Array:
        """(K,) the share of its keyframes in which a tracklet was too far from the body to be looked at."""
        spanned = np.searchsorted(self.keyframes, self.tracklets.stops) - np.searchsorted(
            self.keyframes, self.tracklets.starts
        )
        return (spanned - np.bincount(self.owners, minlength=len(spanned))) / np.maximum(spanned, 1)

    @cached_property
    def samples(self) -> tuple[Array, Array]:
        return self.tracklets.samples(np.arange(len(self.tracklets)), ASSIGNMENT.sample_spacing)

    @cached_property
    def judged_frames(self) -> Array:
        """The only frames in which a round needs the labelled markers."""
        return np.unique(np.r_[self.keyframes, self.samples[1], self.tracklets.middles])

    def _rows(self, frames: Array) -> Array:
        return np.searchsorted(self.judged_frames, frames)

    @cached_property
    def speeds(self) -> Array:
        """Of the samples, in metres a second."""
        tracklets, (owners, frames) = self.tracklets, self.samples
        before, after = (
            np.maximum(frames - 2, tracklets.starts[owners]),
            np.minimum(frames + 2, tracklets.stops[owners] - 1),
        )
        moved = length(tracklets.position(owners, after) - tracklets.position(owners, before))
        return np.where(after > before, moved * tracklets.points.rate / np.maximum(after - before, 1), 2).astype(
            np.float32
        )

    @cached_property
    def seconds(self) -> Array:
        return self.tracklets.lengths / self.tracklets.points.rate

    @cached_property
    def weights(self) -> Array:
        """(K, 1): a long tracklet is surer than one frame, though far less so than independent frames would be."""
        return 1 + ASSIGNMENT.length_gain * np.log1p(self.seconds[:, None] / ASSIGNMENT.length_unit)

    def point_scores(self, signatures: Array) -> Array:
        """Log odds (rows of evidence, slots) from the network."""
        likelihood = self.evidence.posteriors @ (signatures / (signatures.sum(0) + 0.02) ** 0.5).T
        as_ghost = ASSIGNMENT.ghost_density * (1.05 - self.evidence.on_body)
        return np.log((likelihood + ASSIGNMENT.likelihood_floor) / as_ghost[:, None])

    def network_scores(self, signatures: Array) -> Array:
        return self.pooling @ self.point_scores(signatures) - ASSIGNMENT.stray_penalty * self.straying[:, None]

    def first_guess(self, signatures: Array, known: Array | float = 0) -> Slots:
        """By the network, and any log odds (K, slots) that are `known` from elsewhere."""
        unseen = np.bincount(self.owners, minlength=len(self.tracklets))[:, None] == 0
        scores = (self.network_scores(signatures) - ASSIGNMENT.unseen_penalty * unseen) * self.weights + known
        votes = vote(self.tracklets, scores, self.voting_frames)
        return Slots(
            signatures, vote(self.tracklets, scores + self.joins @ votes.shares, self.voting_frames), len(signatures)
        )

    def discover(self) -> Slots:
        """With no layout to go by: a slot for each point on the body, in the frame that shows the most for longest."""
        worth = np.r_[np.where(self.posteriors.sum(1) > 0.5, np.log1p(self.tracklets.lengths), 0), 0]
        best = self.tracklets.ids[self.keyframes[worth[self.tracklets.ids[self.keyframes]].sum(1).argmax()]]
        places = places_of(self.posteriors[best[worth[best] > 0][: ASSIGNMENT.max_slots]].toarray())
        if len(places) < LEAST_POINTS:
            raise NoBodyError
        return self.first_guess(signatures_of(places, np.full(len(places), ASSIGNMENT.discovery_tolerance)))

    def settle(self, slots: Slots, adjust: Callable[[Array], Array] = np.asarray) -> Slots:
        changed = total = self.tracklets.lengths.sum()
        for round_ in range(ASSIGNMENT.max_rounds):
            before = slots.votes.labels
            slots = self.improved(
                slots, adjust, early=round_ < 2 or (round_ == 3 and changed > ASSIGNMENT.unsettled_change * total)
            )
            changed = self.tracklets.lengths @ (before != slots.votes.labels)
            before = slots.votes.labels
            if round_ > 0:
                slots = without_doubles(
                    with_spares(slots, self.tracklets, self.posteriors), self.tracklets, self.keyframes
                )
            changed += self.tracklets.lengths @ (before != slots.votes.labels)
            if len(slots) < LEAST_POINTS or (round_ > 1 and changed < ASSIGNMENT.settled_change * total):
                break
        return slots

    def improved(
        self,
        slots: Slots,
        adjust: Callable[[Array], Array] = np.asarray,
        predicted: Array | None = None,
        early: bool = False,
    ) -> Slots:
        """One more round. `adjust` may change the scores (K, slots) before the vote, and `predicted` adds its own.

        In `early` rounds many labels may be wrong together, so a misfit is also judged without its neighbours' labels.
        """
        signatures = self.own_signatures(slots)
        labels = np.where(slots.votes.confidence > 0.5, slots.votes.labels, -1)
        markers = labelled_positions(self.tracklets, labels, len(signatures), self.judged_frames)
        network = self.network_scores(signatures)
        distances = Distances.learn(markers[self._rows(self.keyframes)], places_of(signatures), clean=not early)
        geometry = self.distance_scores(distances, markers)
        if early:
            misfit = np.where(labels >= 0, geometry[np.arange(len(labels)), labels], 0) < ASSIGNMENT.misfit_score
            ids = np.flatnonzero(misfit & (self.posteriors.sum(1) > 0.5) & (self.seconds > ASSIGNMENT.misfit_age))
            geometry[ids] = 0.3 * geometry[ids].clip(-6) + fingerprint_scores(
                self.tracklets, ids, distances, network, -1
            )
        if predicted is not None:
            both = ASSIGNMENT.distance_weight_beside_prediction * geometry + ASSIGNMENT.prediction_weight * predicted
            geometry = np.where(np.isnan(predicted), geometry, both - ASSIGNMENT.doubt_penalty)
        # What rides on the body for seconds is a marker, even if it has slipped or the pose is new.
        benefit = (self.seconds[:, None] / ASSIGNMENT.trusted_age) ** 2
        geometry = geometry - np.minimum(geometry.max(1, keepdims=True), 0) * benefit / (1 + benefit)
        scores = (ASSIGNMENT.network_weight * network + geometry) * self.weights
        scores += self.joins @ slots.votes.shares + self.lifetime_scores(slots, markers)[:, None]
        scores += column_scores(self.tracklets, slots.votes)
        return replace(slots, signatures=signatures, votes=vote(self.tracklets, adjust(scores), self.voting_frames))

    def own_signatures(self, slots: Slots) -> Array:
        labels = slots.votes.labels[self.owners]
        confidence = slots.votes.confidence[self.owners]
        means = (averaging(labels, len(slots), confidence) @ self.evidence.posteriors).toarray()
        counts = np.bincount(labels + 1, confidence, len(means) + 1)[1:, None]
        prior = ASSIGNMENT.signature_prior
        return ((counts * means + prior * slots.signatures) / (counts + prior)).astype(np.float32)

    def pooled(self, slots: Slots) -> Array:
        """(slots, anchors): each slot's mean posterior, within the one region that suits all its samples."""
        return self.evidence.pooled(slots.votes.labels[self.owners], len(slots)) + 0.01 * slots.signatures

    def distance_scores(self, distances: Distances, markers: Array) -> Array:
        owners, frames = self.samples
        scores = distances.scores(self.tracklets.position(owners, frames), self.speeds, self._rows(frames), markers)
        return averaging(owners, len(self.tracklets)) @ scores

    def lifetime_scores(self, slots: Slots, markers: Array) -> Array:
        """(K,) log odds of a marker against a ghost, from how long each of the two tends to last in this take."""
        tracklets, labelled = self.tracklets, slots.votes.labels >= 0
        middles = tracklets.middles
        positions = tracklets.position(np.arange(len(tracklets)), middles)
        ghostly = ~labelled & (length(markers[self._rows(middles)] - positions[:, None]) < ASSIGNMENT.near_body).any(1)
        octaves = np.log2(tracklets.lengths)
        centres = np.arange(0, octaves.max() + 1, 0.5)
        alike = np.exp(-((centres[:, None] - octaves) ** 2))
        hidden = np.isnan(markers[self._rows(self.keyframes), :, 0]).sum(1).mean()
        odds = np.log((alike @ labelled + 1) / (alike @ ghostly + 1) / max(hidden, 0.3))
        return np.clip(np.interp(octaves, centres, odds) - 1, *ASSIGNMENT.lifetime_range)
