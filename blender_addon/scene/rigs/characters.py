"""Describes an actor's character: its bones, its bone map and its skin."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, PropertyGroup, Scene

from takewright.arrays import Array
from takewright.baking.rigs import Rig, RigSkin
from takewright.body import rig as human
from takewright.errors import TakewrightError

from .. import armatures, layers, store
from . import aiming

_MOST_VERTICES = 20_000  # of a character that are read
_MOST_BONES = 4  # for each vertex
# By the rig's `session_uid`: what it was read from, and the skin in the rig's own space.
_skins: dict[int, tuple[object, RigSkin | None]] = {}


def is_in_scene(scene: Scene, one: Object | None) -> bool:
    """A deleted object lives on for as long as we point to it."""
    return one is not None and scene.objects.get(one.name) == one


def rig_of(scene: Scene, actor: PropertyGroup) -> Object | None:
    return actor.rig.object if is_in_scene(scene, actor.rig.object) else None


def can_be_chosen(candidate: Object) -> bool:
    """Any armature but a take's own."""
    return bool(candidate.type == "ARMATURE" and not store.is_take(candidate.parent))


def list_candidates(scene: Scene) -> list[Object]:
    """The armatures that may be characters, those with the most bones first. A Rigify metarig is only a plan of one."""
    rigs = [one for one in scene.objects if can_be_chosen(one) and not one.library]
    rigs = [one for one in rigs if not getattr(one.data, "rigify_target_rig", None)]
    return sorted(rigs, key=lambda one: -len(one.data.bones))


def describe(scene: Scene, rig: Object, scale: float, actor: PropertyGroup | None = None) -> Rig:
    """With the settings of the actor who plays it, if there is one. `scale` is scene units in a metre."""
    if rig.type != "ARMATURE" or rig.library:
        raise TakewrightError(f"{rig.name!r} cannot be keyed: each actor needs an editable armature of their own")
    if actor:
        keep_manual_pairs(actor)
    matrix = aiming.rest_matrix(rig)
    meshes = meshes_of(scene, rig)
    described = replace(
        armatures.describe(rig, scale, matrix),
        bone_map={pair.name: pair.bone for pair in rig.takewright_rig.pairs},
        posture=read_posture(rig),
        posed=layers.list_posed_bones(rig),
        meshes=tuple(len(one.data.vertices) for one in meshes),
    )
    names = [bone.name for bone in described.bones]
    source = names, described.meshes, described.bones[-1].head
    read_from, skin = _skins.get(rig.session_uid, (None, None))
    if read_from != source:
        skin = _read_skin(rig, meshes, names)
        _skins[rig.session_uid] = source, skin
    if skin:
        described = replace(described, skin=replace(skin, vertices=skin.vertices @ matrix.T / scale))
    if actor:
        described = replace(described, reach=tuple(actor.reach), lock=actor.lock_feet, twist=actor.twist)
    return described


def read_posture(rig: Object) -> tuple[float, float, float]:
    settings = rig.takewright_rig
    return settings.head_offset, settings.shoulder_offset, settings.arm_spacing


def forget_skins() -> None:
    _skins.clear()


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
    pair.name = ours
    pair.bone = theirs


def show_pairs(actor: PropertyGroup, pairs: dict[str, str]) -> None:
    actor.mapped = actor.rig.object
    for name in human.NAMES:
        row = actor.bone_map.get(name) or actor.bone_map.add()
        bone = pairs.get(name, "")
        if (row.name, row.shown, row.bone) != (name, bone, bone):
            row.name = name
            row.shown = row.bone = bone  # in this order, so that it does not pass for the artist's choice


def _read_skin(rig: Object, meshes: list[Object], names: list[str]) -> RigSkin | None:
    """At rest, but with their modifiers, which may mirror or thicken them."""
    if not meshes:
        return None
    index = {name: at for at, name in enumerate(names)}
    was = rig.data.pose_position
    rig.data.pose_position = "REST"
    try:
        graph = bpy.context.evaluated_depsgraph_get()
        stride = 1 + sum(len(mesh.evaluated_get(graph).data.vertices) for mesh in meshes) // _MOST_VERTICES
        rows = np.concatenate([_read_mesh(graph, rig, mesh, index, stride) for mesh in meshes])
    finally:
        rig.data.pose_position = was
    vertices, weights, bones = np.split(rows[rows[:, 3] > 0], [3, 3 + _MOST_BONES], axis=1)
    return RigSkin(vertices, bones.astype(int), weights) if len(vertices) else None


def _read_mesh(graph: Depsgraph, rig: Object, mesh: Object, index: dict[str, int], stride: int) -> Array:
    """For each vertex that is read: its position, its greatest weights, and their bones."""
    evaluated = mesh.evaluated_get(graph)
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
    bone_of = {group.index: index[group.name] for group in mesh.vertex_groups if group.name in deforming}
    is_rigid = mesh.find_armature() != rig and mesh.parent_bone in index
    padding = [(0.0, 0)] * _MOST_BONES
    vertices = evaluated.data.vertices
    rows = []
    for number in range(0, len(vertices), stride):
        vertex = vertices[number]
        if is_rigid:
            influences = [(1.0, index[mesh.parent_bone])]
        else:
            influences = [(one.weight, bone_of[one.group]) for one in vertex.groups if one.group in bone_of]
        strongest = (sorted(influences, reverse=True) + padding)[:_MOST_BONES]
        weights, bones = zip(*strongest, strict=True)
        rows.append((*vertex.co, *weights, *bones))
    table = np.reshape(rows, (-1, 3 + 2 * _MOST_BONES))
    matrix = np.array(rig.evaluated_get(graph).matrix_world.inverted() @ evaluated.matrix_world)
    table[:, :3] = table[:, :3] @ matrix[:3, :3].T + matrix[:3, 3]
    return table
