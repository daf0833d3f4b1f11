"""The humanoid rig that every actor shares: bones, their axes and their limits.

The rest pose is a T-pose with palms down, facing -Y, with the left hand towards +X. A joint turns by three
angles (twist, flex, side) about its `AXES`, which mirror: equal angles give a symmetric pose.
"""

from typing import NamedTuple

import numpy as np

from takewright.arrays import Array
from takewright.maths.rotations import frame_from

FINGERS = ("Thumb", "Index", "Middle", "Ring", "Pinky")
MIRROR = np.array([-1, 1, 1], np.float32)

_Range = tuple[float, float]
_Axes = tuple[tuple[float, float, float], tuple[float, float, float]]  # along the bone, and the axis of flexion
_LOCKED = (0, 0)
_TRUNK = ((0, 0, 1), (1, 0, 0))
_ARM = ((1, 0, 0), (0, 0, -1))
_HAND = ((1, 0, 0), (0, 1, 0))
_THIGH = ((0, 0, -1), (-1, 0, 0))
_SHIN = ((0, 0, -1), (1, 0, 0))
_FOOT = ((0, -1, 0), (-1, 0, 0))
_THUMB = ((0.7, -0.6, -0.38), (0.0, 0.5, 0.87))


class _Bone(NamedTuple):
    name: str
    parent: str
    axes: _Axes
    twist: _Range  # degrees
    flex: _Range
    side: _Range


_CENTRE = [
    _Bone("Hips", "", _TRUNK, _LOCKED, _LOCKED, _LOCKED),
    _Bone("Spine", "Hips", _TRUNK, (-25, 25), (-30, 50), (-30, 30)),
    _Bone("Spine1", "Spine", _TRUNK, (-25, 25), (-30, 45), (-25, 25)),
    _Bone("Spine2", "Spine1", _TRUNK, (-30, 30), (-30, 40), (-25, 25)),
    _Bone("Neck", "Spine2", _TRUNK, (-50, 50), (-50, 55), (-40, 40)),
    _Bone("Head", "Neck", _TRUNK, (-55, 55), (-55, 45), (-35, 35)),
]
_LIMBS = [
    _Bone("Shoulder", "Spine2", _ARM, (-20, 20), (-40, 45), (-55, 25)),
    _Bone("Arm", "Shoulder", _ARM, (-130, 130), (-85, 150), (-115, 125)),
    _Bone("ForeArm", "Arm", _ARM, (-120, 120), (-12, 160), _LOCKED),
    _Bone("Hand", "ForeArm", _HAND, (-20, 20), (-95, 90), (-45, 55)),
    _Bone("UpLeg", "Hips", _THIGH, (-80, 80), (-55, 150), (-100, 50)),
    _Bone("Leg", "UpLeg", _SHIN, _LOCKED, (-12, 165), _LOCKED),
    _Bone("Foot", "Leg", _FOOT, (-50, 50), (-80, 55), (-55, 55)),
    _Bone("ToeBase", "Foot", _FOOT, _LOCKED, (-30, 75), _LOCKED),
]
_DIGITS = [
    _Bone("HandThumb1", "Hand", _THUMB, (-30, 45), (-35, 55), (-45, 45)),
    _Bone("HandThumb2", "HandThumb1", _THUMB, _LOCKED, (-20, 65), (-15, 15)),
    _Bone("HandThumb3", "HandThumb2", _THUMB, _LOCKED, (-25, 85), _LOCKED),
]
for _name in (f"Hand{finger}" for finger in FINGERS[1:]):
    _DIGITS += [
        _Bone(f"{_name}1", "Hand", _HAND, _LOCKED, (-35, 100), (-30, 35)),
        _Bone(f"{_name}2", f"{_name}1", _HAND, _LOCKED, (-5, 115), _LOCKED),
        _Bone(f"{_name}3", f"{_name}2", _HAND, _LOCKED, (-10, 85), _LOCKED),
    ]


def _put_on_both_sides(bones: list[_Bone]) -> list[_Bone]:
    central = {bone.name for bone in _CENTRE}
    return [
        bone._replace(name=side + bone.name, parent=bone.parent if bone.parent in central else side + bone.parent)
        for side in ("Left", "Right")
        for bone in bones
    ]


def _swap_side(name: str) -> str:
    return name.replace("Left", "Right") if name.startswith("Left") else name.replace("Right", "Left")


_BONES = _CENTRE + _put_on_both_sides(_LIMBS) + _put_on_both_sides(_DIGITS)

NAMES = tuple(bone.name for bone in _BONES)
INDEX = {name: index for index, name in enumerate(NAMES)}
BODY_BONES = len(_CENTRE) + 2 * len(_LIMBS)  # the fingers follow these
PARENTS = np.array([INDEX.get(bone.parent, -1) for bone in _BONES])
OPPOSITE = np.array([INDEX[_swap_side(name)] for name in NAMES])
SIDE = np.array([name.startswith("Left") - name.startswith("Right") for name in NAMES])  # 1 left, -1 right
_LIMITS = np.radians([(bone.twist, bone.flex, bone.side) for bone in _BONES]).astype(np.float32)
LOWER, UPPER = _LIMITS[..., 0], _LIMITS[..., 1]  # (J, 3)
FREE = UPPER > LOWER

AXES = frame_from(*np.array([bone.axes for bone in _BONES], np.float32).swapaxes(0, 1))  # columns, (J, 3, 3)
AXES[SIDE < 0] *= -MIRROR[:, None]
ALONG = AXES[..., 0] * np.where(SIDE < 0, -1, 1).astype(np.float32)[:, None]  # from each joint down its bone

# The child that a bone points at; -1 where the chain ends.
CHILD = np.array([next(iter(np.flatnonzero(bone == PARENTS)), -1) for bone in range(len(NAMES))])
CHILD[[INDEX["LeftHand"], INDEX["RightHand"]]] = INDEX["LeftHandMiddle1"], INDEX["RightHandMiddle1"]
END = np.where(CHILD < 0, np.arange(len(NAMES)), CHILD)  # the child, or else the bone itself

# CARRIES[a, b]: moving bone a moves bone b.
CARRIES = np.eye(len(NAMES), dtype=bool)
for _bone in range(1, len(NAMES)):
    CARRIES[:, _bone] |= CARRIES[:, PARENTS[_bone]]
LEG_SIDE = SIDE * (CARRIES[INDEX["LeftUpLeg"]] | CARRIES[INDEX["RightUpLeg"]])  # `SIDE` on the legs, 0 elsewhere


def bones(*names: str) -> list[int]:
    """Indices of the named bones; a limb's name without a side gives left, then right."""
    return [INDEX[full] for name in names for full in (name, f"Left{name}", f"Right{name}") if full in INDEX]


def within(indices: Array, count: int) -> Array:
    """These bones on a skeleton of only the first `count`: if it has no fingers, they count as their hand."""
    hands = np.where(SIDE[indices] > 0, INDEX["LeftHand"], INDEX["RightHand"])
    return np.where(indices < count, indices, hands)
