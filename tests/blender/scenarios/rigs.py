"""Keys on the artist's own rig, and the complaints that people have about retargeting."""

import addon_utils
import bpy
import numpy as np
import stage
from mathutils import Matrix
from stage import ops

from takewright.arrays import unit
from takewright.body import rig as human
from takewright.maths.rotations import from_rotvec

SAMPLES = list(range(0, 360, 12))
LIMBS = [
    (side + upper, side + lower)
    for side in ("Left", "Right")
    for upper, lower in (("Arm", "ForeArm"), ("ForeArm", "Hand"))
]


def character(take, prefix="mixamorig:", mode="QUATERNION"):
    """In an A-pose, with short legs, a root, a spare bone and odd rolls; in centimetres and Y up, as from an FBX."""
    skeleton = take.takewright.session().solves[0].skeleton
    points = np.stack([skeleton.heads, skeleton.tails], axis=1)
    for side, angle in (("Left", 0.8), ("Right", -0.8)):
        arm, shoulder = (
            human.CARRIES[human.INDEX[side + "Arm"], : len(points)],
            skeleton.heads[human.INDEX[side + "Arm"]],
        )
        points[arm] = shoulder + (points[arm] - shoulder) @ from_rotvec(np.array([0, angle, 0])).T
    points[..., 2] = np.interp(points[..., 2], [-1, 0.1, 0.85, 2], [-1, 0.1, 0.6, 1.75])
    rig = bpy.data.objects.new("Hero", bpy.data.armatures.new("Hero"))
    bpy.context.scene.collection.objects.link(rig)
    rig.matrix_world = Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)
    stage.select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for name in ("Root", "Cape"):
        bones.new(prefix + name).tail = (0, 10, 0)
    for index, name in enumerate(skeleton.names):
        bone = bones.new(prefix + name)
        (bone.head, bone.tail), bone.roll = 100 * points[index][:, [0, 2, 1]] * (1, 1, -1), index
        bone.parent = bones[prefix + (skeleton.names[skeleton.parents[index]] if index else "Root")]
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    take.takewright.actors[0].rig.object = rig
    return rig


def assert_follows(take, rig, name_of):
    """The limbs point as the actor's do, the root travels, and planted toes stay put."""
    motion = take.takewright.session().solves[0].motion()
    for pair in LIMBS:
        theirs = unit(np.diff(stage.heads(rig, [*map(name_of, pair)], SAMPLES), axis=1))
        ours = unit(np.diff(motion.joints[SAMPLES][:, human.bones(*pair)], axis=1))
        assert (theirs * ours).sum(2).min() > np.cos(np.radians(2)), (
            pair,
            np.degrees(np.arccos((theirs * ours).sum(2).min())),
        )
    hips = stage.heads(rig, [name_of("LeftUpLeg")], [0, 359])[:, 0]
    assert np.linalg.norm(hips[1] - hips[0]) > 0.5 * np.linalg.norm(motion.root[359] - motion.root[0]) > 0.3
    planted = motion.contacts.planted[SAMPLES][:, 1::2]
    toes = stage.heads(rig, [name_of("LeftToeBase"), name_of("RightToeBase")], SAMPLES)
    held = np.array([motion.contacts.planted[one : one + 13, 1::2].all(0) for one in SAMPLES[:-1]]) & planted[1:]
    slides = np.linalg.norm(np.diff(toes, axis=0), axis=2)[held]
    assert len(slides) > 15 and slides.max() < 0.002, slides.max()


def check_a_character_of_other_proportions_and_rest_pose_follows_without_sliding():
    take = stage.solved()
    rig = character(take)
    assert ops.update_keys() == {"FINISHED"}
    assert_follows(take, rig, "mixamorig:{}".format)
    assert not any("Cape" in path or "Root" in path for path, _ in stage.curves(rig.animation_data.action))


