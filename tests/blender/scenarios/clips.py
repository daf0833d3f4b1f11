"""Root motion, clips, and the files that a game takes."""

import json
import re
from pathlib import Path

import addon_utils
import bpy
import numpy as np
import stage
from corrections import key_a_nod
from gltf import Gltf
from rigs import character, clothe, played, rigify, vertices
from stage import ops

import takewright

BONES = ["Hips", "LeftHand", "RightToeBase", "Head"]


def read_back(filename):
    """The file's armature and mesh in an empty scene, and the first frame of the action that plays."""
    stage.clear()
    kind = "fbx" if filename.endswith("fbx") else "gltf"
    addon_utils.enable({"fbx": "io_scene_fbx", "gltf": "io_scene_gltf2"}[kind], default_set=True)
    getattr(bpy.ops.import_scene, kind)(filepath=stage.path(filename))
    [rig] = [one for one in bpy.data.objects if one.type == "ARMATURE"]
    [mesh] = [one for one in rig.children if one.type == "MESH"]
    return rig, mesh, round(rig.animation_data.action.frame_range[0])


def furthest(these, those):
    """From the nearest of those: a file may split and reorder vertices."""
    return max(
        np.linalg.norm(one[:, None] - other, axis=2).min(1).max() for one, other in zip(these, those, strict=True)
    )


def add_clip(take, name, first, last, **options):
    settings = take.takewright
    settings.use_range, settings.range_start, settings.range_end = True, first, last
    assert ops.add_clip(name=name, **options) == {"FINISHED"}


def inventory():
    return {
        kind: sorted(getattr(bpy.data, kind).keys()) for kind in ("objects", "meshes", "armatures", "actions", "scenes")
    }


def check_a_root_bone_carries_the_travel_or_it_is_taken_out():
    take, rig = played()
    samples = range(0, 360, 40)
    travelling, take.takewright.root_motion = stage.heads(rig, BONES, samples), "ROOT"
    assert ops.update_keys() == {"FINISHED"}
    np.testing.assert_allclose(stage.heads(rig, BONES, samples), travelling, atol=1e-3)
    path = stage.heads(rig, ["Root"], samples)[:, 0]
    assert np.abs(path - travelling[:, 0] * (1, 1, 0)).max() < 0.08 < 0.3 < np.ptp(path, axis=0).max()
    take.takewright.root_motion = "IN_PLACE"
    assert ops.update_keys() == {"FINISHED"}
    assert np.abs(stage.heads(rig, ["Root", "Hips"], samples)[..., :2]).max() < 0.08


def check_a_rig_with_no_root_carries_root_motion_itself_and_ours_gets_a_root():
    take, rig = played(root=False)
    clothe(rig)
    travelling, take.takewright.root_motion = stage.heads(rig, BONES, [0, 300]), "ROOT"
    assert ops.export_character(filepath=stage.path("rootless.glb")) == {"FINISHED"}
    model = Gltf("rootless.glb")
    assert np.ptp(model.track("walk", "Hero", "translation"), axis=0).max() > 0.3
    assert np.ptp(model.track("walk", "Hips", "translation"), axis=0).max() < 15  # the bones are in centimetres
    assert ops.add_root_bone() == ops.update_keys() == {"FINISHED"}
    np.testing.assert_allclose(stage.heads(rig, BONES, [0, 300]), travelling, atol=1e-3)
    take.takewright.actors[0].rig.object = None
    assert ops.update_keys() == {"FINISHED"} and stage.pose_error(take) < 0.001
    assert np.ptp(stage.heads(stage.armature_of(take), ["Root"], [0, 300]), axis=0).max() > 0.3


