"""Writes a character as it plays to FBX or glTF.

Blender's exporters are given a stand-in, in a scene of its own: a plain copy with each clip baked on it. So they see
no layer, constraint or other action, and the artist's objects stay as they are.
"""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import addon_utils
import bpy
import numpy as np
from bpy.types import ID, Context, Object, Scene
from mathutils import Matrix

from takewright.arrays import Array, length
from takewright.baking.keying import KeyTrack
from takewright.errors import TakewrightError
from takewright.maths.quaternions import continuous_quaternions
from takewright.storage.files import write_whole
from takewright.worker.client import Steps

from .. import actions, armatures, keyframes
from . import characters

SUFFIXES = (".glb", ".gltf", ".fbx")
_ASKEW = 1e-5  # radians


@dataclass(frozen=True, eq=False)
class SampledClip:
    name: str
    poses: Array  # (frames, bones, 4, 4) each bone in the world, in the order of the rig's pose


def sample(context: Context, rig: Object, name: str, frames: range) -> Steps[SampledClip]:
    """With its corrections and constraints, but without the cost of posing its meshes or the rest of the scene."""
    poses = np.empty((len(frames), len(rig.pose.bones), 4, 4), np.float32)
    was = rig.hide_viewport, rig.data.pose_position
    with _empty_scene(context) as scene:
        scene.collection.objects.link(rig)
        rig.hide_viewport, rig.data.pose_position = False, "POSE"
        try:
            for row, frame in enumerate(frames):
                scene.frame_set(frame)
                posed = rig.evaluated_get(scene.view_layers[0].depsgraph)
                posed.pose.bones.foreach_get("matrix", poses[row].ravel())
                poses[row] = np.array(posed.matrix_world) @ poses[row].swapaxes(1, 2)
                yield keyframes.WRITING, row / len(frames)
        finally:
            rig.hide_viewport, rig.data.pose_position = was
    return SampledClip(name, poses)


def write(path: Path, files: dict[Path, bytes], overwrite: bool) -> None:
    """Writes what `encode` made. The artist named `path` alone, so the files beside it must not replace theirs."""
    from takewright.storage.ledger import Destination, FileKind, Results, SourceFile

    if len(files) == 1:
        write_whole(files)
        return
    destinations = []
    for file in files:
        kind = FileKind(f"a {file.suffix} file", (file.suffix.lower(),), recognises=Path.is_file)
        destinations.append(Destination(file, kind, is_named=file == path))
    try:
        Results(SourceFile(path), destinations, overwrite=overwrite).write(files)
    except TakewrightError as error:
        raise TakewrightError(str(error).replace("give --overwrite", "tick Overwrite")) from error


def encode(context: Context, path: Path, rig: Object, clips: list[SampledClip], placement: Matrix) -> dict[Path, bytes]:
    """The file for `path`, and for a .gltf the buffer and images that go beside it.

    It holds the rig at `placement`, its meshes and these clips, each from time 0.
    """
    home = context.scene
    window = context.window
    meshes = characters.meshes_of(home, rig)
    relative = [rig.matrix_world.inverted() @ mesh.matrix_world for mesh in meshes]
    # glTF is in metres, while FBX carries the scene's unit.
    to_file = Matrix.Scale(1 if path.suffix.lower() == ".fbx" else home.unit_settings.scale_length, 4)
    with _empty_scene(context) as scene, ExitStack() as made:
        made.callback(setattr, window, "view_layer", window.view_layer)
        made.callback(setattr, window, "scene", home)
        window.scene = scene
        made.enter_context(context.temp_override(scene=scene, view_layer=scene.view_layers[0]))
        armature = _copy_without_animation(rig.data, made)
        armature.pose_position = "POSE"
        stand_in = made.enter_context(_named_as(rig, bpy.data.objects.new(rig.name, armature)))
        scene.collection.objects.link(stand_in)
        stand_in.matrix_world = to_file @ placement
        _simplify(context, stand_in, rig, {mesh.parent_bone for mesh in meshes})
        for mesh, matrix in zip(meshes, relative, strict=True):
            data = _copy_without_animation(mesh.data, made)  # first, so that it outlives its object
            copy = made.enter_context(_named_as(mesh, mesh.copy()))
            copy.data = data
            _hand_over(copy, rig, stand_in, matrix)
            scene.collection.objects.link(copy)
        for clip in clips:
            action = _bake(stand_in, rig, clip, placement)
            made.callback(bpy.data.actions.remove, action)
            track = stand_in.animation_data_create().nla_tracks.new()
            track.name = clip.name
            strip = track.strips.new(clip.name, 0, action)
            actions.assign(strip, action)
            strip.name = clip.name
        scene.frame_start, scene.frame_end = 0, max(len(clip.poses) for clip in clips) - 1
        has_modifiers = any(modifier.type != "ARMATURE" for mesh in meshes for modifier in mesh.modifiers)
        return _export(path, has_modifiers)


@contextmanager
def _empty_scene(context: Context) -> Iterator[Scene]:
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


@contextmanager
def _named_as(original: ID, copy: ID) -> Iterator[ID]:
    """The copy borrows the original's name, and is then removed."""
    name = original.name
    is_local = not (original.library or original.override_library)
    if is_local:
        original.name = "Takewright original"
    copy.name = name
    try:
        yield copy
    finally:
        bpy.data.batch_remove([copy])
        if is_local:
            original.name = name


