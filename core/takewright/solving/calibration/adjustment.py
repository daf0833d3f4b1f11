"""Bundle adjustment (Triggs et al., 2000) of an actor's joints and marker offsets, together with a few poses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, length, rotate, unrotate
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.maths.statistics import known_median
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.calibration.posture import Stances, posture_equations
from takewright.solving.calibration.skin import SkinnedModel
from takewright.solving.least_squares import add_diagonal, normal_equations, robust_residuals
from takewright.solving.marker_model import MarkerModel
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import CALIBRATION, SOLVE, Stage

_ROUNDING = 3e-6


@dataclass(frozen=True)
class Adjusted:
    """A fitted body, with its markers rigid on the bones, and the poses that were fitted with it."""

    model: MarkerModel
    pose: Pose
    residual_rms: Array  # (M,) metres
    skin_share: float  # of the template's deformation that the markers follow


def adjust(
    prior: BodyPrior, points: Array, guess: Pose, stages: Sequence[Stage], stances: Stances | None = None
) -> Adjusted:
    """Fits the body and the poses together.

    Args:
        prior: over the body, which starts from its mean.
        points: (F, M, 3) the markers, NaN where unseen.
        guess: the F poses to start from, which also say how the pose is likely to vary.
        stages: the schedule.
        stances: of the frames. With them, the usual posture is evidence too.
    """
    model, pose = prior.model, guess
    share = CALIBRATION.skin_share if stages[0].on_skin else 0.0
    for stage in stages:
        if stage.reattach_ratio:
            before = model.rest_markers
            model = _reattach_markers(model, points, pose, ~prior.keeps_bone, stage.reattach_ratio)
            prior = prior.without_places(length(model.rest_markers - before) > CALIBRATION.near_joint)
        pose_prior = PosePrior.anatomical(model, model.angles(guess))
        pose_prior = replace(pose_prior, precision=CALIBRATION.pose_prior_weight * pose_prior.precision)
        for loss_scale in stage.loss_scales:
            if not stage.trusts_guess:
                pose_prior = pose_prior.centred_on(model.angles(pose))
            skinned = SkinnedModel.of(model, prior.vertices, share)
            body_step, pose_step = _find_step(prior, pose_prior, skinned, pose, points, stances, stage, loss_scale)
            pose = model.stepped(pose, pose_step)
            model = model.at_rest(model.rest_positions + body_step[:-1])
            share = float(np.clip(share + body_step[-1], 0, 1)) if stage.on_skin else 0.0
    if share:
        model = SkinnedModel.of(model, prior.vertices, share).to_rigid(pose)
    squares = np.minimum(length(points - model.markers(pose)), CALIBRATION.largest_residual) ** 2
    # One made-up sample keeps a marker that is seldom seen from seeming exact.
    variances = (np.nansum(squares, axis=0) + CALIBRATION.noise**2) / (np.isfinite(squares).sum(0) + 1)
    return Adjusted(model, pose, np.sqrt(variances), share)


def _find_step(
    prior: BodyPrior,
    pose_prior: PosePrior,
    model: SkinnedModel,
    pose: Pose,
    points: Array,
    stances: Stances | None,
    stage: Stage,
    loss_scale: float,
) -> tuple[Array, Array]:
    """The Gauss-Newton step of the body, with the skin's share last, and that of the poses (F, unknowns)."""
    state = model.linearise(pose)
    deformation = model.deformation(pose, state.markers) if stage.on_skin else np.zeros_like(state.markers)
    markers = state.markers + np.float32(model.share) * deformation
    noise = _estimate_noise(points - markers, loss_scale, stage)
    sqrt_weights, residuals = robust_residuals(points, markers, noise**-2, loss_scale)

    # Each pose's own equations, and its whitened step if the body stayed as it is.
    hessians, descent = normal_equations(state.jacobian, sqrt_weights, residuals)
    pose_prior.add_to(hessians, descent, model.angles(pose))
    add_diagonal(hessians, SOLVE.damping + model.limit_damping(pose, descent))
    whitening = _invert_cholesky(hessians)
    pose_steps = rotate(whitening, descent)

    # The body's equations, from which the Schur complement eliminates the poses.
    some = slice(None, None, stage.stride if len(pose) >= CALIBRATION.least_poses else 1)
    jacobian = model.body_jacobian(state.rotations[some], deformation[some], sqrt_weights[some], stage.holds_joints)
    mixed = jacobian.transposed_times(state.jacobian[some])
    responses = whitening[some] @ mixed.swapaxes(1, 2)  # of the poses' steps to the body's
    coupling = responses.reshape(-1, jacobian.columns)
    pulls = jacobian.transposed_times(residuals[some, ..., None]).sum(0)[:, 0]
    frame_weight = min(stage.independent_poses / len(responses), 1)
    body_hessian = frame_weight * (jacobian.hessian() - coupling.T @ coupling)
    body_descent = frame_weight * (pulls - pose_steps[some].ravel() @ coupling)

    if stances:
        posture_rows, sides = posture_equations(model, pose[some], state[some], stances[some])
        whitened_rows = (whitening[some] @ posture_rows.transpose(1, 2, 0)).reshape(-1, len(sides)).T
        # The posture moves the body alone. Each pose stays the best fit to its markers, as it will be in a solve.
        rows = -whitened_rows @ coupling
        sides -= whitened_rows @ pose_steps[some].ravel()
        body_hessian += rows.T @ rows
        body_descent += sides @ rows

    precision = np.pad(prior.precision, (0, 1))
    precision[-1, -1] = CALIBRATION.skin_share_deviation**-2
    to_prior = np.r_[prior.model.rest_positions - model.rest_positions, CALIBRATION.skin_share - model.share]
    free = slice(-jacobian.columns, None)
    body_step = np.zeros(len(precision), np.float32)
    body_step[free] = np.linalg.solve(body_hessian + precision[free, free], body_descent + precision[free] @ to_prior)
    pose_steps[some] -= responses @ body_step[free]
    return body_step, unrotate(whitening, pose_steps)


