"""Poses from a head camera, from each kind of source, through to what works on any solve."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import bpy
import numpy as np
import panels
import rigs
import stage
from inputs import add, key
from interface import amount, painted
from mathutils import Euler, Matrix
from stage import ops

from takewright.demo.ego import demo_ego, write_take
from takewright.editing import archive
from takewright.editing.session import Session
from takewright.egocentric.joints import NAMES
from takewright.egocentric.pipeline import refine
from takewright.maths.quaternions import continuous_quaternions
from takewright.worker.messages import new_stamp

SECONDS, STEP = 3, 0.8  # 30 Hz in a scene of 24 frames a second
FLIP = np.diag([1, -1, -1])


make_demo = cache(demo_ego)


def demo():
    """Its files are in the check's folder."""
    made = make_demo(SECONDS)
    if not Path("poses.npz").exists():
        write_take(made.track, Path("poses.npz"), Path("camera.txt"))
    return made


@cache
def expected():
    return refine(demo().track)


def settings(**values):
    demo()
    ego = bpy.context.scene.takewright.ego
    ego.poses_file, ego.camera_file = "poses.npz", "camera.txt"
    for name, value in values.items():
        setattr(ego, name, value)
    return ego


def refined():
    assert ops.refine_and_solve() == {"FINISHED"}
    return bpy.context.view_layer.objects.active


def head_camera(turns, places):
    camera = add("Head", bpy.data.cameras.new("Head"))
    camera.rotation_mode = "QUATERNION"
    key(camera, {"location": places, "rotation_quaternion": continuous_quaternions(turns @ FLIP)}, STEP)
    return camera


def joint_empties(points, parent=None):
    made = [add(name, parent=parent) for name in NAMES]
    for joint, one in enumerate(made):
        key(one, {"location": points[:, joint]}, STEP)
    stage.select(*made)


def assert_read_as_the_demo(take):
    session, track = take.takewright.session(), demo().track
    np.testing.assert_allclose(session.ego.joints, track.joints, atol=1e-4)
    np.testing.assert_allclose(session.ego.camera.rotations, track.camera.rotations, atol=1e-4)
    np.testing.assert_allclose(session.ego.camera.positions, track.camera.positions, atol=1e-4)
    assert session.rate == 30 and demo().error(session.refined.after) < demo().error(session.refined.before)


def check_files_give_the_cores_motion_and_a_camera_on_the_head():
    settings()
    take, motion = refined(), expected()
    camera = take.takewright.props[0].object
    assert {child.type for child in take.children} == {"ARMATURE", "CAMERA"}
    for sample in (0, 45, 85):
        [posed] = stage.heads(stage.armature_of(take), motion.skeleton.names, [sample * STEP / stage.STEP])
        np.testing.assert_allclose(posed, motion.joints[sample], atol=0.01)
        placed = np.array(camera.matrix_world)
        np.testing.assert_allclose(placed[:3, 3], motion.camera_places[sample], atol=0.01)
        np.testing.assert_allclose(placed[:3, :3] @ FLIP, motion.camera_turns[sample], atol=0.01)


def check_a_scenes_camera_goes_with_a_file_of_poses():
    path = demo().track.camera
    settings(camera_from="OBJECT", camera=head_camera(path.rotations, path.positions))
    assert_read_as_the_demo(refined())


def check_empties_are_read_in_the_cameras_frame_or_as_its_children():
    track = demo().track
    joint_empties(track.joints)
    ego = settings(poses_from="SELECTION")
    assert_read_as_the_demo(refined())
    bpy.data.batch_remove(list(bpy.data.objects))
    ego.camera_from, ego.camera = "OBJECT", head_camera(track.camera.rotations, track.camera.positions)
    joint_empties(track.joints @ FLIP, ego.camera)
    assert_read_as_the_demo(refined())


