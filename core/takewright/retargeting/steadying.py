"""Keeps a correction from changing so fast that it would show as a pop."""

import numpy as np

from takewright.arrays import Array, length

_PASSES = 30  # at most, each of which hands a quick change on to the next frames
_TOLERANCE = 0.05  # share of a step that may be left over the limit


def limit_steps(values: Array, most: float, is_free: Array | bool = True) -> Array:
    """`values` (frames, D) with any step longer than `most` spread out. Only frames that are `is_free` change."""
    values = values.copy()
    for _ in range(_PASSES):
        steps = np.diff(values, axis=0)
        excess = np.maximum(1 - most / np.maximum(length(steps), 1e-9), 0)
        if excess.max(initial=0) < _TOLERANCE:
            break
        flows = np.pad(excess[:, None] * steps / 2, ((1, 1), (0, 0)))
        values += np.reshape(is_free, (-1, 1)) * np.diff(flows, axis=0)
    return values
