"""Runs jobs side by side, in processes on this computer or on a Dask cluster. Outcomes come as they are ready."""

import time
import warnings
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import suppress
from typing import Any

from takewright.batch.job import Job, Outcome, failure
from takewright.errors import TakewrightError
from takewright.runtime import threads
from takewright.runtime.devices import device_choice
from takewright.runtime.processes import process_pool

Finished = Generator[tuple[int, Outcome], None, None]  # each with its job's index

_CRASHED = "its worker process died, perhaps for lack of memory"
_CONNECT_SECONDS = 10
_POLL_SECONDS = 2
_MOST_WORKERS = 8  # by default, as each holds a take in memory
_WORKERLESS_SECONDS = 300  # long enough for a cluster that starts its workers on demand


def run_here(jobs: Sequence[Job], workers: int | None = None) -> Finished:
    """A crash ends the whole pool. The jobs that may have caused it then run alone, and the rest go on."""
    workers = workers or min(threads.CORES, _MOST_WORKERS)
    pending = list(range(len(jobs)))
    while pending:
        count = min(workers, len(pending))
        done = set()
        for index, outcome in _run_in_pool({index: jobs[index] for index in pending}, count):
            done.add(index)
            yield index, outcome
        pending = [index for index in pending if index not in done]
        for index in pending[:count]:
            alone = dict(_run_in_pool({index: jobs[index]}, 1))
            yield index, alone.get(index) or failure(_CRASHED)
        pending = pending[count:]


def _run_in_pool(jobs: dict[int, Job], count: int) -> Finished:
    """Stops early if a worker dies."""
    with process_pool(count) as pool, suppress(BrokenExecutor):
        futures = {pool.submit(job.outcome, device_choice()): index for index, job in jobs.items()}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
        pool.shutdown()


def run_on_cluster(jobs: Sequence[Job], scheduler: str) -> Finished:
    """Dask gives the job of a lost worker to another."""
    try:
        import distributed
    except ImportError as error:
        raise TakewrightError('a cluster needs Dask: in a checkout, run pip install ".[dask]"') from error
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TakewrightError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from error
    with client:
        futures = {client.submit(job.outcome, device_choice(), pure=False): index for index, job in enumerate(jobs)}
        while futures:
            future = _wait_for_any(client, list(futures), scheduler)
            try:
                outcome = future.result()
            except distributed.KilledWorker:
                outcome = failure(_CRASHED)
            except Exception as error:  # a lost scheduler, or a worker without Takewright
                raise TakewrightError(f"the cluster at {scheduler} failed: {error!r}") from error
            yield futures.pop(future), outcome


def _wait_for_any(client: Any, futures: list[Any], scheduler: str) -> Any:
    """Dask itself would wait for ever on a cluster with no workers."""
    staffed = polled = time.monotonic()  # when it last had workers, and was last asked
    while not (done := [future for future in futures if future.done()]):
        time.sleep(0.05)
        now = time.monotonic()
        if now - polled < _POLL_SECONDS:
            continue
        try:
            has_workers = bool(client.nthreads())
        except OSError as error:
            raise TakewrightError(f"the cluster at {scheduler} failed: {error!r}") from error
        if has_workers:
            staffed = now
        elif now - staffed > _WORKERLESS_SECONDS:
            raise TakewrightError(f"the cluster at {scheduler} has had no workers for {_WORKERLESS_SECONDS} s")
        elif staffed == polled:
            warnings.warn(f"the cluster at {scheduler} has no workers: waiting for one", stacklevel=2)
        polled = now
    return done[0]
