"""Settles the tracklets that distances leave in doubt, by predicting where each hidden marker is."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.regression import regression_scores
from takewright.labelling.assignment.settings import ASSIGNMENT
from takewright.labelling.assignment.skeleton_check import SkeletonCheck
from takewright.labelling.assignment.slots import Slots


def with_doubts_settled(fit: TrackletFit, slots: Slots, adjust: Callable[[Array], Array] = np.asarray) -> Slots:
    """The skeleton is asked once. The regression is cheap, and is asked again as its donors get better."""
    votes, lengths = slots.votes, fit.tracklets.lengths
    certain = (votes.confidence > ASSIGNMENT.certain_confidence) & (votes.scores > ASSIGNMENT.certain_score)
    doubtful = np.flatnonzero(~certain & (votes.shares.max(1) > ASSIGNMENT.possible_share))
    in_balance = lengths[doubtful] @ (1 - np.abs(2 * votes.shares[doubtful].max(1) - 1))
    if in_balance < ASSIGNMENT.worth_checking * lengths.sum():
        return slots
    check = SkeletonCheck.from_slots(fit, slots, certain)
    if check is None:
        return slots
    skeleton = check.scores(votes.labels, doubtful).clip(ASSIGNMENT.worst_prediction)
    for _ in range(ASSIGNMENT.regression_rounds):
        regression = regression_scores(fit, slots, doubtful).clip(ASSIGNMENT.worst_prediction)
        mean = (np.fmin(skeleton, regression) + np.fmax(skeleton, regression)) / 2  # of those that have an opinion
        slots = fit.improved(slots, adjust, predicted=mean)
    return _without_misfits(slots, check)


def _without_misfits(slots: Slots, check: SkeletonCheck) -> Slots:
    """A real marker in a rare pose scores poorly too, but a skeleton can reach it."""
    votes, seconds = slots.votes, check.tracklets.lengths / check.tracklets.points.rate
    is_weak = (votes.labels >= 0) & (votes.scores < ASSIGNMENT.weak_score) & (seconds < ASSIGNMENT.ghost_age)
    if not len(weak := np.flatnonzero(is_weak)):
        return slots
    is_ghost = check.residuals(votes.labels, weak) > ASSIGNMENT.ghost_residual
    return replace(slots, votes=replace(votes, labels=np.where(is_ghost, -1, votes.labels)))
