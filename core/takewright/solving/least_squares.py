"""Robust Gauss-Newton on marker residuals, by iteratively reweighted least squares, batched over frames."""

import numpy as np

from takewright.arrays import Array, length
from takewright.solving.settings import SOLVE


def marker_weights(residual_rms: Array) -> Array:
    """The inverse variances (M,) of markers whose residuals are usually so many metres."""
    return (1 / (SOLVE.marker_noise**2 + SOLVE.skin_noise * residual_rms)).astype(np.float32)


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
    robust = weights / (np.sqrt(1 + size * size) * (1 + (size / SOLVE.outlier_scales) ** 2))
    sqrt_weights = np.nan_to_num(np.sqrt(robust)).astype(np.float32)
    return sqrt_weights, (np.nan_to_num(residuals) * sqrt_weights[..., None]).swapaxes(1, 2)


def normal_equations(jacobian: Array, sqrt_weights: Array, residuals: Array) -> tuple[Array, Array]:
    """Each frame's Gauss-Newton Hessian (T, N, N) and negative gradient (T, N), from `robust_residuals`.

    The `jacobian` (T, 3, M, N) is whitened in place.
    """
    jacobian *= sqrt_weights[:, None, :, None]
    rows = jacobian.reshape(len(jacobian), -1, jacobian.shape[-1])
    return rows.swapaxes(1, 2) @ rows, (residuals.reshape(len(rows), 1, -1) @ rows)[:, 0]


def add_diagonal(matrices: Array, values: Array | float) -> None:
    np.einsum("...ii->...i", matrices)[...] += values
