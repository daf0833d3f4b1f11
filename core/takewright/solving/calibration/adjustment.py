"""Bundle adjustment (Triggs et al., 2000) of an actor's joints and marker offsets, together with a few poses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length, rotate, unrotate
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.body.surface import surface
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.calibration.stance import add_stance
from takewright.solving.least_squares import add_diagonal, normal_equations, robust_residuals
from takewright.solving.marker_model import Linearised, MarkerModel
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import CALIBRATION, Stage


def adjust(
    prior: BodyPrior, points: Array, guess: Pose, stages: Sequence[Stage], is_planted: Array | None = None
) -> tuple[MarkerModel, Array, Pose]:
    """Fits the body and the poses together.

    Args:
        prior: over the body, which starts from its mean.
        points: (F, M, 3) the markers, NaN where unseen.
        guess: the F poses to start from, which are also the mean of the pose prior.
        stages: the schedule.
        is_planted: (F, 2) the feet whose soles are flat on the floor.

    Returns:
        The model, each marker's RMS residual (M,) in metres, and the poses.
    """
    model, pose = prior.model, guess
    for stage in stages:
        if stage.reattaches:
            model = _reattached(model, points, pose, ~prior.keeps_bone)
        for loss_scale in stage.loss_scales:
            state = model.linearise(pose)
            markers = _on_skin(model, pose, prior.vertices, state.markers) if stage.on_skin else state.markers
            noise = max(CALIBRATION.noise, loss_scale / 2)
            sqrt_weights, residuals = robust_residuals(points, markers, noise**-2, loss_scale)
            hessians, descent = normal_equations(state.jacobian, sqrt_weights, residuals)
            posture = PosePrior.anatomical(model, model.angles(guess))
            posture = replace(posture, precision=CALIBRATION.posture_weight * posture.precision)
            posture.add_to(hessians, descent, model.angles(pose))
            if is_planted is not None:
                add_stance(model, pose, state, is_planted, hessians, descent)
            add_diagonal(hessians, CALIBRATION.damping + model.limit_damping(pose, descent))
            body_jacobian = _body_jacobian(model, state)
            body_jacobian *= sqrt_weights[:, None, :, None]
            body_step, step = _schur_step(
                prior, model, stage, body_jacobian, state.jacobian, residuals, hessians, descent
            )
            model, pose = model.at_rest(model.rest_positions + body_step), model.stepped(pose, step)
    squares = np.minimum(length(points - model.markers(pose)), CALIBRATION.largest_residual) ** 2
    variances = (np.nansum(squares, axis=0) + CALIBRATION.noise**2) / (np.isfinite(squares).sum(0) + 1)
    return model, np.sqrt(variances), pose


def _schur_step(
    prior: BodyPrior,
    model: MarkerModel,
    stage: Stage,
    body_jacobian: Array,
    pose_jacobian: Array,
    residuals: Array,
    hessians: Array,
    descent: Array,
) -> tuple[Array, Array]:
    """The step of the body and of each pose. The Schur complement eliminates the poses, which leaves a small system."""
    frames, free = len(residuals), slice(model.joints.size * stage.holds_joints, None)
    rows: Array = body_jacobian.reshape(frames, -1, body_jacobian.shape[-1])[..., free]
    coupling = pose_jacobian.reshape(*rows.shape[:2], -1).swapaxes(1, 2) @ rows
    inverses = np.linalg.inv(hessians)
    responses, alone = inverses @ coupling, rotate(inverses, descent)
    rows, coupling = rows.reshape(-1, rows.shape[-1]), coupling.reshape(-1, rows.shape[-1])
    frame_weight = min(stage.independent_poses / frames, 1)
    body_hessian = frame_weight * (rows.T @ rows - coupling.T @ responses.reshape(coupling.shape))
    body_descent = frame_weight * (residuals.ravel() @ rows - alone.ravel() @ coupling)
    pull = prior.precision[free] @ (prior.model.rest_positions - model.rest_positions)
    body_step = np.zeros(len(prior.precision), np.float32)
    body_step[free] = np.linalg.solve(body_hessian + prior.precision[free, free], body_descent + pull)
    return body_step, alone - responses @ body_step[free]


def _on_skin(model: MarkerModel, pose: Pose, vertices: Array, rigid: Array) -> Array:
    """(F, M, 3): the markers as the skin at their `vertices` carries them. The Jacobian stays the `rigid` ones'."""
    skinned = surface().carry(vertices, model.rest_markers, model.joints, pose)
    return rigid + np.float32(CALIBRATION.skin_share) * (vertices[:, None] >= 0) * (skinned - rigid)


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
    neighbour[:, np.setdiff1d(rig.bones("Arm", "UpLeg", "Spine"), model.free[0])] = False  # what is bare stays so
    markers = np.arange(len(own))
    best = np.where(neighbour | (own == np.arange(len(parents))), scatter, np.inf).argmin(1)
    needed = CALIBRATION.reattach_ratio * scatter[markers, model.bones] - CALIBRATION.reattach_margin
    better = may_move & (scatter[markers, best] < needed)
    rest_markers = np.where(better[:, None], centres[markers, best] + model.joints[best], model.rest_markers)
    return MarkerModel(model.joints, np.where(better, best, model.bones), rest_markers.astype(np.float32))
