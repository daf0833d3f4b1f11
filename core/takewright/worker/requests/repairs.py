"""Repairs to the markers of a range."""

from dataclasses import dataclass

from takewright.editing.session import Session
from takewright.worker.requests.base import MarkerEdit, Task


@dataclass(frozen=True)
class Repair(MarkerEdit):
    span: slice
    markers: list[str] | None  # None for all


@dataclass(frozen=True)
class Fill(Repair):
    method: str

    def applied(self, task: Task) -> Session:
        from takewright.editing.repairs import filled

        return filled(task.session, self.span, self.markers, self.method)


@dataclass(frozen=True)
class Despike(Repair):
    threshold: float  # metres

    def applied(self, task: Task) -> Session:
        from takewright.editing.repairs import despiked

        return despiked(task.session, self.span, self.markers, self.threshold)


@dataclass(frozen=True)
class Smooth(Repair):
    cutoff: float  # hertz

    def applied(self, task: Task) -> Session:
        from takewright.editing.repairs import smoothed

        return smoothed(task.session, self.span, self.markers, self.cutoff)


@dataclass(frozen=True)
class Revert(Repair):
    def applied(self, task: Task) -> Session:
        from takewright.editing.repairs import reverted

        return reverted(task.session, self.span, self.markers)
