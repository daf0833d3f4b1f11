"""Labels one actor's tracklets: first by the network alone, then again and again against what it learns of the actor.

The labels here are candidate markers. Naming them comes afterwards. All scores are log odds against being a ghost.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import sparse

from takewright.arrays import Array, length
from takewright.body.layout import MOST_MARKERS
from takewright.errors import NoBodyError
from takewright.labelling.assignment.distances import learn_distances, score_distances, score_partners
from takewright.labelling.assignment.voting import Candidates, Votes, gather_markers, vote
from takewright.labelling.perception.anchors import locate_on_template, predict_signatures
from takewright.labelling.perception.evidence import PointEvidence
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.settings import ASSIGNMENT, PERCEPTION, SHARED
from takewright.labelling.tracking.tracklets import Tracklets, averaging_matrix, score_joins
from takewright.markers.rigidity import Rigidity

MOST_CANDIDATES = 2 * MOST_MARKERS  # which leaves room for as many points that are not worn
Adjust: TypeAlias = Callable[[Array], Array]  # changes the scores (K, candidates) before a vote


@dataclass(frozen=True)
class TrackletFit:
    """One actor's K tracklets with the network's evidence on them, and what every round needs of the two."""

    tracklets: Tracklets
    evidence: PointEvidence

    @cached_property
    def owners(self) -> Array:
        """The tracklet of each row of the evidence."""
        return self.tracklets.ids[self.evidence.frames, self.evidence.indices]

    @cached_property
    def posteriors(self) -> sparse.csr_array:
        """(K, anchors): each tracklet's mean posterior."""
        return self._by_tracklet @ self.evidence.posteriors

    @cached_property
    def keyframes(self) -> Array:
        return np.unique(self.evidence.frames)

    @cached_property
    def _by_tracklet(self) -> sparse.csr_array:
        return averaging_matrix(self.owners, len(self.tracklets))

    @cached_property
    def _joins(self) -> sparse.csr_array:
        return score_joins(self.tracklets, self.posteriors)

    @cached_property
    def _voting_frames(self) -> Array:
        return self.tracklets.cover(np.arange(len(self.tracklets)), self.keyframes[::3])

    @cached_property
    def _samples(self) -> tuple[Array, Array]:
        return self.tracklets.sample(np.arange(len(self.tracklets)), ASSIGNMENT.sample_spacing)

    @cached_property
    def _sample_speeds(self) -> Array:
        """In metres a second. A lone point may be moving fast."""
        tracklets = self.tracklets
        owners, frames = self._samples
        before = np.maximum(frames - 2, tracklets.starts[owners])
        after = np.minimum(frames + 2, tracklets.stops[owners] - 1)
        moved = length(tracklets.position(owners, after) - tracklets.position(owners, before))
        speeds = moved * tracklets.points.rate / np.maximum(after - before, 1)
        return np.where(after > before, speeds, 2).astype(np.float32)

    @cached_property
    def _judged_frames(self) -> Array:
        """The only frames in which a round needs the labelled markers."""
        return np.unique(np.r_[self.keyframes, self._samples[1], self.tracklets.middles])

    def _find_rows(self, frames: Array) -> Array:
        return np.searchsorted(self._judged_frames, frames)

    @cached_property
    def _weights(self) -> Array:
        """(K, 1): a long tracklet is surer than one frame, though far less so than independent frames would be."""
        return 1 + ASSIGNMENT.length_gain * np.log1p(self.tracklets.seconds[:, None] / ASSIGNMENT.length_unit)

    def score_tracklets(self, signatures: Array) -> Array:
        """The network's scores (K, candidates)."""
        return self._by_tracklet @ self.evidence.score(signatures)

    def guess(self, signatures: Array, known: Array | float = 0) -> Candidates:
        """The first labels: by the network, and by any scores (K, candidates) that are `known` from elsewhere."""
        scores = self.score_tracklets(signatures) * self._weights + known
        alone = vote(self.tracklets, scores, self._voting_frames)
        joined = vote(self.tracklets, scores + self._joins @ alone.shares, self._voting_frames)
        return Candidates(signatures, joined, len(signatures))

    def discover(self) -> Candidates:
        """With no layout: a candidate for each point on the body, in the frame that shows the most for longest."""
        is_on_body = self.posteriors.sum(1) > 0.5
        worth = np.r_[np.where(is_on_body, np.log1p(self.tracklets.lengths), 0), 0]
        ids = self.tracklets.ids[self.keyframes]
        fullest = ids[worth[ids].sum(1).argmax()]
        seeds = fullest[worth[fullest] > 0][:MOST_CANDIDATES]
        if len(seeds) < LEAST_POINTS:
            raise NoBodyError
        on_template = locate_on_template(self.posteriors[seeds].toarray())
        return self.guess(predict_signatures(on_template, PERCEPTION.landmark_tolerance))

    def improve(
        self,
        candidates: Candidates,
        adjust: Adjust = np.asarray,
        predicted: Array | None = None,
        is_early: bool = False,
    ) -> Candidates:
        """One more round, with the signatures and distances that the labels so far give.

        Args:
            candidates: With the labels so far.
            adjust: Applies what names and pins say.
            predicted: Scores (K, candidates) from predicted positions, NaN where there is none.
            is_early: Whether many labels may still be wrong together.
        """
        votes = candidates.votes
        signatures = self._learn_signatures(candidates)
        labels = np.where(votes.confidence > 0.5, votes.labels, -1)
        markers = gather_markers(self.tracklets, labels, len(candidates), self._judged_frames)
        at_keyframes = markers[self._find_rows(self.keyframes)]
        rigidity = learn_distances(at_keyframes, locate_on_template(signatures), is_clean=not is_early)

        network = self.score_tracklets(signatures)
        geometry = self._score_geometry(rigidity, markers)
        if is_early:
            geometry = self._rescore_misfits(geometry, labels, rigidity, network)
        if predicted is not None:
            both = ASSIGNMENT.overlap_weight * geometry + ASSIGNMENT.prediction_weight * predicted
            geometry = np.where(np.isnan(predicted), geometry, both - ASSIGNMENT.uncertain_penalty)
        scores = (ASSIGNMENT.overlap_weight * network + self._forgive_lasting(geometry)) * self._weights
        scores += self._joins @ votes.shares + self._score_lifetimes(votes, markers)[:, None]
        scores += score_columns(self.tracklets, votes)
        return replace(
            candidates, signatures=signatures, votes=vote(self.tracklets, adjust(scores), self._voting_frames)
        )

    def pool(self, candidates: Candidates) -> Array:
        """(candidates, anchors): each one's mean posterior, within the one region that suits all its samples."""
        pooled = self.evidence.pool(candidates.votes.labels[self.owners], len(candidates))
        return pooled + 0.01 * candidates.signatures  # for one that no keyframe shows

    def _learn_signatures(self, candidates: Candidates) -> Array:
        labels = candidates.votes.labels[self.owners]
        confidence = candidates.votes.confidence[self.owners]
        means = (averaging_matrix(labels, len(candidates), confidence) @ self.evidence.posteriors).toarray()
        counts = np.bincount(labels + 1, confidence, len(means) + 1)[1:, None]
        prior = ASSIGNMENT.signature_prior
        return ((counts * means + prior * candidates.signatures) / (counts + prior)).astype(np.float32)

    def _score_geometry(self, rigidity: Rigidity, markers: Array) -> Array:
        owners, frames = self._samples
        points = self.tracklets.position(owners, frames)
        scores = score_distances(rigidity, points, self._sample_speeds, self._find_rows(frames), markers)
        return averaging_matrix(owners, len(self.tracklets)) @ scores

    def _rescore_misfits(self, geometry: Array, labels: Array, rigidity: Rigidity, network: Array) -> Array:
        """A cluster's labels may all be wrong together, so a misfit is judged mostly without its neighbours' labels."""
        own_scores = np.where(labels >= 0, geometry[np.arange(len(labels)), labels], 0)
        is_on_body = self.posteriors.sum(1) > 0.5
        is_misfit = (own_scores < SHARED.misfit_score) & (self.tracklets.seconds > ASSIGNMENT.misfit_age)
        misfits = np.flatnonzero(is_misfit & is_on_body)
        by_partners = score_partners(self.tracklets, misfits, rigidity, network, least=-1)
        rescored = geometry.copy()
        rescored[misfits] = 0.3 * geometry[misfits].clip(-ASSIGNMENT.max_distance_cost) + by_partners
        return rescored

    def _forgive_lasting(self, geometry: Array) -> Array:
        """What stays on the body for seconds is a marker, even if it has slipped or the pose is new."""
        odds = (self.tracklets.seconds[:, None] / ASSIGNMENT.trusted_age) ** 2
        shortfall = np.minimum(geometry.max(1, keepdims=True), 0)
        return geometry - shortfall * odds / (1 + odds)

    def _score_lifetimes(self, votes: Votes, markers: Array) -> Array:
        """(K,) from how long markers and ghosts each tend to last in this take."""
        tracklets = self.tracklets
        positions = tracklets.position(np.arange(len(tracklets)), tracklets.middles)
        to_markers = length(markers[self._find_rows(tracklets.middles)] - positions[:, None])
        is_marker = votes.labels >= 0
        is_ghost = ~is_marker & (to_markers < ASSIGNMENT.near_body).any(1)

        octaves = np.log2(tracklets.lengths)
        bins = np.arange(0, octaves.max() + 1, 0.5)
        in_bin = np.exp(-((bins[:, None] - octaves) ** 2))
        # The odds are for one particular marker, among those that are hidden at a time.
        hidden = np.isnan(markers[self._find_rows(self.keyframes), :, 0]).sum(1).mean()
        scores = np.log((in_bin @ is_marker + 1) / (in_bin @ is_ghost + 1) / max(hidden, 0.3))
        return np.clip(np.interp(octaves, bins, scores) - 1, *ASSIGNMENT.lifetime_range)


