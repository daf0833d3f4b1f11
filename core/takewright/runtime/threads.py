"""Spreads independent pieces of work over the cores. numpy and ONNX Runtime release the interpreter lock."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from takewright.arrays import Array
from takewright.runtime.memory import release_free_memory

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_LARGE_BYTES = 2**26  # arrays of this size get fresh pages, however much is free in the heap
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Our matrices are small. BLAS's own threads fight ours, and on a busy computer take 20 times as long."""
    with _blas().limit(limits=1):
        yield


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  It has a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController().select(user_api="blas")


def in_parallel(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> Iterator[Result]:
    """Results come in order. If the caller stops early, the pieces not yet begun are dropped."""
    if len(pieces) < 2 or CORES == 1:
        yield from map(work, pieces)
        return
    # A few pieces all run at once, or the last would keep one core busy and leave the others idle.
    pool = ThreadPoolExecutor(len(pieces) if len(pieces) < 2 * CORES else CORES)
    try:
        yield from pool.map(work, pieces)
    finally:
        pool.shutdown(cancel_futures=True)


def meanwhile(work: Callable[[], Result]) -> Future[Result]:
    """Starts the work on a thread of its own, to use the core that a serial stage leaves idle."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future


def by_pieces(work: Callable[[slice], Sequence[Array]], count: int, most: int = 2048) -> list[Array]:
    """The arrays that `work` gives for all `count` rows, with its temporaries no larger than `most` rows need."""
    if count <= most:
        return list(work(slice(0, count)))
    wholes: list[Array] = []
    allocating = Lock()

    def store(span: slice) -> None:
        parts = work(span)
        with allocating:
            if not wholes:
                wholes.extend(np.empty((count, *part.shape[1:]), part.dtype) for part in parts)
                if sum(whole.nbytes for whole in wholes) > _LARGE_BYTES:
                    release_free_memory()
        for whole, part in zip(wholes, parts, strict=True):
            whole[span] = part

    list(in_parallel(store, spans(count, most)))
    return wholes


def spans(count: int, most: int) -> list[slice]:
    """range(count) in nearly equal slices of at most `most`."""
    pieces = math.ceil(count / most)
    return [slice(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]
