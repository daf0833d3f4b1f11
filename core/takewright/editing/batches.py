"""The worker's part in Blender's two batches. Both keep their books with `Batch`, as the command line does."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from takewright.auto_clean import CleanSettings
from takewright.batch.planning import REPORT_NAME, Batch
from takewright.batch.report import Report
from takewright.batch.run import solve_batch
from takewright.editing.documents import ReadOptions, Subjects
from takewright.editing.markers.relabelling import make_settings
from takewright.editing.reviewing import describe_take
from takewright.editing.session import Session
from takewright.errors import TakewrightError
from takewright.names import is_stock_name
from takewright.runtime.progress import Progress, silent
from takewright.solving.actor import Actor
from takewright.storage.output_paths import for_each_actor

_MOST_WARNINGS = 5


def solve_files(
    takes: list[Path],
    folder: Path,
    subjects: Subjects,
    options: ReadOptions,
    *,
    labelled: bool,
    lock_feet: bool,
    clean: bool,
    overwrite: bool,
    progress: Progress = silent,
) -> str:
    """Solves marker files to BVH files, as `solve_batch` does. Returns a line for the artist."""
    steps = CleanSettings() if clean else None
    settings = replace(make_settings(subjects), lock_feet=lock_feet, clean=steps, **options)
    labelled_folder = folder if labelled else None
    try:
        report = solve_batch(takes, folder, settings, labelled=labelled_folder, overwrite=overwrite, progress=progress)
    except TakewrightError as error:
        raise TakewrightError(_reword(str(error), "Overwrite")) from error
    _warn_of_faults(report, "solved", "Overwrite")
    summary = f"Solved {len(report.solved)} of {len(report.takes)} takes"
    if report.solved:
        devices = " and the ".join(dict.fromkeys(entry["device"] for entry in report.solved))
        summary += f" on the {devices}, of which {report.solved[0]['name']!r} is the poorest"
    return f"{summary}. The report is {report.page}"


def plan_export(takes: list[Path], folder: Path, options: str, suffix: str, redo: bool) -> Batch:
    """Names the files of Export a Batch, and finds those that are still to be made. This reads every new take.

    With `redo`, every take is made again, and replaces whatever is in its way.
    """
    try:
        if redo and (folder / REPORT_NAME).is_file():
            # The character's meshes and materials may have changed, which `options` do not show.
            report = Report(folder / REPORT_NAME)
            with report.updating():
                for entry in report.solved:
                    report.add(entry | {"fingerprint": ""})
        return Batch(takes, folder, options, suffix=suffix, overwrite=redo)
    except TakewrightError as error:
        raise TakewrightError(_reword(str(error), "Replace")) from error


def describe_export(session: Session, path: Path) -> tuple[list[Path], dict[str, Any]]:
    """The path for each actor of a solved take whose results are called `path`, and its facts for the report.

    A loaded actor gives the file their name, even where the take's labels call them something else.
    """
    names = []
    for solved in session.solves:
        name = Actor.from_json(solved.calibration).name
        names.append(solved.owner if is_stock_name(name) else name)
    return for_each_actor(path, tuple(names)), describe_take(session)


def summarise_export(report: Report) -> str:
    _warn_of_faults(report, "written", "Replace")
    skipped = f", of which {report.resumed} were up to date and skipped" if report.resumed else ""
    return f"Wrote {len(report.solved)} of {len(report.takes)} takes{skipped}. The report is {report.page}"


def _warn_of_faults(report: Report, done: str, tick_box: str) -> None:
    faults = [f"{entry['name']!r} was not {done}: {entry['error']}" for entry in report.failed]
    to_check = [entry["name"] for entry in report.solved if entry.get("verdict", "good") != "good"]
    if to_check:
        faults.append(f"check {len(to_check)} of the {done} takes, {to_check[0]!r} first: see {report.page}")
    faults += dict.fromkeys(text for entry in report.takes for text in entry.get("warnings", ()))
    for fault in reversed(faults[:_MOST_WARNINGS]):  # the last one stays in sight
        warnings.warn(_reword(fault, tick_box), stacklevel=1)


def _reword(refusal: str, tick_box: str) -> str:
    """Names Blender's tick box in place of the command line's option."""
    return refusal.replace("give --overwrite", f"tick {tick_box}")
