from dataclasses import replace

import numpy as np
import pytest
from marked_takes import VICON, degrees_between, tracks, true_joints, worn
from numpy.testing import assert_allclose

import takewright
from takewright.arrays import length, unit
from takewright.body import rig
from takewright.body.surface import surface
from takewright.demo.performance import perform

WALK = perform(6, 60)[60:]


def direction(motion, bone):
    start = rig.INDEX[bone]
    return unit(motion.joints[:, rig.CHILD[start]] - motion.joints[:, start])


def test_legs_alone_carry_an_upright_trunk_whose_arms_hang():
    motion = takewright.solve(worn(WALK, keep=lambda place: place[2] < 1.1))
    legs = rig.bones("UpLeg", "Leg", "Foot")
    assert length(motion.joints - true_joints(WALK))[:, legs].mean() < 0.025
    assert direction(motion, "Spine2")[:, 2].min() > 0.97
    assert max(direction(motion, bone)[:, 2].max() for bone in ("LeftArm", "RightForeArm")) < -0.9


def test_a_marker_on_the_shoulder_does_not_move_a_bare_arm():
    motion = takewright.solve(worn(WALK, keep=lambda place: place[0] < 0.24))
    from_chest = motion.world_rotations[:, rig.INDEX["Spine2"]].swapaxes(1, 2)[:, None] @ motion.world_rotations
    swing = degrees_between(from_chest, from_chest[0]).max(0)
    assert swing[rig.INDEX["LeftArm"]] < 6 < 20 < swing[rig.INDEX["RightArm"]]


def test_an_arm_whose_only_marker_is_at_the_elbow_follows_it():
    take = worn(WALK)
    take = take.subset([i for i, one in enumerate(take.markers) if one.place[0] < 0.24 or one.name == "LELB"])
    assert length(takewright.solve(take).joints - true_joints(WALK))[:, rig.INDEX["LeftForeArm"]].mean() < 0.05


def upper_body(pose, drop, lowest=0.93):
    return worn(replace(pose, root=pose.root - np.float32([0, 0, drop])), keep=lambda place: place[2] > lowest)


def on_a_seat(speed=0.0):
    """Leaning and waving, with hips that stay put or roll level."""
    pose = WALK.copy()
    pose.root[:] = WALK.root[0] + np.outer(np.arange(len(WALK)) / 60, [0, -speed, 0])
    pose.root_rotation[:] = np.eye(3)
    pose.angles[:, rig.bones("Spine", "Spine1"), 1] = 0.15 + 0.15 * np.sin(np.arange(len(WALK)) / 30)[:, None]
    return pose


def swaying():
    pose = WALK[np.zeros(len(WALK), int)]
    pose.root[:, 0] += 0.015 * np.sin(np.arange(len(WALK)) / 30)
    return pose


@pytest.mark.parametrize("lowest", [0.93, 1.15], ids=["with a belt", "from the chest up"])
@pytest.mark.parametrize(
    ("pose", "drop", "thigh_height", "is_doubted"),
    [
        (WALK, 0, -1, False),
        (WALK, 0.42, -1, True),
        (on_a_seat(), 0.42, 0, False),
        (on_a_seat(speed=0.8), 0.42, 0, True),
        (swaying(), 0.42, 0, True),
    ],
    ids=["walking", "walking under a high origin", "seated", "in a wheelchair", "low and swaying"],
)
def test_bare_legs_sit_only_if_the_hips_are_low_and_do_not_walk(pose, drop, thigh_height, is_doubted, lowest):
    motion = takewright.solve(upper_body(pose, drop, lowest))
    assert_allclose(direction(motion, "LeftUpLeg")[:, 2], thigh_height, atol=0.1)
    assert direction(motion, "LeftLeg")[:, 2].max() < -0.98
    assert [(one.kind, one.grade) for one in motion.findings] == ([("floor", "check")] if is_doubted else [])


