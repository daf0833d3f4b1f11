"""Every kind of evidence estimates one zero: the template body's rest pose."""

from dataclasses import replace

import numpy as np
import pytest
from marked_takes import degrees_between, tracks
from numpy.testing import assert_allclose

import takewright
from takewright.arrays import length
from takewright.body import rig
from takewright.body.kinematics import angles_of
from takewright.demo.performance import perform
from takewright.maths.rotations import from_rotvec, kabsch
from takewright.solving.braces import COLLARS, usual_collar_angles
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.calibration.posture import Stances, posture_equations
from takewright.solving.calibration.skin import SkinnedModel

RATE = 8
LAYOUT = takewright.load_layout("plug-in-gait-39")
PRIOR = BodyPrior.for_markers(LAYOUT.markers, 1.0)
HIPS, NECK, HEAD = rig.bones("Hips", "Neck", "Head")
ARMS, FOREARMS, HANDS = map(rig.bones, ("Arm", "ForeArm", "Hand"))


def performed(frames):
    """By someone whose collar bones follow their arms."""
    pose = perform(6, RATE)[frames]
    pose = replace(pose, angles=pose.angles[:, : rig.BODY_BONES])
    pose.angles[:, COLLARS] = usual_collar_angles(pose)
    pose.angles[:, ARMS] -= pose.angles[:, COLLARS]
    return pose


T_POSE, STANDING, WALK = performed(np.zeros(6, int)), performed(np.full(6, 8)), performed(np.arange(10, 46))
STANDING.angles[:, [NECK, HEAD]] = 0


def take_of(pose, model=PRIOR.model, markers=LAYOUT.markers):
    rigid = model.markers(pose)
    return tracks(rigid + 0.4 * SkinnedModel.of(model, PRIOR.vertices, 0.4).deformation(pose, rigid), markers, RATE)


def tipped(*bones, degrees):
    """The model with these bones' markers worn tipped forwards."""
    rest = PRIOR.model.rest_markers.copy()
    for bone in bones:
        middle = rest[PRIOR.model.bones == bone].mean(0)
        turn = from_rotvec(np.radians([degrees, 0, 0]))
        rest[PRIOR.model.bones == bone] = middle + (rest[PRIOR.model.bones == bone] - middle) @ turn.T
    return replace(PRIOR.model, rest_markers=rest)


def errors(motion, pose):
    """Each bone's mean degrees from the truth, in the world."""
    return degrees_between(motion.world_rotations, pose.world(PRIOR.model.joints)[0]).mean(0)


def test_the_posture_equations_match_finite_differences(rng):
    model = PRIOR.model
    stances = Stances(np.ones((len(STANDING), 2), bool), np.arange(len(STANDING)) < 2)
    step = np.tile(rng.normal(0, 0.002, len(model.unknowns)), (len(STANDING), 1))
    moved = model.stepped(STANDING, step)
    rows, before = posture_equations(model, STANDING, model.linearise(STANDING), stances)
    _, after = posture_equations(model, moved, model.linearise(moved), stances)
    expected = np.tensordot(rows, step, 2)
    # The usual angles follow the arms and the trunk's lean a little, which the rows leave out.
    assert length(before - after - expected) < 0.35 * length(expected)


@pytest.mark.parametrize("pose", [T_POSE, STANDING, WALK], ids=["T-pose", "standing", "walking"])
def test_markers_that_are_worn_tipped_do_not_tip_the_pelvis_or_the_head(pose):
    motion = takewright.solve(take_of(pose, tipped(HIPS, HEAD, degrees=-12)))
    assert errors(motion, pose)[[HIPS, HEAD]].max() < 6


def test_a_head_that_is_bowed_all_take_stays_bowed():
    pose = WALK.copy()
    pose.angles[:, [NECK, HEAD], 1] = np.radians(25)
    assert errors(takewright.solve(take_of(pose)), pose)[HEAD] < 10


def test_a_t_pose_and_a_walk_give_one_zero(rng):
    model = replace(PRIOR.model, rest_markers=rng.normal(PRIOR.model.rest_markers, 0.008).astype(np.float32))
    still = take_of(T_POSE, model)
    alone, carried = takewright.solve(still), takewright.solve(still, takewright.calibrate(take_of(WALK, model)))
    bones = [HIPS, NECK, HEAD, *COLLARS]
    assert degrees_between(alone.world_rotations, carried.world_rotations)[:, bones].max() < 6
    rises = [-np.degrees(angles_of(collar, alone.rotations[0, collar])[2]) for collar in COLLARS]
    assert 3 < min(rises) <= max(rises) < 10


