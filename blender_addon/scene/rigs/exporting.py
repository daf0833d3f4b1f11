"""Writes a character and its animations to FBX or glTF, through Blender's exporters."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import addon_utils
import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from takewright.baking.animations import Animation
from takewright.baking.engines import Engine
from takewright.baking.game_tracks import make_tracks
from takewright.baking.keying import KeyTrack
from takewright.errors import TakewrightError
from takewright.formats.fbx_pruning import keep_tracks
from takewright.formats.gltf_names import rename_animations

from .. import actions, keyframes
from .sampling import GameRig
from .stand_in import standing_in

SUFFIXES = (".glb", ".gltf", ".fbx")
_FBX_PROPERTIES = {"location": "Lcl Translation", "rotation_quaternion": "Lcl Rotation", "scale": "Lcl Scaling"}


@dataclass(frozen=True, eq=False)
class Export:
    rig: Object
    game: GameRig
    placement: Matrix  # where the rig stands in the file, in the scene's units
    engine: Engine
    files: Mapping[Path, Sequence[Animation]]  # the first has the meshes too


def encode(context: Context, export: Export) -> tuple[dict[Path, bytes], list[str]]:
    """The files, with the buffer and images of a .gltf, and what the artist should be told."""
    engine = export.engine
    is_fbx = next(iter(export.files)).suffix.lower() == ".fbx"
    unit = (engine.fbx_unit or context.scene.unit_settings.scale_length) if is_fbx else 1.0
    skeleton = export.game.skeleton
    animations = [animation for listed in export.files.values() for animation in listed]
    files: dict[Path, bytes] = {}
    travels = any(animation.root_motion == "ROOT" for animation in animations)
    name = engine.name_armature(export.rig.name, bool(export.game.root), travels)
    with standing_in(context, export.rig, name, skeleton, export.placement, unit, engine.applies_scale) as stand_in:
        armature = stand_in.armature
        to_take = export.game.to_take @ np.diag([1 / stand_in.size] * 3 + [1])
        rests = to_take @ np.array([*(armature.data.bones[name].matrix_local for name in skeleton.names), Matrix()])
        tracks = make_tracks(animations, skeleton, rests, np.array(armature.matrix_basis))
        tracks_of = dict(zip(animations, tracks, strict=True))
        for path, listed in export.files.items():
            named = {engine.name_animation(animation): tracks_of[animation] for animation in listed}
            files |= _encode_file(context, path, armature, named, engine)
            while stand_in.attached:
                attached = stand_in.attached.pop()
                attached.parent = None  # or glTF would find it there
                context.scene.collection.objects.unlink(attached)
        return files, stand_in.notes


def _encode_file(
    context: Context, path: Path, armature: Object, animations: dict[str, list[KeyTrack]], engine: Engine
) -> dict[Path, bytes]:
    is_fbx = path.suffix.lower() == ".fbx"
    placement = armature.matrix_basis.copy()
    keyed = {(track.bone, track.path) for tracks in animations.values() for track in tracks}
    names: dict[str, str] = {}  # by the action
    with ExitStack() as made:
        made.callback(_clear_pose, armature, placement)
        for name, tracks in animations.items():
            action = keyframes.make_action(f"Takewright Clip {len(names)}", tracks)
            made.callback(bpy.data.actions.remove, action)
            names[action.name] = name
            track = armature.animation_data_create().nla_tracks.new()
            strip = track.strips.new(name, 0, action)
            actions.assign(strip, action)
            track.name = action.name
            strip.name = name
            track.mute = not is_fbx  # glTF takes a muted track too, and the pose then stays at rest
        if is_fbx and animations:
            # FBX takes its default pose from what plays, and sets the active action aside to bake the strips.
            rest = keyframes.make_action("Rest", _make_rest_tracks(armature, keyed))
            made.callback(bpy.data.actions.remove, rest)
            actions.assign(armature, rest)
        context.scene.frame_set(0)
        files = _run_exporter(path, engine, bool(animations))
    if is_fbx and animations:
        wanted = {(bone or armature.name, _FBX_PROPERTIES[channel]) for bone, channel in keyed}
        files[path] = keep_tracks(files[path], wanted)
    elif animations:
        files[path] = rename_animations(files[path], names)
    return files


def _make_rest_tracks(armature: Object, keyed: set[tuple[str, str]]) -> list[KeyTrack]:
    """The armature must be at rest."""
    return [
        KeyTrack(bone, path, np.zeros(1), np.array([getattr(armature.pose.bones[bone] if bone else armature, path)]))
        for bone, path in keyed
    ]


def _clear_pose(armature: Object, placement: Matrix) -> None:
    armature.animation_data_clear()
    armature.matrix_basis = placement
    for bone in armature.pose.bones:
        bone.matrix_basis = Matrix()


def _run_exporter(path: Path, engine: Engine, is_animated: bool) -> dict[Path, bytes]:
    """In a temporary folder, so that it replaces nothing."""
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
                    axis_forward="Y" if engine.is_z_up else "-Z",
                    axis_up="Z" if engine.is_z_up else "Y",
                    add_leaf_bones=False,
                    bake_anim_use_all_actions=False,
                    bake_anim_simplify_factor=0,
                    bake_anim=is_animated,
                    use_mesh_modifiers=False,
                    mesh_smooth_type="FACE",
                    path_mode="COPY",
                    embed_textures=True,
                )
            else:
                bpy.ops.export_scene.gltf(
                    filepath=draft,
                    export_format="GLB" if suffix == ".glb" else "GLTF_SEPARATE",
                    use_active_scene=True,
                    export_all_influences=True,
                    export_animation_mode="ACTIONS",
                    export_anim_single_armature=False,
                    export_force_sampling=False,
                )
            files = {path.with_name(file.name): file.read_bytes() for file in Path(folder).iterdir()}
            files[path] = files.pop(path.with_suffix(suffix))  # whose suffix may be in capitals
            return files
    except OSError as error:
        raise TakewrightError(f"cannot write {path}: {error.strerror}") from error
    except RuntimeError as error:
        raise TakewrightError(f"Blender could not export {path.name}: {str(error).strip().splitlines()[-1]}") from error
