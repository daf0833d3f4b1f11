"""Bends the toes out of the floor."""

import numpy as np

from takewright.arrays import Array, length, rotate
from takewright.feet.paths import lifting_angle
from takewright.feet.soles import Soles
from takewright.humanoid.t_pose import FORWARD, LEFT, UP
from takewright.maths.easing import eased
from takewright.maths.rotations import from_rotvec
from takewright.maths.series import run_totals

_SHORTEST = 0.08  # leg lengths


def bent_toes(soles: Soles, name: str, rotation: Array, ball_height: Array, width: int) -> tuple[Array, Array]:
    """The world rotation to add to the toe bone, whose rotation is `rotation`, and the height of its tip afterwards."""
    body, bone = soles.body, soles.body.bones[name]
    own_length = length(body.skeleton.tails[bone] - body.skeleton.heads[bone]) * body.has_true_tails
    from_t_pose = rotation @ soles.t_pose[name].T
    toes, hinge = from_t_pose @ FORWARD * max(own_length, _SHORTEST * body.leg_length), -from_t_pose @ LEFT
    sunk = toes[:, 2] < -ball_height - 1e-9
    # Toes bend up, or curl on if the foot lies on its back. One way for a whole dip, or they would flip.
    way = np.where(2 * run_totals(sunk, (from_t_pose @ UP)[:, 2] < 0) > run_totals(sunk, sunk), -1, 1)
    angle = way * lifting_angle(toes, way[:, None] * hinge, -ball_height)
    lift = from_rotvec(hinge * eased(angle, sunk, width)[:, None])
    return lift, ball_height + rotate(lift, toes)[:, 2]
