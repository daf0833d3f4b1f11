import os
import re
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from walkers import X, Y, Z, on_slope, our_skeleton, reposed, slip, standing, stretched, turned, walk, with_bone

import takewright
from takewright.arrays import length, unit
from takewright.body import rig
from takewright.body.kinematics import angles_of
from takewright.errors import TakewrightError
from takewright.feet.errors import measure_feet
from takewright.formats.bvh.reader import read_bvh
from takewright.humanoid.matching import match_bones
from takewright.maths.quaternions import to_rotvec
from takewright.retargeting.pipeline import retarget
from takewright.retargeting.skin import floor_depth


@pytest.fixture(scope="module")
def motion():
    return turned(
        walk(60)[0],
        Spine2=0.4 * X,
        Head=0.5 * Z,
        LeftArm=[0.5, 0.9, -0.3],
        LeftForeArm=-1.1 * Z,
        RightHand=-0.6 * Y,
        LeftHandIndex2=0.8 * Y,
    )


@pytest.mark.parametrize(
    "rest",
    [
        {},
        {"LeftArm": 0.8 * Y, "RightArm": -0.8 * Y, "LeftForeArm": -0.6 * Z, "RightForeArm": 0.6 * Z},
        {"Hips": 2.0 * Z, "LeftUpLeg": -0.35 * Y, "LeftFoot": 0.35 * Y, "RightUpLeg": 0.35 * Y, "RightFoot": -0.35 * Y},
        {"LeftHand": 1.2 * X, "LeftHandIndex1": 0.5 * Y},
        {"Hips": np.pi / 2 * X, "LeftUpLeg": np.pi * Y, "RightUpLeg": np.pi * Y, "LeftToeBase": np.pi / 2 * X},
    ],
)
def test_the_same_body_in_another_rest_pose_moves_the_same(motion, rest):
    skeleton, at_rest = reposed(motion.skeleton, **rest)
    result = retarget(motion, skeleton, lock=False)
    assert length(result.joints - motion.joints).max() < 0.004
    assert (
        np.degrees(length(to_rotvec(result.world_rotations @ at_rest @ motion.world_rotations.swapaxes(2, 3)))).max()
        < 3
    )


@pytest.mark.parametrize("degrees", [0, 2])
def test_the_actors_own_skeleton_moves_as_they_did_though_its_soles_are_misplaced(motion, degrees):
    skeleton = replace(motion.skeleton, soles=motion.skeleton.soles + 0.02 * Z)
    actor = on_slope(replace(motion, skeleton=skeleton), degrees)
    moves = retarget(actor, skeleton).joints - actor.joints
    assert np.ptp(actor.root[:, 1]) > 2 and np.abs(moves[..., :2]).max() < 0.01
    assert np.ptp(moves[:, 0, 2]) < 0.015  # the slope falls by 0.08


def test_a_toe_stays_still_where_the_heel_is_level_with_the_ball():
    """The actor's heels are misplaced, so a foot that stands flat looks tipped, and is turned flat on the character."""
    skeleton = our_skeleton()
    skeleton = replace(skeleton, soles=skeleton.soles - np.outer([0.04, 0, 0.04, 0], Z))
    pitch = np.outer(0.24 + 0.02 * np.sin(np.arange(240) / 10), X)
    actor = turned(standing(240, skeleton=skeleton), LeftFoot=pitch, RightFoot=pitch)
    result = retarget(actor, stretched(Leg=0.9))
    assert result.contacts.planted.all()
    assert np.ptp(result.contacts.points[:, 1::2, :2], axis=0).max() < 0.0005


def test_a_swinging_foot_that_the_actor_put_through_the_floor_is_lifted_out(motion):
    actor = replace(motion, contacts=takewright.find_contacts(motion))
    dip = np.zeros(len(motion.root))
    dip[44:56] = 0.15 * np.hanning(12)
    actor = replace(actor, root=actor.root - np.outer(dip, Z))
    assert measure_feet(retarget(actor, stretched(Leg=0.9))).penetration.max() < 0.012


def test_bone_axes_do_not_matter(motion):
    skeleton = reposed(motion.skeleton, LeftArm=0.8 * Y)[0]
    askew = replace(skeleton, tails=skeleton.heads + 0.1 * Y)
    assert np.allclose(
        retarget(motion, askew, lock=False).joints, retarget(motion, skeleton, lock=False).joints, atol=1e-5
    )


def test_feet_stay_planted_on_other_proportions_with_extra_bones(motion):
    skeleton = our_skeleton(0.6)
    heads = skeleton.heads * [1.4, 1.5, 1]
    heads[rig.bones("Leg"), 2] += 0.05
    skeleton = replace(skeleton, heads=heads, tails=skeleton.tails * [1.4, 1.5, 1])
    for name, child in (("ThighTwist", "LeftLeg"), ("ShinTwist", "RightFoot"), ("ArmTwist", "LeftHand")):
        skeleton = with_bone(skeleton, name, child)
    result = retarget(motion, skeleton)
    assert measure_feet(retarget(motion, skeleton, lock=False)).drift.max() > 0.005
    assert slip(result) < 0.0005
    assert measure_feet(result).drift.max() < 0.004 and measure_feet(result).penetration.max() < 0.003
    assert np.ptp(result.root[:, 1]) == pytest.approx(0.6 * np.ptp(motion.root[:, 1]), rel=0.03)


