"""Runs inside Blender: each release's .blend, against the values that the release itself read from it."""

import json
import shutil
import struct
from importlib import import_module
from pathlib import Path

import blend_values
import bpy
import example_inputs
import numpy as np
from blend_values import TAKES, read_artists_work, read_movement, select_take
from manual import list_pages, run_examples
from mathutils import Matrix
from releases import FOLDER, find_differences, load_json

import takewright

AS_STORED = 0.001  # metres
SOLVED_AGAIN = 0.02  # metres: a later solver may differ a little
ops = bpy.ops.takewright


def open_take(release, name):
    copy = shutil.copy(FOLDER / release / "takes.blend", Path.cwd())
    bpy.ops.wm.open_mainfile(filepath=str(copy))
    return select_take(name)


def save_and_reopen(name):
    path = str(Path("edited.blend").absolute())
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    return select_take(name)


def load_expected(release):
    """The expected values of each take that the release's file holds, by its key in `TAKES`."""
    return {key: values for key, values in load_json(release, "expected.json").items() if key in TAKES}


def assert_same(expected, found, tolerance):
    differences = list(find_differences(expected, found, tolerance))
    assert not differences, "\n".join(differences)


def assert_solved_alike(expected, found):
    """Only the values that both hold are compared, since an earlier release had fewer kinds of work."""
    assert_same({key: expected[key] for key in found if key in expected}, found, SOLVED_AGAIN)


def assert_artists_work_is_kept(release, take):
    assert_solved_alike(load_expected(release)["marker_take"], read_artists_work(take))


def measure_sliding(take):
    motion = take.session().solved().motion()
    return takewright.measure_feet(motion).sliding[motion.contacts.planted].mean()


def assert_feet_were_locked(take):
    """It unlocks them, and they must then slide more."""
    locked = measure_sliding(take)
    take.use_range = False
    assert ops.unlock_feet() == {"FINISHED"}
    assert locked < 0.8 * measure_sliding(take)


def check_every_take_opens_whole(release):
    open_take(release, "Demo")
    for key, expected in load_expected(release).items():
        name, read = TAKES[key]
        stored = {field: value for field, value in expected.items() if value is not None}
        assert_same({key: stored}, {key: read(select_take(name))}, AS_STORED)


def check_solving_again_keeps_the_artists_work(release):
    take = open_take(release, "Demo")
    take.use_range, take.range_start, take.range_end = True, 5, 30
    assert ops.resolve() == {"FINISHED"}
    assert_artists_work_is_kept(release, take)
    take.use_range = False
    assert ops.label_and_solve() == {"FINISHED"}
    take = save_and_reopen("Demo")
    assert_artists_work_is_kept(release, take)
    assert blend_values.read_stored_solve(take)["feet_are_locked"]
    assert_feet_were_locked(take)


def check_a_new_edit_is_saved_beside_the_old_ones(release):
    take = open_take(release, "Demo")
    heads = [take.session().marker(name) for name in ("LFHD", "RFHD")]
    before = take.session().take.columns[190, heads]
    take.use_range, take.range_start, take.range_end = True, 38.8, 39.2
    take.marker, take.other, take.scope = "LFHD", "RFHD", "RANGE"
    assert ops.swap_labels() == {"FINISHED"}
    take = save_and_reopen("Demo")
    assert list(take.session().take.columns[190, heads]) == list(before[::-1])
    assert_artists_work_is_kept(release, take)


def count_keys_between_frames(take):
    link = take.actors[0].armature
    curve = import_module("bl_ext.user_default.takewright.scene.actions").all_curves(link.action)[0]
    return sum(not point.co[0].is_integer() for point in curve.keyframe_points)


def check_a_stored_take_keeps_a_key_for_every_sample(release):
    """Its file does not hold the setting, which the artist never touched."""
    take = open_take(release, "Demo")
    count = count_keys_between_frames(take)
    assert take.key_rate == "CAPTURE" and not take.is_property_set("key_rate") and count > 100
    stored_as = {item.identifier: item.value for item in take.bl_rna.properties["key_rate"].enum_items}
    assert stored_as == {"CAPTURE": 0, "SCENE": 1}, "as in the files of artists who did touch it"
    assert ops.label_and_solve() == {"FINISHED"}
    take = save_and_reopen("Demo")
    assert take.key_rate == "CAPTURE" and count_keys_between_frames(take) == count

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=f"{Path('takes.blend').absolute()}/Object/", filename="Demo")
    take = select_take("Demo")
    assert ops.update_keys() == {"FINISHED"} and count_keys_between_frames(take) == count
    take.key_rate = "SCENE"
    assert ops.update_keys() == {"FINISHED"} and count_keys_between_frames(take) == 0


