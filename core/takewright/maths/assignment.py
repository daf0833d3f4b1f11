"""The linear assignment problem. scipy.optimize solves it too, but takes a fifth of a second to import."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from takewright.arrays import Array


def best_assignment(gains: Array) -> tuple[Array, Array]:
    """The rows and columns of the one-to-one matching with the largest sum of `gains` (rows, columns)."""
    if not gains.size:
        return np.zeros(0, int), np.zeros(0, int)
    best = gains.argmax(1)
    if len(set(best)) == len(gains):  # no two rows compete, as is usual
        return np.arange(len(gains)), best
    costs = gains.max() - gains.astype(float)
    # Whole numbers above zero: a sparse matrix drops zeros, and the solver may loop on near ties of fractions.
    whole_costs = 1 + np.round(1e7 * costs / (costs.max() or 1))
    return min_weight_full_bipartite_matching(sparse.csr_array(whole_costs))
