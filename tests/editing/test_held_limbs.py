import numpy as np
import pytest

from takewright.arrays import length
from takewright.baking import holding
from takewright.baking.posing import RigPose, overlay
from takewright.baking.rigs import Bone
from takewright.baking.tracks import Channel, from_rotation_property, to_rotation_property
from takewright.maths.quaternions import continuous_quaternions
from takewright.maths.rotations import from_rotvec

COUNT = 400
HEIGHTS = {"hips": 1.0, "thigh": 0.95, "shin": 0.5, "foot": 0.1}
PARENTS = {"hips": "", "thigh": "hips", "shin": "thigh", "foot": "shin"}
BONES = {name: Bone(name, -1, [0, 0, z], [0, 1, z], np.eye(3).tolist()) for name, z in HEIGHTS.items()}
LEG = holding.Limb("LeftLeg", BONES["thigh"], BONES["shin"], BONES["foot"], np.array([1.0, 0, 0]))


def turned(name, rotvecs):
    return Channel(BONES[name], continuous_quaternions(from_rotvec(np.broadcast_to(rotvecs, (COUNT, 3)))))


def hold(channels, correction, weight=1.0, clearance=0.0):
    """The poses before the correction, and after it with the leg held."""
    before, after = (RigPose(PARENTS, one, COUNT) for one in (channels, channels + correction))
    held = holding.hold_limb(LEG, before, after, PARENTS, np.full(COUNT, weight), np.full(COUNT, clearance))
    return before, RigPose(PARENTS, overlay(channels + correction, held), COUNT)


def lift(heights):
    return [Channel(BONES["hips"], np.outer(np.broadcast_to(heights, COUNT), [0, 0, 1]))]


def bends(pose):
    relative = pose.rotations("thigh").swapaxes(1, 2) @ pose.rotations("shin")
    return np.arctan2(relative[:, 2, 1], relative[:, 1, 1])


def test_a_foot_within_reach_keeps_its_place_and_its_aim():
    rng = np.random.default_rng(0)
    knee = rng.normal(0, 0.05, (COUNT, 3)) + np.outer(rng.uniform(1.2, 1.8, COUNT), [1, 0, 0])
    channels = [turned("shin", knee), *(turned(name, rng.normal(0, 0.5, (COUNT, 3))) for name in ("thigh", "foot"))]
    shift = Channel(BONES["hips"], rng.uniform(-0.05, 0.05, (COUNT, 3)))
    before, held = hold(channels, [shift, turned("hips", rng.normal(0, 0.1, (COUNT, 3)))])
    np.testing.assert_allclose(held.head(LEG.end), before.head(LEG.end), atol=1e-5)
    np.testing.assert_allclose(held.rotations("foot"), before.rotations("foot"), atol=1e-5)


def test_a_knee_straightens_gently_as_its_foot_goes_out_of_reach():
    _, held = hold([turned("shin", [0.8, 0, 0])], lift(np.linspace(0, 0.2, COUNT)))
    steps = np.diff(bends(held))
    assert bends(held)[-1] < 0.01 and np.abs(np.diff(steps)).max() < 0.02 * np.abs(steps).max() + 1e-4


def test_a_knee_that_is_past_straight_comes_round_and_bends_forwards():
    before, held = hold([turned("shin", [-0.1, 0, 0])], lift(np.linspace(0, -0.05, COUNT)))
    assert bends(held)[0] == pytest.approx(-0.1) and bends(held)[-1] > 0.5 and np.diff(bends(held)).max() < 0.02
    assert length(held.head(LEG.end) - before.head(LEG.end)).max() < 0.005


def test_a_limb_that_is_let_go_stays_out_of_the_floor():
    before, held = hold([turned("shin", [0.8, 0, 0])], lift(-0.1), weight=0, clearance=0.04)
    np.testing.assert_allclose(held.head(LEG.end) - before.head(LEG.end), [[0, 0, -0.04]] * COUNT, atol=1e-5)


def test_both_feet_are_held_through_a_stride_and_neither_in_a_jump():
    resting = np.zeros((COUNT, 4), bool)
    resting[:50, 2] = resting[65:150, 3] = resting[300:, 2] = True
    weights = holding.weigh_holds(resting, rate=100)
    assert weights[:150, 2:].min() > 0.99 and not weights[200:250].any() and not weights[:, :2].any()


@pytest.mark.parametrize("mode", ["QUATERNION", "AXIS_ANGLE", "XYZ", "ZXY", "YXZ"])
def test_a_bones_rotation_property_is_read_as_it_is_written(mode):
    rng = np.random.default_rng(1)
    bone = Bone("", -1, [0, 0, 0], [0, 1, 0], from_rotvec(rng.normal(size=3)).tolist(), mode)
    rotations = from_rotvec(rng.normal(size=(COUNT, 3)))
    values = to_rotation_property(bone, continuous_quaternions(rotations))
    np.testing.assert_allclose(from_rotation_property(bone, values), rotations, atol=1e-5)