def lose(bones, *spans):
    take = worn(WALK)
    hidden = [rig.CARRIES[rig.bones(*bones), rig.INDEX[marker.bone]].any() for marker in take.markers]
    for start, stop in spans:
        take.points[start:stop, hidden] = np.nan
    return takewright.solve(take).findings


@pytest.mark.parametrize(
    ("bone", "limbs"), [("UpLeg", ["left leg", "right leg"]), ("RightForeArm", ["right arm"]), ("Head", ["head"])]
)
@pytest.mark.parametrize(("start", "stop", "grade"), [(100, 190, "check"), (210, 300, "check"), (40, 260, "bad")])
def test_a_limb_that_is_lost_for_long_was_not_captured(bone, limbs, start, stop, grade):
    findings = lose([bone], (start, stop))
    assert [(one.kind, one.grade, one.start, one.stop) for one in findings] == len(limbs) * [
        ("held", grade, start, stop)
    ]
    assert all(limb in one.text for limb, one in zip(limbs, findings, strict=True))


def test_a_glimpse_of_a_lost_limb_does_not_capture_it():
    (finding,) = lose(["LeftArm"], (100, 145), (147, 190))
    assert (finding.grade, finding.start, finding.stop) == ("check", 100, 190)


def test_short_gaps_in_a_limb_and_a_long_one_in_its_end_are_harmless():
    assert not lose(["LeftArm"], (20, 50), (100, 130), (200, 210))
    assert not lose(["LeftFoot", "RightHand"], (50, 250))


def test_a_body_that_is_lost_for_most_of_the_take_is_bad():
    assert [(one.grade, one.start, one.stop) for one in lose(["Hips"], (40, 260))] == [("bad", 40, 260)]


def test_someone_who_leaves_head_first_stays_upright_and_the_range_is_reported():
    take = worn(WALK)
    ceiling = np.interp(np.arange(len(WALK)), [150, 200], [1.8, 0])
    take = take.without(take.points[..., 2] > ceiling[:, None])
    motion = takewright.solve(take)
    assert direction(motion, "Spine1")[:, 2].min() > 0.97
    assert np.ptp(motion.root[:, 2]) < 0.1
    assert_allclose(motion.joints[205:], np.broadcast_to(motion.joints[-1], motion.joints[205:].shape), atol=1e-5)
    (held,) = motion.findings
    assert (held.kind, held.grade, held.stop) == ("held", "good", len(WALK))
    assert 155 < held.start < 185


def test_a_long_dropout_in_mid_take_is_bridged_and_needs_a_look():
    take = worn(WALK)
    take.points[100:200] = np.nan
    motion = takewright.solve(take)
    assert [(one.kind, one.grade, one.start, one.stop) for one in motion.findings] == [("held", "check", 100, 200)]
    assert length(np.diff(motion.joints[95:205], axis=0)).max() < 1.1 * length(np.diff(true_joints(WALK), axis=0)).max()


@pytest.mark.parametrize("gap", [0, 40])
def test_a_slipped_marker_is_reported_and_moves_nothing(gap):
    take, marker = worn(WALK), VICON.names.index("LFHD")
    calm, points = takewright.solve(take), take.points.copy()
    points[150:, marker] += calm.world_rotations[150:, rig.INDEX["Head"]] @ [0, 0, 0.03]
    points[150 - gap : 150, marker] = np.nan
    motion = takewright.solve(tracks(points))
    assert not calm.findings
    assert [(one.kind, one.marker, one.start) for one in motion.findings] == [("slipped", "LFHD", 150)]
    assert degrees_between(motion.world_rotations, calm.world_rotations)[:, rig.INDEX["Head"]].max() < 2
    assert np.nanmax(motion.residuals[:, marker]) < 0.005


