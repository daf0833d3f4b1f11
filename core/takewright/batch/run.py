"""Solves many takes in parallel."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from takewright.batch.job import Job
from takewright.batch.planning import Batch
from takewright.batch.report import Report
from takewright.batch.workers import run_here, run_on_cluster
from takewright.errors import TakewrightError
from takewright.runtime.progress import Progress, silent
from takewright.workflow import Settings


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
    settings = settings or Settings()
    batch = Batch(takes, folder, asdict(settings), labelled=labelled, report=report, inputs=inputs, overwrite=overwrite)
    jobs = [Job(take.source.path, take.result, take.labelled, settings) for take in batch.pending]
    with batch:
        progress("Solving takes", batch.share_done)
        if jobs:
            with closing(run_on_cluster(jobs, scheduler) if scheduler else run_here(jobs, workers)) as finished:
                for index, outcome in finished:
                    files = {Path(path): data for path, data in outcome.files.items()}
                    batch.store(batch.pending[index], files, outcome.facts)
                    progress("Solving takes", batch.share_done)
    return batch.report