def test_a_longer_spine_shares_the_bend(motion):
    skeleton = with_bone(with_bone(motion.skeleton, "Waist", "Spine1"), "Ribs", "Spine2")
    bends = to_rotvec(retarget(motion, skeleton).rotations[0, [skeleton.names.index(n) for n in ("Ribs", "Spine2")]])
    assert np.allclose(bends, 0.2 * X, atol=1e-5)


def test_parts_that_only_constraints_tie_together_are_joined(motion):
    parents = motion.skeleton.parents.copy()
    parents[rig.bones("UpLeg", "LeftHandIndex1")] = -1
    result = retarget(motion, replace(motion.skeleton, parents=parents), lock=False)
    assert (
        length(result.joints[:, [result.skeleton.names.index(name) for name in rig.NAMES]] - motion.joints).max() < 1e-4
    )


def test_an_edited_map_drives_bones_with_unknown_names(motion):
    skeleton = replace(our_skeleton(bones=22), names=tuple(f"b{bone}" for bone in range(22)))
    bone_map = dict(zip(rig.NAMES, skeleton.names, strict=False)) | {"Head": ""}
    result = retarget(motion, skeleton, bone_map)
    assert np.allclose(result.rotations[:, rig.INDEX["Head"]], np.eye(3))
    assert np.allclose(result.rotations[:, 7], motion.rotations[:, 7], atol=1e-5)
    for bad_map, message in (
        ({"Head": "b5"}, "no bone is matched to Hips, LeftUpLeg"),
        (bone_map | {"Tail": "b5"}, "choose from Hips, Spine"),
        (bone_map | {"Head": "skull"}, "choose from b0, b1"),
        (bone_map | {"Head": "b4"}, "twice"),
        (bone_map | {"LeftLeg": "b12", "LeftFoot": "b11"}, "must descend"),
    ):
        with pytest.raises(TakewrightError, match=message):
            retarget(motion, skeleton, bad_map)


@pytest.mark.parametrize(("place", "message"), [(np.nan, "not finite"), (None, "has no length")])
def test_a_broken_skeleton_is_refused(motion, place, message):
    heads = motion.skeleton.heads.copy()
    heads[rig.INDEX["LeftLeg"]] = heads[rig.INDEX["LeftUpLeg"]] if place is None else place
    with pytest.raises(TakewrightError, match=re.escape(message)):
        retarget(motion, replace(motion.skeleton, heads=heads))


@pytest.fixture(params=["cmu_motionbuilder", "rocketbox_biped"])
def real_rig(request):
    if "TAKEWRIGHT_DATA" not in os.environ:
        pytest.skip("TAKEWRIGHT_DATA is not set")
    return read_bvh(Path(os.environ["TAKEWRIGHT_DATA"]) / "files" / "rigs" / f"{request.param}.bvh")


def test_real_rigs_take_a_t_pose_and_keep_their_feet_planted(real_rig, motion):
    names, bones = real_rig.skeleton.names, match_bones(real_rig.skeleton)
    joints = retarget(standing(1), real_rig.skeleton).joints[0]
    for start, end, direction in (("LeftArm", "LeftHand", X), ("RightUpLeg", "RightFoot", -Z), ("Hips", "Head", Z)):
        assert unit(joints[names.index(bones[end])] - joints[names.index(bones[start])]) @ direction > 0.99
    errors = measure_feet(retarget(motion, real_rig.skeleton))
    assert errors.drift.max() < 0.002 and errors.penetration.max() < 0.002


def test_the_knees_of_real_rigs_bend_about_our_hinge(real_rig):
    result = retarget(real_rig, our_skeleton(), lock=False)
    for knee in rig.bones("Leg"):
        angles = np.degrees(angles_of(knee, result.rotations[:, knee]))
        assert angles[:, 1].min() > -1 and np.abs(angles[:, ::2]).max() < 3


def test_the_mannequins_mesh_stays_out_of_the_floor_in_floor_work(recordings):
    reader = Path(__file__).parents[2] / "benchmarks" / "cleanup" / "mannequin.py"
    read_mannequin = runpy.run_path(str(reader))["read_mannequin"]
    skeleton, skin = read_mannequin(recordings)
    cloud = takewright.read_markers(recordings / "files" / "raw" / "auto_S01_Pronetokneel01_mksrem.c3d")
    result = retarget(takewright.solve(takewright.label(cloud)), skeleton, skin=skin)
    assert len(match_bones(skeleton)) == 52 and abs(result.contacts.floor) < 0.005
    assert (floor_depth(result, skin) > 0.02).mean() < 0.01
    raised_floor = replace(result.contacts, floor=result.contacts.floor + 0.003)
    assert floor_depth(replace(result, contacts=raised_floor), skin).min() > 0  # it never floats higher than that
