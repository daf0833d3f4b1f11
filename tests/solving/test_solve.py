import json
from dataclasses import replace

import numpy as np
import pytest
from marked_takes import VICON, degrees_between
from numpy.testing import assert_allclose

import takewright
from takewright import LabelledTake, MarkerCloud, TakewrightError
from takewright.arrays import length
from takewright.body import rig
from takewright.body.kinematics import angles_of
from takewright.body.surface import surface
from takewright.demo.performance import perform
from takewright.demo.take import wear
from takewright.solving.actor import body_mesh


def labelled(markers, layout=VICON, rate=60):
    cloud = MarkerCloud(markers, rate)
    columns = np.where(cloud.seen, np.arange(markers.shape[1]), -1)
    return LabelledTake(cloud, layout, layout.markers, ("",) * len(layout.markers), columns, cloud.seen * 1.0)


def test_the_demo_is_solved_close_to_its_truth(demo, demo_labelled):
    motion = takewright.solve(demo_labelled)
    assert length(motion.joints - demo.joints[:, : rig.BODY_BONES]).mean() < 0.018
    assert np.nanmean(motion.residuals) < 0.004
    assert abs(motion.contacts.floor) < 0.02
    assert motion.contacts.planted[:30].all()
    assert 0.3 < motion.contacts.planted[120:300].mean() < 0.8


def test_knees_and_elbows_are_hinges_and_joints_keep_their_limits(demo_labelled):
    motion = takewright.solve(demo_labelled, replace(takewright.calibrate(demo_labelled), elbow_rolls=(0, 0)))
    angles = np.stack([angles_of(bone, motion.rotations[:, bone]) for bone in range(1, rig.BODY_BONES)], axis=1)
    assert (angles > rig.LOWER[1 : rig.BODY_BONES] - 1e-3).all()
    assert (angles < rig.UPPER[1 : rig.BODY_BONES] + 1e-3).all()
    hinges = np.degrees(angles[:, np.array(rig.bones("ForeArm", "Leg")) - 1])
    assert np.ptp(hinges[..., 1], axis=0).min() > 15
    assert np.abs(hinges[..., 2]).max() < 0.1
    assert np.abs(hinges[:, 2:, 0]).max() < 0.1


@pytest.mark.parametrize("name", ["cmu-41", "vicon-53", "optitrack-baseline-41"])
def test_a_t_pose_solves_to_nearly_no_rotation(rng, name):
    layout = takewright.load_layout(name)
    motion = takewright.solve(labelled(wear(layout, perform(10, 60), rng), layout))
    off = degrees_between(motion.world_rotations[0], np.eye(3))
    # Only the skin shows how a straight arm shares its twist between its two bones.
    off = np.delete(off, rig.bones("Arm"))
    assert off.mean() < 3
    assert off.max() < 12


def test_a_lower_body_set_moves_the_legs_and_keeps_the_rest_still(rng):
    layout = takewright.load_layout("cmu-41")
    legs = takewright.Layout("legs", tuple(marker for marker in layout.markers if marker.place[2] < 1.1))
    motion = takewright.solve(labelled(wear(legs, perform(10, 30), rng), legs))
    turned = degrees_between(motion.rotations, motion.rotations[0]).max(0)
    assert turned[rig.bones("Spine2", "Head", "Arm", "Hand")].max() < 0.1
    assert turned[rig.bones("Leg")].min() > 30


def test_elbow_rolls_change_the_upper_arms_rotations_and_move_no_joint(demo_labelled):
    actor = takewright.calibrate(demo_labelled)
    plain, rolled = (takewright.solve(demo_labelled, replace(actor, elbow_rolls=(roll, roll))) for roll in (0, 0.5))
    assert_allclose(rolled.joints, plain.joints, atol=1e-5)
    turned = degrees_between(rolled.world_rotations, plain.world_rotations).max(0)
    assert np.flatnonzero(turned > 1).tolist() == rig.bones("Arm")


@pytest.mark.parametrize("bone", ["LeftArm", "RightForeArm"])
def test_a_large_twist_is_followed(rng, bone):
    pose, index = perform(4, 60), rig.INDEX[bone]
    pose.angles[:, rig.bones("ForeArm"), 1] = 0.9
    pose.angles[:, index, 0] = np.radians(100) * np.sin(np.linspace(0, 2 * np.pi, len(pose)))
    motion = takewright.solve(labelled(wear(VICON, pose, rng)))
    hands = rig.bones("Hand")
    assert degrees_between(motion.world_rotations[:, hands], pose.world(surface().joints)[0][:, hands]).max() < 20
    assert np.degrees(np.ptp(angles_of(index, motion.rotations[:, index])[:, 0])) > 160


