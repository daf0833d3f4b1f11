"""Layouts and actors. Those that are to be kept are answered as a name and the text of their file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from takewright.body.layout import Layout, load_layout
from takewright.editing.documents import chosen_layout, from_text, to_text
from takewright.editing.figure import mannequin
from takewright.errors import TakewrightError
from takewright.labelling.naming.learning import learn_layout
from takewright.solving.actor import Actor, load_actor
from takewright.takes import MarkerCloud
from takewright.worker.jobs.task import Task


def learn(task: Task, name: str) -> dict[str, str]:
    """From the take's labels, or else from the names that it came with."""
    session, cloud = task.session, task.session.cloud
    if session.labels:
        cloud = MarkerCloud(session.take.points, cloud.rate, session.take.names)
    return _document(learn_layout([cloud], name))


def open_layout(task: Task, path: str) -> dict[str, str]:
    return _document(load_layout(Path(path)))


def save_layout(task: Task, path: str, layout: dict[str, str]) -> None:
    _layout_in_use(task, layout).save(path)
    task.summary = f"Wrote {path}"


def show_layout(task: Task, layout: dict[str, str]) -> dict[str, Any]:
    shown = _layout_in_use(task, layout)
    task.arrays = mannequin(shown)
    return {"name": shown.name, "markers": shown.names}


def open_actor(task: Task, path: str) -> dict[str, str]:
    actor = load_actor(path)
    return _document(replace(actor, name=actor.name or Path(path).stem))


def save_actor(task: Task, path: str, actor: str) -> dict[str, str]:
    named = replace(from_text(task.session.solved(actor).calibration, load_actor), name=Path(path).stem)
    named.save(path)
    task.summary = f"Wrote {path}"
    return _document(named)


def _document(kept: Actor | Layout) -> dict[str, str]:
    return {"name": kept.name, "text": to_text(kept)}


def _layout_in_use(task: Task, choice: dict[str, str]) -> Layout:
    layout = chosen_layout(choice) or (task.held.take.layout if task.held and task.held.labels else None)
    if layout is None:
        raise TakewrightError("choose a layout first, or run Label & Solve to find one")
    return layout
