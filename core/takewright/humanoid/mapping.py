"""Any skeleton, with the part that each of its bones plays."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.body import rig
from takewright.errors import TakewrightError
from takewright.humanoid.bone_names import ancestors, points_at
from takewright.humanoid.matching import REQUIRED, match_bones
from takewright.motion import Skeleton
from takewright.selection import find_indices

BoneMap: TypeAlias = Mapping[str, str] | None  # our bone names to the skeleton's; None to match them

SIDES = ("Left", "Right")
_LEG = ("UpLeg", "Leg", "Foot")
_ADULT_LEG = 0.85  # metres from hip to ankle
_ADULT_REACH = 1.03  # and from the hips to the shoulders, and on for two upper arms
_IN_PROPORTION = 1.25  # the most by which a person's upper body is too large or too small for their legs


@dataclass(frozen=True, eq=False)
class Humanoid:
    skeleton: Skeleton
    bones: dict[str, int]  # by our names

    @classmethod
    def from_skeleton(cls, skeleton: Skeleton, bone_map: BoneMap = None) -> "Humanoid":
        _check_skeleton(skeleton)
        pairs = match_bones(skeleton) if bone_map is None else {ours: name for ours, name in bone_map.items() if name}
        find_indices(pairs, rig.NAMES, "key in the bone map")
        bones = {ours: find_indices(name, skeleton.names, "bone")[0] for ours, name in pairs.items()}
        twice = [name for name, count in Counter(pairs.values()).items() if count > 1]
        if twice:
            raise TakewrightError(f"the bone map uses {twice[0]!r} twice")
        missing = [name for name in REQUIRED if name not in bones]
        if missing:
            raise TakewrightError(f"no bone is matched to {', '.join(missing)}: add them to the bone map")
        body = cls(skeleton, bones)
        body._check_legs()
        return body

    def head(self, name: str) -> Array:
        return self.skeleton.heads[self.bones[name]].astype(float)

    def both(self, part: str) -> list[int]:
        return [self.bones[side + part] for side in SIDES]

    @cached_property
    def leg_length(self) -> float:
        joints = self.skeleton.heads[[self.both(part) for part in _LEG]]
        return float(length(np.diff(joints, axis=0)).sum() / 2)

    @property
    def size(self) -> float:
        """1 for an adult. Distances that depend on the body are scaled by it."""
        return self.leg_length / _ADULT_LEG

    @cached_property
    def upper_size(self) -> float:
        """As `size`, for the trunk and the arms. It differs only if they are out of all proportion to the legs."""
        if not {"LeftArm", "RightArm", "LeftForeArm"} <= self.bones.keys():
            return self.size
        shoulders, hips = (self.skeleton.heads[self.both(part)].mean(0) for part in ("Arm", "UpLeg"))
        upper_arm = length(self.head("LeftForeArm") - self.head("LeftArm"))
        ratio = (length(shoulders - hips) + 2 * upper_arm) / _ADULT_REACH / self.size
        return float(self.size * ratio / np.clip(ratio, 1 / _IN_PROPORTION, _IN_PROPORTION))

    @cached_property
    def has_true_tails(self) -> bool:
        """Whether bones point along the limbs. Those of a game rig often point along some other axis."""
        return all(points_at(self.skeleton, self.bones[side + "Leg"], self.bones[side + "Foot"]) for side in SIDES)

    def to_tail(self, name: str) -> Array:
        """The direction from a bone's head to its tail; zero where tails cannot be trusted."""
        if not self.has_true_tails:
            return np.zeros(3)
        return unit(self.skeleton.tails[self.bones[name]] - self.head(name))

    def _check_legs(self) -> None:
        names = self.skeleton.names
        for side in SIDES:
            leg = [self.bones[side + part] for part in (*_LEG, "ToeBase") if side + part in self.bones]
            for upper, lower in pairwise(leg):
                carriers = set(ancestors(self.skeleton, lower)) & set(self.bones.values())
                # A foot that is its leg's IK target hangs from the root.
                is_loose_foot = lower == leg[2] and carriers <= {self.bones["Hips"]}
                if upper not in carriers and not is_loose_foot:
                    raise TakewrightError(f"{names[lower]!r} must descend from {names[upper]!r} to make a leg")
            for upper_part, lower_part in pairwise(_LEG):
                if length(self.head(side + lower_part) - self.head(side + upper_part)) < 1e-6:
                    raise TakewrightError(f"the bone {names[self.bones[side + upper_part]]!r} has no length")
        if length(self.head("LeftUpLeg") - self.head("RightUpLeg")) < 1e-6:
            raise TakewrightError("both legs start at the same place, so the skeleton has no left and right")


def _check_skeleton(skeleton: Skeleton) -> None:
    count = len(skeleton.names)
    shapes = [np.shape(part) for part in (skeleton.parents, skeleton.heads, skeleton.tails)]
    if shapes != [(count,), (count, 3), (count, 3)]:
        raise TakewrightError(f"a skeleton of {count} bones needs a parent, a head and a tail for each")
    if (skeleton.parents >= np.arange(count)).any():
        raise TakewrightError("a skeleton must list each parent before its children")
    if not np.isfinite(skeleton.heads + skeleton.tails).all():
        raise TakewrightError("the skeleton's rest pose holds numbers that are not finite")
