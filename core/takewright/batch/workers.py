"""Runs jobs side by side, in processes on this computer or on a Dask cluster. Outcomes come as they are ready."""

import os
import sys
import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any

from takewright.batch.job import Job, Outcome, failure
from takewright.errors import TakewrightError
from takewright.runtime import threads
from takewright.runtime.devices import device_choice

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
    from loky import ProcessPoolExecutor

    lifeline, held = Pipe(duplex=False)
    with _inherited_import_path():
        cores = max(threads.CORES // count, 1)
        pool = ProcessPoolExecutor(count, initializer=_start_worker, initargs=(cores, lifeline))
    try:
        with _inherited_import_path():
            futures = {pool.submit(job.outcome, device_choice()): index for index, job in jobs.items()}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
        pool.shutdown()
    except BrokenExecutor:
        pass
    finally:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Failed to kill")  # on Windows, loky tries to kill those that have ended
            held.close()
            pool.shutdown()
        lifeline.close()


@contextmanager
def _inherited_import_path() -> Iterator[None]:
    """Blender adds an extension's packages to `sys.path` as it runs, so a fresh Python would not even find loky."""
    before = os.environ.get("PYTHONPATH")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    try:
        yield
    finally:
        if before is None:
            del os.environ["PYTHONPATH"]
        else:
            os.environ["PYTHONPATH"] = before


def _start_worker(cores: int, lifeline: Connection) -> None:
    def end_with_the_batch() -> None:
        try:
            lifeline.poll(None)  # returns when the other end closes, even if its process was killed
        finally:
            os._exit(0)

    threads.CORES = cores
    Thread(target=end_with_the_batch, daemon=True).start()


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
