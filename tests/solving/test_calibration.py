from dataclasses import replace

import numpy as np
import pytest
from marked_takes import VICON, degrees_between, tracks, worn
from numpy.testing import assert_allclose

import takewright
from takewright.arrays import length
from takewright.body import rig
from takewright.body.surface import surface
from takewright.demo.performance import perform
from takewright.solving.calibration.adjustment import adjust
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.calibration.frames import find_planted_feet
from takewright.solving.calibration.pipeline import find_unfitted
from takewright.solving.calibration.skin import SkinnedModel
from takewright.solving.calibration.zero import restore_zero
from takewright.solving.pipeline import prepare_cast, solve_cast
from takewright.solving.settings import CALIBRATION

POSE = perform(10, 8)[10:74]  # without its T-pose
PRIOR = BodyPrior.for_markers(VICON.markers, 1.0)


def on_skin(model, share, pose=POSE):
    rigid = model.markers(pose)
    return rigid + share * SkinnedModel.of(model, PRIOR.vertices, share).deformation(pose, rigid)


def in_full(jacobian):
    """(F, columns, 3 M)"""
    frames, _, markers = jacobian.deformation.shape
    identity = np.eye(3 * markers, dtype=np.float32).reshape(3, markers, -1)
    return jacobian.transposed_times(np.broadcast_to(identity, (frames, *identity.shape)))


@pytest.fixture
def pose():
    return replace(POSE, angles=POSE.angles[:, : rig.BODY_BONES])


@pytest.mark.parametrize(("share", "tolerance"), [(0, 1e-5), (1, 4e-4)])
def test_the_body_jacobian_matches_finite_differences(pose, rng, share, tolerance):
    model, change = PRIOR.model, rng.normal(0, 0.005, PRIOR.model.rest_positions.size).astype(np.float32)
    pose = replace(pose, angles=pose.angles * np.array([0, 1, 1], np.float32))  # it leaves out the lag of a twist
    moved = on_skin(model.at_rest(model.rest_positions + change), share, pose) - on_skin(model, share, pose)
    skinned = SkinnedModel.of(model, PRIOR.vertices, share)
    weights = np.ones(moved.shape[:2], np.float32)
    jacobian = skinned.body_jacobian(skinned.linearise(pose).rotations, 0 * moved, weights, holds_joints=False)
    found = (change @ in_full(jacobian)[:, :-1]).reshape(len(pose), 3, -1)
    assert_allclose(found.swapaxes(1, 2), moved, atol=tolerance)


@pytest.mark.parametrize("holds_joints", [False, True])
def test_the_body_hessian_is_that_of_the_whole_jacobian(pose, rng, holds_joints):
    skinned = SkinnedModel.of(PRIOR.model, PRIOR.vertices, 0.5)
    state = skinned.linearise(pose[:5])
    weights = rng.random(state.markers.shape[:2], np.float32)
    jacobian = skinned.body_jacobian(state.rotations, state.markers, weights, holds_joints)
    columns = in_full(jacobian)
    assert_allclose(jacobian.hessian(), (columns @ columns.swapaxes(1, 2)).sum(0), atol=1e-4)


@pytest.mark.parametrize("share", [0, 1])
def test_calibration_finds_how_far_the_markers_follow_the_skin(pose, share):
    fitted = adjust(PRIOR, on_skin(PRIOR.model, share, pose), pose, CALIBRATION.joint_stages)
    assert abs(fitted.skin_share - share) < 0.25


def test_restoring_the_zero_turns_bones_and_leaves_their_markers_and_joints(pose, rng):
    wanted = pose.copy()
    wanted.angles[:, rig.bones("Head", "Hand")] += rng.normal(0, 0.05, (3, 3))
    model = restore_zero(PRIOR.model, pose, wanted)
    assert degrees_between(pose.local_rotations(), wanted.local_rotations()).mean(0).max() > 3
    assert length(model.markers(wanted) - PRIOR.model.markers(pose)).max() < 0.002
    assert_allclose(model.joints, PRIOR.model.joints, atol=1e-5)


