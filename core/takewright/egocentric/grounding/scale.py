"""By what factor the camera's path is too large."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, unit
from takewright.egocentric.joints import FEET
from takewright.egocentric.prior.encoder import Posterior
from takewright.egocentric.prior.features import Observations

ROLL = 0.025  # the share of the body's travel that a planted foot rolls along
# The encoder's share in the feet steadies them but brings in its habits, which unlike noise do not average out.
_BELIEVED, _HALVING_WALK = 0.6, 15.0  # that share, and the metres walked that halve it
_ALONG_RAY = 0.25  # the weight of movement along the viewing ray, which is seen worst
_INERTIA = 1e-4  # square metres of agreement that are taken for granted, so that no evidence changes nothing
_LARGEST = 4.0  # factor that one look at the feet may claim


def error_by_encoder(posterior: Posterior, tracked: Array, sigma: float) -> float:
    """Sound from any start, but biased on unfamiliar motion.

    Each window's verdict leans towards no error by the doubt that it was told of, which is mostly taken out.
    """
    trust, precision = tracked[posterior.windows].mean(1) ** 4 + 1e-6, np.maximum(posterior.scale_sigmas**-2, sigma**-2)
    return float(np.exp((trust * precision) @ posterior.scale_errors / (trust @ (precision - 0.5 * sigma**-2))))


def error_by_feet(observations: Observations, posterior: Posterior, tracked: Array) -> float:
    """Seen from the camera, a planted foot moves back by as much as the camera moves on."""
    eyes = observations.positions[:, None]
    walked = length(np.diff(observations.positions, axis=0)) @ (posterior.planted.max(1) * tracked)[1:]
    believed = _BELIEVED / (1 + walked / _HALVING_WALK)
    feet = ((1 - believed) * observations.relative + believed * (posterior.joints - eyes))[:, FEET]
    ahead, back = (np.diff(gaussian_filter1d(path, 1, axis=0, mode="nearest"), axis=0) for path in (eyes, -feet))
    weight = (
        posterior.planted**1.5
        * (np.nan_to_num(observations.confidence, nan=1) * observations.seen)[:, FEET]
        * tracked[:, None]
    )
    weight = np.minimum(weight[1:], weight[:-1]) + 1e-9
    rays = unit(feet[1:])
    across = ahead - (1 - _ALONG_RAY) * rays * (rays * ahead).sum(-1, keepdims=True)
    shown, claimed, weights = (across * back).sum(-1), (across * ahead).sum(-1), weight
    for _ in range(4):
        share = ((weights * shown).sum() + _INERTIA) / ((weights * claimed).sum() + _INERTIA)
        slips = length(back - share * ahead)
        usual = np.exp(np.average(np.log(slips + 1e-5), weights=weight))
        weights = weight / (1 + (slips / (2 * usual)) ** 2)
    return float((1 - ROLL) / np.clip(share, 1 / _LARGEST, _LARGEST))
