"""Finds a floor that is shiny enough to mirror the markers."""

import numpy as np

from takewright.arrays import Array, squared_distances
from takewright.labelling.orientation.conventions import sample_frames

_WITHIN = 0.012  # metres
_MIRRORED_SHARE = 0.7  # of the points under the floor; the others' originals may be hidden


def mirror_height(points: Array) -> float:
    """The height under which the cloud's points (frames, columns, 3) are reflections, or minus infinity."""
    sample = sample_frames(points)
    heights = sample[..., 2]
    above = heights[:, None] > heights[..., None] + _WITHIN
    frames, lower, upper = np.nonzero(above & (squared_distances(sample[..., :2], sample[..., :2]) < _WITHIN**2))
    middles = (heights[frames, lower] + heights[frames, upper]) / 2
    if len(middles) < max(len(sample), 4):
        return -np.inf
    ordered = np.sort(middles)
    support = np.searchsorted(ordered, ordered + _WITHIN) - np.arange(len(ordered))
    floor = float(ordered[support.argmax() + support.max() // 2])
    return floor if support.max() > max(_MIRRORED_SHARE * (heights < floor).sum(), len(sample)) else -np.inf
