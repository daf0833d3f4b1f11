"""Bundle adjustment (Triggs et al., 2000) of an actor's joints and marker offsets, together with a few poses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, length, rotate, unrotate
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.calibration.skin import SkinnedModel
from takewright.solving.calibration.stance import add_stance
from takewright.solving.least_squares import add_diagonal, normal_equations, robust_residuals
from takewright.solving.marker_model import MarkerModel
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import CALIBRATION, Stage

_ROUNDING = 3e-6


@dataclass(frozen=True)
class Adjusted:
    """A fitted body, with its markers rigid on the bones, and the poses that were fitted with it."""

    model: MarkerModel
    pose: Pose
    residual_rms: Array  # (M,) metres
    skin_share: float  # of the template's deformation that the markers follow


def adjust(
    prior: BodyPrior, points: Array, guess: Pose, stages: Sequence[Stage], is_planted: Array | None = None
) -> Adjusted:
    """Fits the body and the poses together.

    Args:
        prior: over the body, which starts from its mean.
        points: (F, M, 3) the markers, NaN where unseen.
        guess: the F poses to start from, which are also the mean of the pose prior.
        stages: the schedule.
        is_planted: (F, 2) the feet whose soles are flat on the floor.
    """
    model, pose, share = prior.model, guess, CALIBRATION.skin_share * any(stage.on_skin for stage in stages)
    for stage in stages:
        if stage.reattaches:
            model = _reattached(model, points, pose, ~prior.keeps_bone, stage.reattach_ratio)
        posture = PosePrior.anatomical(model, model.angles(guess))
        posture = replace(posture, precision=CALIBRATION.posture_weight * posture.precision)
        some = slice(None, None, stage.stride if len(pose) >= CALIBRATION.least_poses else 1)
        for loss_scale in stage.loss_scales:
            skinned = SkinnedModel.of(model, prior.vertices, share)
            state = skinned.linearise(pose)
            deformation = skinned.deformation(pose, state.markers) if stage.on_skin else np.zeros_like(state.markers)
            markers = state.markers + np.float32(share) * deformation
            noise = _noise(length(points - markers), loss_scale, stage)
            sqrt_weights, residuals = robust_residuals(points, markers, noise**-2, loss_scale)
            hessians, descent = normal_equations(state.jacobian, sqrt_weights, residuals)
            posture.add_to(hessians, descent, model.angles(pose))
            if is_planted is not None:
                add_stance(model, pose, state, is_planted, hessians, descent)
            add_diagonal(hessians, CALIBRATION.damping + model.limit_damping(pose, descent))
            whitening = _inverse_cholesky(hessians)
            body_jacobian = skinned.body_jacobian(state.rotations[some], deformation[some], stage.holds_joints)
            body_jacobian *= sqrt_weights[some, None, :, None]
            alone = rotate(whitening, descent)
            body_step, alone[some] = _schur_step(
                prior,
                skinned,
                stage,
                body_jacobian,
                state.jacobian[some],
                residuals[some],
                whitening[some],
                alone[some],
            )
            step = unrotate(whitening, alone)
            model, pose = model.at_rest(model.rest_positions + body_step[:-1]), model.stepped(pose, step)
            share = float(np.clip(share + body_step[-1], 0, 1)) * stage.on_skin
    if share:
        model = SkinnedModel.of(model, prior.vertices, share).made_rigid(pose)
    squares = np.minimum(length(points - model.markers(pose)), CALIBRATION.largest_residual) ** 2
    variances = (np.nansum(squares, axis=0) + CALIBRATION.noise**2) / (np.isfinite(squares).sum(0) + 1)
    return Adjusted(model, pose, np.sqrt(variances), share)


def _noise(misses: Array, loss_scale: float, stage: Stage) -> float:
    """What a marker is taken to err by. Where the skin model explains the `misses` (F, M), the markers count more."""
    usual = max(CALIBRATION.noise, loss_scale / 2)
    if not stage.on_skin:
        return usual
    return usual * float(
        np.clip((np.nanmedian(misses) / CALIBRATION.usual_miss) ** 2, CALIBRATION.least_noise_share, stage.most_noise)
    )


def _inverse_cholesky(hessians: Array) -> Array:
    """In single precision, the Hessians' own inverses are too coarse to keep the Schur complement positive."""
    from scipy.linalg.lapack import dtrtri  # slow to import

    # The diagonal grows by more than their rounding error, so that they are always positive definite.
    factors = np.linalg.cholesky(hessians * (1 + _ROUNDING * np.eye(hessians.shape[-1])))
    return np.array([dtrtri(factor, lower=True)[0] for factor in factors], np.float32)


def _schur_step(
    prior: BodyPrior,
    model: SkinnedModel,
    stage: Stage,
    body_jacobian: Array,
    pose_jacobian: Array,
    residuals: Array,
    whitening: Array,
    alone: Array,
) -> tuple[Array, Array]:
    """The step of the body, with the skin's share last, and of each pose. The Schur complement eliminates the poses.

    The poses' steps are whitened, and `alone` is what they would be if the body stayed as it is.
    """
    frames, free = len(residuals), slice(model.joints.size * stage.holds_joints, None)
    rows: Array = body_jacobian.reshape(frames, -1, body_jacobian.shape[-1])
    coupling = pose_jacobian.reshape(*rows.shape[:2], -1).swapaxes(1, 2) @ rows
    responses = whitening @ coupling
    rows, coupling = rows.reshape(-1, rows.shape[-1]), responses.reshape(-1, rows.shape[-1])
    frame_weight = min(stage.independent_poses / frames, 1)
    body_hessian = frame_weight * (rows.T @ rows - coupling.T @ coupling)
    body_descent = frame_weight * (residuals.ravel() @ rows - alone.ravel() @ coupling)
    precision = np.pad(prior.precision, (0, 1))
    precision[-1, -1] = CALIBRATION.skin_share_deviation**-2
    pull = (
        precision[free] @ np.r_[prior.model.rest_positions - model.rest_positions, CALIBRATION.skin_share - model.share]
    )
    body_step = np.zeros(len(precision), np.float32)
    body_step[free] = np.linalg.solve(body_hessian + precision[free, free], body_descent + pull)
    return body_step, alone - responses @ body_step[free]


def _reattached(model: MarkerModel, points: Array, pose: Pose, may_move: Array, ratio: float) -> MarkerModel:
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
    needed = ratio * scatter[markers, model.bones] - CALIBRATION.reattach_margin
    better = may_move & (scatter[markers, best] < needed)
    rest_markers = np.where(better[:, None], centres[markers, best] + model.joints[best], model.rest_markers)
    return MarkerModel(model.joints, np.where(better, best, model.bones), rest_markers.astype(np.float32))
