from dataclasses import replace

import numpy as np
import pytest

from takewright import TakewrightError, read_markers
from takewright.demo.ego import demo_ego
from takewright.editing import archive, ego_tracks, files, locks, solve_edits
from takewright.editing.markers import fixes
from takewright.editing.reviewing import find_problems
from takewright.editing.session import Session
from takewright.findings import Finding

KEPT = slice(40, 140)


def stored(session):
    return archive.decode_changes(archive.encode_changes(session))


def test_a_trim_keeps_its_frames_as_they_are_and_the_source_whole(solved_session):
    trimmed = solve_edits.trim(solved_session, KEPT)[0]
    assert trimmed.source is solved_session.source and trimmed.labels is solved_session.labels
    trimmed = stored(trimmed)
    assert trimmed.kept == trimmed.solved().span == KEPT
    np.testing.assert_array_equal(trimmed.solved().rotations, solved_session.solved().rotations[KEPT])
    np.testing.assert_array_equal(trimmed.solved().root, solved_session.solved().root[KEPT])
    assert all(KEPT.start <= one.start < one.stop <= KEPT.stop for one in find_problems(trimmed) if one.harm)


def test_an_exported_c3d_holds_the_kept_frames_under_their_own_numbers(solved_session, tmp_path):
    files.export_c3d(solve_edits.trim(solved_session, KEPT)[0], tmp_path / "kept.c3d", with_repairs=True)
    cloud = read_markers(tmp_path / "kept.c3d")
    assert (len(cloud.points), cloud.convention.first_frame) == (100, 41)


def test_undoing_a_trim_gives_the_motion_back(solved_session):
    whole = solve_edits.untrim(stored(solve_edits.trim(solved_session, KEPT)[0]))
    assert whole.trim is None
    np.testing.assert_allclose(whole.solved().motion().joints, solved_session.solved().motion().joints, atol=0.001)


def test_locks_from_before_between_and_after_two_trims_come_back(solved_session):
    session = solved_session
    expected = np.zeros_like(session.solved().exact)
    for locked, kept in ((slice(0, 30), KEPT), (slice(45, 70), slice(80, 180)), (slice(100, 130), None)):
        session = locks.lock_feet(session, "", "Left", locked, exact=True)
        session = solve_edits.trim(session, kept)[0] if kept else session
        expected[locked, 0] = True
    assert session.kept == slice(80, KEPT.stop)
    np.testing.assert_array_equal(solve_edits.untrim(stored(session)).solved().exact, expected)


def test_a_reason_goes_with_the_frames_that_are_trimmed_off(solved_session):
    held = Finding("held", "check", "held", 0, 30)
    take = replace(solved_session.take, findings=(Finding("renamed", "check", "renamed", 150, 170),))
    session = replace(solved_session, labels=replace(solved_session.labels, take=take))
    session = session.with_solved(replace(session.solved(), findings=(held,)))
    assert sum(one.grade == "check" for one in find_problems(session)) == 2
    assert all(one.grade == "good" for one in find_problems(solve_edits.trim(session, KEPT)[0]))


@pytest.mark.parametrize(("span", "words"), [(slice(50, 52), "at least"), (slice(0, 500), "nothing")])
def test_a_trim_that_keeps_too_little_or_everything_is_refused(solved_session, span, words):
    with pytest.raises(TakewrightError, match=words):
        solve_edits.trim(solved_session, span)


def test_an_egocentric_take_stays_trimmed_until_that_is_undone():
    def refine(session):
        estimated = dict.fromkeys(("scale", "up", "floor", "time_offset", "camera_offset", "height"))
        return ego_tracks.refine_take(session, **estimated, seated=False)[0]

    whole, kept = refine(Session(demo_ego(2).track)), slice(10, 40)
    trimmed = fixes.auto_clean(refine(stored(solve_edits.trim(whole, kept)[0])))[0]
    assert trimmed.solved().span == trimmed.props[0].span == kept
    back = solve_edits.untrim(stored(trimmed))
    assert back.solved().span == back.props[0].span == whole.span and back.solved().locked[kept].all()
