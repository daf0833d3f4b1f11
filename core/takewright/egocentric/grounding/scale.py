"""By what factor the camera's path is too large, and how sure that is. Errors are logs of that factor."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, unit
from takewright.egocentric.grounding.drift import explores, local_sums
from takewright.egocentric.joints import ANKLES, FEET
from takewright.egocentric.prior.encoder import Posterior
from takewright.egocentric.prior.features import RATE, Observations
from takewright.egocentric.settings import SCALE


class Estimate(NamedTuple):
    error: float
    sigma: float


def by_encoder(posterior: Posterior, tracked: Array, sigma: float) -> Estimate:
    """From the feet, the head's height and its bounce together. Sound from any start, but biased on unfamiliar motion.

    Each window's answer leans towards no error by the prior `sigma` that it was given, which is mostly taken out.
    """
    weights = tracked[posterior.windows].mean(1) ** 4 + 1e-6
    precision = np.maximum(posterior.scale_sigmas**-2, sigma**-2)
    error = (weights * precision) @ posterior.scale_errors / (weights @ (precision - 0.5 * sigma**-2))
    return Estimate(float(error), float(np.average(precision, weights=weights) ** -0.5))


def by_feet(observations: Observations, posterior: Posterior, tracked: Array) -> tuple[Estimate | None, Array | float]:
    """Seen from the camera, a planted foot moves back by as much as the camera moves on. By robust regression.

    Also (T,) how the error drifts about its mean.
    """
    if not observations.has(ANKLES):
        return None, 0.0
    eyes = observations.positions[:, None]
    walked = length(np.diff(observations.positions, axis=0)) @ (posterior.planted.max(1) * tracked)[1:]
    denoised = SCALE.denoised / (1 + walked / SCALE.halving_walk)
    feet = ((1 - denoised) * np.nan_to_num(observations.relative) + denoised * (posterior.joints - eyes))[:, FEET]
    ahead, back = (np.diff(gaussian_filter1d(path, 1, axis=0, mode="nearest"), axis=0) for path in (eyes, -feet))
    confidence = np.nan_to_num(observations.confidence, nan=1) * observations.seen
    prior = posterior.planted**1.5 * confidence[:, FEET] * tracked[:, None]
    prior = weights = np.minimum(prior[1:], prior[:-1]) + 1e-9
    rays = unit(feet[1:])
    across = ahead - (1 - SCALE.along_ray) * rays * (rays * ahead).sum(-1, keepdims=True)
    products = np.stack([(across * back).sum(-1), (across * ahead).sum(-1)], -1)
    for _ in range(4):
        sums = (weights[..., None] * products).sum(1)
        shown, claimed = sums.sum(0) + SCALE.inertia
        slips = length(back - shown / claimed * ahead)
        usual = np.exp(np.average(np.log(slips + 1e-5), weights=prior))
        weights = prior / (1 + (slips / (2 * usual)) ** 2)
    error = _log_error(shown / claimed)
    seconds = np.add.reduceat(sums @ [1, -shown / claimed], np.arange(0, len(sums), round(RATE / 2)))
    estimate = Estimate(float(error), float((length(seconds) + SCALE.inertia) / max(shown, SCALE.inertia)))
    if not explores(observations.positions):
        return estimate, 0.0
    local = local_sums(np.pad(sums, [(0, 1), (0, 0)])) + SCALE.drift_inertia * np.array([shown / claimed, 1])
    return estimate, _log_error(local[:, 0] / local[:, 1]) - error


def _log_error(share: Array) -> Array:
    return np.log((1 - SCALE.foot_roll) / np.clip(share, 1 / SCALE.largest, SCALE.largest))


def fused(encoder: Estimate, feet: Estimate | None, posterior: Posterior) -> Estimate:
    """The feet are the more exact, but only as far as the estimator shows the whole of their swing."""
    if feet is None:
        return encoder
    swing_sigma = SCALE.swing_share * posterior.swing_sigmas.mean()
    share = encoder.sigma**2 / (encoder.sigma**2 + feet.sigma**2 + swing_sigma**2)
    apart = feet.error - encoder.error
    sigma = SCALE.calibration * np.sqrt(encoder.sigma**2 + (apart / 2) ** 2 + swing_sigma**2)
    return Estimate(encoder.error + share * apart, float(sigma))
