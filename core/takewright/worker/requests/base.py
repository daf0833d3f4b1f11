"""A request is plain data that knows how to run."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from takewright.editing.session import Session
from takewright.runtime.progress import Progress

Answer = TypeVar("Answer", covariant=True)


@dataclass
class Task:
    """What a request has at hand while it runs."""

    held: Session | None  # the take that it is on, if it is on one
    progress: Progress
    summary: str = ""  # of the outcome, for the artist

    @property
    def session(self) -> Session:
        assert self.held is not None
        return self.held


class Request(Generic[Answer]):
    def run(self, task: Task) -> Answer:
        raise NotImplementedError


class Edit(Request[None]):
    """Makes a take, or changes one. The parts that differ go back to the client."""

    def edited(self, task: Task) -> Session:
        raise NotImplementedError

    def run(self, task: Task) -> None:
        task.held = self.edited(task)


class MarkerEdit(Edit):
    """Changes labels or repairs, and solves again the frames that it changed."""

    def applied(self, task: Task) -> Session:
        raise NotImplementedError

    def edited(self, task: Task) -> Session:
        from takewright.editing.solving import resolved_where_changed

        return resolved_where_changed(self.applied(task), task.session, task.progress)
