"""What the optimiser asks of the motion, frame by frame. The energy itself is in `training/egocentric/energy.py`."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, unit
from takewright.egocentric.joints import (
    ANKLES,
    COUNT,
    FEET,
    LIMB_BONES,
    OPPOSITE,
    PARENTS,
    SHOULDERS,
    bone_lengths,
    bone_vectors,
)
from takewright.egocentric.prior.encoder import Posterior
from takewright.egocentric.prior.features import EgoObservations
from takewright.egocentric.settings import DRIFT, ENERGY, FLOOR
from takewright.maths.series import smoothstep

_ALL = 3 * COUNT
# The inputs of the energy, and how many numbers each has in a frame.
TERMS = {
    "cosines": _ALL,  # these three carry the decoder's poses into the world
    "sines": _ALL,
    "origins": _ALL,
    "observed": _ALL,  # the given joints
    "rays": _ALL,  # and the directions in which they were seen
    "ray_discounts": COUNT,  # the share of a squared residual along the ray that does not count
    "loss_precisions": COUNT,  # the inverse square of the Cauchy loss's scale
    "data_weights": COUNT,
    "means": _ALL,  # the encoder's joints, with planted feet drawn to the floor
    "precisions": _ALL,
    "bones": _ALL - 3,  # the encoder's bones: its errors run down a limb, so a pull should move the whole of one
    "bone_weights": COUNT - 1,
    "lengths": COUNT - 1,
    "length_weights": COUNT - 1,
    "velocity_weights": _ALL,  # against the step to the next frame
    "acceleration_weights": _ALL,  # against the second difference
}
LENS_TERMS = {
    "camera": _ALL,  # its position
    "to_column": _ALL,  # from a direction in the world to its offset from the detection, in the heatmap's spreads
    "to_row": _ALL,
    "peaks": COUNT,
}
_RIGID_BONES = [*LIMB_BONES, 9, 13]  # the last two are the feet


def weigh_data(observations: EgoObservations, posterior: Posterior) -> float:
    """The given joints' weight, as a multiple of the encoder's. The less it corrects in them, the more they weigh.

    Joints that come without shoulders are a headset's or a tracker's, which measure and do not guess.
    """
    if not observations.has(SHOULDERS):
        return ENERGY.most_weight
    apart = np.median(length(observations.world - posterior.joints)[observations.seen])
    apart = np.clip(apart, 1e-6, ENERGY.clean)  # so they never weigh less than the encoder
    return float(min((ENERGY.clean / apart) ** 6, ENERGY.most_weight))


def build_terms(
    observations: EgoObservations, posterior: Posterior, tracked: Array, heights: Array
) -> dict[str, Array]:
    """(frames, width) for each of `TERMS`. The floor is at zero, and flat feet are `heights` (4,) above it."""
    joints, errors, headings = posterior.joints, posterior.errors, posterior.headings
    seen = observations.seen
    weight = weigh_data(observations, posterior)
    prior_share = 1 / (1 + weight * seen)  # clean input is not to be smoothed
    bone_share = np.maximum(prior_share[:, 1:], prior_share[:, PARENTS[1:]])
    confidence = seen * np.nan_to_num(observations.confidence, nan=1)
    confidence /= max(confidence.sum() / max(seen.sum(), 1), 1e-3)

    planted = _weigh_contacts(observations, posterior) * tracked[:, None] * prior_share[:, FEET]
    above = joints[:, FEET, 2] - heights
    pull = _pull_to_floor(above, planted, prior_share[:, FEET])
    precisions = np.repeat(errors[..., None] ** -2, 3, -1)
    precisions[:, FEET, 2] += pull
    means = joints.copy()
    means[:, FEET, 2] -= above * pull / precisions[:, FEET, 2]
    velocity_weights = np.zeros_like(precisions)
    velocity_weights[:-1, FEET] = (np.minimum(planted[1:], planted[:-1]) / ENERGY.slide**2)[..., None]

    usual_lengths = np.median(bone_lengths(joints), axis=0)
    is_rigid = np.isin(np.arange(COUNT - 1), _RIGID_BONES)
    allowed_bends = ENERGY.bend + _measure_bends(joints)
    return flatten_terms(
        len(joints),
        cosines=np.stack([headings[:, 0, 0], headings[:, 0, 0], headings[:, 2, 2]], -1)[:, None],
        sines=headings[:, 1:2, :1],
        origins=posterior.origins[:, None],
        observed=np.where(seen[..., None], observations.world, joints),
        rays=unit(np.nan_to_num(observations.relative)),
        ray_discounts=np.array(1 - ENERGY.along_ray**-2),
        loss_precisions=(ENERGY.loss_scale * errors) ** -2,
        data_weights=ENERGY.loss_scale**2 * weight * confidence,
        means=means,
        precisions=precisions,
        bones=bone_vectors(joints),
        bone_weights=bone_share * (ENERGY.stiffness * np.sqrt(usual_lengths) * errors[:, 1:]) ** -2,
        lengths=(usual_lengths + usual_lengths[OPPOSITE[1:] - 1]) / 2,
        length_weights=bone_share * is_rigid / ENERGY.bone**2,
        velocity_weights=velocity_weights,
        acceleration_weights=(prior_share * allowed_bends**-2)[..., None],
    )


def flatten_terms(frames: int, **terms: Array) -> dict[str, Array]:
    """Broadcasts each term over the frames, the joints and their axes, and gives it as (frames, width)."""
    flat = {}
    for name, values in terms.items():
        width = (TERMS | LENS_TERMS)[name]
        shape = (frames, width // 3, 3) if width > COUNT else (frames, width)
        flat[name] = np.broadcast_to(values, shape).reshape(frames, width)
    return flat


def _weigh_contacts(observations: EgoObservations, posterior: Posterior) -> Array:
    """(frames, 4) how firmly each of `FEET` is held. A foot that is only guessed must either step or stand."""
    if observations.has(ANKLES):
        return posterior.planted**2
    free, planted = ENERGY.guessed_contact
    return smoothstep((posterior.planted - free) / (planted - free))


def _pull_to_floor(above: Array, planted: Array, prior_share: Array) -> Array:
    """(frames, 4) the precision with which each of `FEET` is drawn to the floor, if it bears weight or has sunk in."""
    lower_ends = above.reshape(-1, 2, 2).min(2).repeat(2, 1)
    bearing = np.exp(-(((above - lower_ends) / FLOOR.foot_error) ** 2))
    sunk = np.where(above < 0, prior_share, 0)
    is_near = np.exp(-((above / (DRIFT.climb / 2)) ** 4))  # beyond half of the least step, a foot is on something else
    return np.maximum(planted * bearing, sunk) * (is_near / FLOOR.foot_error**2)


def _measure_bends(joints: Array) -> Array:
    """(frames, 15) the second difference around each frame, so that a punch is not taken for noise."""
    bends = np.pad(np.diff(joints, 2, axis=0), [(1, 1), (0, 0), (0, 0)], "edge")
    return length(gaussian_filter1d(bends, 1.5, axis=0))
