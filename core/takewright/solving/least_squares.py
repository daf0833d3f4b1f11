"""Robust Gauss-Newton on marker residuals, by iteratively reweighted least squares, batched over frames.

The equations are either built in full, or factorised along the skeleton by a graph from training/graphs/fit.py.
"""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length
from takewright.body import freedoms, rig
from takewright.body.kinematics import Pose
from takewright.runtime.networks import Network
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import SOLVE

_IS_SPINE = np.isin(freedoms.BONES, rig.bones("Spine", "Spine1", "Spine2"))


def marker_weights(residual_rms: Array) -> Array:
    """The inverse variances (M,) of markers whose residuals are usually so many metres."""
    variances = SOLVE.marker_noise**2 + SOLVE.skin_noise * residual_rms
    return (1 / variances).astype(np.float32)


def robust_residuals(targets: Array, markers: Array, weights: Array | float, loss_scale: float) -> tuple[Array, Array]:
    """Whitens the residuals under a pseudo-Huber loss whose pull fades for outliers, as Cauchy's does.

    Args:
        targets: (T, M, 3) the measured markers, NaN where unseen.
        markers: (T, M, 3) the model's.
        weights: inverse variances, (M,) or (T, M).
        loss_scale: metres.

    Returns:
        The square roots of the robust weights (T, M), and the residuals times those (T, 3, M).
    """
    residuals = targets - markers
    size = length(residuals) / loss_scale
    huber = np.sqrt(1 + size * size)
    cauchy = 1 + (size / SOLVE.outlier_scales) ** 2
    sqrt_weights = np.nan_to_num(np.sqrt(weights / (huber * cauchy))).astype(np.float32)
    whitened = np.nan_to_num(residuals) * sqrt_weights[..., None]
    return sqrt_weights, whitened.swapaxes(1, 2)


def normal_equations(jacobian: Array, sqrt_weights: Array, residuals: Array) -> tuple[Array, Array]:
    """Each frame's Gauss-Newton Hessian (T, N, N) and negative gradient (T, N), from `robust_residuals`.

    The `jacobian` (T, 3, M, N) is whitened in place.
    """
    jacobian *= sqrt_weights[:, None, :, None]
    rows = jacobian.reshape(len(jacobian), -1, jacobian.shape[-1])
    hessians = rows.swapaxes(1, 2) @ rows
    descent = residuals.reshape(len(rows), 1, -1) @ rows
    return hessians, descent[:, 0]


def add_diagonal(matrices: Array, values: Array | float) -> None:
    np.einsum("...ii->...i", matrices)[...] += values


@dataclass(frozen=True)
class Factors:
    """The normal equations of T frames as L' D L, over the N degrees of freedom of the whole skeleton."""

    step: Array  # (T, N) their solution
    pivots: Array  # (T, N) D
    gains: Array  # (T, N, 7) where its parent has moved by the screw v, an unknown's step is these times (-v, 1)
    screws: Array  # (N, 6, T)


def eliminate(
    model: MarkerModel, pose: Pose, points: Array, weights: Array, loss_scale: float, descent: Array, diagonal: Array
) -> Factors:
    """Factorises the equations of the markers under the robust loss, the joints' limits and a diagonal prior.

    Args:
        model: the skeleton and its markers.
        pose: the T frames at which to linearise.
        points: (T, M, 3) the measured markers in metres, NaN where unseen.
        weights: (T, M) their inverse variances.
        loss_scale: of the robust loss, in metres.
        descent: (T, unknowns) the prior's negative gradient.
        diagonal: (T, unknowns) or (unknowns,), its Hessian.
    """
    bone_count = len(model.joints)
    _, markers, screws = model.kinematics(pose)
    roots = np.tile(pose.root, len(model.bones)).reshape(points.shape)  # broadcasting over threes is slower
    targets = np.subtract(points, roots, dtype=np.float32)
    unseen = np.isnan(targets)
    targets[unseen] = 0

    def widen(values: Array, blank: float) -> Array:
        """To all degrees of freedom, with `blank` for those that move no marker."""
        whole = np.full((len(pose), freedoms.count(bone_count)), blank, np.float32)
        whole[:, model.unknowns] = values
        return whole

    step, pivots, gains = Network(f"elimination_{bone_count}")(
        markers=markers,
        screws=screws,
        targets=targets,
        weights=weights * ~unseen[..., 0],
        loss=(loss_scale * np.array([1, SOLVE.outlier_scales])) ** -2,
        owners=model.bones == np.arange(bone_count)[:, None],
        levers=SOLVE.spine_lever * _IS_SPINE[: freedoms.count(bone_count)],
        descent=widen(descent, 0),
        diagonal=widen(diagonal, 1),
        stops=widen(model.stops(pose), 0),
    )
    return Factors(step, pivots, gains, screws)
