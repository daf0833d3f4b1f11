"""Stops guessed feet from sliding. The latent is too coarse to hold a foot quite still, so this works on the joints."""

import numpy as np
from scipy.linalg import solveh_banded

from takewright.arrays import Array
from takewright.egocentric.joints import ANKLES, FEET, KNEES
from takewright.egocentric.settings import ENERGY


def with_feet_planted(joints: Array, terms: dict[str, Array]) -> Array:
    """`joints` (frames, 15, 3), with the level paths of the feet held by their own `terms`, exactly.

    By a Whittaker smoother, whose penalty is the weight of each step. The knees go half of the way.
    """
    planted = joints.copy()
    for joint in FEET:
        precisions, weights = terms["precisions"][:, 3 * joint], terms["velocity_weights"][:-1, 3 * joint]
        weights = weights * (1 + ENERGY.firmness * (weights * ENERGY.slide**2) ** 4)
        bands = np.stack([np.r_[0, -weights], precisions + np.r_[0, weights] + np.r_[weights, 0]])
        planted[:, joint, :2] = solveh_banded(bands, precisions[:, None] * joints[:, joint, :2])
    planted[:, KNEES] += (planted - joints)[:, ANKLES] / 2
    return planted