def test_a_step_too_long_for_a_slip_stays_in_the_residuals():
    take, marker = worn(WALK), VICON.names.index("LFHD")
    calm, points = takewright.solve(take), take.points.copy()
    points[200:, marker] += calm.world_rotations[200:, rig.INDEX["Head"]] @ [0, 0, 0.2]
    motion = takewright.solve(tracks(points))
    assert "slipped" not in [one.kind for one in motion.findings]
    assert np.median(motion.residuals[200:, marker]) > 0.15


def test_a_marker_that_is_not_on_the_body_is_left_out():
    take, marker = worn(WALK), VICON.names.index("RKNE")
    points = take.points.copy()
    points[:, marker] = points[150, marker]
    motion = takewright.solve(tracks(points))
    assert [(one.kind, one.marker) for one in motion.findings] == [("unfitted", "RKNE")]
    assert length(motion.joints - takewright.solve(take).joints).mean(0).max() < 0.012


@pytest.mark.parametrize("with_markers", [False, True])
def test_joint_centres_become_the_joints(with_markers):
    joints, truth = rig.bones("Neck", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot"), 0.9 * true_joints(WALK)
    markers = [takewright.Marker(rig.NAMES[joint], tuple(surface().joints[joint].tolist())) for joint in joints]
    take = tracks(truth[:, joints].astype(float), markers)
    if with_markers:
        take = tracks(np.concatenate([take.points, 0.9 * worn(WALK).points], axis=1), [*markers, *VICON.markers])
    errors = length(takewright.solve(take).joints - truth)
    assert errors[:, joints[1:]].mean() < 0.005
    assert errors.mean() < 0.025


@pytest.mark.parametrize(
    ("frames", "rate", "size"), [(1, 100, 1), (2, 30, 1), (5, 360, 1), (60, 30, 0.55), (700, 360, 1.1)]
)
def test_any_length_rate_and_size_solves(frames, rate, size):
    pose = perform(4.1, rate)[2 * rate :][:frames]
    take = worn(pose, rate)
    motion = takewright.solve(replace(take, points=size * take.points))
    assert length(motion.joints - size * true_joints(pose)).mean() < 0.02
    assert not motion.findings


def test_fills_pull_by_their_weight_and_stay_out_of_the_calibration():
    take, hand = worn(WALK), [index for index, marker in enumerate(VICON.markers) if marker.place[0] > 0.75]
    filled = np.zeros_like(take.filled)
    filled[100:160, hand] = True
    bad = replace(take, points=take.points + 0.03 * filled[..., None], filled=filled)
    gapped = takewright.solve(take.without(filled))
    ignored, weak, strong = (
        takewright.solve(replace(bad, fill_weights=np.full(filled.shape, weight))) for weight in (0, 0.1, 1)
    )
    assert_allclose(ignored.joints, gapped.joints)
    assert_allclose(strong.skeleton.heads, gapped.skeleton.heads)
    assert np.isnan(strong.residuals[filled]).all()
    misses = [length(motion.markers - bad.points)[filled].mean() for motion in (strong, weak, ignored)]
    assert misses == sorted(set(misses))


def test_two_markers_that_are_knocked_at_once_are_both_found():
    take, names = worn(WALK), ["LFHD", "RBWT"]
    calm, points = takewright.solve(take), take.points.copy()
    for name, bone in zip(names, rig.bones("Head", "Hips"), strict=True):
        points[150:, VICON.names.index(name)] += calm.world_rotations[150:, bone] @ [0.02, 0, 0.03]
    assert sorted(one.marker for one in takewright.solve(tracks(points)).findings) == names


def test_the_pelvis_of_legs_alone_stands_upright_though_its_belt_is_worn_aslant():
    take = worn(WALK, keep=lambda place: place[2] < 1.1)
    take.points[:, [take.names.index(name) for name in ("LBWT", "RBWT")], 2] -= 0.06
    assert np.median(takewright.solve(take).rotations[:, 0, 2, 2]) > np.cos(np.radians(5))
