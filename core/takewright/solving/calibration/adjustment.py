"""Bundle adjustment (Triggs et al., 2000) of an actor's joints and marker offsets, together with a few poses."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length, rotate, unrotate
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.least_squares import add_diagonal, normal_equations, robust_residuals
from takewright.solving.marker_model import Linearised, MarkerModel
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import CALIBRATION


def adjust(prior: BodyPrior, points: Array, pose: Pose) -> tuple[MarkerModel, Array, Pose]:
    """The model, each marker's RMS residual (M,) and the poses, from markers (F, M, 3) and a first guess at those."""
    model, guess = prior.model, pose
    frame_weight = min(CALIBRATION.independent_poses / len(points), 1)
    for step, loss_scale in enumerate(CALIBRATION.loss_scales):
        if step == CALIBRATION.reattach_step:
            model = _reattached(model, points, pose, ~prior.keeps_bone)
        state = model.linearise(pose)
        noise = max(CALIBRATION.noise, loss_scale / 2)
        sqrt_weights, residuals = robust_residuals(points, state.markers, noise**-2, loss_scale)
        hessians, descent = normal_equations(state.jacobian, sqrt_weights, residuals)
        PosePrior.anatomical(model, model.angles(guess)).add_to(hessians, descent, model.angles(pose))
        add_diagonal(hessians, CALIBRATION.damping + model.limit_damping(pose, descent))

        # The Schur complement eliminates each frame's pose, which leaves one small system for the body.
        rows: Array = (_body_jacobian(model, state) * sqrt_weights[:, None, :, None]).reshape(
            len(points), 3 * len(model.bones), -1
        )
        coupling = state.jacobian.reshape(*rows.shape[:2], -1).swapaxes(1, 2) @ rows
        inverses = np.linalg.inv(hessians)
        responses, alone = inverses @ coupling, rotate(inverses, descent)
        rows, coupling = rows.reshape(-1, rows.shape[-1]), coupling.reshape(-1, rows.shape[-1])
        body_hessian = frame_weight * (rows.T @ rows - coupling.T @ responses.reshape(coupling.shape)) + prior.precision
        body_descent = frame_weight * (residuals.ravel() @ rows - alone.ravel() @ coupling)
        now, usual = (np.r_[one.joints, one.rest_markers].ravel() for one in (model, prior.model))
        change = np.linalg.solve(body_hessian, body_descent + prior.precision @ (usual - now)).astype(np.float32)
        pose = model.stepped(pose, alone - responses @ change)
        joints, rest_markers = np.split((now + change).reshape(-1, 3), [len(model.joints)])
        model = replace(model, joints=joints, rest_markers=rest_markers)
    squares = np.minimum(length(points - model.markers(pose)), CALIBRATION.largest_residual) ** 2
    variances = (np.nansum(squares, axis=0) + CALIBRATION.noise**2) / (np.isfinite(squares).sum(0) + 1)
    return model, np.sqrt(variances), pose


def _body_jacobian(model: MarkerModel, state: Linearised) -> Array:
    """(F, 3, M, 3 (J + M)): how the markers move with the rest joints and with their own rest positions."""
    rotations, count, markers = state.rotations, len(model.joints), np.arange(len(model.bones))
    jacobian = np.zeros((len(rotations), 3, len(markers), count + len(markers), 3), np.float32)
    # Moving a joint matters only as far as it is bent.
    bent = rotations[:, rig.PARENTS[:count].clip(0)] - rotations
    moved, joints = np.nonzero(rig.CARRIES[:count, model.bones].T)
    jacobian[:, :, moved, joints] = bent[:, joints].swapaxes(1, 2)
    jacobian[:, :, markers, count + markers] = rotations[:, model.bones].swapaxes(1, 2)
    jacobian[:, :, :, 0] = -rotations[:, 0, :, None]
    return jacobian.reshape(*jacobian.shape[:3], -1)


def _reattached(model: MarkerModel, points: Array, pose: Pose, may_move: Array) -> MarkerModel:
    """A marker moves to the bone above or below if that one plainly carries it better."""
    rotations, positions = pose.world(model.joints)
    local = unrotate(rotations[:, None], points[:, :, None] - positions[:, None])  # (F, M, J, 3)
    counts = np.maximum(np.isfinite(points[..., 0]).sum(0), 1)
    centres = np.nansum(local, axis=0) / counts[:, None, None]
    scatter = np.nansum(length(local - centres), axis=0) / counts[:, None]
    own, parents = model.bones[:, None], rig.PARENTS[: len(model.joints)]
    neighbour = (parents == own) | (rig.PARENTS[own] == np.arange(len(parents)))
    # On the forearm, an elbow's marker would twist with the wrist, and leave the upper arm's twist open.
    elbows = rig.bones("ForeArm")
    neighbour[:, elbows] &= length(model.rest_markers[:, None] - model.joints[elbows]) > CALIBRATION.elbow_reach
    neighbour[:, np.setdiff1d(rig.bones("Arm", "UpLeg"), model.free[0])] = False  # a bare limb stays bare
    markers = np.arange(len(own))
    best = np.where(neighbour | (own == np.arange(len(parents))), scatter, np.inf).argmin(1)
    needed = CALIBRATION.reattach_ratio * scatter[markers, model.bones] - CALIBRATION.reattach_margin
    better = may_move & (scatter[markers, best] < needed)
    rest_markers = np.where(better[:, None], centres[markers, best] + model.joints[best], model.rest_markers)
    return MarkerModel(model.joints, np.where(better, best, model.bones), rest_markers.astype(np.float32))
