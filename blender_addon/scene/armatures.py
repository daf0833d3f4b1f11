"""Builds our own armature, and describes the artist's."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import ArmatureEditBones, Context, Object

from takewright.arrays import Array
from takewright.baking.rigs import OWN_ROOT, Bone, Constraint, Rig
from takewright.errors import TakewrightError

from . import actions, layers
from .store import select_only

_NO_PLAY = np.radians(5)  # between the two limits of a bone in an IK chain


def describe(armature: Object, scale: float, matrix: Array) -> Rig:
    """`scale` is scene units in a metre, and `matrix` (3, 3) takes the armature's own space to the take's."""
    if not armature.data.bones:
        raise TakewrightError(f"{armature.name!r} has no bones")
    size = np.cbrt(np.linalg.det(matrix))
    ordered = sorted(armature.data.bones, key=lambda bone: len(bone.parent_recursive))  # parents first
    index = {bone.name: number for number, bone in enumerate(ordered)}

    def axes(bone: bpy.types.Bone | None) -> list[list[float]]:
        local = np.array(bone.matrix_local.to_3x3()) if bone else np.eye(3)
        return list((matrix @ local / size).tolist())

    switched_off = layers.list_switched_off(armature)
    by_hand = {curve.data_path for curve in actions.curves_played_by(armature.animation_data)}

    def is_on(constraint: bpy.types.Constraint) -> bool:
        """One to another object whose influence is in the action is a correction, and no part of the rig."""
        if constraint.path_from_id("influence") in by_hand and getattr(constraint, "target", armature) != armature:
            return False
        return bool(constraint.enabled or constraint.path_from_id("enabled") in switched_off)

    bones = []
    for bone in ordered:
        posed = armature.pose.bones[bone.name]
        constraints = list(filter(is_on, posed.constraints))
        described = Bone(
            bone.name,
            parent=index[bone.parent.name] if bone.parent else -1,
            head=(matrix @ bone.head_local / scale).tolist(),
            tail=(matrix @ bone.tail_local / scale).tolist(),
            axes=axes(bone),
            mode=posed.rotation_mode,
            connected=bone.use_connect,
            inherits_rotation=bone.use_inherit_rotation,
            location_axes=None if bone.use_local_location else axes(bone.parent),
            constraints=tuple(_describe_constraint(armature, one) for one in constraints),
            properties=tuple(posed.keys()),
            deforms=bone.use_deform,
            carrier=_find_carrier(armature, constraints),
            ik_locks=tuple(_is_locked_for_ik(posed, axis) for axis in "xyz"),
        )
        bones.append(described)
    return Rig(armature.name, bones, float(scale / size), {})


def _describe_constraint(armature: Object, constraint: bpy.types.Constraint) -> Constraint:
    def find_bone(owner: Object | None, name: str) -> str:
        return name if owner == armature and name in armature.data.bones else ""

    target = getattr(constraint, "target", None)
    pole = getattr(constraint, "pole_target", None)
    described = Constraint(
        f'constraints["{bpy.utils.escape_identifier(constraint.name)}"]',
        constraint.type,
        target=find_bone(target, getattr(constraint, "subtarget", "")),
        outside=next((one.name for one in (target, pole) if one not in (None, armature)), ""),
        is_local=constraint.target_space.startswith("LOCAL"),
        replaces=getattr(constraint, "mix_mode", "") == "REPLACE",
    )
    if constraint.type != "IK":
        return described
    return replace(
        described,
        is_local=False,
        chain=constraint.chain_count,
        uses_tail=constraint.use_tail,
        turns_tip=constraint.use_rotation,
        pole=find_bone(pole, constraint.pole_subtarget),
        pole_angle=constraint.pole_angle,
    )


def _is_locked_for_ik(bone: bpy.types.PoseBone, axis: str) -> bool:
    play = getattr(bone, f"ik_max_{axis}") - getattr(bone, f"ik_min_{axis}")
    return bool(getattr(bone, f"lock_ik_{axis}") or (getattr(bone, f"use_ik_limit_{axis}") and play < _NO_PLAY))


def _find_carrier(armature: Object, constraints: list[bpy.types.Constraint]) -> str:
    """The bone that a Child Of or an Armature constraint now makes the parent, or "" if there is none."""
    for constraint in constraints:
        parents = [constraint] * (constraint.type == "CHILD_OF")
        parents += [one for one in getattr(constraint, "targets", ()) if one.weight > 0.5]
        for parent in parents:
            if constraint.influence > 0.5 and parent.target == armature and parent.subtarget in armature.data.bones:
                return str(parent.subtarget)
    return ""


def is_built_as(armature: Object, rig: Rig) -> bool:
    """Whether keys made for `rig` suit this armature. Bones that the artist has added do not matter."""
    if not armature.data.bones:
        return False
    built = {bone.name: bone for bone in describe(armature, rig.scale, np.eye(3)).bones}
    if not all(bone.name in built and built[bone.name].mode == bone.mode for bone in rig.bones):
        return False
    found = [built[bone.name] for bone in rig.bones]
    has_heads = np.allclose([bone.head for bone in found], [bone.head for bone in rig.bones], atol=2e-5)
    return has_heads and np.allclose([bone.axes for bone in found], [bone.axes for bone in rig.bones], atol=2e-3)


def shape(context: Context, armature: Object, rig: Rig) -> None:
    """Makes the rig's bones, or moves those that are there already."""
    with edit_bones(context, armature) as bones:
        for bone in rig.bones:
            made = bones.get(bone.name) or bones.new(bone.name)
            made.head, made.tail = np.multiply([bone.head, bone.tail], rig.scale)
            made.align_roll([row[2] for row in bone.axes])
            if bone.parent >= 0:
                made.parent = bones[rig.bones[bone.parent].name]


