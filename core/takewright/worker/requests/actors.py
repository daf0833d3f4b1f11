"""Calibrated actors, to and from their files."""

from dataclasses import dataclass, replace
from pathlib import Path

from takewright.editing.documents import Document, document_of, from_text
from takewright.worker.requests.base import Request, Task


@dataclass(frozen=True)
class OpenActor(Request[Document]):
    path: str

    def run(self, task: Task) -> Document:
        from takewright.solving.actor import load_actor

        actor = load_actor(self.path)
        return document_of(replace(actor, name=actor.name or Path(self.path).stem))


@dataclass(frozen=True)
class SaveActor(Request[Document]):
    path: str
    actor: str

    def run(self, task: Task) -> Document:
        from takewright.solving.actor import load_actor

        named = replace(from_text(task.session.solved(self.actor).calibration, load_actor), name=Path(self.path).stem)
        named.save(self.path)
        task.summary = f"Wrote {self.path}"
        return document_of(named)
