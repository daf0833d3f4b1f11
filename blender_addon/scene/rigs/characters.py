"""Describes an actor's character: its bones, its bone map and its flesh."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, PropertyGroup, Scene

from takewright.arrays import Array
from takewright.baking.rigs import Flesh, Rig
from takewright.body import rig as human
from takewright.errors import TakewrightError

from .. import armatures
from . import aiming

_MOST_VERTICES, _MOST_BONES = 20_000, 4  # of a character that are read, and for each of them
# By the rig's `session_uid`: what it was read from, and the flesh in the rig's own space.
_flesh: dict[int, tuple[object, Flesh | None]] = {}


def is_in_scene(scene: Scene, one: Object | None) -> bool:
    """A deleted object lives on for as long as we point to it."""
    return one is not None and scene.objects.get(one.name) == one


def rig_of(scene: Scene, actor: PropertyGroup) -> Object | None:
    return actor.rig.object if is_in_scene(scene, actor.rig.object) else None


def describe(scene: Scene, rig: Object, scale: float, actor: PropertyGroup | None = None) -> Rig:
    """With the settings of the actor who plays it, if there is one. `scale` is scene units in a metre."""
    if rig.type != "ARMATURE" or rig.library:
        raise TakewrightError(f"{rig.name!r} cannot be keyed: each actor needs an editable armature of their own")
    if actor:
        keep_manual_pairs(actor)
    matrix, meshes = aiming.rest_matrix(rig), meshes_of(scene, rig)
    meshes = [one for one in meshes if one.find_armature() == rig] or meshes  # a skin, without what it holds
    described = replace(
        armatures.describe(rig, scale, matrix),
        bone_map={pair.name: pair.bone for pair in rig.takewright_rig.pairs},
        meshes=tuple(len(one.data.vertices) for one in meshes),
    )
    names = [bone.name for bone in described.bones]
    source = names, described.meshes, described.bones[-1].head
    if _flesh.get(rig.session_uid, (None,))[0] != source:
        _flesh[rig.session_uid] = source, _read_flesh(rig, meshes, names)
    if flesh := _flesh[rig.session_uid][1]:
        described = replace(described, flesh=replace(flesh, vertices=flesh.vertices @ matrix.T / scale))
    return replace(described, reach=tuple(actor.reach), lock=actor.lock_feet, twist=actor.twist) if actor else described


def forget_flesh() -> None:
    _flesh.clear()


def meshes_of(scene: Scene, rig: Object) -> list[Object]:
    """Those that it deforms or carries on a bone, and that are not disabled."""
    shown = (one for one in scene.objects if one.type == "MESH" and not (one.hide_viewport or one.hide_render))
    return [one for one in shown if one.find_armature() == rig or (one.parent == rig and one.parent_type == "BONE")]


def keep_manual_pairs(actor: PropertyGroup) -> None:
    """What the artist changed in the actor's table goes to the rig. Version 1 kept the whole map in that table."""
    rig = actor.rig.object
    if actor.mapped not in (None, rig):
        actor.bone_map.clear()
    for row in actor.bone_map if rig else ():
        if row.bone != row.shown:
            set_pair(rig, row.name, row.bone)
            row.shown = row.bone


def set_pair(rig: Object, ours: str, theirs: str) -> None:
    pairs = rig.takewright_rig.pairs
    for name in [pair.name for pair in pairs if pair.name == ours or (theirs and pair.bone == theirs)]:
        pairs.remove(pairs.find(name))
    pair = pairs.add()
    pair.name, pair.bone = ours, theirs


def show_pairs(actor: PropertyGroup, pairs: dict[str, str]) -> None:
    actor.mapped = actor.rig.object
    for name in human.NAMES:
        row = actor.bone_map.get(name) or actor.bone_map.add()
        if (row.name, row.shown, row.bone) != (name, *[pairs.get(name, "")] * 2):
            row.name, row.shown, row.bone = name, pairs.get(name, ""), pairs.get(name, "")


def _read_flesh(rig: Object, meshes: list[Object], names: list[str]) -> Flesh | None:
    """At rest, but with their modifiers, which may mirror or thicken them."""
    if not meshes:
        return None
    was, rig.data.pose_position = rig.data.pose_position, "REST"
    try:
        graph, index = bpy.context.evaluated_depsgraph_get(), {name: at for at, name in enumerate(names)}
        stride = 1 + sum(len(mesh.evaluated_get(graph).data.vertices) for mesh in meshes) // _MOST_VERTICES
        rows = np.concatenate([_read_mesh(graph, rig, mesh, index, stride) for mesh in meshes])
    finally:
        rig.data.pose_position = was
    vertices, weights, bones = np.split(rows[rows[:, 3] > 0], [3, 3 + _MOST_BONES], axis=1)
    return Flesh(vertices, bones.astype(int), weights) if len(vertices) else None


def _read_mesh(graph: Depsgraph, rig: Object, mesh: Object, index: dict[str, int], stride: int) -> Array:
    """For each vertex that is read: its position, its greatest weights, and their bones."""
    evaluated, deforms = mesh.evaluated_get(graph), {bone.name for bone in rig.data.bones if bone.use_deform}
    bone_of = {group.index: index[group.name] for group in mesh.vertex_groups if group.name in deforms}
    rigid = [(1.0, index[mesh.parent_bone])] if mesh.find_armature() != rig and mesh.parent_bone in index else []
    vertices, rows = evaluated.data.vertices, []
    for vertex in map(vertices.__getitem__, range(0, len(vertices), stride)):
        pulls = rigid or [(one.weight, bone_of[one.group]) for one in vertex.groups if one.group in bone_of]
        weights, bones = zip(*(sorted(pulls, reverse=True) + [(0, 0)] * _MOST_BONES)[:_MOST_BONES], strict=True)
        rows.append((*vertex.co, *weights, *bones))
    table = np.reshape(rows, (-1, 3 + 2 * _MOST_BONES))
    matrix = np.array(rig.evaluated_get(graph).matrix_world.inverted() @ evaluated.matrix_world)
    table[:, :3] = table[:, :3] @ matrix[:3, :3].T + matrix[:3, 3]
    return table
