from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import replace

import numpy as np
import pytest

import takewright
from takewright.arrays import length
from takewright.body import rig
from takewright.demo.performance import perform
from takewright.demo.take import wear
from takewright.live.following.calibration import Given, calibrate_window
from takewright.live.following.follower import Follower
from takewright.live.following.window import Backlog
from takewright.takes import Convention

RATE = 60
LAYOUT = takewright.load_layout("cmu-41")
NAMES = np.array(LAYOUT.names)
BONES = np.array([rig.INDEX[marker.bone] for marker in LAYOUT.markers])


class Inline(Executor):
    """Runs so many jobs at once. The next never ends, or ends with `failure`."""

    def __init__(self, jobs, failure=None):
        self.jobs, self.failure = jobs, failure

    def submit(self, work, *arguments):
        future = Future()
        self.jobs -= 1
        if self.jobs >= 0:
            try:
                future.set_result(work(*arguments))
            except takewright.TakewrightError as error:
                future.set_exception(error)
        elif self.failure:
            future.set_exception(self.failure)
        return future


@pytest.fixture(scope="module")
def walk():
    """Three seconds of markers, in the layout's order. The actor walks from the start."""
    markers = wear(LAYOUT, perform(4.5, RATE), np.random.default_rng(0))[round(1.5 * RATE) :]
    markers.flags.writeable = False
    return markers


@pytest.fixture(scope="module")
def actor(walk):
    return takewright.calibrate(takewright.label(takewright.MarkerCloud(walk, RATE), LAYOUT), "Anna")


def follow(frames, jobs=1, failure=None, layout=LAYOUT, actor=None):
    """What the follower found in each frame, its labels, and its notes."""
    with Follower(layout, actor, units="m", up="Z", background=Inline(jobs, failure)) as follower:
        found = [follower.follow(points, frame / RATE) for frame, points in enumerate(frames)]
    labels = np.array([one.labels if one else [""] * frames.shape[1] for one in found])
    return found, labels, follower.notes


def test_a_raw_stream_needs_no_layout_units_axis_or_steady_clock(demo):
    convention = Convention("mm", "Y")
    frames = [frame for frame in range(3 * RATE) if frame % 10]
    with Follower(background=Inline(3)) as follower:
        assert follower.follow(np.zeros((0, 3)), 99.0) is None
        found = [follower.follow(convention.outward(demo.cloud.points[one]), one % 100 / RATE) for one in frames]
    frames, found = frames[RATE:], found[RATE:]
    assert found[-1].convention == convention
    assert np.mean(np.array([one.labels for one in found]) == np.r_[NAMES, [""]][demo.truth[frames]]) > 0.99
    joints = np.concatenate([one.motion.joints for one in found])
    assert length(joints - demo.joints[frames, : rig.BODY_BONES]).mean() < 0.04
    assert not follower.notes


def test_the_skeleton_glides_to_a_new_calibration(walk):
    found, _, _ = follow(walk[: 2 * RATE], jobs=2)
    found = [one for one in found if one]
    change = next(frame for frame, one in enumerate(found) if one.actor is not found[0].actor)
    heads = np.array([one.motion.skeleton.heads for one in found])
    whole = length(heads[-1] - heads[0]).max()
    assert whole > 0.002
    assert length(np.diff(heads, axis=0)).max() < whole / 10
    assert np.array_equal(heads[-1], found[-1].actor.skeleton().heads)
    unchanged, _, _ = follow(walk[: 2 * RATE], jobs=1)
    before = [one for one in unchanged if one][change]
    assert np.allclose(found[change].motion.joints, before.motion.joints, atol=1e-5)


@pytest.mark.parametrize("bone", ["LeftArm", "RightUpLeg", "Hips"])
def test_a_hidden_limb_or_body_is_found_again_at_once(walk, bone):
    frames = walk[:110].copy()
    frames[40:80, rig.CARRIES[rig.INDEX[bone], BONES]] = np.nan
    _, labels, _ = follow(frames)
    assert (labels[86:] == NAMES).all()


def test_the_motion_carries_on_through_a_blink_but_not_a_long_absence(walk):
    frames = walk[:100].copy()
    frames[50:52] = frames[70:] = np.nan
    (found, _, _), (unbroken, _, _) = follow(frames), follow(walk[:52])
    moved = length(unbroken[51].motion.joints - unbroken[49].motion.joints).mean()
    assert length(found[51].motion.joints - unbroken[51].motion.joints).mean() < 0.7 * moved
    assert not any(found[51].labels)
    assert found[80] and not any(found[90:])


