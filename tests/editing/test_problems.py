import re
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import takewright
from takewright.editing import archive, locks, masks, solving
from takewright.editing.figure import describe_layout
from takewright.editing.markers import fixes, label_edits, repairs
from takewright.editing.reviewing import find_problems, with_review
from takewright.editing.session import Session
from takewright.labelling.naming.invention import INVENTED, OWN_NAMES
from takewright.review.body_parts import PARTS, parts_of
from takewright.runtime.progress import silent
from takewright.takes import Mend

planted = runpy.run_path(str(Path(__file__).parents[1] / "blender/scenarios/planted_faults.py"))["planted"]


def hidden(session, span, markers):
    points, columns = session.cloud.points.copy(), session.take.columns.copy()
    frames, which = np.nonzero(columns[span][:, markers] >= 0)
    points[span.start + frames, columns[span][:, markers][frames, which]] = np.nan
    columns[span, markers] = -1
    cloud = replace(session.cloud, points=points)
    edited = Session(
        cloud, replace(session.labels, take=replace(session.take, cloud=cloud, columns=columns)), solves=session.solves
    )
    return solving.resolve_changes(edited, session)


def part(session, name):
    return np.flatnonzero(parts_of(session.take.markers) == PARTS.index(name))


def with_take(session, **changes):
    return replace(session, labels=replace(session.labels, take=replace(session.take, **changes)))


@pytest.mark.parametrize("seed", [0, 1])
def test_planted_faults_top_the_list_and_each_fix_mends_its_own_frames(solved_session, seed):
    spoiled, faults = planted(solved_session, 5, seed)
    spoiled = solving.solve_whole(replace(spoiled, solves=solved_session.solves), spoiled.span)
    problems = find_problems(spoiled)[:5]
    for fault in faults:
        [problem] = [one for one in problems if fault.is_listed_as(one.kind.upper(), one.markers, one.start, one.stop)]
        fixed, markers = fixes.apply_fix(spoiled, problem)[0], np.array([spoiled.marker(name) for name in fault.names])
        changed = fixed.changed_since(spoiled, to_the_solver=False)
        assert changed[problem.span][:, markers].sum() == changed.sum() > 0
        np.testing.assert_allclose(
            fixed.points(fault.span, markers), solved_session.points(fault.span, markers), atol=0.02
        )


def test_a_swap_that_begins_and_ends_in_gaps_is_found(solved_session):
    pair = [solved_session.marker(name) for name in ("LKNE", "LELB")]
    session = hidden(hidden(solved_session, slice(60, 70), pair), slice(110, 120), pair)
    worst = find_problems(solving.resolve_changes(label_edits.swap(session, "LKNE", "LELB", slice(70, 110)), session))[
        0
    ]
    assert (worst.kind, set(worst.markers), worst.span) == ("swap", {"LKNE", "LELB"}, slice(70, 110))


def test_a_lost_hand_is_one_row_above_the_feet(solved_session):
    worst, *others = find_problems(hidden(solved_session, slice(80, 140), part(solved_session, "Left Hand")))
    assert worst.kind == "gap" and worst.title.startswith("Left Hand")
    assert {"LWRA", "LWRB", "LFIN"} <= set(worst.markers)
    assert worst.harm > 3 * others[0].harm


def test_a_dropout_is_one_row(solved_session):
    session = hidden(solved_session, slice(100, 130), np.arange(41))
    rows = [one for one in find_problems(session) if one.kind == "gap" and one.start <= 115 < one.stop]
    assert len(rows[0].markers) >= 38 and len(rows) <= 3


def rows_of(session):
    return with_review(session).review.rows


def test_slides_are_one_row_and_gaps_that_move_nothing_are_counted(solved_session):
    review = with_review(solved_session).review
    [slides] = [row for row in review.rows if row.kind == "sliding"]
    assert len(slides.parts) > 1 and slides.harm == slides.parts[0].harm and slides.size > 0.01
    assert all(slides.start <= part.start and part.stop <= slides.stop for part in slides.parts)
    gaps = sum(len(row.singles) for row in review.rows if row.kind == "gap")
    assert gaps < int(re.search(r"(\d+) gaps", review.totals)[1])
    assert all(finding.kind != "harmless" for finding in review.verdict.findings)


