"""Solves many takes in parallel."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from takewright.batch.job import Job, Outcome
from takewright.batch.ledger import Ledger, is_same_take
from takewright.batch.page import check_page
from takewright.batch.planning import fingerprint, named_takes
from takewright.batch.report import Report
from takewright.batch.settings import Settings
from takewright.batch.workers import run_here, run_on_cluster
from takewright.errors import TakewrightError
from takewright.runtime.progress import Progress, silent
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
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Label and solve many takes. One that fails is noted in the report, and one that is up to date is skipped.

    Args:
        takes: Marker files, or folders of them.
        folder: Gets a BVH for each person in each take.
        settings: What is asked of every take.
        labelled: A folder that gets a labelled C3D for each take.
        report: By default batch-report.json in `folder`. A page for people goes beside it, ending in .html.
        inputs: Files that the settings were read from. No result may land on these, or on a take.
        overwrite: Whether to replace files that no batch wrote for the same take, or that were changed since.
        workers: How many processes; by default one to a core.
        scheduler: The address of a Dask cluster to use instead, whose workers must see the takes' paths.
        progress: Is called with the stage and the share done.
    """
    if workers is not None and workers < 1:
        raise TakewrightError(f"the number of workers must be at least 1, not {workers}")
    folder, labelled = Path(folder), Path(labelled) if labelled else None
    named_takes(takes)  # a fault in the takes is named before any folder is made
    for one in filter(None, (folder, labelled)):
        make_folder(one)
    record = Report(Path(report or folder / REPORT_NAME))
    check([(record.path, ".json"), (record.page, ".html")], inputs)
    if not overwrite:
        check_page(record.page)

    with record.updating() as ledger:
        known = {one["name"]: one["take"] for one in (*ledger.files.values(), *record.entries.values())}
        jobs = [
            Job(source, folder / f"{name}.bvh", labelled and labelled / f"{name}.c3d", settings or Settings())
            for name, source in named_takes(takes, known).items()
        ]
        targets = [(path, path.suffix) for job in jobs for path in (job.bvh, job.labelled) if path]
        check(targets, [*inputs, *(job.source for job in jobs)])
        planned = [(job, stamp) for job in jobs if not _is_done(job, stamp := fingerprint(job), record)]
        record.resumed = len(jobs) - len(planned)
        planned = [(job, stamp) for job, stamp in planned if overwrite or _has_room(job, ledger, record)]

    progress("Solving takes", 1 - len(planned) / len(jobs) if jobs else 0)
    try:
        if pending := [job for job, _ in planned]:
            with closing(run_on_cluster(pending, scheduler) if scheduler else run_here(pending, workers)) as finished:
                for count, (index, outcome) in enumerate(finished, len(jobs) - len(pending) + 1):
                    with record.updating() as ledger:
                        _store(*planned[index], outcome, ledger, record, overwrite)
                    progress("Solving takes", count / len(jobs))
    finally:  # also of a batch that is cancelled
        record.write_page()
    if record.fault:
        raise record.fault
    return record


def _is_done(job: Job, stamp: str, record: Report) -> bool:
    entry, beside = record.entries.get(job.bvh.stem, {}), record.path.parent
    files = [(beside / name).resolve() for name in entry.get("files", [])]
    return (
        entry.get("fingerprint") == stamp
        and any(file.parent == job.bvh.parent.resolve() for file in files)
        and (job.labelled is None or job.labelled.resolve() in files)
        and all(map(Path.exists, files))
    )


def _has_room(job: Job, ledger: Ledger, record: Report) -> bool:
    """Saves solving a take whose BVH could not be written."""
    try:
        ledger.check(job.bvh, job.source)
    except TakewrightError as error:
        record.add({"name": job.bvh.stem, "take": str(job.source), "error": str(error)})
        return False
    return True


def _store(job: Job, stamp: str, outcome: Outcome, ledger: Ledger, record: Report, overwrite: bool) -> None:
    name, facts = job.bvh.stem, outcome.facts
    if "error" not in facts:
        try:
            files = ledger.write(
                {Path(path): data for path, data in outcome.files.items()}, job.source, name, overwrite
            )
            facts = {"files": files, "fingerprint": stamp} | facts
        except TakewrightError as error:  # such as a file that is open in another program; the other takes go on
            facts = {"error": str(error)}
    if (holder := record.entries.get(name)) and not is_same_take(holder["take"], job.source) and "error" in facts:
        name = str(job.source)  # a batch that ran meanwhile has taken the name, and keeps its entry
    record.add({"name": name, "take": str(job.source)} | facts)
