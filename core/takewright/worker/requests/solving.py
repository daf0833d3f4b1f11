"""From a raw cloud to solved actors, for one take or for many files."""

import warnings
from dataclasses import dataclass

from takewright.editing.documents import Document, chosen_layout
from takewright.editing.session import Session
from takewright.errors import TakewrightError
from takewright.runtime.progress import part_of
from takewright.worker.requests.base import Edit, Request, Task

_MOST_NOTES = 5


@dataclass(frozen=True)
class Subjects:
    """What is known of who is in a take."""

    layout: Document
    count: int | None
    actors: list[str]  # the texts of their files
    trust_labels: bool = False
    recognise: bool = True
    props: tuple[str, ...] = ()  # the texts of their files


@dataclass(frozen=True)
class LabelAndSolve(Edit):
    span: slice
    subjects: Subjects
    recalibrate: bool = False
    props: bool = False

    def edited(self, task: Task) -> Session:
        from takewright.editing import solving
        from takewright.editing.figure import layout_title
        from takewright.editing.markers import relabelling
        from takewright.editing.set_up import for_labelling
        from takewright.runtime.devices import device_used
        from takewright.solving.actor import Actor

        span, layout = self.span, chosen_layout(self.subjects.layout)
        known = [Actor.from_json(text) for text in self.subjects.actors]
        session, unrenamed = for_labelling(task.session, known)
        session = relabelling.labelled(
            session,
            span,
            layout,
            self.subjects.count,
            unrenamed,
            part_of(task.progress, 0, 0.5),
            trust_labels=self.subjects.trust_labels,
            recognise=self.subjects.recognise,
        )
        session = solving.solved_whole(session, span, known, self.recalibrate, part_of(task.progress, 0.5, 0.92))
        residual = sum(int(one.residuals_mm.sum()) for one in session.solves) / (session.take.columns[span] >= 0).sum()
        title = layout_title(session.take.layout)
        task.summary = f"Solved on the {device_used()}: {title}, mean residual {residual:.0f} mm"
        task.progress("Looking for props", 0.92)
        return solving.with_props(session, span, self.subjects.props, find=self.props)


@dataclass(frozen=True)
class SolveAgain(Edit):
    span: slice

    def edited(self, task: Task) -> Session:
        from takewright.editing.feet import solved_part
        from takewright.editing.solving import resolved

        session = task.session
        for solved in session.solves:
            session = resolved(session, solved, solved_part(solved, self.span), task.progress)
        return session


@dataclass(frozen=True)
class SolveBatch(Request[None]):
    takes: list[str]
    folder: str
    subjects: Subjects
    labelled: bool = False
    lock_feet: bool = False
    units: str | None = None
    up: str | None = None
    mirrored: bool | None = None
    clean: bool = False
    overwrite: bool = False

    def run(self, task: Task) -> None:
        from takewright.auto_clean import CleanSettings
        from takewright.batch.run import solve_batch
        from takewright.solving.actor import Actor
        from takewright.workflow import Settings

        known = tuple(Actor.from_json(text) for text in self.subjects.actors)
        settings = Settings(
            chosen_layout(self.subjects.layout),
            known,
            self.subjects.count,
            units=self.units,
            up=self.up,
            lock_feet=self.lock_feet,
            clean=CleanSettings() if self.clean else None,
            mirrored=self.mirrored,
            trust_labels=self.subjects.trust_labels,
            recognise=self.subjects.recognise,
        )
        labelled = self.folder if self.labelled else None
        try:
            report = solve_batch(
                self.takes, self.folder, settings, labelled=labelled, overwrite=self.overwrite, progress=task.progress
            )
        except TakewrightError as error:
            raise TakewrightError(_for_blender(str(error))) from error
        solved = report.solved
        devices = " and the ".join(dict.fromkeys(entry["device"] for entry in solved))
        how = f" on the {devices}, of which {solved[0]['name']!r} is the poorest" if solved else ""
        task.summary = f"Solved {len(solved)} of {len(report.takes)} takes{how}. The report is {report.page}"
        faults = [f"{entry['name']!r} was not solved: {entry['error']}" for entry in report.failed]
        if doubted := [entry["name"] for entry in solved if entry.get("verdict", "good") != "good"]:
            faults.append(f"check {len(doubted)} of the solved takes, {doubted[0]!r} first: see {report.page}")
        faults += dict.fromkeys(text for entry in report.takes for text in entry.get("warnings", ()))
        for fault in reversed(faults[:_MOST_NOTES]):  # the last one stays in sight
            warnings.warn(_for_blender(fault), stacklevel=1)


def _for_blender(refusal: str) -> str:
    return refusal.replace("give --overwrite", "tick Overwrite")
