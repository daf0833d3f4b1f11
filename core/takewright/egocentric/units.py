"""Tells the units of an egocentric take by the size of the body."""

import numpy as np

from takewright.arrays import Array, length
from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.joints import HIPS, LIMB_BONES, SHOULDERS, WRISTS, bone_lengths
from takewright.egocentric.settings import SEARCH
from takewright.errors import TakewrightError
from takewright.maths.interpolation import fill_linear
from takewright.maths.statistics import known_median, known_quantile
from takewright.takes import METRES

GUESSED = ("m", "cm", "mm")
_LIMBS = 2.7  # metres: an adult's upper arms, forearms, thighs and shins together
_SIZES = 0.45, 1.6  # as multiples of that
_DISTANCES = np.array([0.22, *[0.3, 0.5, 0.55] * 2, *[0.7, 1.1, 1.45, 1.5] * 2])  # of each joint from the camera
_REACHES = 0.3, 2.2  # as multiples of those
ARMS_LENGTH = 1.05  # metres from the camera, within which a wrist mostly stays
_FARTHEST = 10.0  # metres from the camera, beyond which a joint is a tracker's way to say that it is lost


def measure_reach(local: Array) -> float:
    """How far joints (frames, 15, 3) usually are from the camera, as a multiple of an adult's in metres; or NaN."""
    ratios = length(local.clip(-1e30, 1e30)) / _DISTANCES
    return float(known_median(ratios.ravel()))


def is_within_reach(reach: float) -> bool:
    return _REACHES[0] < reach < _REACHES[1]


def to_metres(local: Array, units: str | None) -> Array:
    """`local` (frames, 15, 3) from `units`, or from whichever of `GUESSED` makes a person of them."""
    seen = np.isfinite(local[..., 0])
    if not seen.any():
        return local
    factors = [METRES[name] for name in ([units] if units else GUESSED)]
    whole = fill_linear(local, seen)
    size = np.median(bone_lengths(whole)[:, LIMB_BONES].sum(1)) / _LIMBS
    if np.isfinite(size):
        fitting = [factor for factor in factors if _SIZES[0] < size * factor < _SIZES[1]]
        fault = f"the poses show a person about {1.75 * size:.3g} {units or 'units'} tall: give their true units"
    else:  # some limb is never seen
        reach = measure_reach(local)
        arms = np.nan_to_num(known_quantile(length(local[:, WRISTS]).ravel(), 0.8))
        fitting = [factor for factor in factors if is_within_reach(reach * factor) and arms * factor < ARMS_LENGTH]
        fault = (
            f"the joints are usually {np.median(length(local[seen])):.3g} {units or 'units'} from the camera: "
            "give their true units, or the space 'world' if they are in the camera track's world"
        )
    if not fitting:
        raise TakewrightError(fault)
    factor = fitting[0]
    to_shoulders, to_hips = (factor * np.median(length(whole[:, pair])) for pair in (SHOULDERS, HIPS))
    if to_shoulders >= np.fmin(to_hips, 1):
        raise TakewrightError(
            "the poses are not measured from a camera on the head: the shoulders are too far from it. "
            "If they are in the camera track's world, give the space 'world'"
        )
    return without_strays(local * factor)


def choose_world_units(reach: float, camera: CameraTrack, largest: float = 1.0) -> float:
    """Metres to a unit of a headset's world: as given, or by the joints' `reach`, or else by the head's speed.

    A head alone is taken to be in units of `largest` metres, unless it would then move too fast.
    """
    choices = [camera.scale] if camera.scale else [METRES[name] for name in GUESSED]
    if np.isnan(reach):
        choices = [scale for scale in choices if scale <= largest] or choices
        each_second = np.arange(camera.times[0], camera.times[-1] + 1.5)
        speed = length(np.diff(camera.positions_at(each_second), axis=0)).mean()
        return next((scale for scale in choices if scale * speed < SEARCH.fastest), choices[-1])
    for scale in choices:
        if is_within_reach(reach * scale):
            return scale
    raise TakewrightError(
        f"the joints are {reach * choices[0]:.3g} times as far from the camera as a person's are: "
        "are they in its world and on its clock? If so, give the scale"
    )


def without_strays(local: Array) -> Array:
    return np.where(length(local)[..., None] > _FARTHEST, np.nan, local)
