"""Turns toes and fingers out of the ground."""

import numpy as np

from takewright.arrays import Array, length
from takewright.feet.settings import LOCK
from takewright.feet.soles import Soles
from takewright.humanoid.t_pose import FORWARD, LEFT, UP
from takewright.maths.easing import envelope
from takewright.maths.series import frames_in, run_totals

_SHORTEST_TOES = 0.08  # leg lengths


def bend_toes(soles: Soles, name: str, rotation: Array, ball_height: Array, rate: float) -> Array:
    """The rotation vectors (frames, 3), in a toe bone's own frame, that lift its tip out of the ground.

    Args:
        soles: Those of the skeleton.
        name: Our name for the bone.
        rotation: (frames, 3, 3) its rotation in the world.
        ball_height: (frames,) metres from the ground up to the ball of the foot.
        rate: Frames a second.
    """
    body = soles.body
    bone = body.bones[name]
    toe_length = _SHORTEST_TOES * body.leg_length
    if body.has_true_tails:
        toe_length = max(toe_length, float(length(body.skeleton.tails[bone] - body.skeleton.heads[bone])))
    own_forward, own_hinge, own_up = np.array([FORWARD, -LEFT, UP]) @ soles.t_pose[name]
    toes = toe_length * (rotation @ own_forward)
    lowest_tip = -np.maximum(ball_height, 0)
    sunk = toes[:, 2] < lowest_tip
    # Toes bend up, or curl on if the foot lies on its back. They go one way for a whole dip, or they would flip.
    is_upside_down = rotation[:, 2] @ own_up < 0
    curls = 2 * run_totals(sunk, is_upside_down) > run_totals(sunk, sunk)
    direction = np.where(curls, -1, 1)
    angle = lifting_angle(toes, direction[:, None] * (rotation @ own_hinge), lowest_tip)
    # Toes that point straight down would have to bend all at once, so they start early.
    reach = frames_in(LOCK.ease / 2, rate)
    return np.outer(envelope(angle * ~curls, reach) - envelope(angle * curls, reach), own_hinge)


def lifting_angle(vectors: Array, axes: Array, height: Array) -> Array:
    """The least angle about the unit `axes` (N, 3) that raises the ends of `vectors` (N, 3) to `height` (N,).

    It is 0 for those that are high enough already.
    """
    # Turned by an angle, an end is at the height `axial + by_cosine * cos(angle) + by_sine * sin(angle)`.
    axial = axes[:, 2] * (axes * vectors).sum(1)
    by_cosine = vectors[:, 2] - axial
    by_sine = np.cross(axes, vectors)[:, 2]
    amplitude = np.maximum(np.hypot(by_cosine, by_sine), 1e-9)
    phase = np.arctan2(by_cosine, by_sine)
    wanted_phase = np.arcsin(np.clip((height - axial) / amplitude, -1, 1))
    return np.where(vectors[:, 2] < height, np.maximum(wanted_phase - phase, 0), 0)
