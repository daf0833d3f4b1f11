"""Fits all frames at once, tied together in time, so that a limb whose markers vanish keeps moving smoothly."""

from functools import partial

import numpy as np
from scipy.linalg import solveh_banded

from takewright.arrays import Array
from takewright.body.kinematics import Pose
from takewright.runtime.threads import in_parallel, spans
from takewright.solving.marker_model import ROOT, MarkerModel, add_diagonal, normal_equations, weighted_misses
from takewright.solving.pose_prior import PosePrior

_WINDOW, _OVERLAP = 256, 24  # frames: a step is found piece by piece, each looking a little into its neighbours
# Squared change over one second of a random walk in speed (of position, then of angles), and of one in value.
_SPEED_WALK, _VALUE_WALK = (6.0, 150.0), (20.0, 3.0)
_LIMIT_STIFFNESS = 1e7


def step_trajectory(
    model: MarkerModel, pose: Pose, points: Array, precision: Array, prior: PosePrior, rate: float, softness: float
) -> Pose:
    """One Gauss-Newton step."""
    work = partial(_window_step, model, pose, points, precision, prior, rate, softness)
    return model.stepped(pose, np.concatenate(list(in_parallel(work, spans(len(pose), _WINDOW)))))


def _window_step(
    model: MarkerModel,
    whole: Pose,
    points: Array,
    precision: Array,
    prior: PosePrior,
    rate: float,
    softness: float,
    span: slice,
) -> Array:
    wide = slice(max(span.start - _OVERLAP, 0), span.stop + _OVERLAP)
    pose = whole[wide]
    state, angles = model.linearise(pose), model.angles(pose)
    matrices, descent = normal_equations(
        state.jacobian, *weighted_misses(points[wide], state.markers, precision, softness)
    )
    prior.add_to(matrices, descent, angles)
    frames, unknowns = descent.shape
    is_angle = np.arange(unknowns) >= 3
    stiffness = (rate / np.take(_VALUE_WALK, is_angle), rate**3 / np.take(_SPEED_WALK, is_angle))
    moves = np.c_[np.diff(pose.root, axis=0), _turn_between(pose.root_rotation), np.diff(angles, axis=0)]

    band = np.zeros((frames, unknowns, 2 * unknowns + 1), np.float32)
    for weights, stencil, changes in zip(
        stiffness, ((-1, 1), (1, -2, 1)), (moves, np.diff(moves, axis=0)), strict=True
    ):
        for first, one in enumerate(stencil):
            rows = slice(first, first + len(changes))
            descent[rows] -= one * weights * changes
            for apart, other in enumerate(stencil[first:]):
                band[rows, :, apart * unknowns] += one * other * weights
    add_diagonal(matrices, 0.3 + _LIMIT_STIFFNESS * model.at_limit(pose, descent))
    for row in range(unknowns):
        band[:, row, : unknowns - row] += matrices[:, row, row:]
    band[:, :ROOT, 0] *= 1 + 1e-5  # stays positive in float32 where the actor is out of sight
    step = solveh_banded(band.reshape(frames * unknowns, -1).T, descent.ravel(), True, lower=True, check_finite=False)
    return step.reshape(frames, unknowns)[span.start - wide.start : span.stop - wide.start]


def _turn_between(root_rotation: Array) -> Array:
    """The world rotation vector from each frame to the next."""
    turn = root_rotation[1:] @ root_rotation[:-1].swapaxes(1, 2)
    sines = 0.5 * (turn - turn.swapaxes(1, 2))[:, [2, 0, 1], [1, 2, 0]]
    sine = np.linalg.norm(sines, axis=1, keepdims=True) + 1e-9
    return sines * np.arctan2(sine, 0.5 * np.einsum("tii->t", turn)[:, None] - 0.5) / sine
