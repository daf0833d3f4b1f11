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


def brace_collars(model: MarkerModel, pose: Pose) -> tuple[Array, Array]:
    """Holds a collar bone near its usual angles while the arm is stretched out in line with it.

    Such an arm's markers show the collar bone only by the length of the two together.

    Returns:
        The prior's negative gradient and its Hessian's diagonal, both (T, unknowns).
    """
    outwards, forwards, down = _point_arms(pose)
    in_line = outwards.clip(0) * np.cos(pose.angles[:, _ELBOWS, 1]).clip(0)
    precisions = np.square(in_line[..., None] ** 2) / POSTURE.braced_collar**2
    pulls = precisions * (_follow_arms(forwards, down) - pose.angles[:, COLLARS])
    descent, diagonal = np.zeros((2, len(pose), len(model.unknowns)), np.float32)
    for side, collar in enumerate(COLLARS):
        if model.is_marked[collar]:
            columns = ROOT + np.flatnonzero(model.free[0] == collar)
            descent[:, columns] = pulls[:, side]
            diagonal[:, columns] = precisions[:, side]
    return descent, diagonal


def brace_neck(model: MarkerModel) -> Array:
    """The precision (angles, angles) of a prior about zero, by which the neck's two joints twist and lean alike.

    A neck can carry the head forwards, but hardly sideways.
    """
    bones, axes = model.free
    signs = (bones == rig.INDEX["Neck"]) * 1.0 - (bones == rig.INDEX["Head"])
    rows = np.array([signs * (axes == 0), signs * (axes == 2)], np.float32) / POSTURE.braced_neck
    return rows.T @ rows * model.is_marked[rig.INDEX["Head"]]


def usual_collar_angles(pose: Pose) -> Array:
    """(T, 2, 3): the left and right collar bones rise as their arms do, and come forwards with them."""
    _, forwards, down = _point_arms(pose)
    return _follow_arms(forwards, down)


def _follow_arms(forwards: Array, down: Array) -> Array:
    side = POSTURE.collar_rise * (POSTURE.level_collar - np.arccos(down))
    return np.stack([np.zeros_like(side), POSTURE.collar_reach * forwards, side], axis=-1)


def _point_arms(pose: Pose) -> tuple[Array, Array, Array]:
    """(T, 2) each: how far each upper arm points outwards, forwards and down from the chest, as a unit vector."""
    _, flex, side = np.moveaxis(pose.angles[:, COLLARS] + pose.angles[:, _ARMS], -1, 0)  # small turns nearly add
    swing = np.sqrt(flex * flex + side * side) + 1e-12
    shrink = np.sin(swing) / swing
    return np.cos(swing), shrink * flex, np.clip(shrink * side, -1, 1)
