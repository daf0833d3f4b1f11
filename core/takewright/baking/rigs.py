"""An armature as plain data: what has to be known of it to turn a motion into its keys.

A .blend holds digests of the `repr` of a `Rig`, so renaming it, `Bone` or their fields makes saved keys out of date.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.body import rig as human
from takewright.humanoid.bone_names import ancestors
from takewright.maths.rotations import frame_from
from takewright.motion import Skeleton

_LIMB_END = re.compile("Hand|Foot|Toe")
_SHORTEST = 0.01  # metres; Blender deletes a bone with no length
# Rigify's lower spine controls bend the pelvis down from the chest, so only the upper two continue from the hips.
_RIGIFY_SPINE = {"Spine": "spine_fk.002", "Spine1": "", "Spine2": "spine_fk.003"}


@dataclass(frozen=True)
class Constraint:
    path: str  # its data path from its bone
    kind: str  # Blender's name for its type
    target: str = ""  # a bone of the same armature
    outside: str = ""  # another object that it depends on
    is_local: bool = False  # it reads its target's own channels, and not its place
    replaces: bool = False  # its bone's channels, and does not add to them
    # The rest are for IK.
    chain: int = 0  # bones; 0 reaches the top
    uses_tail: bool = True
    turns_tip: bool = False
    pole: str = ""
    pole_angle: float = 0.0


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
    location_axes: list[list[float]] | None = None  # its parent's, if it moves along those
    constraints: tuple[Constraint, ...] = ()  # those that are switched on
    properties: tuple[str, ...] = ()  # its custom ones
    deforms: bool = True
    carrier: str = ""  # the bone that a constraint makes its parent
    ik_locks: tuple[bool, ...] = (False, False, False)  # the axes about which IK may not turn it

    @property
    def constrained(self) -> bool:
        return bool(self.constraints)


OWN_ROOT = Bone("Root", -1, [0, 0, 0], [0, 0.25, 0], np.eye(3).tolist())  # which our armature gains for root motion


@dataclass(frozen=True, eq=False)
class RigSkin:
    """The vertices of a rig's meshes at rest, in metres along the world's axes."""

    vertices: Array  # (V, 3)
    bones: Array  # (V, K) indices into the rig's bones
    weights: Array  # (V, K)


@dataclass(frozen=True)
class Rig:
    name: str = field(repr=False)
    bones: list[Bone]  # parents first
    scale: float  # of the armature's units in a metre
    bone_map: dict[str, str]  # the pairs that the artist chose, from our names to its own
    reach: tuple[float, ...] = (1, 1, 1, 1)  # for each limb
    lock: bool = True
    twist: bool = True
    posture: tuple[float, float, float] = (0, 0, 0)  # radians for the head, the shoulders and the arms
    meshes: tuple[int, ...] = ()  # the number of vertices in each
    posed: frozenset[str] = field(default=frozenset(), compare=False, repr=False)  # bones that the artist has turned
    skin: RigSkin | None = field(default=None, compare=False, repr=False)

    @classmethod
    def from_skeleton(cls, skeleton: Skeleton, scale: float) -> "Rig":
        """Our own armature. Each bone's x is the axis about which it flexes."""
        count = len(skeleton.names)
        spans = skeleton.tails - skeleton.heads
        along = np.where(length(spans)[:, None] < 1e-4, human.ALONG[:count], unit(spans))
        axes = frame_from(along, human.AXES[:count, :, 1])[..., [1, 0, 2]] * [1, 1, -1]  # a bone points along its y
        tails = skeleton.heads + along * np.maximum(length(spans), _SHORTEST)[:, None]
        columns = (skeleton.parents.tolist(), skeleton.heads.tolist(), tails.tolist(), axes.tolist())
        return cls("", [Bone(*row) for row in zip(skeleton.names, *columns, strict=True)], scale, {})

    @property
    def skeleton(self) -> Skeleton:
        parents = np.array([bone.parent for bone in self.bones])
        heads = np.array([bone.head for bone in self.bones])
        tails = np.array([bone.tail for bone in self.bones])
        return Skeleton(tuple(bone.name for bone in self.bones), parents, heads, tails)

    @property
    def is_rigify(self) -> bool:
        return {"torso", "thigh_fk.L", "thigh_parent.L"} <= {bone.name for bone in self.bones}

    def find_parents(self) -> dict[str, str]:
        """The bone that carries each, as its parent or through a constraint, and "" for none."""
        parents = {bone.name: self.bones[bone.parent].name if bone.parent >= 0 else "" for bone in self.bones}
        for bone in self.bones:
            if bone.carrier and bone.name not in lineage(parents, bone.carrier):
                parents[bone.name] = bone.carrier
        return parents

    def match_bones(self) -> dict[str, str]:
        """Our bone names, each with the rig's. A manual pair whose bone is gone is matched again."""
        from takewright.humanoid.matching import match_bones

        names = {"", *(bone.name for bone in self.bones)}
        manual = {ours: theirs for ours, theirs in self.bone_map.items() if theirs in names}
        spine = {ours: theirs for ours, theirs in _RIGIFY_SPINE.items() if self.is_rigify and theirs in names}
        return match_bones(self.skeleton, spine | manual)

    def body_tree(self, pairs: dict[str, str]) -> "Rig":
        """Only the bones that carry the body or may twist with a limb, from the one that has to travel."""
        index = {bone.name: number for number, bone in enumerate(self.bones)}
        if self.is_rigify:  # its controls follow one another as a body's bones do, but through constraints
            matched = [ours for ours in human.NAMES if ours in pairs]
            return self._with_only({index[pairs[ours]]: index.get(_find_carrier(ours, pairs), -1) for ours in matched})
        skeleton = self.skeleton
        lineages = [[bone, *ancestors(skeleton, bone)] for bone in range(len(self.bones))]
        parts = {index[theirs]: ours for ours, theirs in pairs.items()}
        # A hand or a foot may hang from the root, as its limb's IK target.
        carried = [one for one, ours in parts.items() if not _LIMB_END.search(ours)]
        above_all = [bone for bone in lineages[index[pairs["Hips"]]] if all(bone in lineages[one] for one in carried)]
        top = next((bone for bone in above_all if not self.bones[bone].connected), 0)
        wanted = set()
        for bone, line in enumerate(lineages):
            nearest_part = next((parts[one] for one in line if one in parts), "")
            if bone in parts or nearest_part.endswith(("Arm", "Leg")):
                wanted.update(line)
        kept = [top, *sorted(wanted.difference(lineages[top]))]
        return self._with_only({bone: self.bones[bone].parent for bone in kept})

    def root_above(self, name: str) -> Bone | None:
        """The bone that carries root motion, or None if the armature object is the rig's root."""
        line = list(ancestors(self.skeleton, self.skeleton.names.index(name)))
        if self.is_rigify and "root" in self.skeleton.names:
            line = [self.skeleton.names.index("root")]
        if not line:
            return None
        # Importers put bones of their own above a rig's root.
        named_root = (one for one in line if self.bones[one].name.lower() == "root")
        return self.bones[next(named_root, line[-1])]

    def _with_only(self, parents: dict[int, int]) -> "Rig":
        """`parents` gives the parent of each bone that stays, both by their present indices."""
        new_index = {old: new for new, old in enumerate(parents)}
        bones = [replace(self.bones[old], parent=new_index.get(parent, -1)) for old, parent in parents.items()]
        return replace(self, bones=bones)


def lineage(parents: Mapping[str, str], name: str) -> Iterator[str]:
    """The bone, and then all that carry it."""
    while name:
        yield name
        name = parents.get(name, "")


def _find_carrier(name: str, pairs: dict[str, str]) -> str:
    """The rig's bone for the nearest matched bone of ours above `name`, or "" if there is none."""
    above: Array = np.flatnonzero(human.CARRIES[:, human.INDEX[name]])[:-1]
    return next((pairs[human.NAMES[bone]] for bone in above[::-1] if human.NAMES[bone] in pairs), "")