def test_fingers_are_solved(rng):
    layout, pose = takewright.load_layout("frontwaist-73"), perform(3, 60, fingers=True)
    motion = takewright.solve(labelled(wear(layout, pose, rng), layout))
    tips = rig.bones("HandIndex3", "HandPinky3")
    assert length(motion.joints[:, tips] - pose.world(surface().joints)[1][:, tips]).mean() < 0.012
    knuckle = rig.INDEX["LeftHandIndex1"]
    assert np.corrcoef(angles_of(knuckle, motion.rotations[:, knuckle])[:, 1], pose.angles[:, knuckle, 1])[0, 1] > 0.95


@pytest.mark.parametrize("lost", ["LeftForeArm", "RightLeg", "Hips"])
def test_a_limb_whose_markers_vanish_neither_pops_nor_strays(rng, lost):
    pose = perform(6, 60)
    markers = wear(VICON, pose, rng)
    hidden = [rig.CARRIES[rig.INDEX[lost], rig.INDEX[marker.bone]] for marker in VICON.markers]
    markers[150 : 165 if all(hidden) else 210, hidden] = np.nan
    motion = takewright.solve(labelled(markers))
    assert degrees_between(motion.rotations[1:], motion.rotations[:-1]).max() < 10
    assert length(motion.joints - pose.world(surface().joints)[1][:, : rig.BODY_BONES]).max() < 0.3


def test_a_wild_marker_does_not_drag_the_body(rng):
    markers = wear(VICON, perform(3, 60), rng)
    calm = takewright.solve(labelled(markers))
    markers[100:120, VICON.names.index("LKNE")] += 0.4
    assert length(takewright.solve(labelled(markers)).joints - calm.joints).max() < 0.015


def test_a_saved_actor_gives_every_take_one_skeleton(tmp_path, rng):
    markers = wear(VICON, perform(10, 60), rng)
    takewright.calibrate(labelled(markers[300:]), "Zoë").save(tmp_path / "actor.json")
    one, other = (
        takewright.solve(labelled(part), tmp_path / "actor.json") for part in (markers[:100], markers[100:300])
    )
    assert_allclose(one.skeleton.heads, other.skeleton.heads)
    assert one.actor == "Zoë"
    assert np.nanmean(other.residuals) < 0.005
    with pytest.raises(TakewrightError, match="not where they were on 'Zoë'"):
        takewright.solve(labelled(0.85 * markers[:100]), tmp_path / "actor.json")


def test_saved_actors_are_matched_to_whoever_they_fit(rng):
    tall, short = (labelled(size * wear(VICON, perform(3, 60), rng)) for size in (1.05, 0.85))
    both = labelled(np.concatenate([tall.points, short.points + np.array([2, 0, 0])], axis=1), replace(VICON))
    both = replace(both, markers=2 * VICON.markers, owners=("A",) * 53 + ("B",) * 53)
    known = [takewright.calibrate(short, "short"), takewright.calibrate(tall, "tall")]
    motions = takewright.solve_all(both, known)
    assert [motion.actor for motion in motions] == ["A", "B"]
    assert [motion.skeleton.heads.tolist() for motion in motions] == [a.skeleton().heads.tolist() for a in known[::-1]]
    assert takewright.name_actors(both, known).actors == ("A", "B")
    numbered = both.with_actor_names({"A": "Actor1", "B": "Actor2"})
    assert takewright.name_actors(numbered, known).actors == ("tall", "short")
    with pytest.raises(TakewrightError, match="several actors"):
        takewright.solve(both)


def test_version_1_of_the_actor_file_opens_and_a_newer_one_is_refused(tmp_path):
    joints = [
        {"name": name, "rest": rest} for name, rest in zip(rig.NAMES[:22], surface().joints.tolist(), strict=False)
    ]
    markers = [{"name": "LFHD", "bone": "Head", "rest": [0.05, -0.1, 1.7], "spread": 0.002}]
    document = {
        "format": "takewright-actor",
        "version": 1,
        "name": "A",
        "elbow_rolls": [0.1, -0.2],
        "joints": joints,
        "markers": markers,
    }
    (tmp_path / "a.json").write_text(json.dumps(document))
    actor = takewright.load_actor(tmp_path / "a.json")
    assert (actor.name, actor.markers, actor.model.bones.tolist()) == ("A", ("LFHD",), [rig.INDEX["Head"]])
    assert_allclose(actor.model.joints, surface().joints[:22])
    assert actor.elbow_rolls == (0.1, -0.2)
    assert not actor.is_static
    assert body_mesh(actor).vertices[:, 2].max() == pytest.approx(1.75, abs=0.04)
    for change, cause in (({"version": 3}, "version 3"), ({"joints": joints[:-1]}, "RightToeBase")):
        (tmp_path / "a.json").write_text(json.dumps(document | change))
        with pytest.raises(TakewrightError, match=cause):
            takewright.load_actor(tmp_path / "a.json")
