import numpy as np
import pytest

from takewright import MarkerCloud, TakewrightError
from takewright.editing import solving
from takewright.editing.markers import label_edits, repairs
from takewright.editing.reviewing import find_position, find_problems


def test_a_tracklet_is_followed_across_columns_up_to_its_gaps():
    points = np.zeros((700, 2, 3)) + np.array([[0, 0, 1], [1, 0, 1]])
    points[..., 1] = 0.002 * np.arange(700)[:, None]
    points[20:60, 0] = points[650:, 0] = np.nan
    points[300:] = points[300:, ::-1]
    run = label_edits.find_tracklet(MarkerCloud(points, 120), 100, 0)
    assert np.array_equal(run.frames, np.arange(60, 650)) and np.array_equal(run.columns, run.frames >= 300)
    with pytest.raises(TakewrightError, match="not seen"):
        label_edits.find_tracklet(MarkerCloud(points, 120), 30, 0)


def test_assigning_takes_the_point_from_its_former_label_and_pins_it(labelled_session):
    span, knee, thigh = slice(10, 30), *map(labelled_session.marker, ("LKNE", "LTHI"))
    before, run = labelled_session.take.columns.copy(), label_edits.find_marker_run(labelled_session, knee, span)
    edited = label_edits.assign(labelled_session, run, "LTHI")
    assert np.array_equal(edited.take.columns[run.frames, thigh], run.columns)
    assert (edited.take.columns[span, knee] == -1).all() and np.array_equal(labelled_session.take.columns, before)
    assert {pin.name for pin in label_edits.list_pins(edited.labels, edited.span)} == {"LTHI"}
    assert not label_edits.list_pins(label_edits.unpin(edited, span).labels, edited.span)


def test_a_repair_goes_when_its_label_moves(labelled_session):
    smoothed = repairs.smooth(labelled_session, slice(30, 90), ["LKNE"], 6)
    swapped, knee = label_edits.swap(smoothed, "LKNE", "RKNE", slice(30, 60)), smoothed.marker("LKNE")
    assert (
        np.isfinite(smoothed.repairs.points[30:60, knee]).any() and np.isnan(swapped.repairs.points[30:60, knee]).all()
    )
    np.testing.assert_array_equal(swapped.repairs.points[60:], smoothed.repairs.points[60:])


def test_a_swap_is_solved_again_near_its_frames_only_and_tops_the_problems(solved_session):
    swapped = solving.resolve_changes(label_edits.swap(solved_session, "LKNE", "RWRA", slice(80, 110)), solved_session)
    moved = swapped.solves[0].moved_since(solved_session.solves[0])
    assert 60 <= moved.start <= 80 and 110 <= moved.stop <= 130
    worst = find_problems(swapped)[0]
    assert worst.kind == "swap" and set(worst.markers) == {"LKNE", "RWRA"} and 80 <= worst.frame < 110
    expected = swapped.take.points[worst.frame, swapped.marker(worst.markers[0])]
    assert np.array_equal(find_position(swapped, worst.markers[0], worst.frame), expected)


def test_every_problem_has_a_place(solved_session):
    problems = [problem for problem in find_problems(solved_session) if problem.harm]
    assert any(problem.kind == "gap" for problem in problems)
    for subject, frame in [("LeftHeel", 0), *((problem.markers[0], problem.frame) for problem in problems)]:
        assert (
            np.linalg.norm(find_position(solved_session, subject, frame) - solved_session.solves[0].root[frame]) < 1.3
        )
