"""A character's library of clips: from several takes, finished for a game, and read by one."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path
from unittest import SkipTest

import bpy
import numpy as np
import stage
from clips import add_clip, furthest, inventory, read_back
from corrections import key_a_nod
from gltf import Gltf
from rigs import clothe, played, vertices
from stage import ops

from takewright.arrays import length

_REPORT = """extends SceneTree
func _init():
    var hero = load("res://Hero.glb").instance()
    var player = hero.find_node("AnimationPlayer")
    var clips = {}
    for name in player.get_animation_list():
        var clip = player.get_animation(name)
        clips[name] = {"loop": clip.loop, "seconds": clip.length}
        for track in clip.get_track_count():
            if str(clip.track_get_path(track)).to_lower().ends_with(":root"):
                var first = clip.track_get_key_value(track, 0)
                var last = clip.track_get_key_value(track, clip.track_get_key_count(track) - 1)
                var skeleton = hero.get_node(str(clip.track_get_path(track)).split(":")[0])
                var to_world = Transform()
                var node = skeleton
                while node:
                    to_world = node.transform * to_world
                    node = node.get_parent()
                to_world *= skeleton.get_bone_rest(skeleton.find_bone(clip.track_get_path(track).get_subname(0)))
                var start = to_world.xform(first.location)
                var end = to_world.xform(last.location)
                clips[name]["start"] = [start.x, start.y, start.z]
                clips[name]["end"] = [end.x, end.y, end.z]
                clips[name]["turn"] = (first.rotation.inverse() * last.rotation).get_euler().length()
    print("CLIPS ", to_json(clips))
    hero.free()
    quit()
