"""An armature as plain data: what has to be known of it to turn a motion into its keys."""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.body import rig as human
from takewright.humanoid.bone_names import ancestors, match_bones
from takewright.maths.rotations import frame_from
from takewright.motion import Skeleton

_SHORTEST = 0.01  # metres; Blender deletes a bone with no length
# Rigify's lower spine controls bend the pelvis down from the chest, so only the upper two continue from the hips.
_RIGIFY_SPINE = {"Spine": "spine_fk.002", "Spine2": "spine_fk.003"}


@dataclass(frozen=True)
class Bone:
    """At rest, in metres along the world's axes."""

    name: str
    parent: int
    head: list[float]
    tail: list[float]
    axes: list[list[float]]  # its own x, y and z, as columns
    mode: str = "QUATERNION"  # or "AXIS_ANGLE", or an Euler order with the first turn first
    connected: bool = False  # to its parent's tail, so that it cannot travel
    inherits_rotation: bool = True


@dataclass(frozen=True)
class Rig:
    name: str
    bones: list[Bone]  # parents first
    scale: float  # of the armature's units in a metre
    bone_map: dict[str, str]  # our names to its own; empty to match them by name

    @classmethod
    def from_skeleton(cls, skeleton: Skeleton, scale: float) -> "Rig":
        """Our own armature. Each bone's x is the axis about which it flexes."""
        count, spans = len(skeleton.names), skeleton.tails - skeleton.heads
        along = np.where(length(spans)[:, None] < 1e-4, human.ALONG[:count], unit(spans))
        axes = frame_from(along, human.AXES[:count, :, 1])[..., [1, 0, 2]] * [1, 1, -1]
        tails = skeleton.heads + along * np.maximum(length(spans), _SHORTEST)[:, None]
        rows = zip(
            skeleton.names, *(one.tolist() for one in (skeleton.parents, skeleton.heads, tails, axes)), strict=True
        )
        return cls("", [Bone(*row) for row in rows], scale, {})

    @property
    def skeleton(self) -> Skeleton:
        parents, heads, tails = (
            np.array([getattr(bone, key) for bone in self.bones]) for key in ("parent", "head", "tail")
        )
        return Skeleton(tuple(bone.name for bone in self.bones), parents, heads, tails)

    @property
    def is_rigify(self) -> bool:
        return {"torso", "thigh_fk.L", "thigh_parent.L"} <= {bone.name for bone in self.bones}

    def matched(self) -> dict[str, str]:
        if self.bone_map:
            return {ours: theirs for ours, theirs in self.bone_map.items() if theirs}
        pairs, names = match_bones(self.skeleton), {bone.name for bone in self.bones}
        if self.is_rigify:
            pairs = {ours: theirs for ours, theirs in pairs.items() if not ours.startswith("Spine")}
            pairs |= {ours: theirs for ours, theirs in _RIGIFY_SPINE.items() if theirs in names}
        return pairs

    def driven(self, pairs: dict[str, str]) -> "Rig":
        """Only the bones that carry the body, from the one that has to travel."""
        index = {bone.name: number for number, bone in enumerate(self.bones)}
        if self.is_rigify:  # its controls follow one another as a body's bones do, but through constraints
            parents = {
                index[pairs[ours]]: index.get(_carrier(ours, pairs), -1) for ours in human.NAMES if ours in pairs
            }
            return self._only(parents)
        skeleton = self.skeleton
        lines = [[index[name], *ancestors(skeleton, index[name])] for name in pairs.values()]
        shared = [bone for bone in lines[0] if all(bone in line for line in lines)]
        top = next((bone for bone in shared if not self.bones[bone].connected), 0)
        return self._only(
            {bone: self.bones[bone].parent for bone in sorted({b for line in lines for b in line if b >= top})}
        )

    def _only(self, parents: dict[int, int]) -> "Rig":
        place = {old: new for new, old in enumerate(parents)}
        bones = [replace(self.bones[old], parent=place.get(parent, -1)) for old, parent in parents.items()]
        return replace(self, bones=bones)


def _carrier(name: str, pairs: dict[str, str]) -> str:
    above: Array = np.flatnonzero(human.CARRIES[:, human.INDEX[name]])[:-1]
    return next((pairs[human.NAMES[bone]] for bone in above[::-1] if human.NAMES[bone] in pairs), "")