def score_columns(tracklets: Tracklets, votes: Votes) -> Array | float:
    """Scores (K, candidates) from the labels of a column's other tracklets, as far as those agree in this take.

    Active markers, and many tracked ones, come back in their own column after a gap. In other takes none does.
    """
    columns = tracklets.first_source_columns
    labelled = np.flatnonzero(votes.labels >= 0)
    own = np.zeros_like(votes.shares)
    own[labelled, votes.labels[labelled]] = np.log1p(tracklets.lengths[labelled]) * votes.confidence[labelled]
    totals = np.zeros((columns.max() + 1, own.shape[1]), np.float32)
    np.add.at(totals, columns, own)
    others = totals[columns] - own
    company = others.sum(1, keepdims=True)

    tested = labelled[company[labelled, 0] > ASSIGNMENT.column_prior]
    agreeing = (others[tested].argmax(1) == votes.labels[tested]).sum()
    reliability = agreeing / (len(tested) + ASSIGNMENT.column_prior)
    if reliability < ASSIGNMENT.column_reliability:
        return 0
    shares = others / (company + ASSIGNMENT.column_prior)
    odds = shares * own.shape[1] + 1 - shares.sum(1, keepdims=True)
    return ASSIGNMENT.column_weight * np.log(reliability * odds + 1 - reliability)
