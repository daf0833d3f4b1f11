"""Mends a problem in its own frames, or does to a whole take what is safe without a look."""

from dataclasses import replace

import numpy as np

from takewright.arrays import runs
from takewright.auto_clean import CleanSettings, clean_with_cast
from takewright.editing import solve_edits
from takewright.editing.feet import apply_foot_edits, carry_edits_over
from takewright.editing.markers import label_edits, repairs
from takewright.editing.markers.claiming import claim_points
from takewright.editing.markers.slips import shift_back
from takewright.editing.reviewing import find_foot, find_open_gaps, find_problems
from takewright.editing.session import Session
from takewright.editing.solved import Solved
from takewright.editing.solving import resolve_changes
from takewright.editing.trimming import cut_solve
from takewright.errors import TakewrightError
from takewright.feet.settings import LOCK
from takewright.findings import Finding
from takewright.maths.series import bridged, frames_in
from takewright.review.retrying import mark_tried
from takewright.review.verdict import Review
from takewright.runtime.progress import Progress, part_of, silent
from takewright.solving.actor import Actor
from takewright.spans import covering, is_empty, overlap, widened

_CUTOFF, _NYQUIST_SHARE = 6.0, 0.8  # Hz at which a jump is smoothed, or this share of the most that the rate allows
_ANY_ERROR = 10.0  # metres


def fix_problem(session: Session, problem: Finding, progress: Progress = silent) -> tuple[Session, str]:
    """With a row of the list mended and solved again; and a line on what was done.

    Its review is the old one, marked so that the next does not offer the same fix for whatever outlasts it.
    """
    if problem.fix == "TRIM":
        span = session.solved().span
        kept = slice(problem.stop, span.stop) if problem.kind == "entering" else slice(span.start, problem.start)
        return solve_edits.trim(session, kept)
    if problem.fix == "LOCK":
        fixed, summary = _pin_feet(session, _list_due(problem))
    else:
        edited, summary = apply_fix(session, problem, part_of(progress, 0, 0.5))
        fixed = resolve_changes(edited, session, part_of(progress, 0.5, 1))
    problems = session.review.problems if session.review else find_problems(session)
    return replace(fixed, review=Review(mark_tried(problems, _list_due(problem)))), summary


def apply_fix(session: Session, problem: Finding, progress: Progress = silent) -> tuple[Session, str]:
    """With new labels or repairs, not yet solved again; and a line on what was done."""
    due = _list_due(problem)
    edited, summary = session, ""
    for index, one in enumerate(due):
        progress("Mending markers", index / len(due))
        edited, summary = _mend_markers(edited, one)
    if problem.fix in ("FILL", "CLAIM") and not edited.changed_since(session, to_the_solver=False).any():
        edited, summary = apply_fix(session, _as_forced(problem), progress)
        return edited, f"No fill was sure, so this is the best guess. {summary}"
    if len(due) > 1:
        changed = edited.changed_since(session, to_the_solver=False).sum()
        summary = f"Worked through {len(due)} problems" + (f", and changed {changed:,} samples" if changed else "")
    return edited, summary


def _list_due(problem: Finding) -> list[Finding]:
    """The problems that a row's fix is for."""
    return [one for one in problem.singles if one.fix == problem.fix]


def _as_forced(problem: Finding) -> Finding:
    return replace(problem, fix="FORCE", parts=tuple(replace(one, fix="FORCE") for one in _list_due(problem)))


def _mend_markers(session: Session, problem: Finding) -> tuple[Session, str]:
    span, names = problem.span, problem.markers
    match problem.fix:
        case "SWAP":
            return label_edits.swap(session, names[0], names[1], span), f"Swapped {' and '.join(names)}"
        case "CONFIRM":
            return label_edits.confirm(session, names, span), f"Confirmed {problem.title}"
        case "SMOOTH":
            return _smooth(session, problem)
        case "FILL":
            return repairs.fill(session, span, names)
        case "FORCE":
            filled, _ = repairs.fill(session, span, names, tolerance=_ANY_ERROR)
            filled, _ = repairs.fill(filled, span, names, "skeleton")  # where a marker is seen too little to judge
            return filled, f"Filled {problem.title}"
        case "CLAIM":
            return _claim_or_fill(session, problem)
        case "REPLACE":
            is_lone_slip = problem.kind == "slip" and len(names) == 1
            shifted = shift_back(session, span, names[0]) if is_lone_slip else None
            if shifted:
                return shifted, f"Moved {names[0]} back"
            return _claim_or_fill(repairs.drop(session, span, names), problem)
    raise TakewrightError("this problem has no single fix: mend it with the tools below, or ignore it")