def _copy_without_animation(data: ID, made: ExitStack) -> ID:
    copy = made.enter_context(_named_as(data, data.copy()))
    for animated in filter(None, (copy, getattr(copy, "shape_keys", None))):
        animated.animation_data_clear()
    return copy


def _simplify(context: Context, stand_in: Object, rig: Object, carriers: set[str]) -> None:
    """Each bone inherits all from its parent, as in a game. A control rig keeps its root and the bones that deform."""
    is_control_rig = any(bone.constraints and bone.bone.use_deform for bone in rig.pose.bones)
    with armatures.edit_bones(context, stand_in) as bones:
        root = next((bone for bone in bones if bone.name.lower() == "root"), None)
        kept = {one.name for one in bones if not is_control_rig or one.use_deform or one == root} | carriers
        for bone in bones:
            if bone.name not in kept:
                continue
            # Rigify hangs deforming bones from the twins that drive them.
            above = (name for one in bone.parent_recursive for name in (one.name, one.name.replace("ORG-", "DEF-")))
            parent = next((bones[name] for name in above if name in kept and name != bone.name), None)
            if parent is None and is_control_rig and bone != root:
                parent = root
            bone.use_connect = False
            bone.parent = parent
            bone.use_inherit_rotation = bone.use_local_location = True
            bone.inherit_scale = "FULL"
        for bone in [bone for bone in bones if bone.name not in kept]:
            bones.remove(bone)
        # Blender's FBX importer connects a bone that its parent points exactly at, and it then cannot travel.
        for name in {bone.parent.name for bone in bones if bone.parent and not rig.data.bones[bone.name].use_connect}:
            if not bones[name].use_deform or not bones[name].parent:
                bones[name].tail += _ASKEW * bones[name].length * (bones[name].x_axis + bones[name].z_axis)


def _hand_over(mesh: Object, rig: Object, stand_in: Object, relative: Matrix) -> None:
    mesh.animation_data_clear()
    mesh.constraints.clear()
    for modifier in mesh.modifiers:
        if modifier.type == "ARMATURE" and modifier.object == rig:
            modifier.object = stand_in
    if mesh.parent != rig:
        mesh.parent_type = "OBJECT"
        mesh.matrix_basis = relative
        mesh.matrix_parent_inverse = Matrix()
    # Setting the parent resets these three.
    kind, bone, inverse = mesh.parent_type, mesh.parent_bone, mesh.matrix_parent_inverse.copy()
    mesh.parent = stand_in
    mesh.parent_type, mesh.parent_bone, mesh.matrix_parent_inverse = kind, bone, inverse
    mesh.hide_select = False


def _bake(stand_in: Object, rig: Object, clip: SampledClip, placement: Matrix) -> bpy.types.Action:
    """An action that poses the stand-in's bones as the rig's were in the clip."""
    frames = np.arange(len(clip.poses))
    tracks = []

    def deformation(bone: bpy.types.Bone | None) -> Array:
        if bone is None:
            return np.array(placement)
        return clip.poses[:, rig.pose.bones.find(bone.name)] @ np.array(bone.matrix_local.inverted(), float)

    for bone in stand_in.data.bones:
        rest = np.array(bone.matrix_local)
        basis = np.linalg.pinv(deformation(bone.parent) @ rest) @ deformation(bone) @ rest
        scale = length(basis[:, :3, :3].swapaxes(1, 2))
        quaternions = continuous_quaternions(basis[:, :3, :3] / np.maximum(scale, 1e-9)[:, None])
        scale = np.where(np.abs(scale - 1) < 1e-4, 1, scale)
        channels = ("location", basis[:, :3, 3]), ("rotation_quaternion", quaternions), ("scale", scale)
        tracks += [KeyTrack(bone.name, path, frames, values) for path, values in channels]
    return keyframes.make_action(clip.name, tracks)


def _export(path: Path, has_modifiers: bool) -> dict[Path, bytes]:
    """Runs Blender's exporter in a temporary folder, so that it replaces nothing."""
    suffix = path.suffix.lower()
    module = "io_scene_fbx" if suffix == ".fbx" else "io_scene_gltf2"
    if not addon_utils.check(module)[1]:
        addon_utils.enable(module, default_set=True)
    try:
        with tempfile.TemporaryDirectory(prefix="takewright-") as folder:
            draft = str(Path(folder, path.stem + suffix))
            if suffix == ".fbx":
                bpy.ops.export_scene.fbx(
                    filepath=draft,
                    apply_scale_options="FBX_SCALE_ALL",
                    add_leaf_bones=False,
                    bake_anim_use_all_actions=False,
                    bake_anim_simplify_factor=0,
                    use_mesh_modifiers=has_modifiers,
                    path_mode="COPY",
                    embed_textures=True,
                )
            else:
                bpy.ops.export_scene.gltf(
                    filepath=draft,
                    export_format="GLB" if suffix == ".glb" else "GLTF_SEPARATE",
                    use_active_scene=True,
                    export_apply=has_modifiers,
                    export_all_influences=True,
                    export_animation_mode="NLA_TRACKS",
                )
            files = {path.with_name(file.name): file.read_bytes() for file in Path(folder).iterdir()}
            files[path] = files.pop(path.with_suffix(suffix))  # whose suffix may be in capitals
            return files
    except OSError as error:
        raise TakewrightError(f"cannot write {path}: {error.strerror}") from error
    except RuntimeError as error:
        raise TakewrightError(f"Blender could not export {path.name}: {str(error).strip().splitlines()[-1]}") from error
