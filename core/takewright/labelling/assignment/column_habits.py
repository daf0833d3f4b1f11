"""Active markers, and many tracked ones, come back in their own column after a gap. In other takes none does."""

import numpy as np

from takewright.arrays import Array
from takewright.labelling.assignment.settings import ASSIGNMENT
from takewright.labelling.assignment.voting import Votes
from takewright.labelling.tracking.tracklets import Tracklets


def column_scores(tracklets: Tracklets, votes: Votes) -> Array | float:
    """Log odds (K, slots) from the labels of a column's other tracklets, as far as those agree in this take."""
    columns, labelled = tracklets.first_columns, np.flatnonzero(votes.labels >= 0)
    own = np.zeros_like(votes.shares)
    own[labelled, votes.labels[labelled]] = np.log1p(tracklets.lengths[labelled]) * votes.confidence[labelled]
    totals = np.zeros((columns.max() + 1, own.shape[1]), np.float32)
    np.add.at(totals, columns, own)
    others = totals[columns] - own
    company = others.sum(1, keepdims=True)
    shares = others / (company + ASSIGNMENT.column_prior)
    tested = labelled[company[labelled, 0] > ASSIGNMENT.column_prior]
    agreeing = (others[tested].argmax(1) == votes.labels[tested]).sum()
    reliability = agreeing / (len(tested) + ASSIGNMENT.column_prior)
    if reliability < ASSIGNMENT.column_reliability:
        return 0
    expected = shares * own.shape[1] + 1 - shares.sum(1, keepdims=True)
    return ASSIGNMENT.column_weight * np.log(reliability * expected + 1 - reliability)
