"""Many files at once."""

import warnings
from typing import Any

from takewright.batch.report import Report
from takewright.batch.run import solve_batch
from takewright.batch.settings import Settings
from takewright.editing.documents import chosen_layout, from_text
from takewright.solving.actor import load_actor
from takewright.worker.jobs.task import Task

_MOST_NOTES = 5


def solve(
    task: Task,
    takes: list[str],
    folder: str,
    labelled: bool,
    layout: dict[str, str],
    actors: int | None,
    cast: list[str],
    **others: Any,
) -> None:
    settings = Settings(chosen_layout(layout), tuple(from_text(text, load_actor) for text in cast), actors, **others)
    report = solve_batch(takes, folder, settings, labelled=folder if labelled else None, progress=task.progress)
    task.summary = _summary(report)
    faults = [f"{entry['name']!r} was not solved: {entry['error']}" for entry in report.failed]
    faults += dict.fromkeys(text for entry in report.takes for text in entry.get("warnings", ()))
    for fault in reversed(faults[:_MOST_NOTES]):  # the last one stays in sight
        warnings.warn(fault, stacklevel=1)


def _summary(report: Report) -> str:
    solved = report.solved
    devices = " and the ".join(dict.fromkeys(entry["device"] for entry in solved))
    how = f" on the {devices}, of which {solved[0]['name']!r} is the poorest" if solved else ""
    return f"Solved {len(solved)} of {len(report.takes)} takes{how}. The report is {report.path}"
