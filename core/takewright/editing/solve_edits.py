"""What the artist asks of a take that is solved: another solve, another calibration, or a loop."""

from collections.abc import Callable

from takewright.editing import solving
from takewright.editing.documents import Document, document_of
from takewright.editing.feet import clip_to_solve
from takewright.editing.session import Session, split_summary
from takewright.editing.set_up import with_earlier_set_up
from takewright.runtime.progress import Progress, silent
from takewright.solving.actor import Actor
from takewright.solving.pipeline import calibrate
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
