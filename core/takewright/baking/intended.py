"""The pose that a character's keys were made for, in a few frames, to compare with what Blender shows."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.baking.rigs import Bone

_ASTRAY = 0.025  # metres on an adult by which a bone may differ from its keys


@dataclass(frozen=True, eq=False)
class Watched:
    bone: Bone
    joint: str  # our name for what it is to move with
    part: str  # "Body", or one of `LIMBS`
    offsets: Array  # (3, 3) points from its head, along its own axes


@dataclass(frozen=True, eq=False)
class Intended:
    """Where some bones should be. Lengths are metres, along the take's axes."""

    frames: Array  # (K,) of the scene
    watched: list[Watched]  # parents first
    places: Array  # (K, bones, 3, 3) of their points
    planted: Array  # (K, 2)
    staging: list[str]  # the bones above the body, with which the artist may place it
    corrected: list[tuple[str, str]]  # the bones and properties whose corrections are part of the pose
    size: float  # 1 for an adult
    leeway: float  # by which dropping keys may move a bone

    @property
    def bones(self) -> list[str]:
        return [one.bone.name for one in self.watched]

    def measure_strays(self, poses: Array) -> Array:
        """(K, bones) metres, and 0 where that is too little to see. `poses` (K, bones, 3, 4) are axes and heads."""
        axes = unit(poses[..., :3].swapaxes(2, 3))
        offsets = np.array([one.offsets for one in self.watched])
        errors = length(poses[:, :, None, :, 3] + offsets @ axes - self.places).max(2)
        return np.where(errors <= self.size * _ASTRAY + self.leeway, 0, errors)

    def by_part(self, errors: Array) -> dict[str, Array]:
        parts = [one.part for one in self.watched]
        return {part: errors[:, [one == part for one in parts]].max(1) for part in dict.fromkeys(parts)}

    def measure_dragged_feet(self, poses: Array, corrected: Array) -> dict[str, Array]:
        """Metres (K,) by which a leg's planted foot is elsewhere in the `corrected` poses, because its hip is."""
        distances = length(corrected[..., 3] - poses[..., 3])
        moved = {one.joint: column for one, column in zip(self.watched, distances.T, strict=True)}
        return {
            f"{side}Leg": planted * np.minimum(moved[f"{side}UpLeg"], moved[f"{side}Foot"])
            for side, planted in zip(("Left", "Right"), self.planted.T, strict=True)
        }
