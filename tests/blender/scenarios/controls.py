"""Rigs with constraints, and corrections that move the body over its contacts."""

import bpy
import numpy as np
import panels
import stage
from mathutils import Matrix, Vector
from rigs import character, played, rigify
from stage import ops

SAMPLES = list(range(0, 360, 20))
SIDES = ("Left", "Right")
JOINTS = [side + part for side in SIDES for part in ("UpLeg", "Leg", "Foot", "ToeBase", "ForeArm", "Hand")]
FEET = [side + part for side in SIDES for part in ("Foot", "ToeBase")]


def editing(rig):
    return stage.addon("scene.armatures").edit_bones(bpy.context, rig)


def add_bone(bones, name, like, parent=None, shift=(0, 0, 0)):
    bone = bones.new(name)
    bone.head, bone.tail = bones[like].head + Vector(shift), bones[like].tail + Vector(shift)
    bone.roll, bone.parent, bone.use_deform = bones[like].roll, bones.get(parent or ""), False


def constrain(rig, bone, kind, target="", **settings):
    constraint = rig.pose.bones[bone].constraints.new(kind)
    for name, value in ({"target": rig, "subtarget": target} if target else {}).items() | settings.items():
        setattr(constraint, name, value)
    return constraint


def add_leg_ik(rig):
    """A foot that rolls about its ball, under a handle that does not hang from the root. Any pole angle has to do."""
    for side, angle in zip(SIDES, (0.7, -2), strict=True):
        with editing(rig) as bones:
            add_bone(bones, f"handle.{side[0]}", side + "Foot", shift=(0, -8, -5))
            add_bone(bones, f"roll.{side[0]}", side + "ToeBase", f"handle.{side[0]}")
            add_bone(bones, f"goal.{side[0]}", side + "Foot", f"roll.{side[0]}")
            add_bone(bones, f"pole.{side[0]}", side + "Leg", "Root", shift=(0, 0, 50))
        ik = constrain(rig, side + "Leg", "IK", f"goal.{side[0]}", chain_count=2, pole_angle=angle)
        ik.pole_target, ik.pole_subtarget = rig, f"pole.{side[0]}"
        constrain(rig, side + "Foot", "COPY_ROTATION", f"goal.{side[0]}")


def assert_quietly_shows(rig, wanted, names=JOINTS, within=0.001):
    assert "Warning" not in (said := stage.said(ops.update_keys)), said
    np.testing.assert_allclose(stage.heads(rig, names, SAMPLES), wanted, atol=within)


def faults(take):
    return sorted((row.kind, row.name) for row in take.takewright.problems if row.kind in ("RIG", "CORRECTION"))


def correct(rig, name, shift=(0, 0, 0), turn=0.0, frame=1):
    """Keys a bone moved in the world, and turned about X."""
    bpy.context.scene.frame_set(frame)
    bone = rig.pose.bones[name]
    world = rig.matrix_world @ bone.matrix
    moved = Matrix.Rotation(turn, 4, "X") @ world
    moved.translation = world.translation + Vector(shift)
    bone.matrix = rig.matrix_world.inverted() @ moved
    bone.keyframe_insert("location")
    bone.keyframe_insert("rotation_quaternion" if bone.rotation_mode == "QUATERNION" else "rotation_euler")


def check_ik_stays_on_and_its_handles_and_poles_follow():
    take, rig = played()
    plain = stage.heads(rig, JOINTS, SAMPLES)
    add_leg_ik(rig)
    for take.takewright.root_motion in ("HIPS", "ROOT"):
        assert_quietly_shows(rig, plain)
    assert all(one.enabled and one.influence == 1 for bone in rig.pose.bones for one in bone.constraints)
    assert max(rig.pose.bones[name].location.length for name in ("goal.L", "roll.R")) < 0.01
    correct(rig, "handle.L", (0, 0, 0.1))
    plain[:, :, 2] += 0.1
    assert "Warning" not in stage.said(ops.update_keys)
    np.testing.assert_allclose(stage.heads(rig, ["LeftFoot"], SAMPLES[:1]), plain[:1, 2:3], atol=0.001)


def check_ik_to_an_object_is_switched_off_only_while_our_keys_play():
    _, rig = played()
    plain = stage.heads(rig, JOINTS, SAMPLES)
    goal = bpy.data.objects.new("Goal", None)
    bpy.context.scene.collection.objects.link(goal)
    constrain(rig, "LeftLeg", "IK", chain_count=2).target = goal
    constrain(rig, "LeftFoot", "COPY_ROTATION").target = goal
    for _ in range(2):
        assert_quietly_shows(rig, plain)
    assert not goal.animation_data and not rig.pose.bones["LeftLeg"].constraints[0].enabled
    stage.addon("scene.layers").silence(rig)
    assert all(one.enabled for bone in rig.pose.bones for one in bone.constraints)


