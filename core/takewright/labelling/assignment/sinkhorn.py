"""Soft one-to-one matching with a reject bin, by Sinkhorn's iteration in log space."""

from takewright.arrays import Array
from takewright.runtime.networks import Network


def sinkhorn(scores: Array) -> Array:
    """Probabilities (frames, points, labels) from the log odds of each match against leaving both unmatched.

    Rows and columns sum to at most one.
    """
    return Network("sinkhorn")(scores=scores)[0]
