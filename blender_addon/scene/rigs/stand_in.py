"""A plain copy of a character at rest, in a scene of its own, for Blender's exporters.

So they see no layer, constraint or other action, and the artist's objects stay as they are.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import ID, Context, Mesh, Object
from mathutils import Matrix

from takewright.motion import Skeleton

from .. import armatures
from . import characters, sampling

_ASKEW = 1e-5  # radians


@dataclass(frozen=True, eq=False)
class StandIn:
    armature: Object
    size: float  # by which its bones were scaled
    attached: list[Object]  # its meshes, and the empties that its bones carry
    notes: list[str]  # for the artist


@contextmanager
def standing_in(
    context: Context, rig: Object, name: str, skeleton: Skeleton, placement: Matrix, unit: float, applies_scale: bool
) -> Iterator[StandIn]:
    """Meanwhile the stand-in's scene is the context's. Its unit is `unit` metres. `placement` is in the artist's."""
    home = context.scene
    sockets = [one for one in rig.children if one.type == "EMPTY" and one.parent_type == "BONE"]
    originals = characters.meshes_of(home, rig) + [one for one in sockets if characters.is_in_scene(home, one)]
    relative = [rig.matrix_world.inverted() @ one.matrix_world for one in originals]
    names = [(one.name, one.data.name if one.data else "") for one in originals]
    placement = Matrix.Scale(home.unit_settings.scale_length / unit, 4) @ placement
    size = placement.median_scale if applies_scale else 1.0
    notes: list[str] = []
    with sampling.empty_scene(context) as scene, ExitStack() as made:
        scene.unit_settings.system = "METRIC"  # with no system, the FBX exporter ignores the unit
        scene.unit_settings.scale_length = unit
        made.enter_context(_showing(context, scene))
        data = _without_animation(made.enter_context(_named(rig.data.name, rig.data.copy(), bpy.data.armatures)))
        data.pose_position = "POSE"
        data.transform(Matrix.Scale(size, 4))
        armature = made.enter_context(_named(name, bpy.data.objects.new(name, data), bpy.data.objects))
        scene.collection.objects.link(armature)
        armature.rotation_mode = "QUATERNION"
        armature.matrix_world = placement @ Matrix.Scale(1 / size, 4)
        _rebuild_bones(context, armature, rig, skeleton)
        attached = []
        for original, matrix, (object_name, mesh_name) in zip(originals, relative, names, strict=True):
            mesh = None
            if original.type == "MESH":
                mesh = _apply_modifiers(context, original, notes)
                made.enter_context(_named(mesh_name, mesh, bpy.data.meshes))
                mesh.transform(Matrix.Scale(size, 4), shape_keys=True)
            # After its mesh, which must outlive it.
            copy = made.enter_context(_named(object_name, original.copy(), bpy.data.objects))
            if mesh:
                copy.data = mesh
            _hand_over(copy, rig, armature, matrix, size)
            scene.collection.objects.link(copy)
            attached.append(copy)
        yield StandIn(armature, size, attached, notes)


@contextmanager
def _showing(context: Context, scene: bpy.types.Scene) -> Iterator[None]:
    renew_context_owner()
    window = context.window
    home, layer = window.scene, window.view_layer
    window.scene = scene
    try:
        with context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            yield
    finally:
        window.scene = home
        window.view_layer = layer
        renew_context_owner()


def renew_context_owner() -> None:
    """Avoids a crash of Blender 4.2, where reading the tool settings makes the scene the context's owner for good.

    Once that scene is gone, as when another file is opened, setting `context.window.scene` touches freed memory. The
    glTF exporter sets it too. Reading them again gives the context a living owner.
    """
    _ = bpy.context.tool_settings


@contextmanager
def _named(name: str, copy: ID, collection: bpy.types.bpy_prop_collection) -> Iterator[ID]:
    """The copy borrows the name from whatever has it, and is then removed."""
    holder = collection.get((name, None))
    lender = holder if holder and holder != copy and not holder.override_library else None
    if lender:
        lender.name = "Takewright original"
    copy.name = name
    try:
        yield copy
    finally:
        bpy.data.batch_remove([copy])
        if lender:
            lender.name = name