def _pin_feet(session: Session, problems: list[Finding]) -> tuple[Session, str]:
    """Each actor's feet are locked once, for all their problems."""
    for solved in session.solves:
        pinned = np.zeros_like(solved.exact)
        for problem in problems:
            owner, side = find_foot(problem)
            if owner == solved.owner:
                pinned[solved.rows(_find_stance(solved, side, problem.span)), side] = True
        if pinned.any():
            locked = replace(solved, locked=solved.locked | pinned, exact=solved.exact | pinned)
            session = apply_foot_edits(session, locked, covering(pinned, solved.start))
    return session, "Locked the foot" if len(problems) == 1 else f"Locked the feet in {len(problems)} places"


def _find_stance(solved: Solved, side: int, span: slice) -> slice:
    """The frames `span`, with the whole of each contact of that foot in them, and room for a lock to fade."""
    ease = frames_in(LOCK.ease, solved.rate)
    is_planted = solved.planted[:, 2 * side] | solved.planted[:, 2 * side + 1]
    for start, stop in runs(is_planted | bridged(is_planted, ease)):
        contact = slice(solved.start + start, solved.start + stop)
        if not is_empty(overlap(contact, span)):
            span = slice(min(span.start, contact.start), max(span.stop, contact.stop))
    return widened(span, ease, solved.span)


def _smooth(session: Session, problem: Finding) -> tuple[Session, str]:
    """A bone also jerks when a marker comes or goes, so the gaps get fills that are smoothed too, and pull on it."""
    cutoff = min(_CUTOFF, _NYQUIST_SHARE * session.rate / 2)
    filled, _ = repairs.fill(session, problem.span, problem.markers, "skeleton")
    pulling = repairs.weigh_fills(filled, problem.span, problem.markers)
    smoothed = repairs.smooth(pulling, problem.span, problem.markers, cutoff)
    return smoothed, f"Smoothed {problem.title} at {cutoff:g} Hz"


def _claim_or_fill(session: Session, problem: Finding) -> tuple[Session, str]:
    labelled = claim_points(session, problem.span, problem.markers)
    count = (labelled.take.columns != session.take.columns).sum()
    filled, account = repairs.fill(labelled, problem.span, problem.markers)
    return filled, f"Labelled {count} points. {account}" if count else account


def auto_clean(session: Session, progress: Progress = silent) -> tuple[Session, str]:
    """After the one automatic clean-up; and a line on what was done. The artist's own edits stay in force.

    Its review is the old one, with the gaps that were left marked so that the next does not offer to fill them.
    """
    summary = ""
    if session.refined:
        solves = [cut_solve(session.refined.free, session.kept)]
    else:
        session, solves, summary = _clean_markers(session, part_of(progress, 0, 0.85))
    progress("Locking feet", 0.85)
    for solved in solves:
        solved = carry_edits_over(solved, session.solved(solved.owner))
        session = apply_foot_edits(session, replace(solved, locked=np.ones_like(solved.locked)), solved.span)
    refused = find_open_gaps(session)
    earlier = session.review.problems if session.review else ()
    session = replace(session, review=Review((*earlier, *mark_tried(refused, refused))))
    return session, f"{summary} Locked the feet.".strip()


def _clean_markers(session: Session, progress: Progress) -> tuple[Session, list[Solved], str]:
    """The session with its repairs, the new solves, and the summary. Feet are locked once the contacts are known."""
    span = session.solved().span
    earlier = [session.solved(owner) for owner in session.take.actors]
    cast = [Actor.from_json(solved.calibration) for solved in earlier]
    before = session.working_tracks(span)
    clean = clean_with_cast(before, cast, CleanSettings(lock=False), progress)
    solves = [
        Solved.from_motion(motion, solved.owner, solved.calibration, span.start)
        for solved, motion in zip(earlier, clean.motions, strict=True)
    ]
    return repairs.with_repairs(session, span, before, clean.tracks), solves, clean.summary
