"""Finds the floor under the feet that the prior believes to be planted."""

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.egocentric.features import RATE
from takewright.egocentric.joints import ANKLES, FEET, HIPS, KNEES

UP = np.array([0.0, 0, 1])
_FOOT_ERROR = 0.025  # metres, in the height of a planted foot; it lasts for about a second
_TOE_HEIGHT, _ANKLE_ABOVE_TOE = 0.037, 0.045  # in leg lengths


def foot_heights(joints: Array, planted: Array) -> Array:
    """(4,) how high the ankles and toes of `FEET` are above the ground when the foot is flat on it."""
    leg = np.median(length(joints[:, HIPS] - joints[:, KNEES]) + length(joints[:, KNEES] - joints[:, ANKLES]))
    feet = joints[:, FEET]
    ankles, toes = feet[:, ::2], feet[:, 1::2]
    drops, flat = (ankles - toes)[..., 2].ravel(), (planted[:, ::2] * planted[:, 1::2]).ravel()
    # Heels lift more often than toes do, so a flat foot lies towards the low end.
    drop = _quantile(np.r_[drops, _ANKLE_ABOVE_TOE * leg], np.r_[flat, 1], 0.35)
    return _TOE_HEIGHT * leg + np.tile([np.clip(drop, 0, 0.7 * np.median(length(ankles - toes))), 0], 2)


def find_floor(joints: Array, planted: Array, may_tilt: bool) -> tuple[float, Array]:
    """The height at the origin, and the normal, of the lowest plane that the feet stand on for long."""
    feet = joints[:, FEET] - np.outer(foot_heights(joints, planted), UP)
    lowest = feet[np.arange(len(feet)), feet[..., 2].argmin(1)]
    say = (planted.max(1) ** 2 + 1e-3) / RATE
    centre = np.average(lowest[:, :2], axis=0, weights=say)
    terms = np.c_[lowest[:, :2] - centre, np.ones(len(lowest))]
    prior = np.diag([*[(0.03 if may_tilt else 1e-6) ** -2] * 2, 0])
    plane = np.array([0, 0, _quantile(lowest[:, 2], say, 0.25)])
    for reach in (6, 4, 3, 2, 2, 2):
        weights = say / _FOOT_ERROR**2 / (1 + ((lowest[:, 2] - terms @ plane) / (reach * _FOOT_ERROR)) ** 2) ** 2
        plane = np.linalg.solve(terms.T * weights @ terms + prior, terms.T * weights @ lowest[:, 2])
    normal = unit(np.r_[-plane[:2], 1])
    return float(np.r_[centre, plane[2]] @ normal), normal


def _quantile(values: Array, weights: Array, share: float) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(np.cumsum(weights[order]), share * weights.sum())])
