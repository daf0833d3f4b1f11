"""Soft one-to-one matching with a reject bin."""

import numpy as np

from takewright.arrays import Array

ROUNDS = 20
_LIMIT = 30.0  # keeps the odds inside float32, so that no logarithms are needed in the loop


def sinkhorn(scores: Array, rounds: int = ROUNDS) -> Array:
    """Probabilities (..., points, labels) from the log odds of each match against leaving both unmatched.

    The reject row and column have odds of one and no limit on what they take, so rows and columns sum to at most one.
    """
    odds = np.exp(np.clip(scores, -_LIMIT, _LIMIT, dtype=np.float32))
    label_scale = (1 + odds.sum(-2)[..., None]) ** -0.5
    for _ in range(rounds):
        point_scale = 1 / (1 + odds @ label_scale)
        label_scale = 1 / (1 + point_scale.swapaxes(-1, -2) @ odds).swapaxes(-1, -2)
    odds *= label_scale.swapaxes(-1, -2)
    return odds / np.maximum(1 / point_scale, odds.sum(-1, keepdims=True))