def test_a_twin_does_not_take_the_skeleton_while_the_actor_is_away(walk):
    frames = np.concatenate([walk, walk + np.array([1.5, 0, 0])], axis=1)
    count = len(NAMES)
    frames[:20, count:] = np.nan
    frames[90:160, :count] = np.nan
    found, labels, notes = follow(frames, jobs=1)
    assert notes == ["a second person is in view, and only one is followed"]
    assert not any(found[90:160])
    assert (labels[:, count:] == "").all()
    assert (labels[166:, :count] == NAMES).all()


def test_someone_else_is_followed_once_the_actor_has_left(walk):
    frames = walk.copy()
    frames[15:40] = np.nan
    frames[40:] *= 0.8
    found, labels, _ = follow(frames, jobs=9)
    assert (labels[-1] == NAMES).all()
    heights = [found[frame].motion.skeleton.heads[rig.INDEX["Head"], 2] for frame in (14, -1)]
    assert heights[1] / heights[0] == pytest.approx(0.8, abs=0.04)


def test_a_fallen_marker_is_let_go_and_a_late_one_is_taken_up(walk):
    frames = walk[:100].copy()
    fallen, late = LAYOUT.names.index("LELB"), LAYOUT.names.index("RTHI")
    frames[:30, late] = np.nan
    drop = 4.9 * (np.arange(60) / RATE) ** 2
    frames[40:, fallen, 2] = np.maximum(frames[40:, fallen, 2] - drop, 0)
    _, labels, _ = follow(frames)
    assert (labels[60:] == np.where(NAMES == "LELB", "", NAMES)).all()


def test_a_given_actor_keeps_their_skeleton_and_their_own_marker_names(walk, actor):
    actor = replace(actor, markers=tuple(f"m{name}" for name in actor.markers))
    found, labels, _ = follow(walk[:40], layout=None, actor=actor)
    assert labels[-1].tolist() == [f"m{name}" for name in NAMES]
    assert np.array_equal(found[-1].motion.skeleton.heads, actor.skeleton().heads)


def calibrate(frames, given, last=None, rate=RATE):
    backlog, count = Backlog(), frames.shape[1]
    for points in frames:
        backlog.add(points, np.arange(count), np.zeros(count), 1 / rate)
    return calibrate_window(backlog.take_due(np.inf), given, last)


def test_an_actor_who_does_not_fit_is_calibrated_anew_with_a_note(walk, actor):
    calibration = calibrate(0.8 * walk, Given(LAYOUT, actor, "m", "Z"), rate=40)
    assert calibration.basis is not actor
    assert "not where they were on 'Anna'" in calibration.notes[0]


def test_a_short_window_keeps_the_skeleton_and_markers_of_a_long_one(walk, monkeypatch):
    given = Given(LAYOUT, None, "m", "Z")
    first = calibrate(walk, given)

    def overlook_a_marker(cloud, layout):
        take = takewright.label(cloud, layout)
        return replace(take, columns=np.where(NAMES == "LFIN", -1, take.columns))

    monkeypatch.setattr("takewright.live.following.calibration.label", overlook_a_marker)
    second = calibrate(walk[:20], given, first)
    assert second.basis is first.basis
    assert second.track_ids.tolist() == list(range(len(NAMES)))


@pytest.mark.parametrize(("failure", "note"), [(BrokenExecutor(), "died"), (ZeroDivisionError(), "a fault")])
def test_following_goes_on_when_calibration_fails(walk, failure, note):
    _, labels, notes = follow(walk[:40], failure=failure)
    assert (labels[-1] == NAMES).all()
    assert len(notes) == 1 and note in notes[0]


@pytest.mark.filterwarnings("error")
def test_any_points_at_any_times_leave_it_able_to_follow(walk, rng):
    with Follower(LAYOUT, units="m", up="Z", background=Inline(1)) as follower:
        for frame in range(20):
            follower.follow(walk[frame], frame / RATE)
        for _ in range(60):
            points = rng.normal(size=(rng.integers(90), 3)) * rng.choice([0, 1e-3, 0.3, 30, 1e30])
            points[rng.random(len(points)) < 0.1] = rng.choice([np.nan, np.inf])
            for some in (points, np.r_[points, walk[20]]):
                found = follower.follow(some, rng.choice([0, 0.01, 0.02, -5, 1e12, np.nan]))
                assert found is None or np.isfinite(found.motion.joints).all()
        for frame in range(20, 60):
            found = follower.follow(walk[frame], frame / RATE)
    assert found.labels == LAYOUT.names
