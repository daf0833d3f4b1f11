"""What the user knows of the wearer and no device shows: their height, and that they sit."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.body import rig
from takewright.body.surface import STATURE, surface
from takewright.egocentric.joints import ANKLES, BONES, HIPS, KNEES, SHOULDERS, TOES, torso_frame
from takewright.egocentric.settings import WEARER
from takewright.errors import TakewrightError
from takewright.humanoid.t_pose import UP
from takewright.maths.statistics import known_median


@dataclass(frozen=True)
class Wearer:
    height: float | None = None  # metres
    is_seated: bool = False

    def __post_init__(self) -> None:
        least, most = WEARER.heights
        if self.height is not None and not least <= self.height <= most:
            raise TakewrightError(f"the height must be from {least} to {most} metres, not {self.height:g}")

    def growth(self, joints: Array) -> float:
        """The factor that brings `joints` (T, 15, 3) to this height. It is 1 if either of them is unknown."""
        factor = (self.height or np.nan) / measure_stature(joints)
        return float(np.nan_to_num(factor, nan=1))

    def find_floor(self, joints: Array, found: float) -> float:
        """The floor under guessed `joints` (T, 15, 3), whose own feet stand at `found`."""
        if self.is_seated:
            stature = self.height or measure_stature(joints)
            knee_height = _scale_template(stature)[KNEES[0], 2]
            return float(_find_seat(joints, stature)[2] - knee_height - WEARER.above_knees)
        neck = np.median(joints[:, 0, 2])
        return float(neck - self.growth(joints) * (neck - found))

    def seat(self, joints: Array) -> Array:
        """`joints` (T, 15, 3) with the hips on a chair, and the feet flat on a floor at zero in front of it."""
        stature = self.height or measure_stature(joints)
        template = _scale_template(stature)
        hip, knee, ankle, toe = template[[HIPS[0], KNEES[0], ANKLES[0], TOES[0]]]
        left = unit(torso_frame(joints)[..., 0].mean(0) * [1, 1, 0])
        ahead = np.cross(left, UP)
        hips = _find_seat(joints, stature) + np.outer([1, -1], hip[0] * left)
        thigh = length(knee - hip)
        drop = np.clip(hips[0, 2] - knee[2], -thigh / 2, thigh)  # feet that cannot reach the floor hang
        seated = joints.copy()
        seated[:, HIPS] = hips
        seated[:, KNEES] = hips + np.sqrt(thigh**2 - drop**2) * ahead - drop * UP
        seated[:, ANKLES] = seated[:, KNEES] - length(ankle - knee) * UP
        seated[:, TOES] = seated[:, ANKLES] + (ankle - toe)[1] * ahead + (toe - ankle)[2] * UP
        return seated


def measure_stature(joints: Array) -> float:
    """By the trunk and the legs of `joints` (T, 15, 3); NaN if they are never seen."""
    return STATURE * _measure_trunk_and_leg(joints) / _measure_trunk_and_leg(_scale_template(STATURE)[None])


def _measure_trunk_and_leg(joints: Array) -> float:
    chain = np.stack([joints[:, both] for both in (SHOULDERS, HIPS, KNEES, ANKLES)], 1)
    return float(known_median(length(np.diff(chain, axis=1)).sum(1).ravel()))


def _scale_template(stature: float) -> Array:
    """(15, 3) the joints of a standing body."""
    return surface().joints[[rig.INDEX[bone] for bone in BONES]] * stature / STATURE


def _find_seat(joints: Array, stature: float) -> Array:
    """(3,) between the hips: a trunk's length from the shoulders, in the direction of the guessed hips."""
    template = _scale_template(stature)
    trunk = (template[SHOULDERS[0]] - template[HIPS[0]])[2]
    shoulders = joints[:, SHOULDERS].mean(1)
    return np.median(shoulders + trunk * unit(joints[:, HIPS].mean(1) - shoulders), axis=0)