def add_root(context: Context, armature: Object, scale: float, matrix: Array) -> str:
    """A bone at the origin, above all the others. The arguments are those of `describe`. Returns its name."""
    with edit_bones(context, armature) as bones:
        tops = [bone for bone in bones if not bone.parent]
        root = bones.new(OWN_ROOT.name)
        root.tail = np.linalg.solve(matrix, OWN_ROOT.tail) * scale
        root.use_deform = False
        root.align_roll(np.linalg.solve(matrix, (0, 0, 1)))
        for bone in tops:
            bone.parent = root
        return str(root.name)


@contextmanager
def edit_bones(context: Context, armature: Object) -> Iterator[ArmatureEditBones]:
    """Bones can be changed only in Edit Mode, which a hidden object cannot enter."""
    layer = context.view_layer
    mode = context.mode
    active = layer.objects.active
    selected = list(layer.objects.selected)
    visiting = armature.name not in context.scene.collection.objects
    if visiting:
        context.scene.collection.objects.link(armature)
    layer.update()
    was_disabled = armature.hide_viewport
    was_hidden = armature.hide_get()
    armature.hide_viewport = False
    armature.hide_set(False)
    select_only(context, armature)
    bpy.ops.object.mode_set(mode="EDIT")
    try:
        yield armature.data.edit_bones
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")
        armature.select_set(False)
        armature.hide_set(was_hidden)
        armature.hide_viewport = was_disabled
        if visiting:
            context.scene.collection.objects.unlink(armature)
        for one in selected:
            one.select_set(True)
        layer.objects.active = active
        if mode == "POSE":
            bpy.ops.object.mode_set(mode="POSE")


def new_child(context: Context, take: Object, name: str, data: bpy.types.ID | None) -> Object:
    child = bpy.data.objects.new(name, data)
    child.parent = take
    homes = [one for one in take.users_collection if not one.library]
    (homes[0] if homes else context.scene.collection).objects.link(child)
    return child
