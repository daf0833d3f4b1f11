"""Judges the doubtful tracklets against a skeleton that is solved from the certain ones."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, rotate
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.regression import prediction_odds
from takewright.labelling.assignment.settings import ASSIGNMENT
from takewright.labelling.assignment.slots import Slots, lasting
from takewright.labelling.assignment.voting import labelled_positions
from takewright.labelling.perception.anchors import marker_at, places_of
from takewright.labelling.tracking.tracklets import averaging
from takewright.solving.observations import LEAST_MARKERS, Observations
from takewright.solving.prediction import predict_markers


def skeleton_scores(fit: TrackletFit, slots: Slots, certain: Array, doubtful: Array) -> Array:
    """Log odds (K, slots) from where the skeleton expects each marker; NaN where it has no opinion."""
    tracklets, votes = fit.tracklets, slots.votes
    scores = np.full((len(tracklets), len(slots)), np.nan, np.float32)
    points = labelled_positions(tracklets, np.where(certain, votes.labels, -1), len(slots))
    if np.isfinite(points[..., 0]).sum(1).max() < LEAST_MARKERS:
        return scores
    observations = Observations.from_points(
        points, [marker_at(str(i), place) for i, place in enumerate(places_of(fit.pooled(slots)))]
    )
    actor = observations.sketch(ASSIGNMENT.skeleton_poses).actor
    _, spaced = tracklets.samples(doubtful[lasting(tracklets)[doubtful]], ASSIGNMENT.skeleton_spacing)
    # The first guess uses the doubtful labels too, or a limb that has no others would be judged in a wrong pose.
    hopeful = labelled_positions(tracklets, votes.labels, len(slots))[:, observations.indices] - observations.origin
    frames, guess = replace(observations, points=hopeful.astype(np.float32)).estimate(
        tracklets.meeting_frames(doubtful, np.unique(spaced))
    )
    expected, covariances = predict_markers(actor, observations.points[frames], guess.pose(actor.model.joints))

    rows, indices = np.nonzero(np.isin(tracklets.ids[frames], doubtful))
    residuals = (tracklets.points.xyz[frames[rows], indices] - observations.origin)[:, None] - expected[rows]
    squares = (residuals * rotate(np.linalg.inv(covariances)[rows], residuals)).sum(-1)
    odds = prediction_odds(squares, np.linalg.slogdet(covariances)[1][rows])
    owners = tracklets.ids[frames[rows], indices]
    checked = np.unique(owners)
    scores[np.ix_(checked, observations.indices)] = (averaging(owners, len(tracklets)) @ odds)[checked]
    return scores