def check_files_hold_just_the_clips_play_the_first_and_match_the_scene():
    take, rig = played()
    mesh, take.takewright.root_motion = clothe(rig), "ROOT"
    key_a_nod(rig)
    rig.rotation_euler.z, take.location.x = 1, 2
    add_clip(take, "Walk", 15, 40)
    add_clip(take, "Amble", 45, 60, loop=True)
    for clip in take.takewright.clips:
        clip.at_origin = False
    assert ops.update_keys() == {"FINISHED"}
    before, shown = inventory(), [vertices(mesh, frame) for frame in range(15, 41, 5)]
    files = ("hero.glb", "hero.fbx", "hero.gltf")
    assert all(ops.export_character(filepath=stage.path(name)) == {"FINISHED"} for name in files)
    assert inventory() == before and furthest([vertices(mesh, 20)], shown[1:2]) < 1e-4
    for name in files:
        rig, mesh, first = read_back(name)
        assert (rig.name, mesh.name) == ("Hero", "Suit") and "Walk" in rig.animation_data.action.name
        assert len(bpy.data.actions) == 2 and any("Amble" in action for action in bpy.data.actions.keys())  # noqa: SIM118
        assert round(rig.animation_data.action.frame_range[1]) == first + 25
        assert furthest([vertices(mesh, first + frame) for frame in range(0, 26, 5)], shown) < 0.001, name


def check_a_hidden_character_in_a_scene_of_centimetres_comes_out_at_its_size():
    take, rig = played()
    mesh = clothe(rig)
    assert ops.update_keys() == {"FINISHED"}
    shown, bpy.context.scene.unit_settings.scale_length, rig.scale = [vertices(mesh, 60)], 0.01, (1, 1, 1)
    stage.select(take)
    rig.hide_viewport = True
    assert all(ops.export_character(filepath=stage.path(name)) == {"FINISHED"} for name in ("cm.glb", "cm.fbx"))
    for name in ("cm.glb", "cm.fbx"):
        _, mesh, first = read_back(name)
        assert furthest([vertices(mesh, first + 59)], shown) < 0.001, name


def check_a_loop_ends_as_it_begins_in_the_scene_and_in_the_file():
    take, rig = played()
    mesh, settings, bpy.context.scene.render.fps = clothe(rig), take.takewright, 25
    settings.root_motion = "IN_PLACE"
    assert ops.add_clip(name="Cycle", best_cycle=True) == ops.update_keys() == {"FINISHED"}
    ends = settings.clips[0].start, settings.clips[0].end

    def seam(mesh, first, last):
        return np.linalg.norm(vertices(mesh, first) - vertices(mesh, last), axis=1).max()

    assert seam(mesh, *ends) > 0.005 and ops.play_clip() == {"FINISHED"} and seam(mesh, *ends) < 0.001
    assert ops.play_clip(whole=True) == ops.export_character(filepath=stage.path("cycle.fbx")) == {"FINISHED"}
    assert seam(mesh, *ends) > 0.005
    _, mesh, first = read_back("cycle.fbx")
    assert seam(mesh, first, first + ends[1] - ends[0]) < 0.001


def check_a_control_rig_is_exported_as_its_deforming_bones():
    take = stage.solved()
    mesh = clothe(rigify(take))
    add_clip(take, "Walk", 10, 20)
    take.takewright.clips[0].at_origin = False
    assert "Bendy Bones" in stage.said(ops.export_character, filepath=stage.path("rigify.glb"))
    for bone in mesh.parent.data.bones:
        bone.bbone_segments = 1
    assert ops.export_character(filepath=stage.path("rigify.glb")) == {"FINISHED"}
    shown = [vertices(mesh, frame) for frame in (10, 20)]
    rig, mesh, first = read_back("rigify.glb")
    assert [bone.name for bone in rig.data.bones if not (bone.parent and bone.name.startswith("DEF-"))] == ["root"]
    assert furthest([vertices(mesh, first + frame) for frame in (0, 10)], shown) < 0.001


def check_a_bad_path_or_clip_is_refused_and_writes_nothing():
    take = stage.solved()
    for name, words in (("bad.obj", "choose from .glb"), ("no/such/bad.glb", "no such folder")):
        with stage.refused(words):
            ops.export_character(filepath=stage.path(name))
    add_clip(take, "Long", 1, 20)
    take.takewright.clips[0].end = 500
    with stage.refused("'Long' must be two or more of the solved frames, 1 to 72"):
        ops.export_character(filepath=stage.path("bad.glb"))
    assert ops.remove_clip() == {"FINISHED"} and not take.takewright.clips and not list(Path().glob("bad.*"))


