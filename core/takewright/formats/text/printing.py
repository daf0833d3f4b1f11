"""Prints a large table of numbers by looking up groups of digits, several times faster than `%f` does."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from takewright.arrays import Array

LARGEST = 1e12  # with four decimals; with eight, 10,000 times less
_FRACTION = 10_000  # four decimals
_CHUNK_NUMBERS = 30_000  # small enough to stay in the processor's cache


def encode_rows(table: Array, separator: str = " ", is_fine: bool = False) -> Iterator[bytes]:
    """Pieces of ASCII text, a line for each row. Numbers have four decimals, or up to eight if fine; NaN is blank."""
    step = max(_CHUNK_NUMBERS // table.shape[1], 1)
    for start in range(0, len(table), step):
        yield _encode(np.ascontiguousarray(table[start : start + step]), separator, is_fine)


def _encode(table: Array, separator: str, is_fine: bool) -> bytes:
    """Each number is laid out in four-byte cells (sign, groups of digits, decimals), whose blanks are then dropped."""
    signs, units, thousands, decimals, last_decimals = _cell_tables(separator)
    blank = np.isnan(table)
    has_blanks = blank.any()
    steps = np.rint((np.where(blank, 0, table) if has_blanks else table) * _FRACTION ** (1 + is_fine)).astype(np.int64)
    magnitude = np.abs(steps)
    fractions = []
    for texts in [last_decimals] * is_fine + [decimals]:
        higher = magnitude // _FRACTION
        fractions.append(texts[magnitude - higher * _FRACTION])
        magnitude = higher
    whole = magnitude
    groups = (len(str(whole.max())) + 2) // 3
    cells = np.empty((*table.shape, 1 + groups + len(fractions)), np.uint32)
    sign_index = (steps < 0).astype(np.intp)
    sign_index[:, 0] += 2
    cells[..., 0] = signs[sign_index]
    for place, fraction in enumerate(fractions, 1):
        cells[..., -place] = fraction
    for group in range(groups):
        higher = whole // 1000
        digits = whole - 1000 * np.maximum(higher - 1, 0)  # past 1000, and so zero-padded, if more digits lead
        cells[..., groups - group] = (thousands if group else units)[digits]
        whole = higher
    if has_blanks:
        cells[blank, 1:] = 0
    return cells.tobytes().translate(None, b"\0")[1:] + b"\n"


@cache
def _cell_tables(separator: str) -> tuple[Array, ...]:
    groups = [str(number) for number in range(1000)] + [f"{number:03}" for number in range(1000)]
    decimals = [f"{number:04}" for number in range(_FRACTION)]
    return (
        _cells([separator, f"{separator}-", "\n", "\n-"]),
        _cells(f"{digits}." for digits in groups),
        _cells(["", *groups[1:]]),
        _cells(decimals),
        _cells(digits.rstrip("0") for digits in decimals),
    )


def _cells(texts: Iterable[str]) -> Array:
    return np.array(list(texts), "S4").view(np.uint32)