@pytest.mark.parametrize(("frames", "is_listed"), [(4, False), (8, True)])
def test_a_dropout_that_the_solver_bridges_is_only_counted(solved_session, frames, is_listed):
    session = hidden(solved_session, slice(20, 20 + frames), np.arange(41))
    assert any(row.kind == "gap" and len(row.markers) > 30 for row in rows_of(session)) == is_listed


def test_an_actor_who_walks_out_limb_by_limb_is_one_row_whose_fix_is_to_trim(solved_session):
    session = hidden(solved_session, slice(160, 180), np.arange(41))
    for name, start in (("Left Hand", 145), ("Head", 150), ("Left Arm", 155)):
        session = hidden(session, slice(start, 160), part(session, name))
    [row] = [row for row in rows_of(session) if row.stop > 145 and row.fix != "LOCK" and row.start >= 140]
    assert (row.kind, row.fix, row.stop) == ("leaving", "TRIM", 180) and 140 <= row.start <= 145
    trimmed = fixes.fix_problem(session, row)[0]
    assert trimmed.kept == slice(0, row.start) and not any(one.fix == "TRIM" for one in rows_of(trimmed))


def test_a_hand_that_was_lost_long_before_the_actor_leaves_is_not_trimmed_away(solved_session):
    session = hidden(solved_session, slice(40, 180), part(solved_session, "Left Hand"))
    rows = rows_of(hidden(session, slice(160, 180), np.arange(41)))
    assert next(row for row in rows if row.fix == "TRIM").start > 140
    assert any(row.kind == "gap" and "LFIN" in row.markers for row in rows)


def test_fill_guesses_if_nothing_is_sure_and_so_always_changes_something(solved_session):
    session = hidden(solved_session, slice(3, 177), part(solved_session, "Left Hand"))
    row = rows_of(session)[0]
    fixed, summary = fixes.fix_problem(session, row)
    assert row.fix == "FILL" and "best guess" in summary
    assert not any(one.is_like(row) for one in rows_of(fixed))


def test_a_gap_that_auto_clean_left_is_offered_only_a_forced_fill(solved_session):
    session = hidden(solved_session, slice(3, 177), part(solved_session, "Left Hand"))
    cleaned = with_review(fixes.auto_clean(session)[0])
    assert rows_of(label_edits.confirm(cleaned, ("C7",), slice(0, 5)))[0].fix == "FORCE"


def test_a_fix_that_did_not_help_is_not_offered_again(solved_session):
    session = with_review(hidden(solved_session, slice(80, 140), part(solved_session, "Left Hand")))
    row = session.review.rows[0]
    pressed = fixes.fix_problem(session, replace(row, fix="CONFIRM"))[0]
    after = rows_of(archive.decode_changes(archive.encode_changes(pressed)))
    assert after[0].is_like(row) and not after[0].fix and all(one.fix for one in after[1:])


def test_one_fix_pins_all_the_slides(solved_session):
    slides = next(row for row in rows_of(solved_session) if row.kind == "sliding")
    assert not any(row.kind == "sliding" for row in rows_of(fixes.fix_problem(solved_session, slides)[0]))


def test_markers_are_not_blamed_where_a_pinned_foot_moves_the_whole_body(solved_session):
    solved = solved_session.solves[0]
    moved = replace(solved, root=solved.root + np.float32(0.04), residuals_mm=np.full_like(solved.residuals_mm, 69))
    pinned = replace(moved, exact=np.ones_like(solved.exact))
    blamed = [any(row.kind == "misfit" for row in rows_of(solved_session.with_solved(one))) for one in (moved, pinned)]
    assert blamed == [True, False]


@pytest.mark.parametrize(("frames", "is_listed"), [(3, False), (30, True)])
def test_a_marker_that_swings_off_the_body_for_a_moment_is_only_counted(solved_session, frames, is_listed):
    solved, marker = solved_session.solves[0], solved_session.marker("C7")
    residuals = solved.residuals_mm.copy()
    residuals[60 : 60 + frames, marker] = 55
    rows = rows_of(solved_session.with_solved(replace(solved, residuals_mm=residuals)))
    assert any(row.kind == "misfit" for row in rows) == is_listed


