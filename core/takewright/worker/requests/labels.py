"""Corrections to the labels. A `span` of None stands for the tracklet at `frame`."""

from dataclasses import dataclass

from takewright.editing.session import Session
from takewright.worker.requests.base import Edit, MarkerEdit, Task


@dataclass(frozen=True)
class Assign(MarkerEdit):
    frame: int
    column: int
    name: str | None  # None makes the points ghosts
    span: slice | None

    def applied(self, task: Task) -> Session:
        from takewright.editing.markers.label_edits import assign, run_of

        return assign(task.session, run_of(task.session, self.frame, self.column, self.span), self.name)


@dataclass(frozen=True)
class Swap(MarkerEdit):
    frame: int
    first: str
    second: str
    span: slice | None

    def applied(self, task: Task) -> Session:
        from takewright.editing.markers.label_edits import run_of, swap

        session, span = task.session, self.span
        if span is None:
            frames = run_of(
                session, self.frame, session.take.columns[self.frame, session.marker(self.first)], None
            ).frames
            span = slice(frames[0], frames[-1] + 1)
        return swap(session, self.first, self.second, span)


@dataclass(frozen=True)
class Unpin(Edit):
    span: slice

    def edited(self, task: Task) -> Session:
        from takewright.editing.markers.label_edits import unpin

        return unpin(task.session, self.span)
