"""Finds the floor under the feet that the prior takes to be planted."""

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.egocentric.joints import ANKLES, FEET, HIPS, KNEES
from takewright.egocentric.prior.features import RATE
from takewright.egocentric.settings import FLOOR

UP = np.array([0.0, 0, 1])


def foot_heights(joints: Array, planted: Array) -> Array:
    """(4,) how high the ankles and toes of `FEET` are above the ground when the foot is flat on it."""
    leg = np.median(length(joints[:, HIPS] - joints[:, KNEES]) + length(joints[:, KNEES] - joints[:, ANKLES]))
    feet = joints[:, FEET]
    ankles, toes = feet[:, ::2], feet[:, 1::2]
    drops, flat = (ankles - toes)[..., 2].ravel(), (planted[:, ::2] * planted[:, 1::2]).ravel()
    drop = _quantile(np.r_[drops, FLOOR.ankle_above_toe * leg], np.r_[flat, 1], FLOOR.flat_quantile)
    return FLOOR.toe_height * leg + np.tile([np.clip(drop, 0, 0.7 * np.median(length(ankles - toes))), 0], 2)


def lowest_feet(joints: Array, planted: Array) -> Array:
    """(T, 3) the lowest point of the soles."""
    feet = joints[:, FEET] - np.outer(foot_heights(joints, planted), UP)
    return feet[np.arange(len(feet)), feet[..., 2].argmin(1)]


def find_floor(joints: Array, planted: Array, may_tilt: bool) -> tuple[float, Array]:
    """The height at the origin, and the normal, of the lowest plane that the feet stand on for long.

    By iteratively reweighted least squares, under the Geman-McClure loss.
    """
    lowest = lowest_feet(joints, planted)
    weight = (planted.max(1) ** 2 + 1e-3) / RATE
    centre = np.average(lowest[:, :2], axis=0, weights=weight)
    terms = np.c_[lowest[:, :2] - centre, np.ones(len(lowest))]
    prior = np.diag([*[(FLOOR.tilt_sigma if may_tilt else 1e-6) ** -2] * 2, 0])
    plane = np.array([0, 0, _quantile(lowest[:, 2], weight, FLOOR.floor_quantile)])
    for loss_scale in FLOOR.loss_scales:
        weights = (
            weight
            / FLOOR.foot_error**2
            / (1 + ((lowest[:, 2] - terms @ plane) / (loss_scale * FLOOR.foot_error)) ** 2) ** 2
        )
        plane = np.linalg.solve(terms.T * weights @ terms + prior, terms.T * weights @ lowest[:, 2])
    normal = unit(np.r_[-plane[:2], 1])
    return float(np.r_[centre, plane[2]] @ normal), normal


def _quantile(values: Array, weights: Array, share: float) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(np.cumsum(weights[order]), share * weights.sum())])
