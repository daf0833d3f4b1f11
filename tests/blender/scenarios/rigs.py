"""Keys on the artist's own rig, and the complaints that people have about retargeting."""

from itertools import product

import addon_utils
import bpy
import numpy as np
import panels
import stage
from interface import amount, painted
from mathutils import Matrix, Vector
from stage import ops

from takewright.arrays import unit
from takewright.body import rig as human
from takewright.maths.rotations import from_rotvec

SAMPLES = list(range(0, 360, 10))
BOX = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
LIMBS = [
    (side + upper, side + lower)
    for side in ("Left", "Right")
    for upper, lower in (("Arm", "ForeArm"), ("ForeArm", "Hand"))
]


def character(take, prefix="mixamorig:", mode="QUATERNION", root=True):
    """In an A-pose, with short legs, a root, a spare bone and odd rolls; in centimetres and Y up, as from an FBX."""
    skeleton = take.takewright.session().solves[0].shown_skeleton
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
    for name in ("Root", "Cape") * root:
        bones.new(prefix + name).tail = (0, 10, 0)
    for index, name in enumerate(skeleton.names):
        bone = bones.new(prefix + name)
        (bone.head, bone.tail), bone.roll = 100 * points[index][:, [0, 2, 1]] * (1, 1, -1), index
        bone.parent = bones.get(prefix + (skeleton.names[skeleton.parents[index]] if index else "Root"))
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    take.takewright.actors[0].rig.object = rig
    return rig


def clothe(rig, thickness=0.04):
    """A mesh with a box around each bone."""
    corners, faces, mesh = [], [], bpy.data.objects.new("Suit", bpy.data.meshes.new("Suit"))
    bones = [bone for bone in rig.data.bones if bone.use_deform and not bone.name.endswith(("Root", "Cape"))]
    for bone in bones:
        half = thickness / rig.scale.x / (4 if "Toe" in bone.name or "Foot" in bone.name else 1)
        faces += [np.add(face, len(corners)).tolist() for face in BOX]
        corners += [bone.matrix_local @ Vector(at) for at in product((-half, half), (0, bone.length), (-half, half))]
    mesh.data.from_pydata(corners, [], faces)
    for index, bone in enumerate(bones):
        mesh.vertex_groups.new(name=bone.name).add(range(8 * index, 8 * index + 8), 1, "REPLACE")
    mesh.parent = mesh.modifiers.new("Armature", "ARMATURE").object = rig
    bpy.context.scene.collection.objects.link(mesh)
    return mesh


def vertices(mesh, frame):
    """In the world, as Blender poses them."""
    stage.addon("scene.playhead").go_to(bpy.context.scene, frame)
    posed = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points, matrix = np.empty((len(posed.data.vertices), 3), np.float32), np.array(posed.matrix_world)
    posed.data.vertices.foreach_get("co", points.ravel())
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def keyed(take):
    return take.takewright.actors[0].rig.action


def played(**options):
    """The solved demo, keyed on a character."""
    take = stage.solved()
    rig = character(take, **{"prefix": ""} | options)
    assert ops.update_keys() == {"FINISHED"}
    return take, rig


def rigify(take):
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    take.takewright.actors[0].rig.object = bpy.data.objects["rig"]
    return bpy.data.objects["rig"]


def assert_follows(take, rig, name_of):
    """The limbs point as the actor's do, the root travels, and planted toes creep much less than the actor's."""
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
    actors_toes = motion.joints[SAMPLES][:, human.bones("LeftToeBase", "RightToeBase")]
    free = np.linalg.norm(np.diff(actors_toes, axis=0), axis=2)[held]
    assert len(slides) > 15 and np.median(slides) < 0.0005, slides
    assert slides.mean() < 0.6 * free.mean() and slides.max() < free.max(), (slides, free)


def check_a_character_of_other_proportions_and_rest_pose_follows_without_sliding():
    take = stage.solved()
    rig = character(take)
    assert ops.update_keys() == {"FINISHED"}
    assert_follows(take, rig, "mixamorig:{}".format)
    assert not any("Cape" in path or "Root" in path for path, _ in stage.curves(keyed(take)))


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
    before = stage.keys(keyed(take))
    stage.swap(take, "LKNE", "RKNE", 100, 130)
    assert not stage.same_keys(before, stage.keys(keyed(take)))
    stage.reopened()
    assert stage.same_keys(keys, stage.keys(bpy.data.actions[name]))