def check_a_batch_writes_a_file_for_each_take_and_leaves_the_scene_alone():
    take, rig = played()
    mesh = clothe(rig)
    assert ops.update_keys() == {"FINISHED"}
    shown = [vertices(mesh, frame) for frame in (1, 20, 72)]
    key_a_nod(rig)  # which belongs to the take in the scene
    Path("shoot").mkdir()
    takewright.write_markers("shoot/one.c3d", stage.demo().cloud)
    takewright.write_markers("shoot/two.trc", stage.demo(seed=1).cloud)
    Path("shoot/broken.c3d").write_bytes(b"not a take")
    stage.select(take)
    before, told = inventory(), stage.said(ops.export_batch, directory=stage.path("shoot"))
    assert "Solved 2 of 3" in told and "'broken' was not solved" in told and inventory() == before, told
    written = {path.name for path in Path("shoot/clips").glob("[!.]*")}
    assert written == {"one.glb", "two.glb", "batch-report.json", "batch-report.html"}, written
    entries = json.loads(Path("shoot/clips/batch-report.json").read_text("utf-8"))["takes"]
    one = next(entry for entry in entries if entry["name"] == "one")
    assert one["verdict"] == take.takewright.session().verdict.grade and one["problems"] and one["files"] == ["one.glb"]
    assert "2 were up to date and skipped" in stage.said(ops.export_batch, directory=stage.path("shoot"))
    rig, mesh, first = read_back("shoot/clips/one.glb")
    apart = furthest([vertices(mesh, first + frame) for frame in (0, 19, 71)], shown)
    assert apart < 0.002, apart


def check_a_batch_cleans_as_the_button_does_and_replaces_a_changed_file_only_when_told():
    take, rig = played()
    mesh, frames = clothe(rig), range(0, 72, 6)
    assert ops.update_keys() == {"FINISHED"}
    plain = [vertices(mesh, 1 + frame) for frame in frames]
    assert ops.auto_clean() == {"FINISHED"}
    cleaned = [vertices(mesh, 1 + frame) for frame in frames]
    Path("dailies").mkdir()
    takewright.write_markers("dailies/one.c3d", stage.demo().cloud)
    folder, result = stage.path("dailies"), Path("dailies/clips/one.glb")
    stage.select(take)
    assert "Solved 1 of 1" in stage.said(ops.export_batch, directory=folder)
    result.write_bytes(b"edited")
    assert "tick Overwrite" in stage.said(ops.export_batch, directory=folder, clean=True)
    assert result.read_bytes() == b"edited"
    assert "skipped" not in stage.said(ops.export_batch, directory=folder, clean=True, replace=True)
    assert "skipped" not in stage.said(ops.export_batch, directory=folder, clean=True, replace=True)
    assert "Auto clean: " in Path("dailies/clips/batch-report.html").read_text("utf-8")
    rig, mesh, first = read_back(str(result))
    exported = [vertices(mesh, first + frame) for frame in frames]
    apart = furthest(exported, cleaned), furthest(exported, plain)
    assert apart[0] < 0.001 < apart[1], apart


def check_the_buffer_of_a_gltf_replaces_only_an_unchanged_one_of_its_own():
    take, rig = played()
    clothe(rig)
    path, buffer = stage.path("own.gltf"), Path("own.bin")
    buffer.write_bytes(b"another program's")
    with stage.refused("tick Overwrite"):
        ops.export_character(filepath=path)
    assert buffer.read_bytes() == b"another program's" and not Path(path).exists()
    assert ops.export_character(filepath=path, overwrite=True) == {"FINISHED"}
    whole = buffer.read_bytes()
    add_clip(take, "Walk", 15, 40)
    assert ops.export_character(filepath=path) == {"FINISHED"} and buffer.read_bytes() != whole


def check_the_manuals_examples_run():
    for page in ("character.md", "clips.md", "blender-actors.md"):
        take, names = stage.solved(), {"bpy": bpy}
        clothe(character(take, prefix=""))
        take.takewright.actors[0].rig.object = None
        stage.select(take)
        text = (Path(__file__).parents[3] / "docs" / page).read_text("utf-8")
        exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    assert Path("Hero.glb").stat().st_size and takewright.load_actor("Mei.json").turns
