"""Toes that bear no marker stay on the ground as the heel lifts, and straighten as the foot leaves it."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.kinematics import rotation_of
from takewright.maths.easing import blurred
from takewright.maths.interpolation import fill_linear
from takewright.maths.series import frames_in, smoothstep
from takewright.motion import Contacts, Motion
from takewright.solving.settings import UNSEEN


def bend_bare_toes(motion: Motion, contacts: Contacts, bones: Array) -> Motion:
    """The motion with its `contacts`. The toes that are not among the markers' `bones` are bent in its rotations."""
    rotations = motion.rotations
    for side, toe in enumerate(rig.bones("ToeBase")):
        planted, ball = contacts.planted[:, 2 * side + 1], contacts.points[:, 2 * side + 1, 2:]
        if toe in bones or not planted.any():
            continue
        foot = motion.world_rotations[:, rig.PARENTS[toe]]
        heel_lift = np.arctan2(foot[:, 2, 1], foot[:, 2, 2])
        clearance = (ball - fill_linear(ball, planted))[:, 0]  # above the floor, or above a step
        angle = heel_lift - np.arcsin(np.clip(clearance / UNSEEN.toe_release, 0, 1))
        # A foot that is past upright lies on its instep.
        angle = angle.clip(0, rig.UPPER[toe, 1]) * smoothstep(1 + foot[:, 2, 2] / UNSEEN.instep)
        angle = blurred(angle, frames_in(UNSEEN.toe_smoothing, motion.rate))
        rotations[:, toe] = rotation_of(toe, np.outer(angle, [0, 1, 0])) @ rotations[:, toe]
    return replace(motion, contacts=contacts)