def check_a_bone_map_is_found_by_shape_corrected_mirrored_and_kept_on_the_rig():
    take = stage.solved()
    rig, actor = character(take, prefix=""), take.takewright.actors[0]
    odd = {name: f'"{index}"]' for index, name in enumerate(human.NAMES[: human.BODY_BONES])}
    for name, renamed in odd.items():
        rig.data.bones[name].name = renamed
    assert ops.update_keys() == {"FINISHED"} and actor.bone_map["LeftForeArm"].bone == odd["LeftForeArm"]
    assert_follows(take, rig, odd.get)
    actor.bone_map["Hips"].bone, before = "", stage.stamps(take)
    with stage.refused("no bone is matched to Hips"):
        ops.lock_feet()
    assert stage.stamps(take) == before and ops.match_bones(reset=True) == {"FINISHED"}
    actor.bone_map["Neck"].bone = actor.bone_map["RightHand"].bone = ""
    assert "Unmatched: Neck, RightHand" in stage.said(ops.match_bones)
    assert ops.mirror_bones(side="Left") == {"FINISHED"} and actor.bone_map["RightHand"].bone == odd["RightHand"]
    stage.reopened()
    other = stage.imported(name="other")
    other.takewright.actors[0].rig.object = bpy.data.objects["Hero"]
    assert ops.label_and_solve() == {"FINISHED"} and other.takewright.actors[0].bone_map["Neck"].bone == ""
    assert "Unmatched: Neck" in panels.shown()["character"]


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


def check_rigifys_controls_drive_its_deforming_bones_in_fk_and_in_ik():
    take = stage.solved()
    rig = rigify(take)
    assert ops.update_keys() == {"FINISHED"}
    parts = {"Arm": "upper_arm", "ForeArm": "forearm", "Hand": "hand", "UpLeg": "thigh", "ToeBase": "toe"}
    names = {side + ours: f"DEF-{theirs}.{side[0]}" for ours, theirs in parts.items() for side in ("Left", "Right")}
    assert_follows(take, rig, names.get)
    assert not any(kind in path for path, _ in stage.curves(keyed(take)) for kind in ("DEF-", "MCH-", "ORG-"))
    bones = [*names.values(), "DEF-shin.L", "DEF-foot.R"]
    forward = stage.heads(rig, bones, SAMPLES)
    for root_motion in ("HIPS", "ROOT"):
        take.takewright.root_motion = root_motion
        assert ops.update_keys() == {"FINISHED"}
        for limb in ("thigh_parent.L", "thigh_parent.R", "upper_arm_parent.L", "upper_arm_parent.R"):
            rig.pose.bones[limb]["IK_FK"] = 0.0
            rig.pose.bones[limb].keyframe_insert('["IK_FK"]', frame=1)
        errors = np.linalg.norm(stage.heads(rig, bones, SAMPLES) - forward, axis=2).max(0)
        bends = np.array(["forearm" in name or "shin" in name for name in bones])  # Rigify's IK is a little elastic
        assert rig.pose.bones[limb]["IK_FK"] == 0 and errors[~bends].max() < 0.001 < errors[bends].max() < 0.03


def check_twist_bones_take_their_share_unless_turned_off():
    take = stage.solved()
    rig = character(take, prefix="")
    bpy.ops.object.mode_set(mode="EDIT")
    arm, twist = rig.data.edit_bones["LeftForeArm"], rig.data.edit_bones.new("LeftForeArmTwist")
    twist.head, twist.tail, twist.parent = arm.center, arm.tail, arm
    bpy.ops.object.mode_set(mode="OBJECT")
    for wanted in (True, False):
        take.takewright.actors[0].twist = wanted
        assert ops.update_keys() == {"FINISHED"}
        assert any("Twist" in path for path, _ in stage.curves(keyed(take))) == wanted
        rolls = [stage.go_to(one) or rig.pose.bones["LeftForeArmTwist"].rotation_quaternion.angle for one in SAMPLES]
        assert (max(rolls) > 0.01) == wanted


def check_a_correction_keys_only_its_own_range_in_any_mode_and_keeps_our_armature_fresh():
    for mode, reduced, root_motion in (("QUATERNION", False, "HIPS"), ("XYZ", True, "ROOT")):
        take = stage.imported(stage.demo(12.0).cloud, name=mode)
        assert ops.label_and_solve() == {"FINISHED"}
        rig, settings = character(take, mode=mode), take.takewright
        settings.reduce_keys, settings.root_motion = reduced, root_motion
        settings.key_rate = "CAPTURE" if reduced else "SCENE"  # keys are reduced in blocks, and it takes several
        assert ops.update_keys() == {"FINISHED"}
        action, before = keyed(take), stage.keys(keyed(take))
        stage.swap(take, "LKNE", "RKNE", 200, 230)
        after, names = stage.keys(action), ["mixamorig:LeftFoot", "mixamorig:RightHand"]
        assert keyed(take) == action and not stage.same_keys(before, after)
        assert all(
            np.array_equal(keys[keys[:, 0] > 110], after[at][after[at][:, 0] > 110]) for at, keys in before.items()
        )
        assert stage.pose_error(take) < (0.02 if reduced else 0.001)
        patched = stage.heads(rig, names, range(0, 600, 10))
        assert "kept" not in stage.said(ops.update_keys) and not stage.curves(rig.animation_data.action)
        np.testing.assert_allclose(stage.heads(rig, names, range(0, 600, 10)), patched, atol=0.02)


