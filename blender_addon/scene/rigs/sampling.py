"""Reads an armature's poses as Blender evaluates them, with its corrections and constraints."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Action, Context, Object, Scene
from mathutils import Matrix

from takewright.arrays import Array
from takewright.baking.animations import Animation
from takewright.motion import Skeleton
from takewright.worker.client import Steps

from .. import actions, armatures, keyframes, layers, playhead, store
from . import aiming

_MOSTLY = 0.5  # of the deforming bones, which constraints drive in a control rig


@dataclass(frozen=True, eq=False)
class GameRig:
    """The bones of a rig that go into a file."""

    skeleton: Skeleton  # in metres along the take's axes; a top bone's parent is -1
    to_take: Array  # (4, 4) from the armature's own space
    root: str  # the bone that carries root motion, or "" if the armature object does

    @classmethod
    def of(cls, scene: Scene, rig: Object, root: str) -> "GameRig":
        scale = store.units_per_metre(scene)
        matrix = aiming.rest_matrix(rig)
        whole = armatures.describe(rig, scale, matrix).skeleton
        parents = _choose_parents(rig, root)
        names = _sort_parents_first(parents)
        rows = [whole.names.index(name) for name in names]
        indices = np.array([names.index(parents[name]) if parents[name] else -1 for name in names])
        to_take = np.eye(4)
        to_take[:3, :3] = matrix / scale
        return cls(
            Skeleton(tuple(names), indices, whole.heads[rows], whole.tails[rows]),
            to_take,
            root if root in names else "",
        )


def _choose_parents(rig: Object, root: str) -> dict[str, str]:
    """Every bone stays as it is, unless constraints drive most of those that deform.

    Such a control rig keeps its root, the bones that deform or carry an object, and the free bones that hang from them.
    """
    bones = rig.data.bones
    is_driven = [bool(bone.constraints) for bone in rig.pose.bones if bone.bone.use_deform]
    if sum(is_driven) <= _MOSTLY * len(is_driven):
        return {bone.name: bone.parent.name if bone.parent else "" for bone in bones}
    kept = {root, *(child.parent_bone for child in rig.children if child.parent_type == "BONE")}
    for bone in bones:
        is_free_leaf = not (bone.children or rig.pose.bones[bone.name].constraints)
        if bone.use_deform or (is_free_leaf and bone.parent and bone.parent.use_deform):
            kept.add(bone.name)
    parents = {}
    for bone in (one for one in bones if one.name in kept):
        # Rigify hangs deforming bones from the twins that drive them.
        above = (name for one in bone.parent_recursive for name in (one.name, one.name.replace("ORG-", "DEF-")))
        is_top = bone.name == root or (root in bones and bone in bones[root].parent_recursive[:])
        parents[bone.name] = next(
            (name for name in above if name in kept and name != bone.name), "" if is_top else root
        )
    return parents


def _sort_parents_first(parents: dict[str, str]) -> list[str]:
    def depth(name: str) -> int:
        return 1 + depth(parents[name]) if name else 0

    return sorted(parents, key=depth)


def sample(context: Context, rig: Object, game: GameRig, name: str, frames: Array) -> Steps[tuple[Animation, Matrix]]:
    """The rig's poses, and where it stands at the first of them. Neither its meshes nor the scene are evaluated."""
    names = game.skeleton.names
    rows = [rig.pose.bones.find(bone) for bone in names]
    from_rest = np.linalg.inv([rig.data.bones[bone].matrix_local for bone in names])
    poses = np.empty((len(rig.pose.bones), 4, 4), np.float32)
    moves = np.empty((len(frames), len(names) + 1, 4, 4), np.float32)
    from_take = np.linalg.inv(game.to_take)
    was = rig.hide_viewport, rig.data.pose_position
    with empty_scene(context) as scene:
        scene.collection.objects.link(rig)
        rig.hide_viewport, rig.data.pose_position = False, "POSE"
        try:
            for row, frame in enumerate(frames):
                playhead.go_to(scene, frame)
                posed = rig.evaluated_get(scene.view_layers[0].depsgraph)
                if not row:
                    placement = posed.matrix_world.copy()
                posed.pose.bones.foreach_get("matrix", poses.ravel())
                carried = game.to_take @ np.linalg.solve(np.array(placement, float), np.array(posed.matrix_world))
                moves[row, :-1] = carried @ poses[rows].swapaxes(1, 2) @ from_rest @ from_take
                moves[row, -1] = carried @ from_take
                yield keyframes.WRITING, row / len(frames)
        finally:
            rig.hide_viewport, rig.data.pose_position = was
    return Animation(name, moves), placement


def sample_action(
    context: Context, rig: Object, game: GameRig, action: Action, frames: Array, *, from_rest: bool = False
) -> Steps[Animation]:
    """A copy of the rig plays the action alone. With `from_rest`, the bones that it does not key lose their pose."""
    copy = rig.copy()
    try:
        layers.silence(copy)
        for bone in copy.pose.bones if from_rest else ():
            bone.matrix_basis = Matrix()
        copy.constraints.clear()
        copy.parent = None
        copy.matrix_basis = aiming.to_stage(rig).inverted()
        actions.assign(copy, action)
        animation, _ = yield from sample(context, copy, game, action.name, frames)
    finally:
        bpy.data.objects.remove(copy)
    return animation


def list_own_actions(rig: Object) -> list[Action]:
    """The animations that the rig came with: the actions that move its bones, and that are no other object's."""
    own = _list_played(rig)
    others = {action for one in bpy.data.objects if one != rig for action in _list_played(one)} - own
    for take in store.takes_in(bpy.data.objects):
        links = [link for actor in take.takewright.actors for link in (actor.armature, actor.rig)]
        others |= {action for link in links for action in (link.action, link.corrections)}
        # The actions that we have set aside keep the names that we gave them.
        prefixes = tuple(f"{take.name} {word}" for word in ("on ", *take.takewright.actors.keys()))
        others |= {action for action in bpy.data.actions if action.name.startswith(prefixes)}
    for track in rig.animation_data.nla_tracks if rig.animation_data else ():
        is_ours = track.name.startswith("Takewright")
        others |= {strip.action for strip in track.strips if is_ours or strip.blend_type == "COMBINE"}

    def fits(action: Action) -> bool:
        paths = {curve.data_path.rpartition('"]')[0] for curve in actions.all_curves(action)}
        bones = {path.removeprefix('pose.bones["') for path in paths if path.startswith("pose.bones")}
        known = sum(bpy.utils.unescape_identifier(bone) in rig.data.bones for bone in bones)
        return known > _MOSTLY * len(bones)

    return [action for action in bpy.data.actions if action.users and action not in others and fits(action)]


def _list_played(one: Object) -> set[Action]:
    animation = one.animation_data
    if animation is None:
        return set()
    return {animation.action, *(strip.action for track in animation.nla_tracks for strip in track.strips)}


@contextmanager
def empty_scene(context: Context) -> Iterator[Scene]:
    home = context.scene
    scene = bpy.data.scenes.new("Takewright")
    scene.render.fps = home.render.fps
    scene.render.fps_base = home.render.fps_base
    scene.unit_settings.system = home.unit_settings.system
    scene.unit_settings.scale_length = home.unit_settings.scale_length
    try:
        yield scene
    finally:
        bpy.data.scenes.remove(scene)
