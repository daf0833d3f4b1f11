"""A pool of processes that never outlives its owner, and needs no `__main__` guard in the owner's script."""

import os
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from threading import Thread

from takewright.runtime import threads


@contextmanager
def process_pool(count: int, cores: int | None = None) -> Iterator[Executor]:
    """Each process uses so many `cores`, or else an equal share. Work that is unfinished at the end is abandoned."""
    from loky import ProcessPoolExecutor

    lifeline, held = Pipe(duplex=False)
    cores = cores or max(threads.CORES // count, 1)
    with _inherited_import_path():
        pool = ProcessPoolExecutor(count, initializer=_start_worker, initargs=(cores, lifeline))
    try:
        with _inherited_import_path():
            pool.submit(int)  # the first job starts all the processes
        yield pool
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
    def end_with_the_owner() -> None:
        try:
            lifeline.poll(None)  # returns when the other end closes, even if its process was killed
        finally:
            os._exit(0)

    threads.CORES = cores
    Thread(target=end_with_the_owner, daemon=True).start()
