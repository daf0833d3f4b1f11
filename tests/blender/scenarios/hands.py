"""Hand poses, on our own armature and body and on a character."""

import bpy
import egocentric
import numpy as np
import rigs
import stage
from stage import ops

import takewright


def reach(armature, samples, side="Left"):
    """From the wrist to the middle finger's last joint, in each sample, over that at rest."""
    names = [side + "Hand", side + "HandMiddle3"]
    wrist, tip = (armature.matrix_world @ armature.data.bones[name].head_local for name in names)
    return np.linalg.norm(np.diff(stage.heads(armature, names, samples), axis=1)[:, 0], axis=1) / (tip - wrist).length


def check_a_fist_gives_the_armature_and_its_body_fingers_and_is_kept_undone_and_cleared():
    take = stage.solved()
    assert ops.add_body() == {"FINISHED"}
    armature, body = stage.armature_of(take), take.takewright.actors[0].body
    frames = [1 + stage.STEP * sample for sample in (10, 120)]
    relaxed = [rigs.vertices(body, frame) for frame in frames]
    stage.set_range(take, 100, 140)
    bpy.ops.ed.undo_push()
    assert ops.pose_hand(pose="FIST", side="Left") == {"FINISHED"}
    assert stage.armature_of(take) == armature and len(armature.data.bones) == 52
    outside, inside = (np.abs(rigs.vertices(body, at) - was).max() for at, was in zip(frames, relaxed, strict=True))
    assert outside < 0.015 < 0.04 < inside, (outside, inside)
    assert reach(armature, [120])[0] < 0.6 < 0.9 < reach(armature, [120], "Right")[0]
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert len(stage.armature_of(bpy.context.object).data.bones) == 22
    bpy.ops.ed.redo()

    stage.reopened()
    take = bpy.context.object
    assert ops.label_and_solve() == ops.export_bvh(filepath=stage.path("fist.bvh")) == {"FINISHED"}
    assert reach(stage.armature_of(take), [120])[0] < 0.6 and len(takewright.read_bvh("fist.bvh").skeleton.names) == 52
    assert ops.clear_hand_pose() == {"FINISHED"} and reach(stage.armature_of(take), [120])[0] > 0.9


def check_a_characters_fingers_take_the_poses():
    take = stage.solved()
    assert ops.pose_hand(pose="FLAT") == {"FINISHED"}
    hero = rigs.character(take, prefix="")
    assert ops.update_keys() == {"FINISHED"}
    stage.set_range(take, 100, 140)
    assert ops.pose_hand(pose="FIST") == {"FINISHED"}
    before, during, after = reach(hero, [20, 120, 300], "Right")
    assert during < 0.65 < 0.98 < min(before, after), (before, during, after)


def check_an_egocentric_take_keeps_its_pose_when_it_is_refined_again():
    egocentric.settings()
    take = egocentric.refined()
    assert ops.pose_hand(pose="FIST") == ops.refine_take() == {"FINISHED"}
    assert reach(stage.armature_of(take), [40])[0] < 0.6