def _without_animation(data: ID) -> ID:
    for animated in filter(None, (data, getattr(data, "shape_keys", None))):
        animated.animation_data_clear()
    return data


def _rebuild_bones(context: Context, armature: Object, rig: Object, skeleton: Skeleton) -> None:
    """Only the skeleton's bones stay, and each inherits all from its parent, as in a game."""
    with armatures.edit_bones(context, armature) as bones:
        for name, parent in zip(skeleton.names, skeleton.parents, strict=True):
            bone = bones[name]
            bone.use_connect = False
            bone.parent = bones[skeleton.names[parent]] if parent >= 0 else None
            bone.use_inherit_rotation = bone.use_local_location = True
            bone.inherit_scale = "FULL"
        for bone in [bone for bone in bones if bone.name not in skeleton.names]:
            bones.remove(bone)
        # Blender's FBX importer connects a bone that its parent points exactly at, and it then cannot travel.
        for name in {bone.parent.name for bone in bones if bone.parent and not rig.data.bones[bone.name].use_connect}:
            if not bones[name].use_deform or not bones[name].parent:
                bones[name].tail += _ASKEW * bones[name].length * (bones[name].x_axis + bones[name].z_axis)


def _apply_modifiers(context: Context, original: Object, notes: list[str]) -> Mesh:
    """A copy of the object's mesh, with all its modifiers but the armature. The exporters would drop its shape keys."""
    plain = _without_animation(original.data.copy())
    if not any(one.show_viewport and one.type != "ARMATURE" for one in original.modifiers):
        return plain
    shapes = list(plain.shape_keys.key_blocks) if plain.shape_keys else []
    with ExitStack() as made:
        worker = original.copy()
        made.callback(bpy.data.objects.remove, worker)
        worker.data = plain
        worker.animation_data_clear()
        worker.show_only_shape_key = True
        context.scene.collection.objects.link(worker)
        for modifier in [one for one in worker.modifiers if one.type == "ARMATURE"]:
            worker.modifiers.remove(modifier)

        def evaluate(shape: int) -> Object:
            worker.active_shape_key_index = shape
            plain.update_tag()
            return worker.evaluated_get(context.evaluated_depsgraph_get())

        places = [_read_places(evaluate(shape).data) for shape in range(len(shapes))]
        if len({len(one) for one in places}) > 1:
            notes.append(f"{original.name!r} is written without its modifiers, which its shape keys do not fit")
            return plain
        evaluated = evaluate(0)
        graph = context.evaluated_depsgraph_get()
        worker.data = bpy.data.meshes.new_from_object(evaluated, preserve_all_data_layers=True, depsgraph=graph)
        worker.shape_key_clear()
        for shape, points in zip(shapes, places, strict=True):
            added = worker.shape_key_add(name=shape.name, from_mix=False)
            # The key that this one is relative to is left out of it, as the basis takes its place.
            relative_to = places[shapes.index(shape.relative_key)]
            added.data.foreach_set("co", points - relative_to + places[0] if shape != shapes[0] else points)
            for setting in ("slider_min", "slider_max", "value", "mute"):
                setattr(added, setting, getattr(shape, setting))
        applied = worker.data
    bpy.data.meshes.remove(plain)
    return applied


def _read_places(mesh: Mesh) -> np.ndarray:
    places = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", places)
    return places


def _hand_over(copy: Object, rig: Object, armature: Object, relative: Matrix, size: float) -> None:
    """`relative` is its place in the rig's space, which holds unless it is the rig's own child."""
    copy.animation_data_clear()
    copy.constraints.clear()
    for modifier in list(copy.modifiers):
        if modifier.type == "ARMATURE" and modifier.object == rig:
            modifier.object = armature
        else:
            copy.modifiers.remove(modifier)
    if copy.parent != rig:
        copy.parent_type = "OBJECT"
        copy.matrix_basis = relative
        copy.matrix_parent_inverse = Matrix()
    # Setting the parent resets these three.
    kind, bone, inverse = copy.parent_type, copy.parent_bone, copy.matrix_parent_inverse.copy()
    inverse.translation *= size
    copy.parent = armature
    copy.parent_type, copy.parent_bone, copy.matrix_parent_inverse = kind, bone, inverse
    copy.location *= size
    copy.delta_location *= size
    copy.hide_select = False
