"""The fifteen joints of an egocentric pose."""

import numpy as np

from takewright.arrays import Array, length
from takewright.maths.rotations import frame_from

# Each joint of a limb, and the bone of our rig that starts at it.
_ARM = {"shoulder": "Arm", "elbow": "ForeArm", "wrist": "Hand"}
_LEG = {"hip": "UpLeg", "knee": "Leg", "ankle": "Foot", "toe": "ToeBase"}
_SIDED = [(side, part) for limb in (_ARM, _LEG) for side in ("right", "left") for part in limb]
NAMES = ("neck", *(f"{side}_{part}" for side, part in _SIDED))
BONES = ("Neck", *(side.title() + (_ARM | _LEG)[part] for side, part in _SIDED))
COUNT = len(NAMES)
PARENTS = np.array([0, 0, 1, 2, 0, 4, 5, 1, 7, 8, 9, 4, 11, 12, 13])  # the neck is its own; hips hang from shoulders
OPPOSITE = np.array([0, 4, 5, 6, 1, 2, 3, 11, 12, 13, 14, 7, 8, 9, 10])


def pair(part: str) -> list[int]:
    """The indices of this joint on the left and then on the right, as everywhere on the rig."""
    return [NAMES.index(f"{side}_{part}") for side in ("left", "right")]


SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES, TOES = map(pair, (*_ARM, *_LEG))
TORSO = [*SHOULDERS, *HIPS]
FEET = [ANKLES[0], TOES[0], ANKLES[1], TOES[1]]
LIMB_BONES = [1, 2, 4, 5, 7, 8, 11, 12]  # among `bone_vectors`: upper arms, forearms, thighs and shins


def bone_vectors(joints: Array) -> Array:
    """(..., 14, 3) from each joint's parent to it."""
    return joints[..., 1:, :] - joints[..., PARENTS[1:], :]


def bone_lengths(joints: Array) -> Array:
    return length(bone_vectors(joints))


def torso_frame(joints: Array) -> Array:
    """(..., 3, 3) with columns to the wearer's left, back and head: the identity for the rig at rest."""
    shoulders, hips = joints[..., SHOULDERS, :], joints[..., HIPS, :]
    sides = shoulders + hips
    upwards = (shoulders - hips).sum(-2)
    leftwards = sides[..., 0, :] - sides[..., 1, :]
    return frame_from(upwards, leftwards)[..., [1, 2, 0]]