def check_the_character_is_exported_with_its_clips(release):
    open_take(release, "Demo")
    assert ops.export_character(filepath="hero.glb") == {"FINISHED"}
    data = Path("hero.glb").read_bytes()
    [json_length] = struct.unpack_from("<I", data, 12)
    scene = json.loads(data[20 : 20 + json_length])
    assert "Hero" in [node["name"] for node in scene["nodes"]]
    animations = [animation["name"] for animation in scene["animations"]]
    if clips := load_expected(release)["marker_take"].get("clips"):
        assert animations == [name for name, *_ in clips]
    else:
        assert len(animations) == 1


def check_the_egocentric_take_can_be_unlocked_and_locked(release):
    expected = load_expected(release)["egocentric_take"]
    assert_feet_were_locked(open_take(release, "Egocentric Demo"))
    assert ops.lock_feet() == {"FINISHED"}
    take = save_and_reopen("Egocentric Demo")
    assert_solved_alike(expected, read_movement(take))
    assert_same(expected["camera"], blend_values.read_object_path(take.props[0].object), AS_STORED)
    assert_feet_were_locked(take)


def check_egocentric_takes_are_refined_again_from_their_raw_poses(release):
    """A later method may place the body elsewhere, so the hand is measured from the head's camera."""
    open_take(release, "Demo")
    for key, expected in load_expected(release).items():
        if "refined" in expected:
            take = select_take(TAKES[key][0])
            assert ops.refine_take() == {"FINISHED"}
            found = blend_values.read_egocentric_take(take)
            assert list(found["refined"]) == expected["refined"]
            assert_same(measure_reach(expected), measure_reach(found), tolerance=0.05)


def measure_reach(values):
    return np.linalg.norm(np.subtract(values["keyed_hand"], values["camera"]), axis=1).tolist()


def add_headset_objects():
    """Keyed empties named Head, Left and Right, which move as the demo's head and wrists do."""
    times, rotations, positions, wrists = example_inputs.make_headset()
    scene = bpy.context.scene
    tracked = []
    for name, path in {"Head": positions, "Left": wrists[:, 0], "Right": wrists[:, 1]}.items():
        empty = bpy.data.objects.new(name, None)
        scene.collection.objects.link(empty)
        for sample, time in enumerate(times):
            frame = 1 + time * scene.render.fps
            empty.location = path[sample]
            empty.keyframe_insert("location", frame=frame)
            if name == "Head":
                empty.rotation_euler = Matrix(rotations[sample]).to_euler("XYZ", empty.rotation_euler)
                empty.keyframe_insert("rotation_euler", frame=frame)
        tracked.append(empty)
    return tracked


def start_with_a_solved_take_and_a_hero():
    takewright.write_markers("given.c3d", example_inputs.make_demo(seconds=3).cloud)
    ops.import_markers(filepath="given.c3d")
    ops.label_and_solve()
    take = bpy.context.view_layer.objects.active.takewright
    take.root_motion = "ROOT"  # which gives the solver's armature a root bone for the hero to copy
    ops.update_keys()
    hero = bpy.data.objects.new("Hero", take.actors[0].armature.object.data.copy())
    bpy.context.scene.collection.objects.link(hero)
    bpy.context.view_layer.update()


def run_blender_scripting_md(release, page):
    names = run_examples(release, page)
    assert names["hero"].animation_data and bpy.context.scene.camera
    assert all(Path(name).stat().st_size for name in ("take.bvh", "take_labelled.c3d", "solved/take.bvh"))


def run_blender_actors_md(release, page):
    start_with_a_solved_take_and_a_hero()
    names = run_examples(release, page, bpy=bpy)
    assert names["actor"].body.type == "MESH"
    assert takewright.load_actor("Mei.json").name == "Mei"


def run_character_md(release, page):
    start_with_a_solved_take_and_a_hero()
    names = run_examples(release, page, bpy=bpy)
    assert names["actor"].rig.action and names["take"].clips["Walk"].loop
    assert Path("Hero.glb").stat().st_size


def run_blender_egocentric_md(release, page):
    add_headset_objects()
    run_examples(release, page, bpy=bpy)
    take = bpy.context.view_layer.objects.active.takewright
    assert np.isfinite(take.session().solved().motion().joints).all()


PAGE_RUNNERS = {
    "blender-actors.md": run_blender_actors_md,
    "blender-egocentric.md": run_blender_egocentric_md,
    "blender-scripting.md": run_blender_scripting_md,
    "character.md": run_character_md,
}


def check_the_manuals_examples_run(release):
    pages = list_pages(release, in_blender=True)
    assert pages
    for page in pages:
        bpy.ops.wm.read_homefile(use_empty=True)
        PAGE_RUNNERS[page](release, page)
