"""Keys on our own armatures, and the ways out of Blender."""

from pathlib import Path

import addon_utils
import bpy
import numpy as np
import stage
from stage import ops

import takewright
from takewright.extras import Event, Extras
from takewright.maths.rotations import about_z
from takewright.takes import Convention


def check_rotations_are_continuous_through_whole_turns():
    points = stage.demo().cloud.points
    take = stage.imported(points=np.einsum("tab,tcb->tca", about_z(np.linspace(0, 7, len(points))), points))
    assert ops.label_and_solve() == {"FINISHED"}
    stage.swap(take, "LKNE", "RKNE", 200, 210)
    keys = stage.keys(stage.armature_of(take).animation_data.action)
    assert max(np.abs(np.diff(one[:, 1])).max() for one in keys.values()) < 0.3
    assert np.ptp(keys['pose.bones["Hips"].rotation_quaternion', 0][:, 1]) > 1.5


def check_a_range_is_solved_at_its_frame_number():
    take, scene = stage.imported(convention=Convention(first_frame=1201)), bpy.context.scene
    assert ops.place_at_timecode() == {"FINISHED"}
    scene.takewright.scene_range = scene.use_preview_range = True
    scene.frame_preview_end, scene.frame_preview_start = 280, 260
    assert ops.label_and_solve() == {"FINISHED"} and stage.pose_error(take, start=240) < 0.001
    np.testing.assert_allclose(stage.armature_of(take).animation_data.action.frame_range, (260, 280), atol=1e-3)


def check_takes_line_up_by_timecode_and_export_it_with_their_events():
    for timecode, start in (("14:00:10:12", 252), ("13:59:59:00", -24)):
        extras = Extras(360, timecode, (Event("Clap", 30),))
        take = stage.imported(extras=extras)
        assert ops.place_at_timecode() == {"FINISHED"} and take.takewright.start == start
    assert ops.label_and_solve() == ops.export_c3d(filepath=stage.path("timed.c3d")) == {"FINISHED"}
    written = takewright.read_markers("timed.c3d", up="Z").extras
    assert written.timecode == extras.timecode and [event.label for event in written.events] == ["Clap"]
    bpy.context.scene.takewright.timecode_origin = "00:00:00:00"
    with stage.refused("set Frame 0 nearer"):
        ops.place_at_timecode()


def check_each_actor_gets_an_armature_and_each_prop_an_empty():
    one, other = (stage.demo(seed=seed).cloud.points[120:] for seed in (0, 1))
    shape = np.array([[0, 0, 0], [0.13, 0, 0], [0, 0.21, 0], [0.04, 0.05, 0.29]])
    path = np.linspace((0, 3, 1), (1, 3, 1.2), len(one))
    prop = path[:, None] + np.einsum("tab,cb->tca", about_z(np.linspace(0, 2, len(one))), shape - shape.mean(0))
    take = stage.imported(points=np.concatenate([one, other + np.array([2.5, 0, 0]), prop], axis=1))
    assert ops.label_and_solve() == {"FINISHED"}
    assert {child.name for child in take.children} == {"Actor1", "Actor2", "Prop1"}
    first = stage.keys(stage.armature_of(take).animation_data.action)
    stage.swap(take, "Actor2:LKNE", "Actor2:RKNE", 100, 120)
    assert max(stage.pose_error(take, actor) for actor in (0, 1)) < 0.001
    assert stage.same_keys(first, stage.keys(stage.armature_of(take).animation_data.action))
    stage.go_to(200)
    np.testing.assert_allclose(bpy.data.objects["Prop1"].matrix_world.translation, path[200], atol=0.001)


def check_a_deleted_or_altered_armature_is_made_anew():
    take = stage.solved()
    stage.select(stage.armature_of(take))
    bpy.ops.object.delete()
    assert ops.update_keys() == {"FINISHED"} and len(bpy.data.objects) == 2
    altered = stage.armature_of(take)
    altered.data.bones["Head"].name = "Skull"
    assert ops.lock_feet() == {"FINISHED"} and stage.pose_error(take) < 0.001
    assert stage.armature_of(take) != altered and altered.animation_data.action


def check_c3d_and_bvh_are_exported_and_never_over_the_source():
    take = stage.imported()
    assert ops.label_and_solve() == {"FINISHED"}
    source = Path("walk.c3d").read_bytes()
    with stage.refused("imported from it"):
        ops.export_c3d(filepath=stage.path("walk.c3d"))
    with stage.refused("write"):
        ops.export_bvh(filepath=stage.path("no/such/folder.bvh"))
    assert ops.export_c3d(filepath=stage.path("out")) == ops.export_bvh(filepath=stage.path("out.bvh")) == {"FINISHED"}
    session, written = take.takewright.session(), takewright.read_markers("out.c3d", up="Z")
    assert written.names[:41] == session.take.names and Path("walk.c3d").read_bytes() == source
    assert np.array_equal(written.points[:, :41], session.take.points, equal_nan=True)
    assert ops.fill_gaps() == ops.export_c3d(filepath=stage.path("filled.c3d")) == {"FINISHED"}
    assert takewright.read_markers("filled.c3d", up="Z").seen[:, :41].sum() > written.seen[:, :41].sum()
    addon_utils.enable("io_anim_bvh")
    bpy.ops.import_anim.bvh(filepath=stage.path("out.bvh"), global_scale=0.01, use_fps_scale=True)
    motion = session.solves[0].motion()
    posed = stage.heads(bpy.data.objects["out"], motion.skeleton.names, [0, 200])
    np.testing.assert_allclose(posed, motion.joints[[0, 200]], atol=0.001)


def assert_comes_back(module, operator, filename, **options):
    motion, bpy.context.scene.frame_end = stage.solved().takewright.session().solves[0].motion(), 72
    addon_utils.enable(module, default_set=True)
    getattr(bpy.ops.export_scene, operator)(filepath=stage.path(filename), **options)
    stage.clear()
    getattr(bpy.ops.import_scene, operator)(filepath=stage.path(filename))
    [back] = [one for one in bpy.data.objects if one.type == "ARMATURE"]
    posed = stage.heads(back, motion.skeleton.names, range(0, 350, 25))
    np.testing.assert_allclose(posed, motion.joints[:350:25], atol=0.001)


def check_the_armature_goes_through_fbx():
    assert_comes_back("io_scene_fbx", "fbx", "out.fbx", bake_anim_simplify_factor=0)


def check_the_armature_goes_through_gltf():
    assert_comes_back("io_scene_gltf2", "gltf", "out.glb")


def check_7000_frames_are_keyed_in_bulk():
    take = stage.imported(stage.demo(7000 / 120).cloud)
    take.takewright.key_rate = "CAPTURE"
    assert ops.label_and_solve() == {"FINISHED"} and stage.pose_error(take, every=495) < 0.001
    assert {len(keys) for keys in stage.keys(stage.armature_of(take).animation_data.action).values()} == {7000}
    assert bpy.context.scene.frame_end == 1401


def check_frames_with_no_points_give_finite_keys():
    points = stage.demo().cloud.points.copy()
    points[:20] = points[150:200] = np.nan
    take = stage.imported(points=points)
    assert ops.label_and_solve() == ops.lock_feet() == {"FINISHED"}
    assert all(np.isfinite(keys).all() for keys in stage.keys(stage.armature_of(take).animation_data.action).values())