def test_an_actor_from_a_static_trial_keeps_their_zero_in_a_moving_take():
    actor = takewright.calibrate(take_of(STANDING))
    walk = WALK.copy()
    walk.angles[:, HEAD, 1] = np.radians(12)
    adapted = takewright.adapt(actor, take_of(walk))
    assert not adapted.is_static
    for bone in (HIPS, HEAD):
        before, after = (one.model.rest_markers[actor.model.bones == bone] for one in (actor, adapted))
        assert degrees_between(kabsch(before, after, np.ones(len(before)))[0], np.eye(3)) < 1


def test_an_outstretched_arm_that_is_too_long_does_not_buckle_its_collar_bone():
    actor = takewright.Actor("", LAYOUT.names, PRIOR.model, np.full(len(LAYOUT.names), 0.005, np.float32))
    is_on_arm = rig.CARRIES[ARMS][:, PRIOR.model.bones].any(0)
    shifts = np.outer(is_on_arm * rig.SIDE[PRIOR.model.bones], [-0.02, 0, 0]).astype(np.float32)
    shorter = replace(PRIOR.model, rest_markers=PRIOR.model.rest_markers + shifts)
    pose = T_POSE.copy()
    pose.angles[:, ARMS, 1] = np.radians(-15)  # a little behind the body, so that the push is off centre
    assert errors(takewright.solve(take_of(pose, shorter), actor), pose)[COLLARS].max() < 12


def test_a_shrug_is_followed():
    pose = WALK.copy()
    pose.angles[20:26, COLLARS, 2] -= np.radians(20)
    pose.angles[20:26, ARMS, 2] += np.radians(20)
    assert errors(takewright.solve(take_of(pose)), pose)[COLLARS].max() < 4


def test_chest_markers_that_shift_sideways_do_not_kink_the_neck():
    actor = takewright.Actor("", LAYOUT.names, PRIOR.model, np.full(len(LAYOUT.names), 0.005, np.float32))
    shifts = np.outer(PRIOR.model.bones == HEAD, [0.015, 0, 0]).astype(np.float32)
    shifted = replace(PRIOR.model, rest_markers=PRIOR.model.rest_markers + shifts)
    assert errors(takewright.solve(take_of(STANDING, shifted), actor), STANDING)[NECK] < 6


def test_a_lone_outer_knee_marker_lies_on_the_knees_axis():
    markers = [replace(one, place=(0.155, -0.03, 0.54)) if one.name == "LKNE" else one for one in LAYOUT.markers]
    model = takewright.calibrate(take_of(STANDING, markers=markers)).model
    from_knee = model.rest_markers[LAYOUT.names.index("LKNE")] - model.joints[rig.INDEX["LeftLeg"]]
    assert length(from_knee[1:]) < 0.006


def test_the_hips_lie_below_the_asis_markers_as_they_do_in_people():
    model = takewright.calibrate(take_of(STANDING)).model
    left, right = (model.rest_markers[LAYOUT.names.index(name)] for name in ("LASI", "RASI"))
    assert_allclose(((left + right)[2] / 2 - model.joints[rig.bones("UpLeg"), 2]) / (left - right)[0], 0.31, atol=0.03)


def exchange_wrists(field):
    """The layout's markers, with this field of each wrist's two exchanged."""
    twins = {"LWRA": "LWRB", "LWRB": "LWRA", "RWRA": "RWRB", "RWRB": "RWRA"}
    by_name = dict(zip(LAYOUT.names, LAYOUT.markers, strict=True))
    return [replace(one, **{field: getattr(by_name[twins.get(one.name, one.name)], field)}) for one in LAYOUT.markers]


def test_names_tell_palms_that_face_forwards_from_those_that_face_back():
    pose = STANDING.copy()
    pose.angles[:, ARMS, 0] = np.radians(-30)
    pose.angles[:, FOREARMS, 0] = np.radians(-60)
    motion = takewright.solve(take_of(pose, markers=exchange_wrists("place")))
    assert errors(motion, pose)[HANDS].max() < 20


def test_wrist_names_that_are_swapped_do_not_turn_the_hands_over():
    motion = takewright.solve(take_of(WALK, markers=exchange_wrists("name")))
    assert errors(motion, WALK)[HANDS].max() < 20
