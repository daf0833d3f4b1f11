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
    if has_blanks:
        table = np.where(blank, 0, table)
    fraction_texts = [last_decimals, decimals] if is_fine else [decimals]  # for each four decimals, from the right
    steps = np.rint(table * _FRACTION ** len(fraction_texts)).astype(np.int64)
    whole = np.abs(steps)
    fractions = []
    for texts in fraction_texts:
        higher = whole // _FRACTION
        fractions.append(texts[whole - higher * _FRACTION])
        whole = higher
    groups = (len(str(whole.max())) + 2) // 3  # of three digits before the point
    cells = np.empty((*table.shape, 1 + groups + len(fractions)), np.uint32)
    sign_index = (steps < 0).astype(np.intp)
    sign_index[:, 0] += 2  # a row's first number follows a line break, not a separator
    cells[..., 0] = signs[sign_index]
    for from_the_right, fraction in enumerate(fractions, 1):
        cells[..., -from_the_right] = fraction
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
