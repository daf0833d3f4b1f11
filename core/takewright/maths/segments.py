"""Straight segments between two points."""

import numpy as np

from takewright.arrays import Array


def nearest_on_segment(points: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """How far along each segment its nearest point is, from 0 to 1, and the vector from there to the point."""
    along = ends - starts
    offsets = points - starts
    share = np.einsum("...i,...i->...", offsets, along) / (np.einsum("...i,...i->...", along, along) + 1e-12)
    share = share.clip(0, 1)
    return share, offsets - share[..., None] * along
