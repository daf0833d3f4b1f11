"""Keys on the scene's frames, and what must not suffer from there being fewer of them than samples."""

import bpy
import numpy as np
import stage
from clips import add_clip, inventory
from corrections import key_a_nod
from library import exported
from rigs import played
from stage import ops

import takewright

FEET = ["LeftFoot", "LeftToeBase", "RightFoot", "RightToeBase"]  # in the order of the contacts


def assert_keyed_on(action, frames):
    for keys in stage.keys(action).values():
        np.testing.assert_array_equal(keys[:, 0], frames)


def is_out_of_date(take):
    return stage.addon("scene.targets").is_out_of_date(bpy.context.scene, take)


def check_a_new_take_is_keyed_on_whole_frames_and_keeps_every_sample():
    take, _ = played()
    stage.swap(take, "LKNE", "RKNE", 101, 133)
    actor = take.takewright.actors[0]
    for link in (actor.armature, actor.rig):
        assert_keyed_on(link.action, np.arange(1, 73))
    assert stage.pose_error(take) < 0.001 and not is_out_of_date(take)
    assert ops.export_bvh(filepath=stage.path("all")) == ops.export_c3d(filepath=stage.path("all")) == {"FINISHED"}
    assert len(takewright.read_bvh("all.bvh").root) == len(takewright.read_markers("all.c3d").points) == 360


def check_a_key_for_every_sample_can_be_asked_for_and_reduced():
    take = stage.solved()
    settings = take.takewright
    settings.key_rate = "CAPTURE"
    assert is_out_of_date(take) and ops.update_keys() == {"FINISHED"}
    stage.swap(take, "LKNE", "RKNE", 101, 133)
    assert stage.pose_error(take, every=3) < 0.001 and len(bpy.data.actions) == 1
    settings.reduce_keys, settings.angle_tolerance = True, np.radians(1)
    assert ops.update_keys() == {"FINISHED"} and stage.pose_error(take, every=3) < 0.03
    assert np.mean([len(keys) for keys in stage.keys(settings.actors[0].armature.action).values()]) < 180


def check_planted_feet_stay_put_between_keys():
    take = stage.solved()
    assert ops.lock_feet() == {"FINISHED"}
    motion = take.takewright.session().solved().motion()
    samples = np.arange(2, 355, 5)
    posed = stage.heads(stage.armature_of(take), FEET, samples.tolist())
    solved = motion.joints[samples][:, [motion.skeleton.names.index(name) for name in FEET]]
    planted_at_both_keys = motion.contacts.planted[samples - 2] & motion.contacts.planted[samples + 3]
    errors = np.linalg.norm(posed - solved, axis=2)[planted_at_both_keys]
    assert len(errors) > 50 and errors.mean() < 0.001 and np.percentile(errors, 95) < 0.002


def check_another_frame_rate_is_keyed_from_the_samples():
    take = stage.solved()
    bpy.context.scene.render.fps = 60
    assert is_out_of_date(take) and ops.update_keys() == {"FINISHED"}
    assert_keyed_on(take.takewright.actors[0].armature.action, np.arange(1, 181))
    motion, armature = take.takewright.session().solved().motion(), stage.armature_of(take)
    for sample in range(2, 360, 30):  # each lay between two keys at 24 frames a second
        bpy.context.scene.frame_set(1 + sample // 2)
        posed = [armature.pose.bones[name].head for name in motion.skeleton.names]
        np.testing.assert_allclose(posed, motion.joints[sample], atol=1e-4)


def add_slow_clip(take):
    add_clip(take, "Slow", 15, 25)
    take.takewright.clips["Slow"].speed = 0.4


def assert_exported_as_with_every_sample_keyed(take, rig):
    bones = rig.data.bones.keys()
    before, poses = inventory(), stage.heads(rig, bones, [0, 82, 300])
    on_frames = exported("frames.glb")
    assert inventory() == before and not is_out_of_date(take)
    np.testing.assert_allclose(stage.heads(rig, bones, [0, 82, 300]), poses, atol=1e-6)
    take.takewright.key_rate = "CAPTURE"
    on_samples = exported("samples.glb")
    for track in on_samples.tracks("Slow"):
        np.testing.assert_allclose(on_frames.track("Slow", *track), on_samples.track("Slow", *track), atol=1e-5)


def check_a_slowed_clip_is_exported_from_the_samples():
    take = stage.solved()
    add_slow_clip(take)
    assert_exported_as_with_every_sample_keyed(take, stage.armature_of(take))


def check_a_slowed_clip_of_a_character_is_too_with_its_correction():
    take, rig = played()
    key_a_nod(rig)
    add_slow_clip(take)
    assert ops.update_keys() == {"FINISHED"}
    assert_exported_as_with_every_sample_keyed(take, rig)


def check_a_slowed_clip_is_exported_with_keys_that_were_edited():
    take = stage.solved()
    add_slow_clip(take)
    plain = exported("plain.glb").track("Slow", "Head", "rotation")
    curve = stage.curves(take.takewright.actors[0].armature.action)['pose.bones["Head"].rotation_quaternion', 1]
    for point in curve.keyframe_points:
        point.co.y += 0.2
    assert np.abs(exported("edited.glb").track("Slow", "Head", "rotation") - plain).max(1).min() > 0.1
