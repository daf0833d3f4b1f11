from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import takewright
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.maths.rotations import from_rotvec
from takewright.runtime import threads
from takewright.solving import trajectory
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.frame_fit import interpolate_pose
from takewright.solving.least_squares import add_diagonal, eliminate, normal_equations, robust_residuals
from takewright.solving.pose_prior import PosePrior
from takewright.solving.trajectory import step_trajectory
from takewright.solving.twist_swing import twist_swing_ik


@pytest.fixture
def model():
    return BodyPrior.for_markers(takewright.load_layout("frontwaist-73").markers, 1.0).model


@pytest.fixture
def pose(rng):
    angles = 0.75 * rng.uniform(rig.LOWER, rig.UPPER, (6, *rig.LOWER.shape))
    return Pose(rng.normal(size=(6, 3)), from_rotvec(rng.normal(size=(6, 3))), angles)


def test_the_pose_jacobian_matches_finite_differences(model, pose):
    jacobian = model.linearise(pose).jacobian
    for unknown, step in enumerate(1e-3 * np.eye(jacobian.shape[-1])):
        ahead, behind = (model.linearise(model.stepped(pose, np.tile(sign * step, (6, 1)))).markers for sign in (1, -1))
        assert_allclose(jacobian[..., unknown].swapaxes(1, 2), (ahead - behind) / 2e-3, atol=3e-3)


def test_twist_swing_ik_recovers_a_pose_from_its_joints_and_axes(model, pose):
    rotations, positions = pose.world(model.joints)
    body = slice(rig.BODY_BONES)
    found = twist_swing_ik(positions[:, body], (rotations @ rig.AXES[..., :2]).swapaxes(2, 3)[:, body], model.joints)
    assert_allclose(found.angles[:, body], pose.angles[:, body], atol=2e-3)
    assert_allclose(found.root_rotation, pose.root_rotation, atol=1e-5)


def test_interpolation_follows_a_smooth_motion_closely():
    time = np.arange(101) / 100
    wave = np.sin(6 * time)[:, None] * np.ones(3)
    pose = Pose(wave, from_rotvec(wave), wave[:, None])
    known = np.arange(0, 101, 4)
    found = interpolate_pose(pose[known], known, np.arange(101))
    assert_allclose(found.angles[4:-4], pose.angles[4:-4], atol=5e-4)
    assert_allclose(found.root_rotation, pose.root_rotation, atol=0.01)


def test_the_graph_places_markers_as_forward_kinematics_does(model, pose):
    rotations, positions = pose.world(model.joints)
    assert_allclose(model.markers(pose), model.place(rotations, positions), atol=1e-5)
    assert_allclose(model.linearise(pose).rotations, rotations, atol=1e-5)


@pytest.mark.parametrize("kept", [slice(None), slice(30)], ids=["all markers", "some limbs bare"])
def test_elimination_gives_the_step_of_the_dense_equations(model, pose, rng, kept):
    model = model.of_markers(list(range(len(model.bones))[kept]))
    pose.angles[:3, rig.bones("Spine1", "Leg")] = rig.UPPER[rig.bones("Spine1", "Leg")]
    pose.angles[3:, rig.bones("Head", "Arm")] = rig.LOWER[rig.bones("Head", "Arm")]
    state = model.linearise(pose)
    points = state.markers + rng.normal(0, 0.01, state.markers.shape)
    points[rng.random(points.shape[:2]) < 0.2] = np.nan
    weights = rng.uniform(1e4, 1e5, points.shape[:2])
    pull, diagonal = rng.normal(0, 5, (6, len(model.unknowns))), rng.uniform(20, 60, len(model.unknowns))
    hessians, descent = normal_equations(state.jacobian, *robust_residuals(points, state.markers, weights, 0.008))
    add_diagonal(hessians, diagonal + model.limit_damping(pose, descent + pull))
    expected = np.linalg.solve(hessians, (descent + pull)[..., None])[..., 0]
    found = eliminate(model, pose, points, weights, 0.008, pull, diagonal).step[:, model.unknowns]
    assert_allclose(found, expected, atol=3e-3)


def test_solving_chain_by_chain_reaches_the_minimum_of_solving_all_at_once(model, pose, rng, monkeypatch):
    truth = interpolate_pose(pose[:2], np.array([0, 200]), np.arange(40))
    points = model.markers(truth) + rng.normal(0, 0.002, (40, len(model.bones), 3))
    points[10:25, rig.CARRIES[rig.INDEX["LeftForeArm"], model.bones]] = np.nan
    prior = PosePrior.anatomical(model, model.angles(truth).mean(0))

    def fitted():
        found = model.stepped(truth, np.full((40, len(model.unknowns)), 0.05))
        for _ in range(40):
            found = step_trajectory(model, found, points, np.full(len(model.bones), 1e5), prior, 24, 0.01)
        return model.markers(found)

    by_chains = fitted()
    monkeypatch.setattr(trajectory, "_CHAINS", 0 * trajectory._CHAINS)
    assert_allclose(by_chains, fitted(), atol=1e-3)


def test_a_solve_is_the_same_on_any_number_of_cores(monkeypatch):
    demo = takewright.demo_take(5)
    take, motions = takewright.label(demo.cloud), []
    monkeypatch.setattr(trajectory, "SOLVE", replace(trajectory.SOLVE, window=50))
    for cores in (1, 5):
        monkeypatch.setattr(threads, "CORES", cores)
        motions.append(takewright.solve(take))
    assert np.array_equal(motions[0].rotations, motions[1].rotations)


def test_a_body_with_a_bare_pelvis_is_solved_as_one_chain(model):
    bare = model.of_markers(np.flatnonzero(model.bones != 0).tolist())
    fingers = 2 * len(rig.FINGERS)
    assert [len(set(trajectory._assign_chains(one))) for one in (model, bare)] == [6 + fingers, 1 + fingers]