def check_an_ik_whose_locks_the_motion_breaks_and_a_hinge_between_keyed_bones_are_switched_off():
    _, rig = played()
    plain = stage.heads(rig, [*JOINTS, "Head"], SAMPLES)
    add_leg_ik(rig)
    rig.pose.bones["LeftLeg"].lock_ik_x = rig.pose.bones["LeftLeg"].lock_ik_z = True
    with editing(rig) as bones:
        add_bone(bones, "MCH-hinge", "Neck", "Spine2")
        add_bone(bones, "MCH-socket", "LeftArm", "LeftShoulder")
        add_bone(bones, "Master", "Root")
        bones["Neck"].parent, bones["LeftArm"].parent = bones["MCH-hinge"], bones["MCH-socket"]
        bones["MCH-socket"].use_inherit_rotation = False
    constrain(rig, "Root", "COPY_TRANSFORMS", "Master")
    constrain(rig, "MCH-hinge", "COPY_ROTATION", "LeftUpLeg")
    assert_quietly_shows(rig, plain, [*JOINTS, "Head"])
    off = [bone.name for bone in rig.pose.bones for one in bone.constraints if not one.enabled]
    assert sorted(off) == ["LeftLeg", "MCH-hinge"] and "2 constraints" in panels.shown()["character"]


def check_deforming_bones_follow_whichever_chain_a_driver_gives_them():
    _, rig = played()
    plain = stage.heads(rig, JOINTS, SAMPLES)
    parts = ("LeftUpLeg", "LeftLeg", "LeftFoot")
    with editing(rig) as bones:
        for chain in "ab":
            for number, part in enumerate(parts):
                add_bone(bones, f"{chain}{number}", part, f"{chain}{number - 1}" if number else "Hips")
        add_bone(bones, "goal", "LeftFoot", "Root")
    constrain(rig, "b1", "IK", "goal", chain_count=2)
    constrain(rig, "b2", "COPY_ROTATION", "goal")
    for number, part in enumerate(parts):
        constrain(rig, part, "COPY_TRANSFORMS", f"a{number}")
        driver = constrain(rig, part, "COPY_TRANSFORMS", f"b{number}").driver_add("influence").driver
        driver.type, source = "SUM", driver.variables.new().targets[0]
        source.id, source.data_path = rig, '["blend"]'
    for rig["blend"] in (0.0, 1.0):
        rig.update_tag()
        assert_quietly_shows(rig, plain)


def check_a_foot_that_hangs_from_the_root_and_an_engines_ik_bones_follow_their_limbs():
    take, rig = played()
    plain = stage.heads(rig, JOINTS, SAMPLES)
    with editing(rig) as bones:
        bones["LeftFoot"].parent = bones["Root"]
        add_bone(bones, "ik_hand_gun", "Root", "Root")
        add_bone(bones, "ik_hand_l", "LeftHand", "ik_hand_gun")
        add_bone(bones, "ik_foot_r", "RightFoot", "Root")
    constrain(rig, "LeftLeg", "IK", "LeftFoot", chain_count=2)
    take.takewright.root_motion = "ROOT"
    assert_quietly_shows(rig, plain)
    correct(rig, "Hips", (0, 0, -0.1))
    correct(rig, "LeftArm", turn=0.5)
    assert "Warning" not in stage.said(ops.update_keys)
    followers = stage.heads(rig, ["ik_hand_gun", "ik_hand_l", "ik_foot_r"], SAMPLES)
    np.testing.assert_allclose(followers, stage.heads(rig, ["RightHand", "LeftHand", "RightFoot"], SAMPLES), atol=1e-3)


def check_a_rig_that_strays_from_its_keys_is_reported_until_it_is_mended():
    take, rig = played()
    limit = constrain(rig, "LeftLeg", "LIMIT_ROTATION", owner_space="LOCAL", use_limit_x=True, use_limit_z=True)
    said = stage.said(ops.update_keys)
    assert "Warning: 'Hero' is up to" in said and "'Limit Rotation' on 'LeftLeg'" in said, said
    assert ops.smooth() == {"FINISHED"} and faults(take) == [("RIG", "Left Leg")]
    limit.enabled = False
    rig.pose.bones["Root"].location.x = 100  # which only stages the character
    assert "Warning" not in stage.said(ops.update_keys) and not faults(take)
    rig.pose.bones["RightForeArm"].location.y = 10
    assert "from 'RightForeArm' on" in stage.said(ops.update_keys) and faults(take) == [("RIG", "Right Arm")]


def check_feet_stay_when_the_hips_are_corrected_on_any_rig():
    for mode, has_ik in (("QUATERNION", False), ("ZXY", True)):
        take, rig = played(mode=mode)
        if has_ik:
            add_leg_ik(rig)
            assert ops.update_keys() == {"FINISHED"}
        feet, hips = stage.heads(rig, FEET, SAMPLES), stage.heads(rig, ["Hips"], SAMPLES)
        correct(rig, "Hips", frame=1)
        correct(rig, "Hips", (0.02, 0, -0.1), turn=0.2, frame=20)
        corrected = stage.heads(rig, ["Hips", "Head"], SAMPLES)
        assert_quietly_shows(rig, feet, FEET)
        assert abs(corrected[-1, 0, 2] - hips[-1, 0, 2] + 0.1) < 1e-3
        take.takewright.start += 10
        assert ops.update_keys() == {"FINISHED"}
        np.testing.assert_allclose(stage.heads(rig, FEET, SAMPLES, start=11), feet, atol=0.001)
        np.testing.assert_allclose(stage.heads(rig, ["Hips", "Head"], SAMPLES, start=11), corrected, atol=0.001)


