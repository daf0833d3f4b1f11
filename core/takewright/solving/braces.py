"""Priors for the collar bones and the neck, which are so short that a centimetre of error buckles them."""

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.freedoms import ROOT
from takewright.body.kinematics import Pose
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import POSTURE

COLLARS = rig.bones("Shoulder")
_ARMS, _ELBOWS = rig.bones("Arm"), rig.bones("ForeArm")
_NECK = rig.bones("Neck", "Head")


def brace_joints(model: MarkerModel, pose: Pose) -> tuple[Array, Array]:
    """The priors' negative gradient and their Hessian's diagonal, both (T, unknowns)."""
    targets, precisions = np.zeros((2, *pose.angles.shape), np.float32)

    # An arm that is stretched out in line with its collar bone shows that bone only by the length of the two together.
    outwards, _, _ = _point_arms(pose)
    in_line = outwards.clip(0) * np.cos(pose.angles[:, _ELBOWS, 1]).clip(0)
    targets[:, COLLARS] = usual_collar_angles(pose)
    precisions[:, COLLARS] = in_line[..., None] ** 4 / POSTURE.braced_collar**2

    # A neck can carry the head forwards, but hardly sideways: its two joints twist and lean alike.
    targets[:, _NECK] = pose.angles[:, _NECK].mean(1, keepdims=True)
    precisions[:, _NECK] = np.array([1, 0, 1]) / POSTURE.braced_neck**2

    diagonal = precisions[:, *model.free]
    descent = diagonal * (targets[:, *model.free] - model.angles(pose))
    return np.pad(descent, ((0, 0), (ROOT, 0))), np.pad(diagonal, ((0, 0), (ROOT, 0)))


def usual_collar_angles(pose: Pose) -> Array:
    """(T, 2, 3): the left and right collar bones rise as their arms do, and come forwards with them."""
    _, forwards, down = _point_arms(pose)
    side = POSTURE.collar_rise * (POSTURE.level_collar - np.arccos(down))
    return np.stack([np.zeros_like(side), POSTURE.collar_reach * forwards, side], axis=-1)


def _point_arms(pose: Pose) -> tuple[Array, Array, Array]:
    """(T, 2) each: how far each upper arm points outwards, forwards and down from the chest, as a unit vector."""
    _, flex, side = np.moveaxis(pose.angles[:, COLLARS] + pose.angles[:, _ARMS], -1, 0)  # small turns nearly add
    swing = np.hypot(flex, side)
    shrink = np.sinc(swing / np.pi)
    return np.cos(swing), shrink * flex, np.clip(shrink * side, -1, 1)
