"""Where the skeleton puts every marker in single frames, and how sure it is."""

from functools import partial

import numpy as np

from takewright.arrays import Array
from takewright.body.kinematics import Pose
from takewright.runtime.threads import in_parallel, spans
from takewright.solving.actor import Actor
from takewright.solving.marker_model import add_diagonal, normal_equations, weighted_misses
from takewright.solving.pose_prior import PosePrior

_SOFTNESS = (0.04, 0.02, 0.012, 0.012)  # of each step


def predict_markers(actor: Actor, points: Array, guess: Pose) -> tuple[Array, Array]:
    """Positions (F, M, 3) and covariances (F, M, 3, 3) of all the markers, given those seen in `points`."""
    pieces = in_parallel(partial(_predict, actor, points, guess), spans(len(points), 96))
    positions, covariances = zip(*pieces, strict=True)
    return np.concatenate(positions), np.concatenate(covariances)


def _predict(actor: Actor, points: Array, guess: Pose, span: slice) -> tuple[Array, Array]:
    model, pose = actor.model, guess[span]
    prior = PosePrior.anatomical(model, model.angles(pose))
    variances = (0.003**2 + 0.5 * actor.residual_rms**2).astype(np.float32)
    for softness in _SOFTNESS:
        state = model.linearise(pose)
        jacobian = state.jacobian.copy()
        matrices, descent = normal_equations(
            state.jacobian, *weighted_misses(points[span], state.markers, 1 / variances, softness)
        )
        prior.add_to(matrices, descent, model.angles(pose))
        add_diagonal(matrices, 2)
        pose = model.stepped(pose, np.linalg.solve(matrices, descent[..., None])[..., 0])
    spread = (jacobian.reshape(len(pose), -1, matrices.shape[-1]) @ np.linalg.inv(matrices)).reshape(jacobian.shape)
    covariances = spread.swapaxes(1, 2) @ jacobian.transpose(0, 2, 3, 1)
    add_diagonal(covariances, variances[:, None])
    return model.markers(pose), covariances
