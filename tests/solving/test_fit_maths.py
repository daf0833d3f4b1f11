from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import takewright
from takewright.body import freedoms, rig
from takewright.body.kinematics import Pose
from takewright.maths.rotations import from_rotvec
from takewright.runtime import threads
from takewright.solving import trajectory
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.frame_fit import fit_frames, interpolate_pose
from takewright.solving.key_frames import choose_keys
from takewright.solving.least_squares import add_diagonal, eliminate, normal_equations, robust_residuals
from takewright.solving.pose_prior import PosePrior
from takewright.solving.settings import SOLVE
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
    sqrt_weights, residuals = robust_residuals(points, state.markers, weights, 0.008)
    hessians, descent = normal_equations(state.jacobian, sqrt_weights, residuals)
    bones = freedoms.BONES[model.unknowns]
    forces = (sqrt_weights[:, None] * residuals) @ rig.CARRIES[np.ix_(bones, model.bones)].T
    loads = np.linalg.norm(forces, axis=1) * np.isin(bones, rig.bones("Spine", "Spine1", "Spine2"))
    add_diagonal(hessians, diagonal + SOLVE.spine_lever * loads + model.limit_damping(pose, descent + pull))
    expected = np.linalg.solve(hessians, (descent + pull)[..., None])[..., 0]
    found = eliminate(model, pose, points, weights, 0.008, pull, diagonal).step[:, model.unknowns]
    assert_allclose(found, expected, atol=3e-3)


def test_solving_chain_by_chain_reaches_the_minimum_of_solving_all_at_once(model, pose, rng, monkeypatch):
    truth = interpolate_pose(pose[:2], np.array([0, 200]), np.arange(40))
    points = model.markers(truth) + rng.normal(0, 0.002, (40, len(model.bones), 3))
    points[10:25, rig.CARRIES[rig.INDEX["LeftForeArm"], model.bones]] = np.nan
    prior = PosePrior.anatomical(model, model.angles(truth).mean(0))

    times = np.arange(40) / 24

    def fitted():
        found = model.stepped(truth, np.full((40, len(model.unknowns)), 0.05))
        for _ in range(40):
            found = step_trajectory(model, found, points, np.full(len(model.bones), 1e5), prior, times, 0.01)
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


def test_the_ties_in_time_are_those_of_a_random_walk_at_uneven_times(model, pose):
    times = np.array([0, 1, 2, 4, 8, 10]) / 24
    descent, ties = trajectory._tie_frames(model, pose, times)
    durations = np.diff(times)[:, None]
    moves = np.diff(np.eye(6), axis=0)
    bends = np.diff(moves / durations, axis=0)
    hessian = moves.T @ (moves / durations) / SOLVE.value_walk[0]
    hessian += bends.T @ (2 * bends / (durations[1:] + durations[:-1])) / SOLVE.velocity_walk[0]
    assert_allclose(descent[:, :3], -hessian @ pose.root, rtol=1e-3)
    for apart in range(3):
        assert_allclose(ties[apart, : 6 - apart, 0], hessian.diagonal(apart), rtol=1e-4)


def test_keys_are_dense_only_where_markers_are_missing_or_move_fast():
    points = np.sin(np.arange(240) / 24)[:, None, None] * np.ones((40, 3))
    points[60:80, 5, 2] += 0.03 * (-1) ** np.arange(20)
    points[120:140, :4] = np.nan
    points[180:200, 0] = np.nan
    keys = choose_keys(points, np.ones(240, bool))
    assert {0, *range(60, 80), *range(120, 140), 239} <= set(keys)
    assert set(np.diff(keys[(keys > 150) & (keys < 230)])) == {4}


def test_a_spine_that_the_markers_stretch_comes_to_rest():
    model = BodyPrior.for_markers(takewright.load_layout("cmu-41").markers, 1.0).model
    pose = Pose(np.zeros((3, 3)), np.tile(np.eye(3), (3, 1, 1)), np.zeros((3, rig.BODY_BONES, 3)))
    points = model.markers(pose) + np.outer(rig.CARRIES[rig.INDEX["Spine2"], model.bones], [0, 0, 0.03])
    prior = PosePrior.anatomical(model, np.zeros(len(model.free[0])))
    for _ in range(12):
        before = pose
        pose = step_trajectory(model, pose, points, np.full(len(model.bones), 2e5), prior, np.arange(3) / 6, 0.006)
    assert np.abs(pose.angles - before.angles)[:, rig.bones("Spine", "Spine1", "Spine2")].max() < 0.01


def test_a_frame_whose_step_meets_a_limit_is_fitted_again():
    model = BodyPrior.for_markers(takewright.load_layout("cmu-41").markers, 1.0).model
    spine = rig.INDEX["Spine"]
    angles = np.zeros((2, 1, rig.BODY_BONES, 3), np.float32)
    angles[:, 0, spine, 1] = rig.UPPER[spine, 1] + np.array([-0.005, 0.07])
    start, beyond = (Pose(np.zeros((1, 3)), np.eye(3)[None], one) for one in angles)
    points = model.markers(beyond)
    fitted = fit_frames(model, start, points, np.full(len(model.bones), 2e5), 120)
    assert np.linalg.norm(model.markers(fitted) - points, axis=2).mean() < 0.002
