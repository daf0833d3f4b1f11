"""Soles lie flat on the floor in stance, which settles how the markers sit on the feet."""

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.solving.marker_model import ROOT, Linearised, MarkerModel
from takewright.solving.settings import CALIBRATION

_FEET = rig.bones("Foot")


def planted_feet(points: Array, bones: Array) -> Array:
    """(F, 2): the frames of `points` (F, M, 3) in which each foot's markers are all as low as they usually get."""
    planted = np.zeros((len(points), 2), bool)
    for side, foot in enumerate(_FEET):
        heights = points[:, rig.CARRIES[foot, bones] & np.isfinite(points[..., 2]).any(0), 2]
        if heights.size:
            above = heights - np.nanquantile(heights, 0.15, axis=0)
            planted[:, side] = (np.abs(above) < CALIBRATION.planted_height).all(1)
    return planted


def level_soles(model: MarkerModel, state: Linearised, is_planted: Array, hessians: Array, descent: Array) -> None:
    """Adds a term to the frames' normal equations, in place, that turns each foot that `is_planted` (F, 2) level."""
    for foot, planted in zip(_FEET, is_planted.T, strict=True):
        up = state.rotations[:, foot, :, 2]
        weights = (planted & (up[:, 2] > np.cos(CALIBRATION.largest_sole_tilt))) / CALIBRATION.sole_error
        rows = state.spins[:, :2] * np.r_[np.ones(ROOT), rig.CARRIES[model.free[0], foot]] * weights[:, None, None]
        hessians += rows.swapaxes(1, 2) @ rows
        descent += np.einsum("fa,fan->fn", np.c_[up[:, 1], -up[:, 0]] * weights[:, None], rows)
