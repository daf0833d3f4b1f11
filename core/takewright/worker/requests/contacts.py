"""The artist's contacts, foot locks and pins."""

from dataclasses import dataclass

from takewright.editing.session import Session
from takewright.motion import CONTACT_NAMES
from takewright.spans import overlap
from takewright.worker.requests.base import Edit, Task


@dataclass(frozen=True)
class SetContact(Edit):
    actor: str
    span: slice
    points: list[str]
    planted: bool

    def edited(self, task: Task) -> Session:
        from takewright.editing import feet, solving

        solved = feet.with_contact(task.session.solved(self.actor), self.points, self.planted, self.span)
        session, span = task.session.with_solved(solved), overlap(self.span, solved.span)
        moves_feet = solved.locked[solved.rows(span)].any() and set(self.points) & set(CONTACT_NAMES)
        return solving.resolved(session, solved, span) if moves_feet else session


@dataclass(frozen=True)
class PinLimb(Edit):
    actor: str
    span: slice
    limb: str
    pinned: bool

    def edited(self, task: Task) -> Session:
        from takewright.editing.feet import with_pin

        return task.session.with_solved(with_pin(task.session.solved(self.actor), self.limb, self.pinned, self.span))


@dataclass(frozen=True)
class LockFeet(Edit):
    actor: str
    span: slice
    sides: list[str]
    locked: bool

    def edited(self, task: Task) -> Session:
        from takewright.editing import feet, solving

        solved = feet.with_lock(task.session.solved(self.actor), self.sides, self.locked, self.span)
        if self.locked:
            return task.session.with_solved(feet.with_foot_edits(solved, self.span))
        return solving.resolved(task.session.with_solved(solved), solved, self.span, task.progress)
