"""Where the skeleton puts every marker in single frames, and how sure it is."""

from functools import partial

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
    pieces = in_parallel(partial(_predict, actor, points, guess), spans(len(points), 96))
    positions, covariances = zip(*pieces, strict=True)
    return np.concatenate(positions), np.concatenate(covariances)


def _predict(actor: Actor, points: Array, guess: Pose, span: slice) -> tuple[Array, Array]:
    model, pose = actor.model, guess[span]
    prior = PosePrior.anatomical(model, model.angles(pose))
    variances = (SOLVE.prediction_noise**2 + 0.5 * actor.residual_rms**2).astype(np.float32)
    for loss_scale in SOLVE.prediction_loss_scales:
        state = model.linearise(pose)
        jacobian = state.jacobian.copy()
        hessians, descent = normal_equations(
            state.jacobian, *robust_residuals(points[span], state.markers, 1 / variances, loss_scale)
        )
        prior.add_to(hessians, descent, model.angles(pose))
        add_diagonal(hessians, SOLVE.prediction_damping)
        pose = model.stepped(pose, np.linalg.solve(hessians, descent[..., None])[..., 0])
    spread = (jacobian.reshape(len(pose), -1, hessians.shape[-1]) @ np.linalg.inv(hessians)).reshape(jacobian.shape)
    covariances = spread.swapaxes(1, 2) @ jacobian.transpose(0, 2, 3, 1)
    add_diagonal(covariances, variances[:, None])
    return model.markers(pose), covariances
