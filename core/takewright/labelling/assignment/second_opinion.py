"""Settles the tracklets that distances leave in doubt, by predicting where each hidden marker is."""

from collections.abc import Callable

import numpy as np

from takewright.arrays import Array
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.regression import regression_scores
from takewright.labelling.assignment.settings import ASSIGNMENT
from takewright.labelling.assignment.skeleton_check import skeleton_scores
from takewright.labelling.assignment.slots import Slots


def with_doubts_settled(fit: TrackletFit, slots: Slots, adjust: Callable[[Array], Array] = np.asarray) -> Slots:
    """The skeleton is asked once. The regression is cheap, and is asked again as its donors get better."""
    votes, lengths = slots.votes, fit.tracklets.lengths
    certain = (votes.confidence > ASSIGNMENT.certain_confidence) & (votes.scores > ASSIGNMENT.certain_score)
    doubtful = np.flatnonzero(~certain & (votes.shares.max(1) > ASSIGNMENT.possible_share))
    in_balance = lengths[doubtful] @ (1 - np.abs(2 * votes.shares[doubtful].max(1) - 1))
    if in_balance < ASSIGNMENT.worth_checking * lengths.sum():
        return slots
    skeleton = skeleton_scores(fit, slots, certain, doubtful).clip(ASSIGNMENT.worst_prediction)
    for _ in range(ASSIGNMENT.regression_rounds):
        regression = regression_scores(fit, slots, doubtful).clip(ASSIGNMENT.worst_prediction)
        mean = (
            np.where(np.isnan(skeleton), regression, skeleton) + np.where(np.isnan(regression), skeleton, regression)
        ) / 2
        slots = fit.improved(slots, adjust, predicted=mean)
    return slots
