"""What the optimiser asks of the motion, frame by frame. The energy itself is in `training/egocentric/energy.py`."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, unit
from takewright.egocentric.fisheye import Detections
from takewright.egocentric.joints import COUNT, FEET, LIMB_BONES, OPPOSITE, bone_lengths, bone_vectors
from takewright.egocentric.prior.encoder import Posterior
from takewright.egocentric.prior.features import Observations

_ALL = 3 * COUNT
# The inputs of the energy, and how many numbers each has in a frame.
TERMS = {
    "cosines": _ALL,  # these three carry the decoder's poses into the world
    "sines": _ALL,
    "origins": _ALL,
    "seen": _ALL,  # the estimator's joints
    "rays": _ALL,  # and the directions in which it saw them
    "looseness": COUNT,  # the share of a miss along the ray that does not count
    "sharpness": COUNT,  # the inverse square of the miss at which the pull begins to fade
    "trust": COUNT,
    "anchor": _ALL,  # the encoder's joints, with planted feet drawn to the floor
    "hold": _ALL,
    "bones": _ALL - 3,  # the encoder's bones: its errors run down a limb, so a pull should move the whole of one
    "stiffness": COUNT - 1,
    "lengths": COUNT - 1,
    "rigidity": COUNT - 1,
    "grip": _ALL,  # against the step to the next frame
    "smoothness": _ALL,  # against the second difference
}
LENS_TERMS = {
    "eyes": _ALL,  # the camera's place
    "to_column": _ALL,  # from a direction in the world to its offset from the detection, in the heatmap's spreads
    "to_row": _ALL,
    "peaks": COUNT,
}
_MOST_WEIGHT = 100
_NEAR_FLOOR = 0.06  # metres: a planted foot further from the floor is on something else
_LEG_AND_FOOT_BONES = [*LIMB_BONES, 9, 13]


@dataclass(frozen=True)
class EnergySettings:
    """Lengths are in metres, and stand for the error that costs as much as missing the encoder by its own doubt."""

    clean: float = 0.024  # an estimator that is usually this near the encoder has as much say as the encoder
    along_ray: float = 2.0  # how much wider the estimator's error is along the ray than across it
    stiffness: float = 0.6  # for the vector of a bone of one metre, as a share of its joint's doubt
    bone: float = 0.02
    slide: float = 0.003  # of a planted foot, in a frame
    floor: float = 0.025
    bend: float = 0.025  # the second difference, on top of `bend_share` of the encoder's own
    bend_share: float = 1.0
    lens: float = 1.5  # the cost of missing a detection altogether, if it is as good as the 3D joints


def terms_for(
    observations: Observations, posterior: Posterior, tracked: Array, heights: Array, weights: EnergySettings
) -> dict[str, Array]:
    """(frames, width) for each of `TERMS`. The floor is at zero, and flat feet are `heights` (4,) above it."""
    errors, joints, frames = posterior.errors, posterior.joints, posterior.headings
    apart = np.median(length(observations.world - joints)[observations.seen]) if observations.seen.any() else np.inf
    data_weight = min((weights.clean / max(apart, 1e-6)) ** 6, _MOST_WEIGHT)
    need = 1 / (1 + data_weight)  # clean input is not to be smoothed
    confidence = np.nan_to_num(observations.confidence, nan=1)
    trust = observations.seen * confidence / max(confidence.mean(), 1e-3) * data_weight
    anchor, hold = joints.copy(), np.repeat(errors[..., None] ** -2, 3, -1)

    planted = posterior.planted**2 * tracked[:, None]
    above = joints[:, FEET, 2] - heights
    bearing = np.exp(-(((above - above.reshape(-1, 2, 2).min(2).repeat(2, 1)) / 0.02) ** 2))  # a heel may be raised
    pull = np.maximum(planted * bearing, above < 0) * np.exp(-((above / _NEAR_FLOOR) ** 4)) * need / weights.floor**2
    hold[:, FEET, 2] += pull
    anchor[:, FEET, 2] -= above * pull / hold[:, FEET, 2]
    grip = np.zeros_like(hold)
    grip[:-1, FEET] = (need * np.minimum(planted[1:], planted[:-1]) / weights.slide**2)[..., None]

    lengths, rigid = bone_lengths(joints), np.isin(np.arange(COUNT - 1), _LEG_AND_FOOT_BONES)
    usual = np.median(lengths, axis=0)
    return _flat(
        len(joints),
        cosines=np.stack([frames[:, 0, 0], frames[:, 0, 0], frames[:, 2, 2]], -1)[:, None],
        sines=frames[:, 1:2, :1],
        origins=posterior.origins[:, None],
        seen=observations.world,
        rays=unit(observations.relative),
        looseness=np.array(1 - weights.along_ray**-2),
        sharpness=(3 * errors) ** -2,
        trust=9 * trust,
        anchor=anchor,
        hold=hold,
        bones=bone_vectors(joints),
        stiffness=need * (weights.stiffness * np.sqrt(usual) * errors[:, 1:]) ** -2,
        lengths=(usual + usual[OPPOSITE[1:] - 1]) / 2,
        rigidity=need * rigid / weights.bone**2,
        grip=grip,
        smoothness=need * (weights.bend + weights.bend_share * _briskness(joints))[..., None] ** -2,
    )


def _briskness(joints: Array) -> Array:
    """(frames, 15) the second difference around each frame, so that a punch is not taken for noise."""
    bends = np.pad(np.diff(joints, 2, axis=0), [(1, 1), (0, 0), (0, 0)], "edge")
    return length(gaussian_filter1d(bends, 1.5, axis=0))


def lens_terms(observations: Observations, detections: Detections, weight: float) -> dict[str, Array]:
    """The fisheye's projection is linear in the direction of a joint, about the ray on which it was detected."""
    lens = detections.lens
    slopes = lens.slopes(lens.rays(detections.pixels)) / detections.spreads[..., None, None]
    peaks = np.where(np.isfinite(slopes).all((-1, -2)), np.nan_to_num(detections.peaks), 0)
    slopes = np.nan_to_num(slopes) @ observations.rotations[:, None].swapaxes(-1, -2)
    return _flat(
        len(peaks),
        eyes=observations.positions[:, None],
        to_column=slopes[:, :, 0],
        to_row=slopes[:, :, 1],
        peaks=weight * peaks,
    )


def _flat(frames: int, **terms: Array) -> dict[str, Array]:
    widths = TERMS | LENS_TERMS
    shapes = {
        name: (frames, widths[name] // 3, 3) if widths[name] > COUNT else (frames, widths[name]) for name in terms
    }
    return {name: np.broadcast_to(values, shapes[name]).reshape(frames, -1) for name, values in terms.items()}