def check_an_armature_with_a_camera_on_its_head_is_read():
    marked = stage.solved()
    marked.takewright.key_rate = "CAPTURE"
    assert ops.update_keys() == {"FINISHED"}
    motion, armature = marked.takewright.session().solves[0].motion(), stage.armature_of(marked)
    armature.parent, camera = None, add("Head", bpy.data.cameras.new("Head"), armature)
    camera.parent_type, camera.parent_bone = "BONE", "Head"
    bpy.context.view_layer.update()
    eyes = np.add(armature.pose.bones["Head"].head, (0, 0, 0.1))
    camera.matrix_world = Matrix.LocRotScale(eyes, Euler((1.2, 0, 2)), None)
    stage.select(armature)
    settings(poses_from="SELECTION", camera_from="OBJECT", camera=camera, scale=1, up="Z")
    result = refined().takewright.session().solves[0].motion()
    assert result.rate == stage.RATE and len(result.root) == len(motion.root)
    for name in ("LeftHand", "RightLeg", "LeftFoot"):
        heights = [one.joints[:, one.skeleton.names.index(name), 2] for one in (result, motion)]
        assert np.abs(np.subtract(*heights)).mean() < 0.06, name


def check_the_demo_is_refined_locked_retargeted_exported_and_stored():
    assert ops.load_demo(seconds=SECONDS, egocentric=True) == {"FINISHED"}
    take, shown = bpy.data.objects["Egocentric Demo"], bpy.context.scene.takewright.overlays
    assert amount(painted(take))
    with stage.refused("Run Refine & Solve first"):
        ops.lock_feet()
    assert "Refined on the" in stage.said(ops.refine_take)
    free = take.takewright.session().solves[0]
    assert free.planted.any()
    shown.contacts = shown.sliding = shown.penetration = False
    for shown.before, shown.after in ((True, False), (False, True), (False, False)):
        assert bool(amount(painted(take))) == (shown.before or shown.after)
    assert ops.lock_feet() == ops.refine_take() == {"FINISHED"} and len(take.children) == 2
    held = take.takewright.session().solves[0]
    assert held.locked.all() and held.feet.drift.mean() < 0.35 * free.feet.drift.mean()
    stage.reopened()
    take = bpy.data.objects["Egocentric Demo"]
    assert ops.unlock_feet() == ops.export_bvh(filepath="ego.bvh") == {"FINISHED"}
    np.testing.assert_allclose(take.takewright.session().solves[0].motion().joints, free.motion().joints, atol=0.002)
    assert "Frames: 90" in Path("ego.bvh").read_text()
    take.takewright.use_range = True
    assert ops.add_contact() == ops.next_problem() == {"FINISHED"} and take.takewright.problems[0].kind == "SLIDING"
    assert ops.refine_take() == {"FINISHED"} and take.takewright.session().solves[0].planted.all()
    stage.set_range(take, 0, 360)
    take.takewright.feet = "BOTH"
    assert ops.remove_contact() == {"FINISHED"}
    hero = rigs.character(take)
    assert ops.update_keys() == {"FINISHED"}
    assert np.ptp(stage.heads(hero, ["mixamorig:Hips"], [0, 356]), axis=0).max() > 0.3
    for operator in (ops.label_and_solve, ops.fill_gaps, ops.export_c3d, ops.save_actor):
        with stage.refused("has no markers"):
            operator()


def check_missing_or_wrong_inputs_get_a_message_and_leave_nothing():
    with stage.refused("file of poses"):
        ops.refine_and_solve()
    ego = settings(camera_from="OBJECT", camera=add("Still", bpy.data.cameras.new("Still")))
    with stage.refused("animated camera"):
        ops.refine_and_solve()
    ego.camera_from, ego.use_time_offset, ego.time_offset = "FILE", True, 100
    with stage.refused("do not overlap"):
        ops.refine_and_solve()
    ego.poses_file = "camera.txt"
    with stage.refused("camera.txt"):
        ops.refine_and_solve()
    assert len(bpy.data.objects) == 1


