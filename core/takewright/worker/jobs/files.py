"""Markers in, and markers or motion out."""

from takewright.editing.session import Session
from takewright.exporting import write_bvh, write_labelled, write_markers
from takewright.importing import cloud_from_points, read_markers
from takewright.worker.jobs.task import Task


def read(task: Task, path: str, units: str | None, up: str | None) -> Session:
    task.progress("Reading", 0)
    return Session(read_markers(path, units=units, up=up))


def adopt(task: Task, rate: float, names: list[str], units: str | None, up: str | None) -> Session:
    return Session(cloud_from_points(task.given["points"], rate, names, units=units, up=up))


def export_c3d(task: Task, path: str, repaired: bool) -> None:
    session = task.session
    if session.labels is None:
        write_markers(path, session.cloud)
    else:
        write_labelled(path, (session.repaired if repaired else session.excerpt)(session.span))
    task.summary = f"Wrote {path}"


def export_bvh(task: Task, path: str, actor: str) -> None:
    write_bvh(path, task.session.solved(actor).motion())
    task.summary = f"Wrote {path}"
