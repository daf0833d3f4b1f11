"""The worker's part in Blender's batch, which keeps its books with `Batch`, as the command line does."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from takewright.auto_clean import CleanSettings
from takewright.batch.job import name_results
from takewright.batch.planning import REPORT_NAME, Batch, PlannedTake
from takewright.batch.report import Report
from takewright.batch.run import solve_batch
from takewright.editing.documents import ReadOptions, Subjects
from takewright.editing.markers.relabelling import make_settings
from takewright.editing.reviewing import describe_take
from takewright.editing.session import Session
from takewright.exporting import Output, encode_labelled
from takewright.runtime.progress import Progress, silent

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
) -> Report:
    """Solves marker files to BVH files, as `solve_batch` does."""
    steps = CleanSettings() if clean else None
    settings = replace(make_settings(subjects), lock_feet=lock_feet, clean=steps, **options)
    labelled_folder = folder if labelled else None
    return solve_batch(takes, folder, settings, labelled=labelled_folder, overwrite=overwrite, progress=progress)


def plan_export(takes: list[Path], folder: Path, options: str, suffix: str, *, labelled: bool, redo: bool) -> Batch:
    """Names the files of a character's batch, and finds those that are still to be made. This reads every new take.

    With `redo`, every take is made again, and replaces whatever is in its way.
    """
    if redo and (folder / REPORT_NAME).is_file():
        # The character's meshes and materials may have changed, which `options` do not show.
        report = Report(folder / REPORT_NAME)
        with report.updating():
            for entry in report.solved:
                report.add(entry | {"fingerprint": ""})
    return Batch(takes, folder, options, suffix=suffix, labelled=folder if labelled else None, overwrite=redo)


def describe_export(
    session: Session, planned: PlannedTake, subjects: Subjects
) -> tuple[list[Path], dict[Path, bytes], dict[str, Any]]:
    """Of a solved take: the path for each actor's file, its labelled file if that is wanted, and its facts."""
    paths = name_results(planned.result, session.take, make_settings(subjects).actors)
    files = {}
    if planned.labelled:
        markers = session.tracks(session.span) if session.repairs else session.take
        files[planned.labelled] = encode_labelled(markers, planned.labelled, Output())
    return paths, files, describe_take(session)


def summarise(report: Report) -> str:
    """A line for the artist. What went wrong comes as warnings."""
    faults = [f"{entry['name']!r} was not solved: {entry['error']}" for entry in report.failed]
    to_check = [entry["name"] for entry in report.solved if entry.get("verdict", "good") != "good"]
    if to_check:
        faults.append(f"check {len(to_check)} of the solved takes, {to_check[0]!r} first: press Open Report")
    faults += dict.fromkeys(text for entry in report.takes for text in entry.get("warnings", ()))
    for fault in reversed(faults[:_MOST_WARNINGS]):  # the last one stays in sight
        warnings.warn(fault, stacklevel=1)

    summary = f"Solved {len(report.solved)} of {len(report.takes)} takes"
    if report.solved:
        summary += " on the " + " and the ".join(dict.fromkeys(entry["device"] for entry in report.solved))
    if report.resumed:
        summary += f", of which {report.resumed} were up to date and skipped"
    return f"{summary}. The report is {report.page}"
