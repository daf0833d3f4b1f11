"""Judges the doubtful tracklets against a skeleton that is solved from the certain ones."""

import numpy as np

from takewright.arrays import Array, rotate
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.settings import ASSIGNMENT
from takewright.labelling.assignment.slots import Slots, lasting
from takewright.labelling.assignment.voting import labelled_positions
from takewright.labelling.perception.anchors import marker_at, places_of
from takewright.labelling.tracking.tracklets import averaging
from takewright.solving.observations import LEAST_MARKERS, Observations
from takewright.solving.prediction import predict_markers


def skeleton_scores(fit: TrackletFit, slots: Slots) -> Array | None:
    """Log odds (K, slots) from where the skeleton expects each marker; NaN where it has no opinion."""
    tracklets, votes = fit.tracklets, slots.votes
    certain = (votes.confidence > ASSIGNMENT.certain_confidence) & (votes.scores > ASSIGNMENT.certain_score)
    doubtful = np.flatnonzero(~certain & (votes.shares.max(1) > 0.003))
    in_balance = tracklets.lengths[doubtful] @ (1 - np.abs(2 * votes.shares[doubtful].max(1) - 1))
    points = labelled_positions(tracklets, np.where(certain, votes.labels, -1), len(slots))
    if (
        in_balance < ASSIGNMENT.worth_checking * tracklets.lengths.sum()
        or np.isfinite(points[..., 0]).sum(1).max() < LEAST_MARKERS
    ):
        return None
    observations = Observations.from_points(
        points, [marker_at(str(i), place) for i, place in enumerate(places_of(fit.pooled(slots)))]
    )
    actor = observations.calibrate("", ASSIGNMENT.skeleton_poses)
    _, spaced = tracklets.samples(doubtful[lasting(tracklets)[doubtful]], ASSIGNMENT.skeleton_spacing)
    frames, guess = observations.estimate(tracklets.meeting_frames(doubtful, np.unique(spaced)))
    expected, covariances = predict_markers(actor, observations.points[frames], guess.pose(actor.model.joints))

    rows, indices = np.nonzero(np.isin(tracklets.ids[frames], doubtful))
    residuals = (tracklets.points.xyz[frames[rows], indices] - observations.origin)[:, None] - expected[rows]
    freedom = ASSIGNMENT.residual_freedom
    squares = (residuals * rotate(np.linalg.inv(covariances)[rows], residuals)).sum(-1)
    odds = (
        3 * np.log(ASSIGNMENT.vague_prediction)
        - 0.5 * np.linalg.slogdet(covariances)[1][rows]
        - (freedom + 3) / 2 * np.log1p(squares / freedom)
    )
    owners = tracklets.ids[frames[rows], indices]
    scores = np.full((len(tracklets), len(slots)), np.nan, np.float32)
    checked = np.unique(owners)
    scores[np.ix_(checked, observations.indices)] = (averaging(owners, len(tracklets)) @ odds)[checked]
    return scores
