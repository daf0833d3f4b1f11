"""Actors: calibrated, set up, and to and from their files."""

from dataclasses import dataclass, replace
from pathlib import Path

from takewright.editing.documents import Document, document_of
from takewright.editing.session import Session
from takewright.tracks import MarkerTracks
from takewright.worker.requests.base import Edit, Request, Task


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
        from takewright.solving.actor import Actor

        named = replace(Actor.from_json(task.session.solved(self.actor).calibration), name=Path(self.path).stem)
        named.save(self.path)
        task.summary = f"Wrote {self.path}"
        return document_of(named)


@dataclass(frozen=True)
class SolveAs(Edit):
    """Solves one actor again, with another calibration."""

    actor: str
    calibration: str  # the text of an actor file

    def edited(self, task: Task) -> Session:
        from takewright.editing.solving import solved_as
        from takewright.solving.actor import Actor

        session = task.session
        return solved_as(session, session.solved(self.actor), Actor.from_json(self.calibration), task.progress)


@dataclass(frozen=True)
class Calibrate(Request[Document]):
    takes: list[MarkerTracks]  # each of the one actor
    name: str
    earlier: str  # the text of the actor file whose set-up is kept

    def run(self, task: Task) -> Document:
        from takewright.editing.set_up import with_earlier_set_up
        from takewright.solving.actor import Actor
        from takewright.solving.pipeline import calibrate

        task.progress("Calibrating", 0)
        return document_of(with_earlier_set_up(calibrate(self.takes, self.name), Actor.from_json(self.earlier)))
