"""The artist's contacts, foot locks and pins."""

from dataclasses import dataclass

from takewright.editing.session import Session
from takewright.worker.requests.base import Edit, Task


@dataclass(frozen=True)
class SetContact(Edit):
    actor: str
    span: slice
    points: list[str]
    planted: bool

    def edited(self, task: Task) -> Session:
        from takewright.editing import locks

        return locks.set_contact(task.session, self.actor, self.points, self.planted, self.span)


@dataclass(frozen=True)
class PinLimb(Edit):
    actor: str
    span: slice
    limb: str
    pinned: bool

    def edited(self, task: Task) -> Session:
        from takewright.editing import locks

        return locks.pin_limb(task.session, self.actor, self.limb, self.pinned, self.span)


@dataclass(frozen=True)
class LockFeet(Edit):
    actor: str
    span: slice
    sides: list[str]
    locked: bool

    def edited(self, task: Task) -> Session:
        from takewright.editing import locks

        if self.locked:
            return locks.lock_feet(task.session, self.actor, self.sides, self.span, self.span != task.session.span)
        return locks.unlock_feet(task.session, self.actor, self.sides, self.span, task.progress)
