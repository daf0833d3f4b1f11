"""Runs inside Blender: the .blend of release 0.1.0, against the values that the release itself read from it."""

import shutil
from pathlib import Path

import bpy
import numpy as np
from manual import RELEASED, run_examples, stored
from numpy.testing import assert_allclose

import takewright

MARKERS, EGO = stored("expected.json")["marker_take"], stored("expected.json")["egocentric_take"]
READ, SOLVED_AGAIN = 0.001, 0.02  # metres: a later solver may differ a little
# Where the expected values were read: frames of the scene, and samples of the marker take.
KEYED_FRAMES, MARKER_SAMPLES, PINNED_SAMPLE, GHOST_SAMPLE = (7, 41), [30, 200], 60, 120
ops = bpy.ops.takewright


def opened(name, path=None):
    bpy.ops.wm.open_mainfile(filepath=str(Path(path or shutil.copy(RELEASED / "takes.blend", ".")).absolute()))
    bpy.ops.object.select_all(action="DESELECT")
    bpy.data.objects[name].select_set(True)
    bpy.context.view_layer.objects.active = bpy.data.objects[name]
    return bpy.data.objects[name].takewright


def saved_and_reopened(name):
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("edited.blend").absolute()))
    return opened(name, "edited.blend")


def assert_keyed(owner, bone, expected, tolerance):
    for frame, position in zip(KEYED_FRAMES, expected, strict=True):
        bpy.context.scene.frame_set(frame)
        matrix = owner.matrix_world @ owner.pose.bones[bone].matrix if bone else owner.matrix_world
        assert_allclose(matrix.translation, position, atol=tolerance, err_msg=f"{owner.name} at frame {frame}")


def assert_body(take, expected, tolerance):
    motion = take.session().solved().motion()
    hand = motion.joints[:, motion.skeleton.names.index("LeftHand")]
    assert len(hand) == expected["frames"]
    assert_allclose(hand[[len(hand) // 8, -1]], expected["hand"], atol=tolerance)
    assert_keyed(take.actors[0].armature.object, "LeftHand", expected["keyed_hand"], tolerance)
    assert np.nanmax(takewright.measure_feet(motion).drift) < 0.003, "the feet are no longer locked"


def assert_artists_work(take, tolerance):
    """The pins, the ghost, the locked feet and the rig."""
    assert_body(take, MARKERS, tolerance)
    session, rig = take.session(), take.actors[0].rig.object
    assert [session.take.columns[PINNED_SAMPLE, session.marker(name)] for name in ("LWRA", "LWRB")] == MARKERS["pins"]
    assert np.isnan(session.take.points[GHOST_SAMPLE, session.marker("T10")]).all()
    assert rig.name == MARKERS["rig"]
    assert_keyed(rig, "LeftHand", MARKERS["rig_hand"], tolerance)


def check_the_marker_take_opens_whole():
    take = opened("Demo")
    assert_artists_work(take, READ)
    session = take.session()
    assert (list(session.cloud.points.shape), session.cloud.rate) == (MARKERS["cloud"], MARKERS["rate"])
    assert np.isfinite(session.take.points).all(2).sum() == MARKERS["labels"]
    assert_allclose(session.take.points[MARKER_SAMPLES, session.marker("LFIN")], MARKERS["marker"], atol=READ)
    assert session.solved().motion().contacts.planted.sum() == MARKERS["planted"]


def check_its_fills_and_smoothing_are_exported():
    labelled = opened("Demo").session().take
    ops.export_c3d(filepath="repaired.c3d", repaired=True)
    cloud = takewright.read_markers("repaired.c3d")
    points = cloud.points[:, [cloud.names.index(name) for name in labelled.names]]
    assert np.isfinite(points).all(2).sum() == MARKERS["labels_and_fills"]
    assert_allclose(points[GHOST_SAMPLE, labelled.names.index("T10")], MARKERS["filled_ghost"], atol=READ)
    assert np.nanmedian(np.linalg.norm(points - labelled.points, axis=2)) > 0.0002, "the smoothing is gone"


def check_solving_again_keeps_the_artists_work():
    take = opened("Demo")
    take.use_range, take.range_start, take.range_end = True, 5, 30
    assert ops.resolve() == {"FINISHED"}
    assert_artists_work(take, SOLVED_AGAIN)
    take.use_range = False
    assert ops.label_and_solve() == {"FINISHED"}
    assert_artists_work(saved_and_reopened("Demo"), SOLVED_AGAIN)


def check_a_new_edit_is_saved_beside_the_old_ones():
    take = opened("Demo")
    heads = [take.session().marker(name) for name in ("LFHD", "RFHD")]
    before = take.session().take.columns[100, heads]
    take.use_range, take.range_start, take.range_end = True, 20, 22
    take.marker, take.other, take.scope = "LFHD", "RFHD", "RANGE"
    assert ops.swap_labels() == {"FINISHED"}
    take = saved_and_reopened("Demo")
    assert list(take.session().take.columns[100, heads]) == list(before[::-1])
    assert_artists_work(take, SOLVED_AGAIN)


def check_the_egocentric_take_opens_whole_and_can_be_edited():
    take = opened("Egocentric Demo")
    assert_body(take, EGO, READ)
    assert list(take.session().refined.after.shape) == EGO["refined"]
    assert_allclose(take.session().refined.after[-1, :2], EGO["last_joints"], atol=READ)
    take.use_range = False
    assert ops.unlock_feet() == {"FINISHED"}
    assert np.nanmax(takewright.measure_feet(take.session().solved().motion()).drift) > 0.003
    assert ops.lock_feet() == {"FINISHED"}
    take = saved_and_reopened("Egocentric Demo")
    assert_body(take, EGO, SOLVED_AGAIN)
    assert_keyed(take.props[0].object, None, EGO["camera"], READ)


def check_the_examples_of_blender_scripting_md():
    bpy.ops.wm.read_homefile(use_empty=True)
    names = run_examples("blender-scripting.md")
    assert names["hero"].animation_data.action and bpy.context.scene.camera
    assert all(Path(name).stat().st_size for name in ("take.bvh", "take_labelled.c3d", "solved/take.bvh"))
