"""Solved motion out: as keys, or as a file."""

from dataclasses import dataclass

from takewright.editing.session import Session
from takewright.worker.requests.base import Edit, Request, Task


@dataclass(frozen=True)
class Rekey(Edit):
    """Nothing changes, and the keys are made anew."""

    def edited(self, task: Task) -> Session:
        return task.session


@dataclass(frozen=True)
class ExportBvh(Request[None]):
    path: str
    actor: str

    def run(self, task: Task) -> None:
        from takewright.exporting import write_bvh

        write_bvh(self.path, task.session.solved(self.actor).motion())
        task.summary = f"Wrote {self.path}"
