import numpy as np
import pytest
from numpy.testing import assert_allclose

from takewright.arrays import length
from takewright.body import rig
from takewright.body.kinematics import Pose, mirrored
from takewright.body.surface import surface
from takewright.maths.rotations import from_rotvec


def random_pose(rng, frames=20):
    angles = rng.uniform(rig.LOWER, rig.UPPER, (frames, *rig.LOWER.shape))
    return Pose(rng.normal(size=(frames, 3)), from_rotvec(rng.normal(size=(frames, 3))), angles)


def t_pose():
    return Pose(surface().joints[:1], np.eye(3)[None], np.zeros((1, len(rig.NAMES), 3)))


def test_bones_keep_their_lengths(rng):
    joints = surface().joints
    _, places = random_pose(rng).world(joints)
    usual = length(joints[1:] - joints[rig.PARENTS[1:]])
    assert_allclose(length(places[:, 1:] - places[:, rig.PARENTS[1:]]), np.tile(usual, (20, 1)), atol=1e-5)


def test_a_mirrored_pose_has_mirrored_joints(rng):
    pose = random_pose(rng)
    places, reflected = (one.world(surface().joints)[1] for one in (pose, mirrored(pose)))
    assert_allclose(reflected, places[:, rig.OPPOSITE] * rig.MIRROR, atol=1e-5)


@pytest.mark.parametrize("side", ["Left", "Right"])
@pytest.mark.parametrize(("hinge", "forwards"), [("ForeArm", True), ("UpLeg", True), ("Leg", False)])
def test_joints_flex_the_way_a_person_does(side, hinge, forwards):
    pose, bone = t_pose(), rig.INDEX[side + hinge]
    pose.angles[0, bone, 1] = 1
    moved = (pose.world(surface().joints)[1][0] - surface().joints)[rig.CHILD[bone]]
    assert moved[1] * (-1 if forwards else 1) > 0.1


def test_skin_follows_the_forearms_twist_at_the_wrist_but_not_at_the_elbow():
    body, pose = surface(), t_pose()
    vertices = body.nearest(np.array([[0.46, 0, 1.44], [0.68, -0.04, 1.4]]))
    assert_allclose(body.carry(vertices, body.skin[vertices], body.joints, pose)[0], body.skin[vertices], atol=2e-3)
    pose.angles[0, rig.INDEX["LeftForeArm"], 0] = 1.5
    elbow, wrist = length(body.carry(vertices, body.skin[vertices], body.joints, pose)[0] - body.skin[vertices])
    assert elbow < 0.008 < 0.03 < wrist
