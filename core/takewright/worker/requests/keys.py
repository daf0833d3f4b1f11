"""Solved motion out: as keys, or as a file."""

from dataclasses import dataclass

from takewright.baking.keying import Keying, Target, Track
from takewright.baking.rigs import Rig
from takewright.editing.session import Session
from takewright.worker.requests.base import Edit, Request, Task


@dataclass(frozen=True)
class OnCharacters(Edit):
    """An edit, after which the actors' motion on their rigs is brought up to date."""

    edit: Edit
    rigs: list[Rig | None]
    afresh: bool = False  # retarget the whole take, whatever is stored

    def edited(self, task: Task) -> Session:
        from takewright.baking.characters import with_characters

        earlier = task.held
        self.edit.run(task)
        if any(self.rigs):
            task.progress("Retargeting", 0.93)
        return with_characters(task.session, None if self.afresh else earlier, self.rigs)


@dataclass(frozen=True)
class KeysAsWritten(Request[dict[Target, list[Track]]]):
    """What was keyed from the take as it is stored, to tell the artist's changes by."""

    keyings: dict[Target, Keying]

    def run(self, task: Task) -> dict[Target, list[Track]]:
        from takewright.baking.keys import target_tracks

        return {target: target_tracks(task.session, target, keying) for target, keying in self.keyings.items()}


@dataclass(frozen=True)
class Rekey(Edit):
    """Nothing changes, and the keys are made anew."""

    def edited(self, task: Task) -> Session:
        return task.session


@dataclass(frozen=True)
class FindLoop(Request[slice]):
    actor: str
    span: slice

    def run(self, task: Task) -> slice:
        from takewright.editing.feet import solved_part
        from takewright.retargeting.clips import find_loop

        solved = task.session.solved(self.actor)
        span = solved_part(solved, self.span)
        start, stop = find_loop(solved.motion(span))
        return slice(span.start + start, span.start + stop)


@dataclass(frozen=True)
class ExportBvh(Request[None]):
    path: str
    actor: str

    def run(self, task: Task) -> None:
        from takewright.exporting import write_bvh

        write_bvh(self.path, task.session.solved(self.actor).motion())
        task.summary = f"Wrote {self.path}"
