"""From a raw cloud to solved actors."""

from dataclasses import replace

from takewright.demo.take import demo_take
from takewright.editing import solving
from takewright.editing.documents import chosen_layout, from_text
from takewright.editing.feet import solved_part
from takewright.editing.session import Session
from takewright.runtime.devices import device_used
from takewright.runtime.progress import part_of
from takewright.solving.actor import load_actor
from takewright.worker.jobs.task import Task


def demo(task: Task, seconds: float) -> Session:
    return Session(demo_take(seconds).cloud)


def label_and_solve(
    task: Task, span: slice, layout: dict[str, str], actors: int | None, cast: list[str], recalibrate: bool, props: bool
) -> Session:
    known = [from_text(text, load_actor) for text in cast]
    session = solving.labelled(task.session, span, chosen_layout(layout), actors, part_of(task.progress, 0, 0.5))
    session = solving.solved_anew(session, span, known, recalibrate, part_of(task.progress, 0.5, 0.92))
    misfit = sum(int(one.misses.sum()) for one in session.solves) / (session.take.columns[span] >= 0).sum()
    task.summary = (
        f"Solved as {session.take.layout.name} on the {device_used()}: markers {misfit:.0f} mm off on average"
    )
    task.progress("Looking for props", 0.92)
    return solving.with_props(session, span) if props else replace(session, props=())


def again(task: Task, span: slice) -> Session:
    session = task.session
    for solved in session.solves:
        session = solving.resolved(session, solved, solved_part(solved, span), task.progress)
    return session


def rekey(task: Task) -> None:
    """Nothing changes, and the keys are made anew."""
