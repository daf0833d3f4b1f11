"""The parts of the body by which markers are picked, and their problems grouped."""

from functools import lru_cache

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.body.surface import surface

_LIMBS = {"Arm": "Arm", "Hand": "Hand", "Leg": "UpLeg", "Foot": "Foot"}
# Each part with its first bone. It reaches as far as the next part's.
_FIRST_BONES = {"Head": "Head", "Chest": "Spine1", "Hips": "Hips"} | {
    f"{side} {part}": side + bone for side in ("Left", "Right") for part, bone in _LIMBS.items()
}
PARTS = tuple(_FIRST_BONES)
_JOINED = {"Hand": "Arm", "Foot": "Leg", "Chest": "Trunk", "Hips": "Trunk"}
LIMB_OF_PART = tuple(" ".join(_JOINED.get(word, word) for word in part.split()) for part in PARTS)
_FIRSTS = np.array(rig.bones(*_FIRST_BONES.values()))
PART_OF_BONE = np.where(rig.CARRIES[_FIRSTS], _FIRSTS[:, None], -1).argmax(0)  # children follow their parents
_AT_THE_JOINT = 0.07  # metres from a wrist or an ankle within which a marker goes with the hand or the foot


@lru_cache(maxsize=8)
def parts_of(markers: tuple[Marker, ...]) -> Array:
    """(markers,) indices into `PARTS`."""
    body, positions = surface(), np.array([marker.place for marker in markers])
    joints = body.joint_at(positions)
    bones = np.where(joints >= 0, joints, body.bones[body.nearest(positions), 0])
    for bone in rig.bones("Hand", "Foot"):
        bones[length(positions - body.joints[bone]) < _AT_THE_JOINT] = bone
    return PART_OF_BONE[bones]
