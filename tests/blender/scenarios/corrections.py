"""The artist's keys, poses and aim, which no later step may change."""

import bpy
import numpy as np
import stage
from mathutils import Matrix, Quaternion
from rigs import character, keyed, played
from stage import ops

NOD, FIST = Quaternion((1, 0, 0), 0.4), Quaternion((0, 0, 1), 1.1)


def key_a_nod(owner, frames=(10, 20, 30)):
    """Only in the middle one of the frames."""
    head = owner.pose.bones["Head"]
    for frame in (frames[0], frames[-1], frames[len(frames) // 2]):
        bpy.context.scene.frame_set(frame)
        if frame == frames[len(frames) // 2]:
            head.rotation_quaternion = head.rotation_quaternion @ NOD
        head.keyframe_insert("rotation_quaternion")
        if len(frames) == 1:
            return


def nod(link, frame):
    """The angle by which the head is turned from our own keys."""
    bpy.context.scene.frame_set(frame)
    curves = stage.curves(link.action)
    ours = Quaternion([curves['pose.bones["Head"].rotation_quaternion', axis].evaluate(frame) for axis in range(4)])
    return ours.rotation_difference(link.object.pose.bones["Head"].rotation_quaternion).angle


def check_a_keyed_fix_a_posed_bone_and_the_aim_outlast_each_operator_undo_and_reopening():
    take, rig = played()
    key_a_nod(rig)
    rig.pose.bones["Cape"].rotation_quaternion = FIST
    straight = stage.heads(rig, ["Hips"], [0, 300])
    rig.matrix_world = Matrix.Rotation(np.pi / 2, 4, "Z") @ rig.matrix_world
    fix = stage.keys(rig.animation_data.action)

    def assert_kept():
        link = bpy.data.objects["walk"].takewright.actors[0].rig
        assert abs(nod(link, 20) - 0.4) < 1e-3 and nod(link, 50) < 1e-3
        assert link.object.pose.bones["Cape"].rotation_quaternion == FIST
        assert stage.same_keys(fix, stage.keys(link.object.animation_data.action)) and len(bpy.data.actions) == 3
        np.testing.assert_allclose(
            stage.heads(link.object, ["Hips"], [0, 300]), straight[..., [1, 0, 2]] * (-1, 1, 1), atol=0.02
        )

    stage.select(take)
    for operator in (ops.smooth, ops.fill_gaps, ops.lock_feet, ops.resolve, ops.label_and_solve, ops.update_keys):
        assert operator() == {"FINISHED"}
        assert_kept()
    bpy.ops.ed.undo_push(message="Before")
    assert ops.unlock_feet() == {"FINISHED"}
    bpy.ops.ed.undo_push(message="After")
    bpy.ops.ed.undo()
    assert_kept()
    stage.reopened()
    assert_kept()
    assert ops.despike() == ops.export_character(filepath=stage.path("kept.glb")) == {"FINISHED"}
    assert_kept()


def check_keys_edited_in_our_own_action_move_to_the_layer():
    take = stage.solved()
    link = take.takewright.actors[0].armature
    key_a_nod(link.object, [20])
    link.object.pose.bones["LeftHand"].scale = 2, 2, 2
    link.object.pose.bones["LeftHand"].keyframe_insert("scale")
    stage.swap(take, "LKNE", "RKNE", 250, 270)  # which is elsewhere
    assert link.corrections is None and "kept" not in stage.said(ops.smooth) + stage.said(ops.update_keys)
    assert abs(nod(link, 20) - 0.4) < 1e-3 and nod(link, 21) < 1e-3 and len(bpy.data.actions) == 2
    assert link.object.pose.bones["LeftHand"].scale.x == 2 and link.object.animation_data.action == link.corrections
    take.takewright.start += 7.0
    assert ops.update_keys() == {"FINISHED"} and abs(nod(link, 27) - 0.4) < 1e-3 and nod(link, 20) < 1e-3


def check_a_layer_is_added_on_request_and_may_be_pushed_down():
    take = stage.solved()
    link, take.takewright.start = take.takewright.actors[0].armature, 1.4
    take.takewright.key_rate = "CAPTURE"  # so that the strip starts between two frames
    assert ops.update_keys() == ops.add_correction_layer() == {"FINISHED"} and stage.pose_error(take, start=1.4) < 0.001
    key_a_nod(link.object)
    animation = link.object.animation_data
    animation.nla_tracks.new().strips.new("Nod", 10, animation.action).blend_type = "COMBINE"
    animation.action = None
    key_a_nod(link.object, (40, 50, 60))
    assert ops.label_and_solve() == ops.smooth() == {"FINISHED"}
    np.testing.assert_allclose([nod(link, frame) for frame in (20, 35, 50)], [0.4, 0, 0.4], atol=1e-3)


def check_an_action_that_was_changed_all_over_is_kept_whole():
    take = stage.solved()
    action = stage.armature_of(take).animation_data.action
    stage.addon("scene.layers").retime(action, 0.5, 3)
    name, keys = action.name, stage.keys(action)
    assert f"kept in the action {name!r}" in stage.said(ops.smooth) and stage.pose_error(take) < 0.001
    stage.reopened()
    assert stage.same_keys(keys, stage.keys(bpy.data.actions[name]))


def check_a_character_moves_with_its_take_and_its_aim_can_be_reset():
    take, rig = played()
    before = stage.heads(rig, ["Head"], [0, 300])
    take.location, take.rotation_euler.z = (1, 2, 0.5), np.pi
    for _ in range(2):
        np.testing.assert_allclose(stage.heads(rig, ["Head"], [0, 300]), before * (-1, -1, 1) + (1, 2, 0.5), atol=1e-3)
        assert ops.update_keys() == {"FINISHED"}
    take.matrix_world, rig.rotation_euler.z = Matrix(), 1
    assert ops.reset_aim() == ops.update_keys() == {"FINISHED"}
    np.testing.assert_allclose(stage.heads(rig, ["Head"], [0, 300]), before, atol=2e-3)
    stage.select(rig)
    bpy.ops.object.transform_apply()
    assert ops.update_keys() == {"FINISHED"}
    np.testing.assert_allclose(stage.heads(rig, ["Head"], [0, 300]), before, atol=2e-3)


def check_two_takes_share_a_rig_each_with_its_own_corrections():
    first, rig = played()
    key_a_nod(rig)
    second = stage.imported(stage.demo(seed=1).cloud, name="other")
    second.takewright.actors[0].rig.object = rig
    assert ops.label_and_solve() == {"FINISHED"} and nod(second.takewright.actors[0].rig, 20) < 1e-3
    for playing, idle, angle in ((second, first, 0), (first, second, 0.4)):
        stage.select(playing)
        assert ops.update_keys() == {"FINISHED"}
        stage.select(rig)
        stamps, keys = stage.stamps(idle), stage.keys(keyed(playing))
        assert ops.smooth() == {"FINISHED"} and stage.stamps(idle) == stamps
        assert not stage.same_keys(keys, stage.keys(keyed(playing)))
        assert abs(nod(playing.takewright.actors[0].rig, 20) - angle) < 1e-3
    assert len(bpy.data.actions) == 6


def check_corrections_stay_with_their_rig_when_another_is_tried():
    take, rig = played()
    key_a_nod(rig)
    link = take.takewright.actors[0].rig
    character(take, prefix="")
    assert ops.update_keys() == {"FINISHED"} and nod(link, 20) < 1e-3
    link.object = rig
    assert ops.update_keys() == {"FINISHED"} and abs(nod(link, 20) - 0.4) < 1e-3
