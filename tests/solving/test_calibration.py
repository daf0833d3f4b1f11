from dataclasses import replace

import numpy as np
import pytest
from marked_takes import VICON, degrees_between, tracks
from numpy.testing import assert_allclose

import takewright
from takewright.arrays import length
from takewright.body import rig
from takewright.demo.performance import perform
from takewright.solving.calibration import pipeline
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.calibration.posture import turned
from takewright.solving.calibration.skin import SkinnedModel
from takewright.solving.calibration.stance import planted_feet

POSE = perform(10, 8)[10:74]  # without its T-pose
PRIOR = BodyPrior.for_markers(VICON.markers, 1.0)


def on_skin(model, share, pose=POSE):
    rigid = model.markers(pose)
    return rigid + share * SkinnedModel.of(model, PRIOR.vertices, share).deformation(pose, rigid)


@pytest.fixture
def pose():
    return replace(POSE, angles=POSE.angles[:, : rig.BODY_BONES])


@pytest.mark.parametrize(("share", "tolerance"), [(0, 1e-5), (1, 4e-4)])
def test_the_body_jacobian_matches_finite_differences(pose, rng, share, tolerance):
    model, change = PRIOR.model, rng.normal(0, 0.005, PRIOR.model.rest_positions.size).astype(np.float32)
    pose = replace(pose, angles=pose.angles * np.array([0, 1, 1], np.float32))  # it leaves out the lag of a twist
    moved = on_skin(model.at_rest(model.rest_positions + change), share, pose) - on_skin(model, share, pose)
    skinned = SkinnedModel.of(model, PRIOR.vertices, share)
    jacobian = skinned.body_jacobian(skinned.linearise(pose).rotations, 0 * moved, holds_joints=False)
    assert_allclose((jacobian[..., :-1] @ change).swapaxes(1, 2), moved, atol=tolerance)


@pytest.mark.parametrize("share", [0, 1])
def test_calibration_finds_how_far_the_markers_follow_the_skin(pose, share):
    first = pipeline.fit_joints(VICON.markers, [pipeline.Trial(on_skin(PRIOR.model, share, pose))], 40)
    assert abs(first.fitted.skin_share - share) < 0.25


def test_turning_bones_under_their_markers_leaves_the_markers_where_they_are(pose, rng):
    turns = np.zeros((rig.BODY_BONES, 3))
    turns[rig.bones("Hips", "Spine1", "Head", "Hand")] = rng.normal(0, 0.05, (5, 3))
    model, after = turned(PRIOR.model, pose, turns)
    assert length(model.markers(after) - PRIOR.model.markers(pose)).max() < 1e-4
    angles = degrees_between(after.world(model.joints)[0], pose.world(PRIOR.model.joints)[0])
    assert_allclose(angles[:, rig.INDEX["Head"]], np.degrees(length(turns[rig.INDEX["Head"]])), atol=0.1)


def test_the_posture_network_makes_up_for_markers_worn_off_their_places(pose, rng, monkeypatch):
    models = [
        replace(PRIOR.model, rest_markers=rng.normal(PRIOR.model.rest_markers, 0.008).astype(np.float32))
        for _ in range(5)
    ]

    def error():
        motions = [takewright.solve(tracks(on_skin(model, 0.5, pose), rate=8)) for model in models]
        return np.mean([degrees_between(motion.rotations, pose.local_rotations()) for motion in motions])

    with_network = error()
    monkeypatch.setattr(pipeline, "corrected", lambda prior, fitted, guess: (fitted.model, fitted.pose))
    assert with_network < 0.95 * error()


def test_a_foot_that_dips_as_it_pushes_off_is_planted_at_its_usual_height():
    points = np.full((50, 2, 3), 0.13)
    points[:10, 0, 2] = points[10:20, 1, 2] = 0.1
    planted = planted_feet(points, np.full(2, rig.INDEX["LeftFoot"]))
    assert planted[:, 0].tolist() == [False] * 20 + [True] * 30
