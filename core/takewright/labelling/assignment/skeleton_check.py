"""Judges the doubtful tracklets against a skeleton that is solved from the sure ones."""

import numpy as np

from takewright.arrays import Array, rotate
from takewright.labelling.assignment.fitting import ActorFit
from takewright.labelling.assignment.slots import Slots, lasting
from takewright.labelling.assignment.voting import labelled_positions
from takewright.labelling.perception.anchors import marker_at
from takewright.labelling.tracking.tracklets import averaging
from takewright.solving.observations import LEAST_MARKERS, Observations
from takewright.solving.prediction import predict_markers

SURE = 13.0  # log odds
_WORTH_CHECKING = 4e-4  # share of the samples that must be in the balance
_POSES = 28
_VAGUE = 0.07  # metres: a prediction this loose says nothing
_TAIL = 10  # degrees of freedom of the misses' t distribution


def skeleton_scores(fit: ActorFit, slots: Slots) -> Array | None:
    """Log odds (K, slots) from where the skeleton expects each marker; NaN where it has no opinion."""
    tracklets, votes = fit.tracklets, slots.votes
    sure = (votes.confidence > 0.93) & (votes.scores > SURE)
    doubtful = np.flatnonzero(~sure & (votes.shares.max(1) > 0.003))
    in_balance = tracklets.lengths[doubtful] @ (1 - np.abs(2 * votes.shares[doubtful].max(1) - 1))
    points = labelled_positions(tracklets, np.where(sure, votes.labels, -1), len(slots))
    if (
        in_balance < _WORTH_CHECKING * tracklets.lengths.sum()
        or np.isfinite(points[..., 0]).sum(1).max() < LEAST_MARKERS
    ):
        return None
    worn = Observations.from_points(points, [marker_at(str(i), place) for i, place in enumerate(fit.places(slots))])
    actor = worn.calibrate("", _POSES)
    _, spaced = tracklets.samples(doubtful[lasting(tracklets)[doubtful]], 0.5)
    frames, guess = worn.estimate(tracklets.meeting_frames(doubtful, np.unique(spaced)))
    expected, covariances = predict_markers(actor, worn.points[frames], guess.pose(actor.model.joints))

    rows, indices = np.nonzero(np.isin(tracklets.ids[frames], doubtful))
    misses = (tracklets.points.xyz[frames[rows], indices] - worn.origin)[:, None] - expected[rows]
    squares = (misses * rotate(np.linalg.inv(covariances)[rows], misses)).sum(-1)
    odds = (
        3 * np.log(_VAGUE) - 0.5 * np.linalg.slogdet(covariances)[1][rows] - (_TAIL + 3) / 2 * np.log1p(squares / _TAIL)
    )
    owners = tracklets.ids[frames[rows], indices]
    scores = np.full((len(tracklets), len(slots)), np.nan, np.float32)
    checked = np.unique(owners)
    scores[np.ix_(checked, worn.indices)] = (averaging(owners, len(tracklets)) @ odds)[checked]
    return scores