def check_contacts_that_cannot_be_held_are_reported_and_holding_can_be_turned_off():
    take, rig = played()
    feet = stage.heads(rig, FEET, SAMPLES)
    correct(rig, "Hips", (0, 0, 0.15))
    animation = rig.animation_data
    animation.nla_tracks.new().strips.new("Up", 1, animation.action).blend_type = "COMBINE"
    animation.action = None
    assert "Warning: A correction moves contacts" in stage.said(ops.update_keys)
    assert faults(take) == [("CORRECTION", "Left Leg"), ("CORRECTION", "Right Leg")]
    take.takewright.actors[0].keep_contacts = False
    assert_quietly_shows(rig, feet + np.array([0, 0, 0.15]), FEET)
    assert not faults(take)


def check_a_pinned_hand_stays_under_a_correction_and_a_limbs_own_correction_moves_it():
    take, rig = played()
    take.takewright.limb = "LeftArm"
    stage.set_range(take, 100, 125)
    assert ops.pin_limb() == {"FINISHED"}
    names = ["LeftHand", "RightHand", "RightFoot"]
    before = stage.heads(rig, names, [110])[0]
    correct(rig, "Hips", (0, 0, -0.05))
    correct(rig, "RightUpLeg", turn=0.3)
    assert "Warning" not in stage.said(ops.update_keys)
    pinned, free, kicked = np.linalg.norm(stage.heads(rig, names, [110])[0] - before, axis=1)
    assert pinned < 0.001 and abs(free - 0.05) < 0.001 and kicked > 0.1


def check_rigifys_torso_is_lowered_over_its_feet_and_a_control_that_drags_them_is_reported():
    take = stage.solved()
    rig, names = rigify(take), ["DEF-foot.L", "DEF-toe.R", "foot_ik.R"]
    assert "Warning" not in (said := stage.said(ops.update_keys)), said
    feet = stage.heads(rig, names, SAMPLES)
    correct(rig, "torso", (0, 0, -0.1))
    assert_quietly_shows(rig, feet, names)
    correct(rig, "hips", turn=0.5)
    assert "Warning: A correction moves contacts" in stage.said(ops.update_keys)


def check_one_button_chooses_a_rig_and_keys_it():
    take = stage.solved()
    rig, actor = character(take), take.takewright.actors[0]
    actor.rig.object = None
    stage.select(take)
    assert "Use Hero" in panels.shown()["character"]
    with stage.refused("no armature of your own"):
        ops.use_rig(rig=stage.armature_of(take).name)
    assert ops.use_rig(rig="Hero") == {"FINISHED"} and actor.rig.object == rig and actor.rig.action
    assert "Use Hero" not in panels.shown()["character"] and "arm_spacing" in panels.shown()["character"]


def check_stepped_corrections_are_held_and_one_with_noise_is_reported():
    take, rig = played()
    feet = stage.heads(rig, FEET, SAMPLES)
    correct(rig, "Hips", frame=1)
    correct(rig, "Hips", (0, 0, -0.1), frame=42)
    curves = stage.curves(rig.animation_data.action)
    for curve in curves.values():
        curve.keyframe_points[0].interpolation = "CONSTANT"
    assert_quietly_shows(rig, feet, FEET)
    curves['pose.bones["Hips"].location', 1].modifiers.new("NOISE").strength = 20
    assert ops.update_keys() == {"FINISHED"} and {kind for kind, _ in faults(take)} == {"CORRECTION"}


def check_a_rig_with_no_arm_is_keyed_with_a_warning_until_the_artist_leaves_it_out():
    take, rig = played()
    with editing(rig) as bones:
        for bone in [bones["LeftShoulder"], *bones["LeftShoulder"].children_recursive]:
            bones.remove(bone)
    assert "is matched to LeftArm, LeftForeArm" in stage.said(ops.update_keys)
    for name in ("LeftArm", "LeftForeArm"):
        stage.addon("scene.rigs.characters").set_pair(rig, name, "")
    assert "Warning" not in stage.said(ops.update_keys) and take.takewright.actors[0].rig.action


def check_a_posture_is_kept_on_the_rig_for_every_take():
    take, rig = played()

    def width():
        return np.linalg.norm(np.diff(stage.heads(rig, ["LeftHand", "RightHand"], SAMPLES), axis=1), axis=2).mean()

    plain, rig.takewright_rig.arm_spacing = width(), 0.3
    assert stage.addon("scene.targets").is_out_of_date(bpy.context.scene, take)
    other = stage.imported(name="other")
    other.takewright.actors[0].rig.object = rig
    assert ops.label_and_solve() == {"FINISHED"} and width() > plain + 0.1
