"""Each frame's Gauss-Newton step, by elimination along the skeleton. Its graph is in training/graphs/fit.py."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.body import freedoms
from takewright.body.kinematics import Pose
from takewright.runtime.networks import Network
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import SOLVE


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
    count = len(model.joints)
    _, markers, screws = model.kinematics(pose)
    targets = np.subtract(points, pose.root[:, None], dtype=np.float32)
    unseen = np.isnan(targets)
    targets[unseen] = 0
    terms = np.zeros((3, len(pose), freedoms.count(count)), np.float32)
    terms[1] = 1  # for the angles that move no marker
    for whole, own in zip(terms, (descent, diagonal, model.stops(pose)), strict=True):
        whole[:, model.unknowns] = own
    step, pivots, gains = Network(f"elimination_{count}")(
        markers=markers,
        screws=screws,
        targets=targets,
        weights=weights * ~unseen[..., 0],
        loss=(loss_scale * np.array([1, SOLVE.outlier_scales])) ** -2,
        owners=model.bones == np.arange(count)[:, None],
        descent=terms[0],
        diagonal=terms[1],
        stops=terms[2],
    )
    return Factors(step, pivots, gains, screws)
