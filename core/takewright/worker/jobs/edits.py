"""The artist's corrections. Each solves again the frames that it changes."""

from collections.abc import Callable
from typing import Any

from takewright.editing import feet, label_edits, repairs, solving
from takewright.editing.session import Session
from takewright.editing.spans import overlap
from takewright.worker.jobs.task import Task

_REPAIRS: dict[str, Callable[..., Session]] = {
    "fill": repairs.filled,
    "despike": repairs.despiked,
    "smooth": repairs.smoothed,
    "revert": repairs.reverted,
}


def assign(task: Task, frame: int, column: int, name: str | None, span: slice | None) -> Session:
    trail = label_edits.trail_of(task.session, frame, column, span)
    return _caught_up(task, label_edits.assign(task.session, trail, name))


def swap(task: Task, frame: int, first: str, second: str, span: slice | None) -> Session:
    session = task.session
    if span is None:
        frames = label_edits.trail_of(session, frame, session.take.columns[frame, session.marker(first)], None).frames
        span = slice(frames[0], frames[-1] + 1)
    return _caught_up(task, label_edits.swap(session, first, second, span))


def unpin(task: Task, span: slice) -> Session:
    return label_edits.unpin(task.session, span)


def repair(task: Task, kind: str, span: slice, markers: list[str] | None, **settings: Any) -> Session:
    return _caught_up(task, _REPAIRS[kind](task.session, span, markers, **settings))


def set_contact(task: Task, actor: str, points: list[str], planted: bool, span: slice) -> Session:
    solved = feet.with_contact(task.session.solved(actor), points, planted, span)
    session, span = task.session.with_solved(solved), overlap(span, solved.span)
    return solving.resolved(session, solved, span) if solved.locked[solved.rows(span)].any() else session


def lock_feet(task: Task, actor: str, sides: list[str], locked: bool, span: slice) -> Session:
    solved = feet.with_lock(task.session.solved(actor), sides, locked, span)
    if locked:
        return task.session.with_solved(feet.honoured(solved, span))
    return solving.resolved(task.session.with_solved(solved), solved, span, task.progress)


def _caught_up(task: Task, session: Session) -> Session:
    return solving.caught_up(session, task.session, task.progress)
