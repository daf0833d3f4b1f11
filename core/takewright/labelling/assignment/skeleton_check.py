"""Judges the doubtful tracklets against a skeleton that is calibrated on the certain ones."""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, length, rotate
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.regression import prediction_odds
from takewright.labelling.assignment.settings import ASSIGNMENT
from takewright.labelling.assignment.slots import Slots, lasting
from takewright.labelling.assignment.voting import labelled_positions
from takewright.labelling.perception.anchors import marker_at, places_of
from takewright.labelling.tracking.tracklets import Tracklets, averaging
from takewright.solving.actor import Actor
from takewright.solving.observations import LEAST_MARKERS, Observations
from takewright.solving.prediction import predict_markers


@dataclass(frozen=True)
class SkeletonCheck:
    tracklets: Tracklets
    slot_count: int
    certain: Observations
    actor: Actor

    @classmethod
    def from_slots(cls, fit: TrackletFit, slots: Slots, is_certain: Array) -> "SkeletonCheck | None":
        """None if too few labels are certain."""
        points = labelled_positions(fit.tracklets, np.where(is_certain, slots.votes.labels, -1), len(slots))
        if np.isfinite(points[..., 0]).sum(1).max() < LEAST_MARKERS:
            return None
        markers = [marker_at(str(slot), place) for slot, place in enumerate(places_of(fit.pooled(slots)))]
        certain = Observations.from_points(points, markers)
        return cls(fit.tracklets, len(slots), certain, certain.sketch(ASSIGNMENT.skeleton_poses).actor)

    def scores(self, labels: Array, doubtful: Array) -> Array:
        """Log odds (K, slots) from where the certain markers put each one; NaN where the skeleton has no opinion."""
        owners, residuals, covariances = self._predicted(labels, doubtful, is_fitted=False)
        squares = (residuals * rotate(np.linalg.inv(covariances), residuals)).sum(-1)
        odds = prediction_odds(squares, np.linalg.slogdet(covariances)[1])
        scores, checked = np.full((len(labels), self.slot_count), np.nan, np.float32), np.unique(owners)
        scores[np.ix_(checked, self.certain.indices)] = (averaging(owners, len(labels)) @ odds)[checked]
        return scores

    def residuals(self, labels: Array, doubtful: Array) -> Array:
        """(K,) metres by which each doubtful tracklet is off, even when the skeleton reaches for it. 0 for the rest."""
        owners, residuals, _ = self._predicted(labels, doubtful, is_fitted=True)
        own = (length(residuals) * (self.certain.indices == labels[owners, None])).sum(1)
        return averaging(owners, len(labels)) @ own

    def _predicted(self, labels: Array, doubtful: Array, is_fitted: bool) -> tuple[Array, Array, Array]:
        """Samples of the doubtful tracklets: each one's tracklet, and its residual and covariance for every marker."""
        tracklets, certain = self.tracklets, self.certain
        _, spaced = tracklets.samples(doubtful[lasting(tracklets)[doubtful] | is_fitted], ASSIGNMENT.skeleton_spacing)
        frames = tracklets.meeting_frames(doubtful, np.unique(spaced))
        # The first guess uses the doubtful labels too, or a limb that has no others would be judged in a wrong pose.
        labelled = labelled_positions(tracklets, labels, self.slot_count, frames)[:, certain.indices] - certain.origin
        hopeful = replace(certain, points=labelled.astype(np.float32))
        rows, guess = hopeful.estimate(np.arange(len(frames)))
        fitted, frames = hopeful.points[rows] if is_fitted else certain.points[frames[rows]], frames[rows]
        expected, covariances = predict_markers(self.actor, fitted, guess.pose(self.actor.model.joints))
        rows, indices = np.nonzero(np.isin(tracklets.ids[frames], doubtful))
        residuals = (tracklets.points.xyz[frames[rows], indices] - certain.origin)[:, None] - expected[rows]
        return tracklets.ids[frames[rows], indices], residuals, covariances[rows]