def headset(*names):
    """An object for each of those bones of the solved demo, at 30 Hz and on axes of its own."""
    motion = stage.solved().takewright.session().solves[0].motion()
    stage.clear()
    made = []
    for name in names:
        bone, one = motion.skeleton.names.index(name), add(name)
        rotations = motion.world_rotations[::4, bone]
        eyes = rotations @ np.array([0, -0.09, 0.07]) * (name == "Head")
        one.rotation_mode, turned = "QUATERNION", continuous_quaternions(rotations @ Euler((1.57, 0, 3.14)).to_matrix())
        key(one, {"location": motion.joints[::4, bone] + eyes, "rotation_quaternion": turned}, STEP)
        made.append(one)
    return motion, made


def body_errors(take, motion):
    """(samples, bones) metres from the motion that was tracked."""
    posed = stage.heads(stage.armature_of(take), motion.skeleton.names, range(0, 356, 20))
    return dict(zip(motion.skeleton.names, np.linalg.norm(posed - motion.joints[:356:20], axis=2).mean(0), strict=True))


def check_three_selected_objects_give_a_body_that_reaches_both_wrists():
    motion, made = headset("RightHand", "Head", "LeftHand")
    stage.select(*made)
    errors = body_errors(refined(), motion)
    assert max(errors["LeftHand"], errors["RightHand"]) < 0.03 and np.mean([*errors.values()]) < 0.12, errors
    assert ops.add_body() == ops.lock_feet() == ops.refine_take() == {"FINISHED"}


def check_a_head_alone_gives_a_body():
    motion, (head,) = headset("Head")
    settings(poses_from="HEADSET")
    with stage.refused("an animated object for the head"):
        ops.refine_and_solve()
    settings(head=head)
    take = refined()
    errors = body_errors(take, motion)
    assert errors["Head"] < 0.1 and errors["Hips"] < 0.15 and amount(painted(take)), errors
    view = np.array(take.takewright.props[0].object.matrix_world)[:3, 2]
    assert view @ motion.world_rotations[340, motion.skeleton.names.index("Head"), :, 1] > 0.9


def check_a_file_of_the_heads_path_is_enough_in_the_world():
    settings(poses_file="", space="WORLD")
    assert len(refined().takewright.session().solves[0].root) > 80


def check_an_egocentric_take_gets_a_verdict():
    assert ops.load_demo(seconds=SECONDS, egocentric=True) == {"FINISHED"}
    assert "Verdict" not in stage.said(ops.refine_take) and "Good" in panels.shown()["takes"]
    take = bpy.data.objects["Egocentric Demo"]
    track = take.takewright.session().ego
    joints = track.joints.copy()
    joints[20:75] = np.nan
    parts = archive.encode_changes(Session(replace(track, joints=joints)))
    stage.addon("scene.store").put(take, parts, {name: new_stamp() for name in parts})
    assert "Verdict: " in stage.said(ops.refine_take) and "Good" not in panels.shown()["takes"]
    assert "show_finding" in panels.shown()["solve"] and ops.show_finding(index=0) == {"FINISHED"}
    assert bpy.context.scene.frame_current > 10


def check_a_dropped_headset_recording_is_solved():
    times = np.arange(120) / 60
    places = np.array([[0, 1.2, 0], [-0.2, 0.8, 0.35], [0.2, 0.8, 0.35]]) + 0.03 * np.sin(3 * times)[:, None, None]
    poses = np.dstack([places, np.tile([0, 0, 0, 1], (len(times), 3, 1))]).reshape(len(times), -1)
    parts = ["pos_x", "pos_y", "pos_z", "rot_x", "rot_y", "rot_z", "rot_w"]
    headings = ["time", *(f"{device}_{part}" for device in ("hmd", "left_hand", "right_hand") for part in parts)]
    np.savetxt("unity.csv", np.c_[times, poses], delimiter=",", header=",".join(headings), comments="")
    bpy.context.scene.takewright.ego.seated = True
    ops.import_markers(filepath="unity.csv")
    motion = bpy.context.active_object.takewright.session().solves[0].motion()
    left_hand, hip, knee = (
        motion.joints[0, motion.skeleton.names.index(f"Left{one}")] for one in ("Hand", "UpLeg", "Leg")
    )
    assert np.allclose(left_hand, [0.2, -0.35, 0.8], atol=0.01) and abs(hip[2] - knee[2]) < 0.15
