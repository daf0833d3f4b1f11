"""In stance the sole lies flat and the pelvis is upright, which settles how the markers sit on them."""

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.solving.marker_model import ROOT, Linearised, MarkerModel
from takewright.solving.settings import CALIBRATION

_FEET = rig.bones("Foot")


def planted_feet(points: Array, bones: Array) -> Array:
    """(F, 2): the frames of `points` (F, M, 3) in which each foot's markers are all as low as they usually get."""
    planted = np.zeros((len(points), 2), bool)
    for side, foot in enumerate(_FEET):
        heights = points[:, rig.CARRIES[foot, bones] & np.isfinite(points[..., 2]).any(0), 2]
        if heights.size:
            levels = np.nanquantile(heights, [0.15, 0.5], axis=0)[:, None]
            low, usual = (np.abs(heights - levels) < CALIBRATION.planted_height).all(2)
            # A foot that is lowest while it is tipped, as a skate pushing off, is flat at its usual height.
            planted[:, side] = usual if low.mean() < CALIBRATION.rarely_planted < usual.mean() else low
    return planted


def add_stance(
    model: MarkerModel, pose: Pose, state: Linearised, is_planted: Array, hessians: Array, descent: Array
) -> None:
    """Adds its terms to the frames' normal equations, in place, given which feet are planted (F, 2)."""

    def level(bone: int, frames: Array, error: float, largest_tilt: float) -> None:
        up = state.rotations[:, bone, :, 2]
        weights = ((frames & (up[:, 2] > np.cos(largest_tilt))) / np.float32(error))[:, None]
        carries = np.r_[np.ones(ROOT, bool), rig.CARRIES[model.free[0], bone]]
        rows = state.spins[:, :2] * carries * weights[..., None]
        hessians[...] += rows.swapaxes(1, 2) @ rows
        descent[...] += np.einsum("fa,fan->fn", np.c_[up[:, 1], -up[:, 0]] * weights, rows)

    for foot, planted in zip(_FEET, is_planted.T, strict=True):
        level(foot, planted, CALIBRATION.sole_error, CALIBRATION.largest_sole_tilt)
    if rig.INDEX["Spine"] not in model.free[0]:
        standing: Array = np.any(
            is_planted & (pose.angles[:, rig.PARENTS[_FEET], 1] < CALIBRATION.standing_knee), axis=1
        )
        level(0, standing, CALIBRATION.pelvis_error, CALIBRATION.largest_pelvis_tilt)
