from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import takewright
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.maths.rotations import from_rotvec
from takewright.solving.calibration.adjustment import _body_jacobian
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.frame_fit import interpolate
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


def test_the_body_jacobian_matches_finite_differences(model, pose, rng):
    change = rng.normal(0, 0.01, (len(model.joints) + len(model.rest_markers), 3))
    joints, rest_markers = np.split(np.r_[model.joints, model.rest_markers] + change, [len(model.joints)])
    moved = (
        replace(model, joints=joints, rest_markers=rest_markers).linearise(pose).markers - model.linearise(pose).markers
    )
    assert_allclose((_body_jacobian(model, model.linearise(pose)) @ change.ravel()).swapaxes(1, 2), moved, atol=1e-5)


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
    found = interpolate(pose[known], known, np.arange(101))
    assert_allclose(found.angles[4:-4], pose.angles[4:-4], atol=5e-4)
    assert_allclose(found.root_rotation, pose.root_rotation, atol=0.01)
