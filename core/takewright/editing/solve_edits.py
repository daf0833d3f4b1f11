"""What the artist asks of a take that is solved: another solve, another calibration, a trim, or a loop."""

from collections.abc import Callable
from dataclasses import replace

from takewright.editing import solving, trimming
from takewright.editing.documents import Document, document_of
from takewright.editing.feet import apply_foot_edits, carry_edits_over, clip_to_solve
from takewright.editing.session import Session, split_summary
from takewright.editing.set_up import with_earlier_set_up
from takewright.errors import TakewrightError
from takewright.runtime.progress import Progress, silent
from takewright.solving.actor import Actor
from takewright.solving.pipeline import calibrate
from takewright.spans import count_frames
from takewright.tracks import MarkerTracks


def edit_and_solve(
    session: Session, edit: Callable[[Session], Session | tuple[Session, str]], progress: Progress = silent
) -> tuple[Session, str]:
    """Makes an edit to the labels or the repairs, and solves again the frames that it changed."""
    edited, summary = split_summary(edit(session))
    return solving.resolve_changes(edited, session, progress), summary


def solve_range(session: Session, span: slice, progress: Progress = silent) -> Session:
    for solved in session.solves:
        session = solving.resolve_span(session, solved, clip_to_solve(solved, span), progress)
    return session


def trim(session: Session, span: slice) -> tuple[Session, str]:
    trimmed = trimming.trim(session, span)
    seconds = (count_frames(session.solved().span) - count_frames(trimmed.kept)) / session.rate
    return trimmed, f"Trimmed {seconds:.2f} s off the take"


def untrim(session: Session, progress: Progress = silent) -> Session:
    """Solved again over all the frames from before the trim, with the artist's edits from before it and since."""
    if session.trim is None:
        raise TakewrightError("the take is not trimmed")
    whole = replace(session, trim=None, solves=trimming.gather_edits(session))
    span = whole.solved().span
    if session.refined:
        solved = carry_edits_over(session.refined.free, whole.solved())
        return apply_foot_edits(replace(whole, props=session.trim.props), solved, span)
    has_found_props = any(not prop.is_defined for prop in session.props)
    return solving.with_props(solving.solve_whole(whole, span, progress=progress), span, find=has_found_props)


def solve_as(session: Session, actor: str, calibration: Document, progress: Progress = silent) -> Session:
    """Solves one actor again, with another calibration."""
    return solving.solve_with_actor(session, session.solved(actor), Actor.from_json(calibration.text), progress)


def calibrate_actor(takes: list[MarkerTracks], name: str, earlier: str, progress: Progress = silent) -> Document:
    """Calibrates one person from all their `takes`. They keep the set-up of the actor file whose text is `earlier`."""
    progress("Calibrating", 0)
    actor = calibrate(takes, name)
    return document_of(with_earlier_set_up(actor, Actor.from_json(earlier)))


def find_best_loop(session: Session, actor: str, span: slice) -> slice:
    """The frames within `span` that loop best."""
    from takewright.retargeting.clips import find_loop  # which the other edits need not wait for

    solved = session.solved(actor)
    span = clip_to_solve(solved, span)
    start, stop = find_loop(solved.motion(span))
    return slice(span.start + start, span.start + stop)