def check_two_characters_share_one_stage_and_one_scale():
    one, other = (stage.demo(seed=seed).cloud.points[120:] for seed in (0, 1))
    take = stage.imported(points=np.concatenate([one, other + np.array([2.5, 0, 0])], axis=1))
    assert ops.label_and_solve() == {"FINISHED"}
    small, large = character(take, prefix=""), character(take, prefix="")
    large.scale, large.location, suit = large.scale * 1.4, (7, 7, 0), clothe(large)
    suit.parent, suit.matrix_basis = None, large.matrix_basis
    take.takewright.actors[0].rig.object, take.takewright.actors[1].rig.object = small, large
    assert ops.update_keys() == {"FINISHED"}
    for rig, solved in zip((small, large), take.takewright.session().solves, strict=True):
        travel = take.takewright.session().solves[0].character.scale * solved.root[[0, 200], :2]
        np.testing.assert_allclose(stage.heads(rig, ["Hips"], [0, 200])[:, 0, :2], travel, atol=0.06)
    assert np.linalg.norm(vertices(suit, 41).mean(0)[:2] - travel[1]) < 0.2


def check_fingers_with_no_data_are_relaxed_unless_the_artist_has_posed_that_hand():
    take = stage.solved()
    rig = character(take, prefix="")
    with stage.addon("scene.armatures").edit_bones(bpy.context, rig) as bones:
        for side, joint in product(("Left", "Right"), (1, 2)):
            above = bones[f"{side}HandIndex1" if joint == 2 else f"{side}Hand"]
            finger = bones.new(f"{side}HandIndex{joint}")
            finger.head, finger.tail, finger.parent = above.tail, above.tail + above.vector / 2, above
    rig.pose.bones["LeftHandIndex1"].rotation_quaternion = 0.6, 0.8, 0, 0
    for operator in (ops.update_keys, ops.smooth, ops.update_keys):
        assert operator() == {"FINISHED"} and take.takewright.actors[0].bone_map["LeftHandIndex2"].bone
        fingers = {path.split('"')[1] for path, _ in stage.curves(keyed(take)) if "Index" in path}
        assert fingers == {"RightHandIndex1", "RightHandIndex2"}
    stage.go_to(100)
    assert rig.pose.bones["LeftHandIndex1"].rotation_quaternion.x > 0.79
    assert rig.pose.bones["RightHandIndex2"].rotation_quaternion.angle > 0.1


def check_a_limb_is_pinned_through_later_solves_and_let_go():
    take, rig = played()

    def travel():
        return np.ptp(stage.heads(rig, ["LeftHand"], range(100, 125, 4)), axis=0).max()

    free, take.takewright.limb = travel(), "LeftArm"
    stage.set_range(take, 100, 125)
    assert ops.pin_limb() == {"FINISHED"} and travel() < 0.005 < 0.02 < free, (travel(), free)
    assert ops.label_and_solve() == {"FINISHED"} and travel() < 0.005
    assert ops.unpin_limb() == {"FINISHED"} and abs(travel() - free) < 0.005


def check_the_problem_list_describes_the_character_whose_lock_can_be_turned_off():
    take, _ = played()
    actor, targets = take.takewright.actors[0], stage.addon("scene.targets")

    def slides():
        """The worst slide in the list, which must be the character's own."""
        session = take.takewright.session()
        worst = max((one.size for one in session.review.problems if one.kind == "sliding"), default=0)
        assert not worst or abs(worst - session.solves[0].character.drift.max()) < 1e-4
        return worst

    locked = slides()
    actor.lock_feet = False
    assert targets.is_out_of_date(bpy.context.scene, take) and ops.update_keys() == {"FINISHED"}
    assert slides() > max(2 * locked, 0.02)
    actor.lock_feet, actor.reach = True, (1, 1, 0, 0)
    assert ops.update_keys() == {"FINISHED"} and slides() > max(2 * locked, 0.02)


def check_a_thick_mesh_is_kept_out_of_the_floor():
    take = stage.solved()
    rig = character(take, prefix="")
    mesh = clothe(rig, 0.14)
    assert vertices(mesh, 1)[:, 2].min() < -0.01
    assert ops.update_keys() == {"FINISHED"}
    lowest = np.array([vertices(mesh, frame)[:, 2].min() for frame in range(1, 72, 3)])
    assert np.median(lowest) > -0.005 and lowest.min() > -0.02, lowest
    np.testing.assert_allclose(
        take.takewright.session().solves[0].character.depth[:355:15], -lowest.clip(None, 0), atol=0.004
    )


def check_a_hands_contact_is_added_drawn_and_kept():
    take = stage.solved()
    settings, lanes = take.takewright, stage.addon("overlays.bodies").get_contact_lanes
    stage.set_range(take, 100, 140)
    stage.go_to(120)
    drawn, settings.feet, settings.sole_part = amount(painted(take)), "Right", "Hand"
    assert ops.add_contact() == ops.label_and_solve() == {"FINISHED"} and amount(painted(take)) > drawn
    solved = settings.session().solves[0]
    assert np.array_equal(np.nonzero(solved.body), [range(100, 140), [1] * 40]) and lanes(solved)[-1][0] == "Hands"
    assert ops.remove_contact() == {"FINISHED"} and not settings.session().solves[0].body.any()