def _estimate_noise(misses: Array, loss_scale: float, stage: Stage) -> float:
    """The metres that a marker errs by. Where the skin model explains the `misses` (F, M, 3), markers count more."""
    usual = max(CALIBRATION.noise, loss_scale / 2)
    if not stage.on_skin:
        return usual
    factor = known_median(length(misses).ravel()) / CALIBRATION.usual_miss
    return usual * float(np.clip(factor, CALIBRATION.least_noise_share, stage.most_noise))


def _invert_cholesky(hessians: Array) -> Array:
    """In single precision, the Hessians' own inverses are too coarse to keep the Schur complement positive."""
    from scipy.linalg.lapack import strtri  # slow to import

    # The diagonal grows by more than their rounding error, so that they are always positive definite.
    factors = np.linalg.cholesky(hessians * (1 + _ROUNDING * np.eye(hessians.shape[-1])))
    # LAPACK reads by columns, so it takes the transposes without a copy.
    return np.array([strtri(factor.T, overwrite_c=True)[0].T for factor in factors.astype(np.float32)])


def _reattach_markers(model: MarkerModel, points: Array, pose: Pose, may_move: Array, ratio: float) -> MarkerModel:
    """A marker moves to the bone above or below if that one plainly carries it better."""
    bones = np.arange(len(model.joints))
    own = model.bones[:, None]
    is_option = (rig.PARENTS[bones] == own) | (rig.PARENTS[own] == bones)  # (M, J)
    # If an arm always hangs, a marker behind it looks like one on the ribs.
    is_option[:, rig.bones("Arm")] |= own == rig.INDEX["Spine2"]
    toes = rig.bones("ToeBase")  # they cannot carry a heel's marker, however well that would fit
    is_option[:, toes] &= model.rest_markers[:, None, 1] < model.joints[toes, 1] + CALIBRATION.near_joint
    # On the forearm, an elbow's marker would twist with the wrist, and leave the upper arm's twist open.
    elbows = rig.bones("ForeArm")
    is_option[:, elbows] &= length(model.rest_markers[:, None] - model.joints[elbows]) > CALIBRATION.near_joint
    limbs = rig.bones("Arm", "UpLeg", "Spine")
    is_option[:, limbs] &= model.is_marked[limbs]  # what is bare stays so
    is_option |= own == bones

    rotations, positions = pose.world(model.joints)
    carried, carriers = np.nonzero(is_option)
    local = unrotate(rotations[:, carriers], points[:, carried] - positions[:, carriers])
    counts = np.maximum(np.isfinite(local[..., 0]).sum(0), 1)
    centres = np.zeros((*is_option.shape, 3))
    centres[is_option] = np.nansum(local, axis=0) / counts[:, None]
    scatter = np.full(is_option.shape, np.inf)
    scatter[is_option] = np.nansum(length(local - centres[is_option]), axis=0) / counts

    markers = np.arange(len(own))
    best = scatter.argmin(1)
    needed = ratio * scatter[markers, model.bones] - CALIBRATION.reattach_margin
    moves = may_move & (scatter[markers, best] < needed)
    rest_markers = np.where(moves[:, None], centres[markers, best] + model.joints[best], model.rest_markers)
    return MarkerModel(model.joints, np.where(moves, best, model.bones), rest_markers.astype(np.float32))
