from dataclasses import replace

import numpy as np
import pytest

import takewright
from takewright.arrays import length
from takewright.body import rig
from takewright.body.surface import surface
from takewright.demo.performance import perform
from takewright.live.following.gliding import Glide
from takewright.live.following.point_tracks import PointTracks
from takewright.live.following.pose_filter import PoseFilter
from takewright.live.following.settings import FOLLOW
from takewright.live.following.window import Backlog
from takewright.motion import Motion, Skeleton
from takewright.solving.calibration.body_prior import BodyPrior

STEP = 1 / 120


@pytest.fixture(scope="module")
def model():
    return BodyPrior.for_markers(takewright.load_layout("cmu-41").markers, 1).model


@pytest.fixture
def pose():
    walking = perform(3, 10)[-1:]
    return replace(walking, angles=walking.angles[:, : rig.BODY_BONES].copy())


def start_filter(model, pose, targets):
    pose_filter = PoseFilter(model, np.full(len(targets), 0.0025**-2, np.float32), pose)
    pose_filter.settle(targets)
    return pose_filter


@pytest.mark.parametrize("scale", [1, 1000])
def test_tracks_follow_shuffled_points_into_a_sprint_and_a_dead_stop(model, rng, scale):
    tracks, ids = PointTracks(), []
    for frame, travel in enumerate(np.cumsum([*np.arange(20) * 0.004, 0, 0])):
        order = rng.permutation(np.arange(frame < 15, len(model.bones)))  # the first marker appears at speed
        tracks.advance(scale * (model.rest_markers[order] + np.array([0, travel, 0])), STEP)
        ids.append(tracks.ids[np.argsort(order)])
    assert np.array_equal(ids[0], ids[19][1:])
    assert ids[15][0] == ids[19][0]
    assert np.mean(ids[19] == ids[-1]) > 0.8  # a few stop just where a neighbour was heading


def test_a_marker_is_predicted_as_if_it_had_been_left_out_of_the_fit(model, pose, rng):
    targets = model.markers(pose)[0] + rng.normal(0, 0.003, (len(model.bones), 3))
    pose_filter = start_filter(model, pose, targets)
    pose_filter.advance(STEP)
    positions, covariances = pose_filter.predict_markers(pose_filter.fit(targets), targets)
    for marker in rng.choice(len(targets), 8):
        others = np.where(np.arange(len(targets))[:, None] == marker, np.nan, targets)
        position, covariance = pose_filter.predict_markers(pose_filter.fit(others), others)
        assert np.allclose(positions[marker], position[marker], atol=2e-5)
        assert np.allclose(covariances[marker], covariance[marker], atol=1e-7)


def test_a_joint_that_is_pushed_past_its_limit_stops_there_and_the_rest_make_up_for_it(model, pose):
    knee = rig.INDEX["LeftLeg"]
    pose.angles[:, knee, 1] = rig.LOWER[knee, 1] - 0.3
    targets = model.markers(pose)[0]
    pose_filter = start_filter(model, pose, targets)
    for _ in range(30):
        pose_filter.advance(STEP)
        fit = pose_filter.fit(targets)
        pose_filter.accept(fit)
    assert pose_filter.pose.angles[0, knee, 1] == pytest.approx(rig.LOWER[knee, 1])
    assert length(model.markers(pose_filter.pose)[0] - fit.markers).max() < 0.001


def test_a_new_twist_does_not_swing_the_limb_while_it_glides(pose):
    """Two calibrations put the same straight arm in the same place, but share out its twist differently."""
    joints = surface().joints[: rig.BODY_BONES]
    skeleton = Skeleton(rig.NAMES[: rig.BODY_BONES], rig.PARENTS[: rig.BODY_BONES], joints, joints)
    arm, forearm = rig.bones("LeftArm", "LeftForeArm")

    def motion(twist, bend):
        pose.angles[:, arm], pose.angles[:, forearm] = (twist, 0, 0), (-twist, bend, 0)
        return Motion(skeleton, pose.root, pose.local_rotations(), 1 / STEP)

    old, new = motion(1.0, 0), motion(0, 0)
    glide = Glide(old, new)
    assert np.allclose(glide.apply(new).rotations, old.rotations, atol=1e-5)
    glide.seconds = FOLLOW.glide / 2
    bent = motion(0, 1.5)
    assert length(glide.apply(bent).joints - bent.joints).max() < 0.01
    glide.seconds = FOLLOW.glide
    assert glide.apply(bent) is bent


def test_windows_grow_to_a_limit_and_leave_dropped_frames_empty():
    backlog, windows = Backlog(), []
    for frame in range(1000):
        backlog.add(np.full((2, 3), frame), np.arange(2), np.zeros(2), 0.2 if frame == 3 else 0.1)
        if window := backlog.take_due(longest_wait=10):
            windows.append(window)
    assert windows[0].seconds == pytest.approx(FOLLOW.first_window)
    assert max(window.seconds for window in windows) == pytest.approx(FOLLOW.longest_window, abs=0.11)
    assert np.diff([window.times[-1] for window in windows]).max() == pytest.approx(10, abs=0.11)
    table, rate = windows[3].tabulate()
    assert rate == pytest.approx(10)
    assert np.array_equal(table[:6, 0, 0], [0, 1, 2, np.nan, 3, 4], equal_nan=True)
