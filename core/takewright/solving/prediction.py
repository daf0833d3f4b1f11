"""Where the skeleton puts every marker in single frames, and how sure it is."""

import numpy as np

from takewright.arrays import Array
from takewright.body.kinematics import Pose
from takewright.runtime.threads import in_parallel, spans
from takewright.solving.actor import Actor
from takewright.solving.least_squares import add_diagonal, normal_equations, robust_residuals
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import SOLVE


def predict_markers(actor: Actor, points: Array, guess: Pose) -> tuple[Array, Array]:
    """Positions (F, M, 3) and covariances (F, M, 3, 3) of all the markers, given those seen in `points`.

    Each frame is fitted from its `guess`, and the posterior is by Laplace's approximation. Units are metres.
    """
    pieces = in_parallel(lambda span: _predict(actor, points[span], guess[span]), spans(len(points), 96))
    positions, covariances = zip(*pieces, strict=True)
    return np.concatenate(positions), np.concatenate(covariances)


def _predict(actor: Actor, points: Array, pose: Pose) -> tuple[Array, Array]:
    model = actor.model
    prior = PosePrior.anatomical(model, model.angles(pose))
    variances = (SOLVE.prediction_noise**2 + 0.5 * actor.residual_rms**2).astype(np.float32)
    for loss_scale in SOLVE.prediction_loss_scales:
        state = model.linearise(pose)
        sqrt_weights, residuals = robust_residuals(points, state.markers, 1 / variances, loss_scale)
        hessians, descent = normal_equations(state.jacobian.copy(), sqrt_weights, residuals)
        prior.add_to(hessians, descent, model.angles(pose))
        add_diagonal(hessians, SOLVE.damping)
        step = np.linalg.solve(hessians, descent[..., None])[..., 0]
        pose = model.stepped(pose, step)
    # The pose's covariance is the inverse Hessian, which the Jacobian carries to each marker.
    jacobian = state.jacobian
    rows = jacobian.reshape(len(pose), -1, len(model.unknowns))
    carried = (rows @ np.linalg.inv(hessians)).reshape(jacobian.shape)
    covariances = carried.swapaxes(1, 2) @ jacobian.transpose(0, 2, 3, 1)
    add_diagonal(covariances, variances[:, None])
    return model.markers(pose), covariances
