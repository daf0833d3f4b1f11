"""Brings a smooth, thinly sampled solution up to the take's rate, and fits each frame exactly."""

from functools import partial

import numpy as np

from takewright.arrays import Array, rotate, unrotate
from takewright.body.kinematics import Pose
from takewright.maths.rotations import frame_from
from takewright.runtime.threads import by_pieces, in_parallel, spans
from takewright.solving.least_squares import add_diagonal, normal_equations, robust_residuals
from takewright.solving.marker_model import ROOT, MarkerModel
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import SOLVE


def interpolate(pose: Pose, known: Array, wanted: Array, smooth: bool = True) -> Pose:
    """The pose at frames `wanted`, from that at frames `known`: along Hermite cubics, or else straight."""
    values = np.c_[pose.root, pose.root_rotation.reshape(-1, 9), pose.angles.reshape(len(pose), -1)]
    if len(known) == 1:
        return pose[np.zeros(len(wanted), int)]
    slopes = np.gradient(values, known, axis=0).astype(np.float32) if smooth else None
    return Pose(*by_pieces(lambda span: _between(values, slopes, known, wanted[span]), len(wanted)))


def _between(values: Array, slopes: Array | None, known: Array, wanted: Array) -> tuple[Array, Array, Array]:
    at = np.clip(np.searchsorted(known, wanted, "right") - 1, 0, len(known) - 2)
    width = (known[at + 1] - known[at])[:, None].astype(np.float32)
    along = np.clip((wanted - known[at])[:, None] / width, 0, 1).astype(np.float32)
    rise = values[at + 1] - values[at]
    result = values[at] + along * rise
    if slopes is not None:
        result += (
            along * (1 - along) * ((1 - along) * (width * slopes[at] - rise) - along * (width * slopes[at + 1] - rise))
        )
    root_rotation = result[:, 3:12].reshape(-1, 3, 3)
    return (
        result[:, :3],
        frame_from(root_rotation[..., 0], root_rotation[..., 1]),
        result[:, 12:].reshape(len(wanted), -1, 3),
    )


def fit_frames(
    model: MarkerModel, smooth: Pose, points: Array, weights: Array, rate: float, trust: Array | None = None
) -> Pose:
    """The poses near `smooth` that best fit `points` (T, M, 3), whose inverse variances are `weights` (M,).

    `trust` (T, M) scales those, from 1 for a measured sample down to 0.
    """
    targets, sample_weights = _with_stand_ins(model, smooth, points, rate)
    if trust is not None:
        sample_weights = np.where(
            (trust > 0) & np.isfinite(points[..., 0]), np.maximum(trust, SOLVE.stand_in_weight), sample_weights
        )
    sample_weights *= weights
    pose, prior = smooth.copy(), PosePrior.anatomical(model, model.angles(smooth))
    pending = np.arange(len(pose))
    for _ in range(SOLVE.most_steps):
        work = partial(_step, model, pose, targets, sample_weights, prior)
        sizes = np.concatenate(list(in_parallel(work, [pending[span] for span in spans(len(pending), 128)])))
        if not len(pending := pending[sizes > SOLVE.converged_step]):
            break
    return pose


def _step(model: MarkerModel, whole: Pose, targets: Array, weights: Array, prior: PosePrior, frames: Array) -> Array:
    """Moves these frames of `whole`, and says how far."""
    pose = whole[frames]
    state = model.linearise(pose)
    hessians, descent = normal_equations(
        state.jacobian, *robust_residuals(targets[frames], state.markers, weights[frames], SOLVE.frame_loss_scale)
    )
    precision = prior.precision + SOLVE.frame_deviation**-2 * np.eye(len(prior.precision), dtype=np.float32)
    PosePrior(prior.mean[frames], precision).add_to(hessians, descent, model.angles(pose))
    add_diagonal(hessians, SOLVE.frame_damping + model.limit_damping(pose, descent))
    step = np.linalg.solve(hessians, descent[..., None])[..., 0]
    whole[frames] = model.stepped(pose, step)
    return np.abs(step[:, ROOT:]).max(1, initial=0)


def _with_stand_ins(model: MarkerModel, pose: Pose, points: Array, rate: float) -> tuple[Array, Array]:
    """The markers with every gap filled from the smooth solution, and each sample's weight from 0 to 1.

    A stand-in starts and ends exactly where the real marker does, so that nothing jumps as it vanishes or returns.
    """
    targets, sample_weights = points.copy(), np.ones(points.shape[:2], np.float32)
    seen = np.isfinite(points[..., 0])
    if seen.all():
        return targets, sample_weights

    def posed(span: slice) -> tuple[Array, Array]:
        rotations, positions = pose[span].world(model.joints)
        return rotations, model.place(rotations, positions)

    rotations, markers = by_pieces(posed, len(pose))
    for marker in np.flatnonzero(~seen.all(0)):
        hidden, shown = np.flatnonzero(~seen[:, marker]), np.flatnonzero(seen[:, marker])
        bone_rotations, residual, memory = (
            rotations[:, model.bones[marker]],
            np.zeros((len(hidden), 3)),
            np.zeros(len(hidden)),
        )
        if len(shown):
            after = np.searchsorted(shown, hidden)
            edges = shown[np.stack([after - 1, after]).clip(0, len(shown) - 1)]
            apart = np.abs(edges - hidden)
            shares = np.exp(-apart / (SOLVE.stand_in_memory * rate)) * apart[::-1] / apart.sum(0)
            residuals = unrotate(bone_rotations[edges], points[edges, marker] - markers[edges, marker])
            residual, memory = (shares[..., None] * residuals).sum(0), shares.sum(0)
        targets[hidden, marker] = markers[hidden, marker] + rotate(bone_rotations[hidden], residual)
        sample_weights[hidden, marker] = SOLVE.stand_in_weight + (1 - SOLVE.stand_in_weight) * memory**2
    return targets, sample_weights
