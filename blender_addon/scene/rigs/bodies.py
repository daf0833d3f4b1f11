"""The skinned body that an actor wears, and the tables that show their calibration."""

import zlib
from typing import TYPE_CHECKING

import bmesh
import bpy
import numpy as np
from bpy.types import Context, Mesh, Object, PropertyGroup
from mathutils import Quaternion, Vector

from takewright.editing.solved import Solved

from . import characters

if TYPE_CHECKING:
    from takewright.body.mesh import BodyMesh
    from takewright.solving.actor import Actor

_SAME = 2e-6  # metres, radians or weight: what single precision loses


def calibration_of(solved: Solved) -> "Actor":
    from takewright.solving.actor import Actor

    return Actor.from_json(solved.calibration)


def refresh(context: Context, actor: PropertyGroup, solved: Solved, scale: float) -> None:
    """Has the actor's tables and body follow the solve."""
    calibrated = f"{zlib.crc32(solved.calibration.encode() or solved.skeleton.heads.tobytes())} {scale}"
    if solved.shown_skeleton is not solved.skeleton:
        calibrated += " with fingers"
    is_new = actor.calibrated != calibrated
    if is_new:
        actor.calibrated = calibrated
        if solved.calibration:
            show_set_up(actor, calibration_of(solved))
    body, armature = actor.body, actor.armature.object
    if is_worn(context, actor) and (is_new or body.parent != armature):
        if _digest_shape(body.data) == actor.body_shape:  # one that the artist has modelled on keeps its shape
            _fit(actor, solved, scale)
        _bind(body, armature)


def is_worn(context: Context, actor: PropertyGroup) -> bool:
    """A duplicate take points to the original's body, which stays the original's."""
    body, armature = actor.body, actor.armature.object
    if not (characters.is_in_scene(context.scene, body) and characters.is_in_scene(context.scene, armature)):
        return False
    return bool(body.parent is None or body.parent.parent in (None, actor.id_data))


def add(actor: PropertyGroup, solved: Solved, scale: float) -> None:
    armature = actor.armature.object
    name = f"{armature.name} Body"
    actor.body = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    for collection in armature.users_collection:
        collection.objects.link(actor.body)
    _fit(actor, solved, scale)
    _bind(actor.body, armature)


def show_set_up(actor: PropertyGroup, calibration: "Actor") -> None:
    actor.markers.clear()
    for marker in calibration.marker_rows():
        row = actor.markers.add()
        row.name = marker.name
        row.bone = marker.bone
        row.weight = marker.weight
        row.offset = marker.offset
        row.residual = marker.residual
    actor.bones.clear()
    for name in calibration.skeleton().names:
        row = actor.bones.add()
        row.name = name
        row.nudge = calibration.nudges.get(name, (0, 0, 0))
        row.turn = Quaternion(Vector(calibration.turns.get(name, (0, 0, 0)))).to_euler()


def with_tables(calibration: "Actor", actor: PropertyGroup) -> "Actor":
    """With what the artist has changed in the actor's tables."""
    for row, was in zip(actor.markers, calibration.marker_rows(), strict=False):
        weight = None if abs(row.weight - was.weight) < _SAME else row.weight
        offset = None if np.allclose(row.offset, was.offset, atol=_SAME) else row.offset[:]
        if row.bone != was.bone or weight is not None or offset:
            calibration = calibration.with_marker(was.name, row.bone, weight, offset)
        if row.name != was.name:
            calibration = calibration.with_marker_renamed(was.name, row.name)
    for row in actor.bones:
        turn = row.turn.to_quaternion().to_exponential_map()
        calibration = calibration.with_nudge(row.name, np.round(row.nudge, 6)).with_turn(row.name, np.round(turn, 6))
    return calibration


def _fit(actor: PropertyGroup, solved: Solved, scale: float) -> None:
    from takewright.body.build_fit import fit_build
    from takewright.body.mesh import skinned_mesh

    skeleton = solved.shown_skeleton
    build = calibration_of(solved).build if solved.calibration else fit_build(solved.skeleton.heads)
    made = skinned_mesh(build, skeleton.heads)
    body = actor.body
    is_another_mesh = len(body.data.vertices) != len(made.vertices)  # it is new, or an earlier release made it
    if is_another_mesh:
        body.data.clear_geometry()
        body.data.from_pydata(made.vertices.tolist(), [], made.faces.tolist(), shade_flat=False)
    body.data.vertices.foreach_set("co", (scale * made.vertices).astype(np.float32).ravel())
    if is_another_mesh or not set(skeleton.names) <= set(body.vertex_groups.keys()):
        _weigh(body, made, skeleton.names)
    body.data.update()
    actor.body_shape = _digest_shape(body.data)


def _weigh(body: Object, made: "BodyMesh", names: tuple[str, ...]) -> None:
    body.vertex_groups.clear()
    for name in names:
        body.vertex_groups.new(name=name)
    editable = bmesh.new()  # through which weights are set far faster than through the groups
    editable.from_mesh(body.data)
    layer = editable.verts.layers.deform.verify()
    for vertex, bones, weights in zip(editable.verts, made.bones.tolist(), made.weights.tolist(), strict=True):
        groups = vertex[layer]
        for bone, weight in zip(bones, weights, strict=True):
            if weight > 0:
                groups[bone] = groups.get(bone, 0) + weight
    editable.to_mesh(body.data)
    editable.free()


def _bind(body: Object, armature: Object) -> None:
    modifier = next((one for one in body.modifiers if one.type == "ARMATURE"), None)
    modifier = modifier or body.modifiers.new("Armature", "ARMATURE")
    body.parent = modifier.object = armature


def _digest_shape(mesh: Mesh) -> str:
    positions = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", positions)
    return str(zlib.crc32(positions.tobytes()))