def test_overruled_names_are_listed_until_they_are_confirmed(solved_session):
    session = with_take(solved_session, mends=(Mend("LTOE", "LHEE", 20, 60), Mend("LHEE", "LTOE", 20, 60)))
    [problem] = [one for one in find_problems(session) if one.kind == "renamed"]
    assert set(problem.markers) == {"LTOE", "LHEE"} and problem.span == slice(20, 60)
    assert not [one for one in find_problems(fixes.apply_fix(session, problem)[0]) if one.kind == "renamed"]


def test_a_bone_that_pops_with_no_cause_is_listed(solved_session):
    solved = solved_session.solves[0]
    rotations, head = solved.rotations.copy(), solved.skeleton.names.index("Head")
    rotations[90, head] = 32767 * np.array([np.cos(0.5), np.sin(0.5), 0, 0])
    worst = find_problems(solved_session.with_solved(replace(solved, rotations=rotations)))[0]
    assert (worst.kind, worst.title, worst.frame) == ("pop", "Head", 90) and "LFHD" in worst.markers


def test_the_review_is_stored_and_its_verdict_follows_the_edits(solved_session):
    swapped = solving.resolve_changes(label_edits.swap(solved_session, "LKNE", "RWRA", slice(40, 140)), solved_session)
    good, bad = (
        archive.decode_changes(archive.encode_changes(with_review(one))).review for one in (solved_session, swapped)
    )
    assert good.verdict.grade == "good" != bad.verdict.grade and bad.problems == find_problems(swapped)
    located = next(reason for reason in bad.verdict.reasons if reason.marker)
    assert located.marker in ("LKNE", "RWRA") and located.start < 90 < located.stop


def test_the_default_fill_leaves_the_solve_alone_and_says_what_it_left(solved_session):
    session = hidden(solved_session, slice(80, 140), part(solved_session, "Left Hand"))
    filled, account = repairs.fill(session, session.span, None, longest=0.5)
    filled = archive.decode_changes(archive.encode_changes(filled, session), session)
    assert "LFIN" in account and "longer than 0.5 s" in account and masks.fills(filled).any()
    assert solving.resolve_changes(filled, session).solves[0] is session.solves[0]
    assert not filled.tracks(filled.span).weights[masks.fills(filled)].any()


def test_auto_clean_fills_and_locks(solved_session):
    cleaned, summary = fixes.auto_clean(solved_session, silent)
    assert masks.gaps(cleaned).sum() < masks.gaps(solved_session).sum() / 2 and "Filled" in summary
    solved = cleaned.solves[0]
    assert solved.locked.all() and not solved.exact.any()
    assert solved.feet.sliding[solved.planted].mean() < solved_session.solves[0].feet.sliding[solved.planted].mean() / 2


def test_the_stored_residuals_describe_the_locked_feet(solved_session):
    locked = locks.lock_feet(solved_session, "", None, slice(40, 140), exact=True)
    solved, before = locked.solves[0], solved_session.solves[0]
    distances = np.linalg.norm(solved.markers(locked.span) - locked.points(locked.span), axis=-1)
    np.testing.assert_allclose(solved.residuals(locked.span), distances, atol=0.0011)
    assert np.nanmax(np.abs(solved.residuals(locked.span) - before.residuals(locked.span))) > 0.002
    moved = solved.moved_since(before)
    assert 40 <= moved.start < moved.stop <= 140


def test_a_pinned_contact_outlasts_auto_clean_and_an_unlock_frees_it(solved_session):
    def drift(session):
        return session.solves[0].feet.drift[:, :2][session.solves[0].planted[:, :2]].max()

    pinned = locks.lock_feet(solved_session, "", "Left", solved_session.span, exact=True)
    cleaned = fixes.auto_clean(pinned, silent)[0]
    freed = locks.unlock_feet(cleaned, "", "Left", cleaned.span)
    assert max(drift(pinned), drift(cleaned)) < 0.001 and drift(freed) > 0.002


def test_a_made_up_layout_is_never_shown_as_one_that_was_recognised():
    layout = takewright.load_layout("cmu-41")
    assert describe_layout(layout) == "layout cmu-41"
    assert not any("layout" in describe_layout(replace(layout, name=name)) for name in (INVENTED, OWN_NAMES, "found"))