def check_arms_do_not_twist_when_rest_poses_differ():
    take = stage.solved()
    rig, motion = character(take), take.takewright.session().solves[0].motion()
    assert ops.update_keys() == {"FINISHED"}
    for name in ("LeftArm", "LeftForeArm", "LeftHand", "RightArm", "RightHand"):
        bone = rig.pose.bones["mixamorig:" + name]
        # The A-pose was made by a turn about Y, so what points forwards at rest does so on both.
        forwards = np.array((rig.matrix_world @ bone.bone.matrix_local).to_3x3().normalized())[1]
        for sample in (0, 200, 300):
            stage.go_to(sample)
            theirs = np.array((rig.matrix_world @ bone.matrix).to_3x3().normalized()) @ forwards
            assert theirs @ motion.world_rotations[sample, human.INDEX[name], :, 1] > np.cos(np.radians(3)), name


def check_euler_and_axis_angle_bones_keep_their_modes():
    take = stage.solved()
    rig = character(take, mode="ZXY")
    rig.pose.bones["mixamorig:LeftArm"].rotation_mode = "AXIS_ANGLE"
    rig.data.bones["mixamorig:RightArm"].use_inherit_rotation = False
    assert ops.update_keys() == {"FINISHED"} and rig.pose.bones["mixamorig:Hips"].rotation_mode == "ZXY"
    assert_follows(take, rig, "mixamorig:{}".format)


def check_the_artists_action_is_kept_and_edits_reach_their_rig():
    take = stage.solved()
    rig = character(take)
    root = rig.pose.bones["mixamorig:Root"]
    root.rotation_quaternion = (0, 1, 0, 0)  # which must not stay upside down under the new action
    root.keyframe_insert("rotation_quaternion", frame=3)
    name, keys = rig.animation_data.action.name, stage.keys(rig.animation_data.action)
    assert ops.label_and_solve() == {"FINISHED"}
    assert_follows(take, rig, "mixamorig:{}".format)
    before = stage.keys(rig.animation_data.action)
    stage.swap(take, "LKNE", "RKNE", 100, 130)
    assert not stage.same_keys(before, stage.keys(rig.animation_data.action))
    stage.reopened()
    assert stage.same_keys(keys, stage.keys(bpy.data.actions[name]))


def check_unknown_bone_names_are_refused_until_they_are_mapped():
    take = stage.solved()
    rig, before = character(take, prefix=""), stage.stamps(take)
    odd = {name: f'"{name[::-1]}"]' for name in human.NAMES[: human.BODY_BONES]}
    for name, renamed in odd.items():
        rig.data.bones[name].name = renamed
    with stage.refused("no bone is matched to Hips"):
        ops.lock_feet()
    assert stage.stamps(take) == before and ops.match_bones() == {"FINISHED"}
    for name, renamed in odd.items():
        take.takewright.actors[0].bone_map[name].bone = renamed
    assert ops.update_keys() == {"FINISHED"}
    assert_follows(take, rig, odd.get)


def check_a_leg_bone_with_no_length_or_an_uneven_scale_gets_a_message():
    rig = character(stage.solved(), prefix="")
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones["LeftLeg"].head = rig.data.edit_bones["LeftUpLeg"].head
    bpy.ops.object.mode_set(mode="OBJECT")
    with stage.refused("has no length"):
        ops.update_keys()
    rig.scale.x *= 2
    bpy.context.view_layer.update()
    with stage.refused("apply its scale"):
        ops.update_keys()


def check_rigifys_controls_drive_its_deforming_bones():
    take = stage.solved()
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig = take.takewright.actors[0].rig.object = bpy.data.objects["rig"]
    assert ops.update_keys() == {"FINISHED"}
    parts = {"Arm": "upper_arm", "ForeArm": "forearm", "Hand": "hand", "UpLeg": "thigh", "ToeBase": "toe"}
    names = {side + ours: f"DEF-{theirs}.{side[0]}" for ours, theirs in parts.items() for side in ("Left", "Right")}
    assert_follows(take, rig, names.get)
    assert not any(
        kind in path for path, _ in stage.curves(rig.animation_data.action) for kind in ("DEF-", "MCH-", "ORG-")
    )
