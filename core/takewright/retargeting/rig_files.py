"""A character that is given as a BVH file, and motion on it in the file's own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from takewright.formats.bvh.reader import read_skeleton
from takewright.humanoid.mapping import Humanoid
from takewright.humanoid.matching import REQUIRED, match_bones
from takewright.motion import Motion, Skeleton
from takewright.retargeting.character import Character, Retargeted
from takewright.retargeting.pipeline import retarget_take
from takewright.storage.files import naming_faults

_UNITS = (1, 100, 0.1)  # centimetres in a unit, if it is a centimetre, a metre or a millimetre
_SIZES = 0.25, 2.5  # of an adult: a rig that is no such size in any of those has a unit of its own, and is an adult


@dataclass(frozen=True, eq=False)
class BvhCharacter:
    """A character's rig from a BVH file, with the units and up axis to write its motion in."""

    skeleton: Skeleton  # in metres, with Z up
    bone_map: dict[str, str]
    unit: float  # centimetres in one of the file's units
    up: str

    @classmethod
    def from_file(cls, path: str | Path) -> "BvhCharacter":
        """BVH names neither units nor an up axis, so both are judged from the skeleton."""
        readings = {up: read_skeleton(path, "cm", up) for up in "YZ"}
        up = "Z" if _is_standing(readings["Z"]) and not _is_standing(readings["Y"]) else "Y"
        with naming_faults(path):
            bone_map = match_bones(readings[up])
            size = Humanoid.from_skeleton(readings[up], bone_map).size
        unit = next((unit for unit in _UNITS if _SIZES[0] < unit * size < _SIZES[1]), 1 / size)
        return cls(_scale(readings[up], unit), bone_map, unit, up)

    def retarget(self, motions: Sequence[Motion]) -> Retargeted:
        """Each actor of a take on this rig."""
        return retarget_take(motions, [Character(self.skeleton, self.bone_map)] * len(motions))

    def in_own_units(self, motion: Motion) -> Motion:
        """Scaled so that a centimetre is the file's unit."""
        return Motion(_scale(motion.skeleton, 1 / self.unit), motion.root / self.unit, motion.rotations, motion.rate)


def _is_standing(skeleton: Skeleton) -> bool:
    """Whether it has legs that hang straight down."""
    pairs = match_bones(skeleton)
    if not all(name in pairs for name in REQUIRED):
        return False
    hip, ankle = (skeleton.heads[skeleton.names.index(pairs[name])] for name in ("LeftUpLeg", "LeftFoot"))
    return bool(hip[2] - ankle[2] > 0.7 * np.linalg.norm(hip - ankle))


def _scale(skeleton: Skeleton, factor: float) -> Skeleton:
    return replace(skeleton, heads=factor * skeleton.heads, tails=factor * skeleton.tails)
