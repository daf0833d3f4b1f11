"""Live poses on the artist's rigs. The walk in the real window has the connection itself."""

from dataclasses import replace

import bpy
import numpy as np
import stage
from controls import add_leg_ik, constrain
from rigs import character, rigify
from stage import ops

from takewright.arrays import unit
from takewright.baking.live_poses import LiveRig
from takewright.body import rig as human

LIMBS = [("LeftArm", "LeftForeArm"), ("RightForeArm", "RightHand"), ("LeftUpLeg", "LeftLeg"), ("RightLeg", "RightFoot")]
DEFORMING = ["upper_arm.L", "forearm.L", "forearm.R", "hand.R", "thigh.L", "shin.L", "shin.R", "foot.R"]


def list_hidden_properties(rig):
    return [name for name, _ in rig.items() if name.startswith("_")]


def state_of(rig):
    """All that a live pose may change."""
    channels = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
    rows = [list_hidden_properties(rig)]
    for bone in rig.pose.bones:
        rows.append([getattr(bone, channel)[:] for channel in channels])
        rows.append([one.enabled for one in bone.constraints] + [repr(bone.get("IK_FK"))])
    return rows


def assert_shows_live_poses(take, rig, names):
    described = stage.addon("scene.rigs.characters").describe(bpy.context.scene, rig, 1.0)
    live = LiveRig(replace(described, skin=None))
    for sample in (40, 300):
        pose = take.takewright.session().solves[0].motion(slice(sample, sample + 1))
        stage.addon("scene.rigs.borrowing").show_pose(rig, live.make_tracks(pose))
        bpy.context.view_layer.update()
        heads = np.array([rig.matrix_world @ rig.pose.bones[name].head for name in names]).reshape(-1, 2, 3)
        joints = pose.joints[0, [human.bones(*limb) for limb in LIMBS]]
        cosines = (unit(np.diff(heads, axis=1)) * unit(np.diff(joints, axis=1))).sum(-1)
        assert cosines.min() > np.cos(np.radians(3)), np.degrees(np.arccos(cosines))


def check_a_rig_with_ik_shows_live_poses_and_gets_its_own_back():
    take = stage.solved()
    rig = character(take, prefix="", mode="XYZ")
    add_leg_ik(rig)
    constrain(rig, "LeftForeArm", "IK", chain_count=2).target = take
    rig.pose.bones["Root"].rotation_euler.y = 1
    rig.pose.bones["Head"].rotation_euler.x = 0.3
    before = state_of(rig)
    assert_shows_live_poses(take, rig, np.ravel(LIMBS))
    assert state_of(rig)[1:] != before[1:] and rig.animation_data is None
    rig.pose.bones["Head"].name = "Skull"
    assert ops.step_samples() == {"FINISHED"}, "any of our operators sees the artist's pose"
    assert state_of(rig) == before


def check_rigify_shows_live_poses_and_a_saved_file_has_its_own():
    take = stage.solved()
    rig = rigify(take)
    before = state_of(rig)
    assert_shows_live_poses(take, rig, [f"DEF-{name}" for name in DEFORMING])
    bpy.ops.wm.save_as_mainfile(filepath=stage.path("live.blend"), copy=True)
    with bpy.data.libraries.load(stage.path("live.blend"), link=True) as (_, linked):
        linked.objects = ["rig"]
    assert not list_hidden_properties(linked.objects[0]) and state_of(rig) == before


def check_connecting_needs_online_access():
    assert not bpy.app.online_access
    with stage.refused("Allow Online Access"):
        ops.live_connect()
