"""Solves many takes in parallel."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from takewright.batch.job import Job, Outcome, failure
from takewright.batch.planning import fingerprint, named_takes
from takewright.batch.report import Entry, Report
from takewright.batch.settings import Settings
from takewright.batch.workers import run_here, run_on_cluster
from takewright.errors import TakewrightError
from takewright.runtime.progress import Progress, silent
from takewright.storage.files import write_whole
from takewright.storage.output_paths import check, make_folder

REPORT_NAME = "batch-report.json"


def solve_batch(
    takes: Sequence[str | Path],
    folder: str | Path,
    settings: Settings | None = None,
    *,
    labelled: str | Path | None = None,
    report: str | Path | None = None,
    inputs: Sequence[Path] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Write a BVH for each take, or each take in a folder, into `folder`, and a C3D into `labelled` if that is given.

    A take that fails is noted in the report, and one that an earlier run finished is skipped. The work is done by
    `workers` processes, or else on the Dask cluster at `scheduler`, whose workers must see the takes' paths.
    No result may land on a take, or on the other `inputs` that the settings were read from.
    """
    if workers is not None and workers < 1:
        raise TakewrightError(f"the number of workers must be at least 1, not {workers}")
    folder, labelled = Path(folder), Path(labelled) if labelled else None
    jobs = [
        Job(source, folder / f"{name}.bvh", labelled and labelled / f"{name}.c3d", settings or Settings())
        for name, source in named_takes(takes).items()
    ]
    for place in filter(None, (folder, labelled)):
        make_folder(place)
    record = Report.earlier(Path(report or folder / REPORT_NAME))
    targets = [(path, path.suffix) for job in jobs for path in (job.bvh, job.labelled) if path]
    check([*targets, (record.path, ".json")], [*inputs, *(job.source for job in jobs)])

    planned = [(job, mark) for job in jobs if not _is_done(job, mark := fingerprint(job), record)]
    pending, record.resumed = [job for job, _ in planned], len(jobs) - len(planned)
    progress("Solving takes", record.resumed / max(len(jobs), 1))
    record.save()
    if pending:
        with closing(run_on_cluster(pending, scheduler) if scheduler else run_here(pending, workers)) as finished:
            for count, (index, outcome) in enumerate(finished, record.resumed + 1):
                record.add(_stored(*planned[index], outcome, record))
                record.save()
                progress("Solving takes", count / len(jobs))
    return record


def _is_done(job: Job, mark: str, record: Report) -> bool:
    entry, beside = record.entries.get(job.bvh.stem, {}), record.path.parent
    files = [(beside / name).resolve() for name in entry.get("files", [])]
    return (
        entry.get("fingerprint") == mark
        and any(file.parent == job.bvh.parent.resolve() for file in files)
        and (job.labelled is None or job.labelled.resolve() in files)
        and all(map(Path.exists, files))
    )


def _stored(job: Job, mark: str, outcome: Outcome, record: Report) -> Entry:
    names = [Path(os.path.relpath(path, record.path.parent)).as_posix() for path in outcome.files]
    entry = {"name": job.bvh.stem, "take": str(job.source)}
    others = (other for name, other in record.entries.items() if name != entry["name"])
    if rival := next((other for other in others if set(names) & set(other.get("files", []))), None):
        outcome = failure(f"one of its results would have the name of one of {rival['take']}")
    if "error" in outcome.facts:
        return entry | outcome.facts
    write_whole(outcome.files)
    return entry | {"files": names, "fingerprint": mark} | outcome.facts
