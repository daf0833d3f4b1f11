"""The verdict raises an alarm where the motion was not captured, and stays calm on the harmless twin of each."""

from dataclasses import replace

import numpy as np
import pytest

import takewright
from takewright.findings import Finding
from takewright.review.verdict import Verdict
from takewright.spans import find_edges

RATE = 60


@pytest.fixture(scope="module")
def take():
    """Four seconds with their true labels and no gaps, so that these tests do not depend on the labeller."""
    made = takewright.demo_take(seconds=4, rate=RATE)
    count = len(made.layout.markers)
    points = np.full((len(made.truth), count, 3), np.nan)
    frames, columns = np.nonzero(made.truth >= 0)
    points[frames, made.truth[frames, columns]] = made.cloud.points[frames, columns]
    cloud = takewright.MarkerCloud(points, RATE)
    return with_points(takewright.LabelledTake(cloud, made.layout, made.layout.markers, ("",) * count, 0, 0), points)


@pytest.fixture(scope="module")
def motion(take):
    return takewright.solve(take)


def with_points(take, points, rate=RATE):
    seen = np.isfinite(points[..., 0])
    columns = np.where(seen, np.arange(seen.shape[1]), -1)
    return replace(take, cloud=takewright.MarkerCloud(points, rate), columns=columns, confidence=seen.astype("f4"))


def reasons(take, *motions):
    return [(reason.kind, reason.start, reason.stop) for reason in takewright.assess(take, *motions).reasons]


def test_an_untouched_take_is_good_and_its_problems_are_ranked(take, motion):
    problems = takewright.find_problems(take, motion)
    harms = [problem.harm for problem in problems]
    assert {"gap", "sliding"} <= {problem.kind for problem in problems} and harms == sorted(harms, reverse=True)
    assert takewright.assess(take, motion).grade == "good"


@pytest.mark.parametrize(("stop", "grade"), [(160, "check"), (240, "bad")])
def test_frozen_markers_are_one_reason_even_after_smoothing(take, stop, grade):
    points = take.points.copy()
    points[100:stop] = points[100]
    frozen = with_points(take, points)
    verdict = takewright.assess(takewright.filter_markers(frozen))
    assert (verdict.grade, reasons(frozen)) == (grade, [("frozen", 100, stop)])


def test_a_body_that_comes_to_rest_gently_is_not_frozen(take):
    pose = np.nan_to_num(take.points[100], nan=1)
    travel = 0.3 * (1 - np.cos(np.pi * np.clip(np.linspace(0, 2, 240), 0, 1)))
    assert not reasons(with_points(take, pose + travel[:, None, None] * [1, 0, 0]))


@pytest.mark.parametrize("hidden", [0, 3])
def test_a_body_that_jumps_is_one_reason_and_one_row(take, hidden):
    points = take.points.copy()
    points[120:] += [0.3, -0.2, 0]
    points[120 - hidden : 120] = np.nan
    jumped = with_points(take, points)
    assert reasons(jumped) == [("jump", 119 - hidden, 121)]
    assert not [one for one in takewright.find_problems(jumped) if one.kind in ("pop", "slip")]


def test_a_sprint_with_a_repeated_frame_and_a_dropout_is_no_jump(take):
    points = take.points[::2] + np.arange(120)[:, None, None] * [9 / 30, 0, 0]
    points[41] = points[40]
    points[80:83] = np.nan
    assert not reasons(with_points(take, points, 30))


def test_a_body_that_turns_back_while_it_is_unseen_is_no_jump(take):
    points = np.nan_to_num(take.points[100], nan=1) + np.random.default_rng(0).normal(0, 2e-4, take.points.shape)
    points[130:] += [0.4, 0, 0]
    points[100:130] = np.nan
    assert not reasons(with_points(take, points))


@pytest.mark.parametrize(("frames", "grade"), [(2, "good"), (40, "check")])
def test_a_swap_is_a_reason_only_if_it_lasts(take, frames, grade):
    pair, points = [take.names.index(name) for name in ("LFHD", "RFHD")], take.points.copy()
    points[100 : 100 + frames, pair] = points[100 : 100 + frames, pair[::-1]]
    swapped = with_points(take, points)
    worst = takewright.find_problems(swapped)[0]
    assert (worst.kind, set(worst.markers)) == ("swap", {"LFHD", "RFHD"})
    assert takewright.assess(swapped).grade == grade


def test_the_verdict_judges_the_motion_that_it_is_given(take, motion):
    moved = motion.with_pose(motion.root + np.array([0.04, 0, 0]), motion.rotations)
    assert takewright.assess(take, moved).grade == "bad"
    locked = takewright.lock_feet(motion)
    distances = np.linalg.norm(locked.markers - take.points, axis=-1)
    np.testing.assert_allclose(locked.residuals, distances, atol=1e-5)
    assert np.nanmax(np.abs(locked.residuals - motion.residuals)) > 1e-4


def test_a_character_is_judged_by_its_own_contacts(take, motion):
    characters = takewright.retarget_take([motion], [takewright.Character(motion.skeleton)])
    characters.misses[0][50:80, 1] = 0.1
    worst = takewright.find_problems(take, motion, characters)[0]
    assert (worst.kind, worst.marker, worst.span) == ("reach", "RightArm", slice(50, 80))


def test_many_doubtful_labels_are_a_reason(take):
    for share, grade in ((0.05, "good"), (0.2, "check"), (0.6, "bad")):
        confidence = take.confidence.copy()
        confidence[: int(share * len(confidence))] *= 0.8
        assert takewright.assess(replace(take, confidence=confidence)).grade == grade


def test_a_guess_that_the_solve_refutes_is_bad(take, motion):
    def grade(kind, motion):
        cloud = replace(take.cloud, findings=(Finding(kind, "check", "in doubt"),))
        return takewright.assess(replace(take, cloud=cloud), motion).grade

    residuals = motion.residuals.copy()
    residuals[100:160, 3] = 0.08
    assert grade("up", motion) == grade("units", motion) == "check"
    assert grade("units", replace(motion, residuals=residuals)) == "bad"


def test_a_motion_without_markers_has_a_verdict(motion):
    doubt = Finding("scale", "check", "the scale cannot be told")
    assert takewright.assess(motion).grade == "good"
    assert takewright.assess(replace(motion, findings=(doubt,))).reasons == (doubt,)


def test_motions_of_other_frames_are_refused(take, motion):
    with pytest.raises(takewright.TakewrightError, match="one motion of 240 frames"):
        takewright.assess(take, takewright.resample_motion(motion, 30))


def test_the_verdict_keeps_the_worst_reasons_of_each_kind_and_the_notes():
    misfits = [Finding("misfit", "check", "off", 0, 9, (f"M{n}",), harm=1 / n, title=f"M{n}") for n in range(1, 9)]
    note, gap = Finding("units", "good", "read as mm"), Finding("gap", "good", "unseen", 0, 9, harm=2.0)
    verdict = Verdict.from_problems([gap, *misfits, note])
    assert [finding.text for finding in verdict.findings] == [*(f"off: M{n}" for n in range(1, 6)), "read as mm"]


def test_runs_are_joined_over_short_pauses_and_never_across_columns():
    mask = np.array([[1, 1, 0, 1, 0, 0, 1], [1, 0, 0, 0, 0, 0, 0]], bool).T
    assert np.column_stack(find_edges(mask, 1)).tolist() == [[0, 4, 0], [6, 7, 0], [0, 1, 1]]
    assert not find_edges(mask & False)[0].size
