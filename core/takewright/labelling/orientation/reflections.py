"""Finds a floor that is shiny enough to mirror the markers."""

import numpy as np

from takewright.arrays import Array, squared_distances
from takewright.labelling.orientation.sampling import sample_frames
from takewright.labelling.orientation.settings import ORIENTATION


def mirror_height(points: Array) -> float:
    """The height under which the cloud's points (frames, columns, 3) are reflections, or minus infinity."""
    (sample, _), tolerance = sample_frames(points), ORIENTATION.reflection_tolerance
    heights = sample[..., 2]
    above = heights[:, None] > heights[..., None] + tolerance
    frames, lower, upper = np.nonzero(above & (squared_distances(sample[..., :2], sample[..., :2]) < tolerance**2))
    middles = (heights[frames, lower] + heights[frames, upper]) / 2
    if len(middles) < max(len(sample), 4):
        return -np.inf
    ordered = np.sort(middles)
    support = np.searchsorted(ordered, ordered + tolerance) - np.arange(len(ordered))
    floor = float(ordered[support.argmax() + support.max() // 2])
    return floor if support.max() > max(ORIENTATION.reflected_share * (heights < floor).sum(), len(sample)) else -np.inf