def test_a_marker_behind_the_arm_that_was_taken_for_the_ribs_moves_to_the_arm():
    take = worn(POSE, 8)
    markers = [replace(one, place=(0.16, 0.03, 1.27)) if one.name == "LUPA" else one for one in take.markers]
    row = takewright.calibrate(tracks(take.points, markers, 8)).marker_rows()[VICON.names.index("LUPA")]
    assert row.bone == "LeftArm"
    assert row.residual < 0.008


def test_a_heel_marker_never_rides_the_toes(pose):
    heel = VICON.names.index("LHEL")
    pose = pose.copy()
    pose.angles[:, rig.INDEX["LeftToeBase"], 1] = np.resize([0, 0.2], len(pose))
    bones = np.where(np.arange(len(VICON.names)) == heel, rig.INDEX["LeftToeBase"], PRIOR.model.bones)
    actor = takewright.calibrate(tracks(replace(PRIOR.model, bones=bones).markers(pose), rate=8))
    assert actor.marker_rows()[heel].bone == "LeftFoot"


def test_a_foot_that_dips_as_it_pushes_off_is_planted_at_its_usual_height():
    points = np.full((50, 2, 3), 0.13)
    points[:10, 0, 2] = points[10:20, 1, 2] = 0.1
    planted = find_planted_feet(points, np.full(2, rig.INDEX["LeftFoot"]))
    assert planted[:, 0].tolist() == [False] * 20 + [True] * 30


@pytest.mark.parametrize("sway", [0, 0.05])
def test_a_long_wait_before_the_action_changes_nothing(rng, sway):
    action = worn(perform(10, 10)[12:], rate=10).points

    def calibrate_after(frames):
        drift = sway * np.sin(np.arange(frames)[::-1] / 7)[:, None, None] * [1, 1, 0]
        wait = action[0] + drift + rng.normal(0, 0.0002, (frames, *action.shape[1:]))
        return takewright.calibrate(tracks(np.concatenate([wait, action]), rate=10))

    short, long = calibrate_after(10), calibrate_after(3001)
    assert not long.is_static
    assert length(long.model.joints - short.model.joints).max() < 0.001


@pytest.mark.parametrize("frames", [slice(0, 15), slice(60, 200)], ids=["static", "moving"])
def test_a_stored_actor_solves_as_the_take_does_by_itself(frames):
    take = worn(perform(4, 60)[frames])
    stored = takewright.Actor.from_json(takewright.adapt(prepare_cast(take, [None])[0].actor, take).to_json())
    assert_allclose(takewright.solve(take, stored).joints, takewright.solve(take).joints, atol=5e-5)


def test_a_take_is_not_refused_for_missing_its_own_calibration(rng):
    take = worn(perform(3, 30), rate=30)
    take.points[:] += rng.normal(0, 0.06, take.points.shape)
    prepared = prepare_cast(take, [None])[0]
    with pytest.raises(takewright.TakewrightError, match="not where they were"):
        takewright.solve(take, prepared.actor)
    assert np.nanmean(solve_cast([prepared])[0].residuals) > 0.03


def test_markers_on_wands_do_not_move_the_joints(pose):
    is_on_wand = np.array([marker.tolerance > 0.03 and marker.place[2] < 0.9 for marker in VICON.markers])
    wands = 0.08 * is_on_wand[:, None] * surface().normals[PRIOR.vertices]
    models = PRIOR.model, replace(PRIOR.model, rest_markers=(PRIOR.model.rest_markers + wands).astype(np.float32))
    flat, raised = (takewright.solve(tracks(model.markers(pose), rate=8)) for model in models)
    error = length(raised.joints - flat.joints)[:, rig.bones("UpLeg", "Leg", "Foot")].mean()
    assert error < 0.0008


def test_a_joint_centre_that_fits_badly_is_not_left_out():
    knee = takewright.Marker("Knee", tuple(surface().joints[rig.INDEX["LeftLeg"]].tolist()))
    residuals = np.r_[0.04, 0.04, np.full(len(VICON.markers) - 1, 0.005)]
    assert np.flatnonzero(find_unfitted([knee, *VICON.markers], residuals)).tolist() == [1]
