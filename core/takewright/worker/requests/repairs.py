"""Repairs to the markers, and showing one before it is made."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.editing.session import Session
from takewright.findings import Finding
from takewright.spans import covering
from takewright.worker.requests.base import Edit, MarkerEdit, Request, Task


@dataclass(frozen=True)
class Repair(MarkerEdit):
    span: slice
    markers: list[str] | None  # None for all


@dataclass(frozen=True)
class Fill(Repair):
    method: str = "auto"
    longest: float | None = None  # seconds
    donors: list[str] | None = None

    def applied(self, task: Task) -> Session:
        from takewright.editing.markers.repairs import filled

        session, task.summary = filled(task.session, self.span, self.markers, self.method, self.longest, self.donors)
        return session


@dataclass(frozen=True)
class Despike(Repair):
    threshold: float  # metres

    def applied(self, task: Task) -> Session:
        from takewright.editing.markers.repairs import despiked

        return despiked(task.session, self.span, self.markers, self.threshold)


@dataclass(frozen=True)
class Smooth(Repair):
    cutoff: float  # hertz

    def applied(self, task: Task) -> Session:
        from takewright.editing.markers.repairs import smoothed

        return smoothed(task.session, self.span, self.markers, self.cutoff)


@dataclass(frozen=True)
class Revert(Repair):
    def applied(self, task: Task) -> Session:
        from takewright.editing.markers.repairs import reverted

        return reverted(task.session, self.span, self.markers)


@dataclass(frozen=True)
class FixProblem(MarkerEdit):
    problem: Finding

    def applied(self, task: Task) -> Session:
        from takewright.editing.markers.fixes import fixed

        session, task.summary = fixed(task.session, self.problem)
        return session


class AutoClean(Edit):
    def edited(self, task: Task) -> Session:
        from takewright.editing.markers.fixes import auto_cleaned

        session, task.summary = auto_cleaned(task.session, task.progress)
        return session


@dataclass(frozen=True, eq=False)
class Proposal:
    """The samples that an edit would change."""

    span: slice
    points: Array  # (frames of `span`, markers, 3); NaN for those that it would leave


@dataclass(frozen=True)
class Propose(Request[Proposal]):
    edit: MarkerEdit

    def run(self, task: Task) -> Proposal:
        edited = self.edit.applied(task)
        changed = edited.changed_since(task.session, to_the_solver=False)
        span = covering(changed)
        task.summary = task.summary or f"Changes {changed.sum():,} samples"
        return Proposal(span, np.where(changed[span, :, None], edited.points(span), np.nan).astype(np.float32))