"""


@cache
def _two_takes_file():
    take, rig = played()
    clothe(rig)
    key_a_nod(rig)
    take.takewright.root_motion = "ROOT"
    assert ops.update_keys() == ops.add_clip(name="Walk", best_cycle=True) == {"FINISHED"}
    add_clip(take, "Bicycle", 15, 40)
    other = stage.imported(stage.demo(1.5, seed=1).cloud, "other")
    other.takewright.actors[0].rig.object = rig
    other.location.x = 3
    assert ops.label_and_solve() == {"FINISHED"}
    add_clip(other, "Wave", 5, 29)
    bpy.ops.wm.save_as_mainfile(filepath=stage.path("library.blend"), copy=True)
    return stage.path("library.blend")


def two_takes():
    """Hero has Walk and Bicycle from the take `walk`, which has a correction, and Wave from `other`, which plays."""
    bpy.ops.wm.open_mainfile(filepath=_two_takes_file())
    return [bpy.data.objects[name] for name in ("walk", "other", "Hero")]


def exported(name, **options):
    assert ops.export_character(filepath=stage.path(name), **options) == {"FINISHED"}
    return Gltf(name) if name.endswith(".glb") else Path(name).read_bytes()


def sidecar(stem):
    return {clip["name"]: clip for clip in json.loads(Path(f"{stem}.clips.json").read_text("utf-8"))["clips"]}


def is_alike(one, other, clip):
    return all(np.allclose(one.track(clip, *key), other.track(clip, *key), atol=2e-3) for key in one.tracks(clip))


def check_clips_of_two_takes_share_a_file_and_outlive_a_deleted_take():
    walk, other, _ = two_takes()
    before, shown = inventory(), vertices(bpy.data.objects["Suit"], 20)
    both = exported("both.glb")
    assert list(both.animations) == ["Walk", "Bicycle", "Wave"]
    assert inventory() == before and np.allclose(vertices(bpy.data.objects["Suit"], 20), shown, atol=1e-4)
    assert not any(path == "scale" or node == "Cape" for node, path in both.tracks("Wave")), "these never change"
    assert both.tracks("Wave").keys() == both.tracks("Walk").keys()

    stage.select(walk, *walk.children)
    bpy.ops.object.delete()
    stage.select(other)
    stage.reopened()
    assert "walk" not in bpy.context.scene.objects and is_alike(both, exported("both.glb"), "Bicycle")
    assert ops.play_clip(row=0) == {"FINISHED"} and bpy.context.view_layer.objects.active.name == "walk"
    assert ops.remove_clip(row=2) == {"FINISHED"} and list(exported("both.glb").animations) == ["Walk", "Bicycle"]


def check_a_clip_keeps_its_seconds_and_has_its_own_speed_and_root_motion():
    walk, other, _ = two_takes()
    clip = walk.takewright.clips["Bicycle"]
    walk.takewright.start, bpy.context.scene.render.fps = 101, 48
    assert (clip.start, clip.end) == (129, 179)
    clip.speed, clip.root_motion = 2, "IN_PLACE"
    model = exported("timed.glb")
    assert len(model.times("Bicycle")) == 26 and len(model.times("Wave")) == 49
    assert (
        np.ptp(model.track("Bicycle", "Root", "translation"))
        < 1e-3
        < np.ptp(model.track("Walk", "Root", "translation"))
    )
    described = sidecar("timed")["Bicycle"]
    assert described["speed"] == 0 < described["body_speed"] and abs(described["seconds"] - 25 / 48) < 1e-3
    other.takewright.clips[0].name = "Walk"
    with stage.refused("'walk' and 'other' both have a clip 'Walk'"):
        exported("timed.glb")


def check_a_refused_export_leaves_the_take_playing_that_did():
    walk, _, _ = two_takes()
    shown, clip = vertices(bpy.data.objects["Suit"], 20), walk.takewright.clips["Bicycle"]
    clip.end, clip.start_foot = clip.start + 1, "LEFT"
    with stage.refused("left foot never lands in the clip 'Bicycle'"):
        exported("refused.glb")
    assert np.allclose(vertices(bpy.data.objects["Suit"], 20), shown, atol=1e-4) and not walk.takewright.playing_clip


def check_a_clip_stored_in_frames_is_moved_to_seconds_when_its_file_opens():
    take = stage.solved()
    old = take.takewright.clips.add()
    old.name, old["start"], old["end"] = "Old", 13, 37
    stage.reopened()
    bpy.context.scene.render.fps = 48
    old = bpy.data.objects["walk"].takewright.clips["Old"]
    assert (old.start, old.end, old.at_origin) == (25, 73, False)


def check_a_split_export_replaces_and_removes_only_its_own_unchanged_files():
    walk, _, _ = two_takes()
    Path("split").mkdir()
    walk.takewright.clips["Bicycle"].name = "../Up"
    model = exported("split/Hero.glb", split=True)
    assert model.tree["meshes"] and not model.animations and "meshes" not in Gltf("split/Hero@Walk.glb").tree
    assert sidecar("split/Hero")["../Up"]["file"] == "Hero@___Up.glb"
    Path("split").rename("moved")
    for name in ("Hero@Wave.glb", "Hero.clips.json"):
        edited = Path("moved", name)
        edited.write_bytes(edited.read_bytes() + b"    ")
        with stage.refused(f"{name} is kept, as it has been changed"):
            exported("moved/Hero.glb", split=True)
        edited.unlink()
    assert ops.remove_clip(row=1) == {"FINISHED"}
    exported("moved/Hero.glb", split=True)
    assert sorted(path.name for path in Path("moved").glob("*@*")) == ["Hero@Walk.glb", "Hero@Wave.glb"]
    Path("notes.fbx").write_text("not a model")
    rig = bpy.data.objects["Hero"]
    rig.name = "notes"
    stage.reopened()  # in this folder
    rig = bpy.data.objects["notes"]
    assert stage.addon("operators.exporting")._propose_path(rig, ".fbx").name == "notes_clips.fbx"
    with stage.refused("it is not a .fbx file"):
        exported("notes.fbx")


def check_an_engines_fbx_has_no_scale_and_keeps_sockets_and_shape_keys():
    take, rig = played()
    mesh = clothe(rig)
    mesh.shape_key_add(name="Basis")
    mesh.shape_key_add(name="Smile").data[0].co.x += 10
    mesh.data.shape_keys.key_blocks["Smile"].value = 0
    mesh.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    rig.pose.bones["Head"].constraints.new("LIMIT_ROTATION")
    rig.data.bones["Root"].use_deform = rig.data.bones["Cape"].use_deform = False
    socket = bpy.data.objects.new("Socket", None)
    bpy.context.scene.collection.objects.link(socket)
    socket.parent, socket.parent_type, socket.parent_bone, socket.location = rig, "BONE", "RightHand", (5, 5, 5)
    rig.scale = [0.012] * 3
    stage.select(take)
    assert ops.update_keys() == {"FINISHED"}
    add_clip(take, "Walk", 15, 25)
    take.takewright.clips[0].at_origin = False
    shown, held, bones = vertices(mesh, 20), socket.matrix_world.translation.copy(), set(rig.data.bones.keys())
    units = {"UNITY": 1, "UNREAL": 0.01}
    files = {engine: exported(f"{engine}.fbx", engine=engine) for engine in units}
    for engine, unit in units.items():
        assert b"R\x00\x01AnimCurveNode" in files[engine] and b"S\x00\x01AnimCurveNode" not in files[engine]
        rig, mesh, first = read_back(f"{engine}.fbx")
        assert set(rig.data.bones.keys()) == bones and np.allclose(rig.scale, unit, rtol=1e-4), rig.scale
        assert rig.name == {"UNITY": "Hero", "UNREAL": "Armature"}[engine], "Unreal would make a root of any other"
        assert furthest([vertices(mesh, first + 5)], [shown]) < 0.001
        assert (bpy.data.objects["Socket"].matrix_world.translation - held).length < 0.001
        basis, smile = (np.array([point.co for point in key.data]) for key in mesh.data.shape_keys.key_blocks)
        assert abs(length(smile - basis).max() * unit - 0.12) < 1e-3


def check_the_rigs_own_animations_are_written_only_on_request():
    take, rig = played()
    clothe(rig)
    own = stage.addon("scene.actions").new_action("Shrug")
    curve = stage.addon("scene.actions").new_curve(own, 'pose.bones["Cape"].location', 1, "Cape")
    stage.addon("scene.keyframes").fill(curve, np.array([[0, 0], [12, 10]], np.float32))
    own.use_fake_user = True
    key_a_nod(rig)
    stage.select(take)
    add_clip(take, "Walk", 15, 25)
    assert list(exported("plain.glb").animations) == ["Walk"]
    model = exported("own.glb", keep_actions=True)
    assert list(model.animations) == ["Walk", "Shrug"] and list(sidecar("own")) == ["Walk"]
    assert abs(length(np.ptp(model.track("Shrug", "Cape", "translation"), axis=0)) - 10) < 1e-3
    assert np.ptp(model.track("Shrug", "Hips", "rotation"), axis=0).max() < 1e-4


def check_an_export_survives_the_scene_that_last_owned_the_context():
    """Blender 4.2 would touch freed memory."""
    _ = bpy.context.tool_settings
    stage.solved()
    assert exported("late.glb").animations and bpy.context.id_data in (None, bpy.context.scene)
    stage.clear()
    assert bpy.ops.import_scene.gltf(filepath=stage.path("late.glb")) == {"FINISHED"}


def check_godot_finds_the_clips_their_loops_and_their_root_motion():
    if not all(map(shutil.which, ("godot3", "xvfb-run"))):
        raise (AssertionError if os.environ.get("CI") == "true" else SkipTest)("it needs godot3 and xvfb")
    two_takes()
    project = Path("godot").absolute()
    project.mkdir()
    exported("godot/Hero.glb", engine="GODOT")
    (project / "project.godot").write_text("config_version=4\n")
    (project / "report.gd").write_text(_REPORT)
    godot = ["xvfb-run", "-a", "godot3", "--path", project, "--audio-driver", "Dummy"]
    homes = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), stage.path("godot-home"))
    options = {"env": os.environ | homes, "capture_output": True, "text": True, "timeout": 300}
    # The editor imports the project's files before it looks for the export preset, of which there is none.
    subprocess.run([*godot, "--export", "None", "none.pck"], **options)
    done = subprocess.run([*godot, "-s", "report.gd"], **options)
    assert "CLIPS " in done.stdout, done.stdout + done.stderr
    found = json.loads(done.stdout.partition("CLIPS ")[2].splitlines()[0])

    assert {name: clip["loop"] for name, clip in found.items()} == {
        "Walk-loop": True,
        "Bicycle-once": False,
        "Wave": False,
    }
    for described in sidecar("godot/Hero").values():
        clip = found[described["animation"]]
        assert abs(clip["seconds"] - described["seconds"]) < 1e-3 and np.allclose(clip["start"], 0, atol=1e-3), clip
        assert abs(np.linalg.norm(clip["end"]) / clip["seconds"] - described["speed"]) < 0.01, (clip, described)
    sideways, up, ahead = found["Walk-loop"]["end"]
    assert ahead > 0.3 and np.hypot(sideways, up) < 0.005 and found["Walk-loop"]["turn"] < 1e-3, found
