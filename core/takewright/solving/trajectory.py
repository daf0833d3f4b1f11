"""Fits all frames at once, tied together in time, so that a limb whose markers vanish keeps moving smoothly."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import solveh_banded

from takewright.arrays import Array
from takewright.body.kinematics import Pose
from takewright.maths.quaternions import to_rotvec
from takewright.runtime.threads import in_parallel, spans
from takewright.solving.least_squares import add_diagonal, normal_equations, robust_residuals
from takewright.solving.marker_model import ROOT, MarkerModel
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import SOLVE


@dataclass(frozen=True)
class Anchor:
    """A pose that each unknown of each frame is drawn towards."""

    pose: Pose
    precision: Array  # (T, unknowns)


def step_trajectory(
    model: MarkerModel,
    pose: Pose,
    points: Array,
    weights: Array,
    prior: PosePrior,
    rate: float,
    loss_scale: float,
    anchor: Anchor | None = None,
) -> Pose:
    """One Gauss-Newton step of a smoother, in which position, angles and their velocities are random walks.

    Args:
        model: the skeleton and its markers.
        pose: the T frames to improve.
        points: (T, M, 3) the measured markers in metres, NaN where unseen.
        weights: (M,) or (T, M), their inverse variances.
        prior: over each frame's angles.
        rate: frames a second.
        loss_scale: of the robust loss, in metres.
        anchor: for frames that show too little.
    """
    weights = np.broadcast_to(weights, points.shape[:2])
    work = partial(_window_step, model, pose, points, weights, prior, rate, loss_scale, anchor)
    return model.stepped(pose, np.concatenate(list(in_parallel(work, spans(len(pose), SOLVE.window)))))


def _window_step(
    model: MarkerModel,
    whole: Pose,
    points: Array,
    weights: Array,
    prior: PosePrior,
    rate: float,
    loss_scale: float,
    anchor: Anchor | None,
    span: slice,
) -> Array:
    wide = slice(max(span.start - SOLVE.overlap, 0), span.stop + SOLVE.overlap)
    pose = whole[wide]
    state, angles = model.linearise(pose), model.angles(pose)
    hessians, descent = normal_equations(
        state.jacobian, *robust_residuals(points[wide], state.markers, weights[wide], loss_scale)
    )
    prior.add_to(hessians, descent, angles)
    if anchor:
        add_diagonal(hessians, anchor.precision[wide])
        descent += anchor.precision[wide] * _difference(model, pose, anchor.pose[wide])
    frames, unknowns = descent.shape
    is_angle = np.arange(unknowns) >= 3
    stiffnesses = (rate / np.take(SOLVE.value_walk, is_angle), rate**3 / np.take(SOLVE.velocity_walk, is_angle))
    moves = _difference(model, pose[:-1], pose[1:])

    # The Hessian of all frames is block-pentadiagonal, and is solved by a banded Cholesky factorisation.
    band = np.zeros((frames, unknowns, 2 * unknowns + 1), np.float32)
    for stiffness, stencil, changes in zip(
        stiffnesses, ((-1, 1), (1, -2, 1)), (moves, np.diff(moves, axis=0)), strict=True
    ):
        for first, one in enumerate(stencil):
            rows = slice(first, first + len(changes))
            descent[rows] -= one * stiffness * changes
            for apart, other in enumerate(stencil[first:]):
                band[rows, :, apart * unknowns] += one * other * stiffness
    add_diagonal(hessians, SOLVE.trajectory_damping + model.limit_damping(pose, descent))
    for row in range(unknowns):
        band[:, row, : unknowns - row] += hessians[:, row, row:]
    band[:, :ROOT, 0] *= 1 + 1e-5  # stays positive in float32 where the actor is out of sight
    step = solveh_banded(band.reshape(frames * unknowns, -1).T, descent.ravel(), True, lower=True, check_finite=False)
    return step.reshape(frames, unknowns)[span.start - wide.start : span.stop - wide.start]


def _difference(model: MarkerModel, start: Pose, end: Pose) -> Array:
    """The step (T, unknowns) from one pose to the other."""
    rotation = to_rotvec(end.root_rotation @ start.root_rotation.swapaxes(1, 2))
    return np.c_[end.root - start.root, rotation, model.angles(end) - model.angles(start)].astype(np.float32)
