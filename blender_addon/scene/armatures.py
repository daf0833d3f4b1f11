"""Builds our own armature, and describes the artist's."""

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from takewright.baking.keys import Track
from takewright.baking.rigs import Bone, Rig
from takewright.errors import TakewrightError

from . import actions
from .store import select_only

_REST = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}
# The switches under which each of Rigify's FK controls simply follows the one before it.
_RIGIFY_SWITCHES = {
    "torso": {"neck_follow": 1, "head_follow": 1},
    **{f"{limb}_parent.{side}": {"IK_FK": 1, "FK_limb_follow": 0} for limb in ("thigh", "upper_arm") for side in "LR"},
}


def describe(armature: Object, scale: float, bone_map: dict[str, str], placed: Matrix | None = None) -> Rig:
    """`scale` is scene units in a metre. The take is performed about the rig's own origin, along the world's axes."""
    matrix = np.array((placed or armature.matrix_world).to_3x3())
    size = np.cbrt(np.linalg.det(matrix))
    if not size > 0 or not np.allclose(matrix.T @ matrix / size**2, np.eye(3), atol=0.01):
        raise TakewrightError(f"{armature.name!r} is mirrored or scaled unevenly: apply its scale first")
    if not armature.data.bones:
        raise TakewrightError(f"{armature.name!r} has no bones")
    ordered = sorted(armature.data.bones, key=lambda bone: len(bone.parent_recursive))
    place = {bone.name: index for index, bone in enumerate(ordered)}
    bones = [
        Bone(
            bone.name,
            place[bone.parent.name] if bone.parent else -1,
            (matrix @ bone.head_local / scale).tolist(),
            (matrix @ bone.tail_local / scale).tolist(),
            (matrix @ np.array(bone.matrix_local.to_3x3()) / size).tolist(),
            armature.pose.bones[bone.name].rotation_mode,
            bone.use_connect,
            bone.use_inherit_rotation,
        )
        for bone in ordered
    ]
    return Rig(armature.name, bones, float(scale / size), bone_map)


def is_built_as(armature: Object, rig: Rig) -> bool:
    """Whether keys made for `rig` suit this armature. Bones that the artist has added do not matter."""
    if not armature.data.bones:
        return False
    built = {bone.name: bone for bone in describe(armature, rig.scale, {}, Matrix()).bones}
    return all(
        (same := built.get(bone.name))
        and same.mode == bone.mode
        and np.allclose(same.head, bone.head, atol=2e-5)
        and np.allclose(same.axes, bone.axes, atol=2e-3)
        for bone in rig.bones
    )


def build(context: Context, take: Object, name: str, rig: Rig) -> Object:
    armature = new_child(context, take, name, bpy.data.armatures.new(name))
    layer = context.view_layer
    active, selected = layer.objects.active, list(layer.objects.selected)
    # Bones can be made only in edit mode, and the take's own collection may be hidden.
    visiting = armature.name not in context.scene.collection.objects
    if visiting:
        context.scene.collection.objects.link(armature)
    select_only(context, armature)
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in rig.bones:
        made = armature.data.edit_bones.new(bone.name)
        made.head, made.tail = np.multiply([bone.head, bone.tail], rig.scale)
        made.align_roll([row[2] for row in bone.axes])
        made.parent = armature.data.edit_bones[rig.bones[bone.parent].name] if bone.parent >= 0 else None
    bpy.ops.object.mode_set(mode="OBJECT")
    armature.select_set(False)
    if visiting:
        context.scene.collection.objects.unlink(armature)
    for one in selected:
        one.select_set(True)
    layer.objects.active = active
    return armature


def new_child(context: Context, take: Object, name: str, data: bpy.types.ID | None) -> Object:
    child = bpy.data.objects.new(name, data)
    child.parent = take
    homes = [one for one in take.users_collection if not one.library]
    (homes[0] if homes else context.scene.collection).objects.link(child)
    return child


def clear_played_pose(armature: Object) -> None:
    """An action that is replaced leaves its last pose on the bones that the new one does not key."""
    played = {curve.data_path for curve in actions.curves_played_by(armature.animation_data)}
    for bone in armature.pose.bones:
        for channel, rest in _REST.items():
            if bone.path_from_id(channel) in played:
                setattr(bone, channel, rest)


def rigify_switches(armature: Object, frame: float) -> list[Track]:
    """One key each, so that the switches belong to our action and the artist's other actions keep theirs."""
    return [
        Track(name, f'["{switch}"]', np.array([frame]), np.array([[value]]))
        for name, switches in _RIGIFY_SWITCHES.items()
        for switch, value in switches.items()
        if name in armature.pose.bones and switch in armature.pose.bones[name]
    ]
