"""Tells a rig's left from its right, by weighing what its names say against the way that its limbs face."""

from collections.abc import Mapping

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.humanoid.bone_names import points_at
from takewright.humanoid.name_words import read_names
from takewright.motion import Skeleton

# The most that each kind of evidence counts. Some artists name the sides as they see them, so feet outweigh names.
_TOES, _FOOT_BONES, _NAMES, _KNEES, _ELBOWS, _CUSTOM = 4.0, 2.0, 1.8, 0.7, 0.5, 0.3
_CLEAR_TOE, _CLEAR_BEND = 0.08, 0.02  # of a limb's length: a toe or a joint this far forward counts in full
_CUSTOMARY_LEFT = np.array([1.0, 0.5, 0])  # Blender's rigs face -Y, and most others that do not face +X


def has_sides_swapped(skeleton: Skeleton, found: Mapping[str, int]) -> bool:
    """Whether the bones that are matched to our left side are the rig's right. Both legs must be matched."""

    def find_joints(*parts: str) -> Array:
        """(parts, 2, 3), or nothing if one is not matched."""
        bones = [found.get(side + part, -1) for part in parts for side in ("Left", "Right")]
        return skeleton.heads[bones].reshape(-1, 2, 3) if min(bones) >= 0 else np.empty((0, 2, 3))

    hips, _, ankles = legs = find_joints("UpLeg", "Leg", "Foot")
    left = unit(hips[0] - hips[1])
    up = unit((hips - ankles).mean(0))
    forward = np.cross(left, up)
    words = read_names(skeleton.names)
    named_sides = [words[bone].side * (1 if name.startswith("Left") else -1) for name, bone in found.items()]
    vote = _NAMES * np.sign(sum(named_sides)) + _CUSTOM * np.sign(left @ _CUSTOMARY_LEFT)
    if "Head" in found and (skeleton.heads[found["Head"]] - hips.mean(0)) @ up < 0:
        return bool(vote < 0)  # its rest pose is no pose of a body, as when every bone lies along one axis

    vote += _KNEES * _measure_bend(legs, forward)
    if len(arms := find_joints("Arm", "ForeArm", "Hand")):
        vote -= _ELBOWS * _measure_bend(arms, forward)
    if len(toes := find_joints("ToeBase")):
        ahead = (toes[0] - ankles) @ forward / np.maximum(length(hips - ankles), 1e-9)
        vote += _TOES * np.clip(ahead.mean() / _CLEAR_TOE, -1, 1)
    elif points_at(skeleton, found["LeftLeg"], found["LeftFoot"]):
        tips = skeleton.tails[[found["LeftFoot"], found["RightFoot"]]]
        vote += _FOOT_BONES * (unit(tips - ankles) @ forward).mean()
    return bool(vote < 0)


def _measure_bend(limbs: Array, forward: Array) -> float:
    """From -1 to 1: how clearly the middle joints of two `limbs` (3, 2, 3) lie ahead of the lines between the ends."""
    tops, middles, ends = limbs
    along = unit(ends - tops)
    offsets = middles - tops - along * ((middles - tops) * along).sum(1, keepdims=True)
    ahead = offsets @ forward / np.maximum(length(ends - tops), 1e-9)
    return float(np.clip(ahead.mean() / _CLEAR_BEND, -1, 1))
