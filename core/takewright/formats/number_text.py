"""Prints a large table of numbers by looking up groups of digits, several times faster than `%f` does."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from takewright.arrays import Array

LARGEST = 1e12
_FRACTION = 10_000  # four decimals
_CHUNK_NUMBERS = 30_000  # small enough to stay in the processor's cache


def encode_rows(table: Array) -> Iterator[bytes]:
    """Pieces of ASCII text: a line for each row, with spaces between numbers. Magnitudes are below `LARGEST`."""
    step = max(_CHUNK_NUMBERS // table.shape[1], 1)
    for start in range(0, len(table), step):
        yield _encode(np.ascontiguousarray(table[start : start + step]))


def _encode(table: Array) -> bytes:
    """Each number is laid out in four-byte cells (sign, groups of digits, decimals), whose blanks are then dropped."""
    signs, units, thousands, decimals = _cell_tables()
    steps = np.rint(table * _FRACTION).astype(np.int64)
    magnitude = np.abs(steps)
    whole = magnitude // _FRACTION
    groups = (len(str(whole.max())) + 2) // 3
    cells = np.empty((*table.shape, groups + 2), np.uint32)
    sign_index = (steps < 0).astype(np.intp)
    sign_index[:, 0] += 2
    cells[..., 0] = signs[sign_index]
    cells[..., -1] = decimals[magnitude - whole * _FRACTION]
    for group in range(groups):
        higher = whole // 1000
        digits = whole - 1000 * np.maximum(higher - 1, 0)  # past 1000, and so zero-padded, if more digits lead
        cells[..., groups - group] = (thousands if group else units)[digits]
        whole = higher
    return cells.tobytes().translate(None, b"\0")[1:] + b"\n"


@cache
def _cell_tables() -> tuple[Array, Array, Array, Array]:
    groups = [str(number) for number in range(1000)] + [f"{number:03}" for number in range(1000)]
    return (
        _cells([" ", " -", "\n", "\n-"]),
        _cells(f"{digits}." for digits in groups),
        _cells(["", *groups[1:]]),
        _cells(f"{number:04}" for number in range(_FRACTION)),
    )


def _cells(texts: Iterable[str]) -> Array:
    return np.array(list(texts), "S4").view(np.uint32)
