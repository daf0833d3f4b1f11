"""The rows of frames that every text format has under its header."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.text.table import Line, NumberReader
from takewright.storage import limits

_BATCH_LINES = 256


@dataclass(frozen=True)
class Columns:
    """Where the numbers lie in a row."""

    separator: str
    starts: list[int]  # the cell of each point's X, which Y and Z follow
    width: int  # cells that the header accounts for
    frame: int | None = None  # the cell of the frame number
    time: int | None = None
    is_open_ended: bool = False  # further cells hold points with no name
    seconds: float = 1.0  # in one unit of the time

    @cached_property
    def clocks(self) -> list[int]:
        return [cell for cell in (self.frame, self.time) if cell is not None]

    @cached_property
    def picked(self) -> list[int]:
        return [*self.clocks, *(start + axis for start in self.starts for axis in range(3))]


@dataclass(frozen=True, eq=False)
class FrameRows:
    line_numbers: list[int]
    frames: Array | None  # their numbers
    times: Array | None  # seconds
    points: Array  # (frames, points, 3) as written
    timecode: str
    is_cut: bool  # inside a row, which is left out


def read_rows(lines: Iterator[Line], columns: Columns, stated: int) -> FrameRows:
    """`stated` is the number of frames that the header promises, or 0."""
    numbers = NumberReader()
    lead = len(columns.clocks)  # the cells of a table's row before its points
    widest = len(columns.picked)
    characters = 0
    timecode = ""
    is_cut = False
    line_numbers: list[int] = []
    tables: list[Array] = []
    earlier: list[Line] = []
    while batch := list(islice(lines, _BATCH_LINES)):
        frames = len(line_numbers) + len(batch)
        last = batch[-1]
        if not last.is_ended and (frames < stated or not _is_whole(last, earlier + batch[:-1], columns)):
            is_cut = True
            batch.pop()
            if not batch:
                break
        characters += sum(len(line.text) for line in batch)
        _check_size(frames, widest - lead, characters)
        if not tables:
            timecode = _find_timecode(batch[0])
        tables.append(_read_batch(batch, columns, numbers))
        line_numbers += [line.number for line in batch]
        widest = max(widest, tables[-1].shape[1])
        earlier = batch
    _check_size(len(line_numbers), widest - lead, characters)
    clocks, points = _join_tables(tables, lead, widest)
    frame_numbers = None if columns.frame is None else clocks[:, 0]
    times = None if columns.time is None else clocks[:, -1] * columns.seconds
    return FrameRows(line_numbers, frame_numbers, times, points, timecode, is_cut)


def _join_tables(tables: list[Array], lead: int, widest: int) -> tuple[Array, Array]:
    """The clocks (frames, lead) and the points (frames, points, 3). A narrower table's last points are unseen."""
    frames = sum(map(len, tables))
    count = math.ceil((widest - lead) / 3)
    clocks = np.empty((frames, lead))
    points = np.full((frames, 3 * count), np.nan)
    for start, table in zip(range(0, frames, _BATCH_LINES), tables, strict=True):
        rows = slice(start, start + len(table))
        clocks[rows] = table[:, :lead]
        points[rows, : table.shape[1] - lead] = table[:, lead:]
    return clocks, points.reshape(frames, count, 3)


def partial_points(points: Array) -> Array:
    """Which of the samples (..., 3) have one or two coordinates. Zeros beside blanks are only a gap."""
    x, y, z = np.moveaxis(np.isnan(points), -1, 0)
    partial = (x != y) | (y != z)
    partial[partial] = np.nan_to_num(points[partial]).any(-1)
    return partial


def _check_size(frames: int, cells: int, characters: int) -> None:
    limits.check_shape(frames, math.ceil(cells / 3))
    limits.check_filled(frames * cells, characters)


def _read_batch(batch: list[Line], columns: Columns, numbers: NumberReader) -> Array:
    """The picked cells of each line, and any beyond the header's width."""
    separator = columns.separator
    texts = [line.text.rstrip(separator + " ") for line in batch]
    counts = [text.count(separator) + 1 for text in texts]
    width = max(columns.width, *counts)
    limits.check_shape(1, (width - columns.width) // 3)
    first = _read_row(batch[0], columns, numbers)  # settles the decimal mark
    if width == columns.width or columns.is_open_ended:
        padded = [text + separator * (width - count) for text, count in zip(texts, counts, strict=True)]
        table = numbers.read_plain(padded, separator, [*columns.picked, *range(columns.width, width)])
        if table is not None:
            return table
    rows = [first, *(_read_row(line, columns, numbers) for line in batch[1:])]
    table = np.full((len(rows), max(map(len, rows))), np.nan)
    for frame, row in enumerate(rows):
        table[frame, : len(row)] = row
    return table


def _read_row(line: Line, columns: Columns, numbers: NumberReader) -> list[float]:
    cells = line.cells(columns.separator)
    beyond = cells[columns.width :]
    while beyond and not beyond[-1].strip():
        beyond.pop()
    if beyond and not columns.is_open_ended:
        raise line.fault(f"it has {columns.width + len(beyond)} cells, and the header accounts for {columns.width}")
    cells += [""] * (columns.width - len(cells))
    return numbers.read(line, [cells[cell] for cell in columns.picked] + beyond)


def _is_whole(last: Line, earlier: list[Line], columns: Columns) -> bool:
    """Whether a last row with no line break looks like the rows before it."""
    try:
        row = _read_row(last, columns, NumberReader())[len(columns.clocks) :]
        cells = last.cells(columns.separator)
        before = [line.cells(columns.separator) for line in earlier]
    except TakewrightError:
        return False
    points = np.array(row + [np.nan] * (-len(row) % 3)).reshape(-1, 3)
    if len(cells) < min([columns.width, *map(len, before)]) or partial_points(points).any():
        return False
    # Where every number has as many decimals, one with fewer was cut.
    neighbours = [cell for line in (*before[-3:], cells[:-1]) for cell in line[len(columns.clocks) + 1 :]]
    usual = set(map(_count_decimals, neighbours)) - {None}
    final = _count_decimals(cells[-1])
    return len(usual) != 1 or final is None or final in usual


def _count_decimals(cell: str) -> int | None:
    number = re.fullmatch(r"-?\d+[.,]?(\d*)", cell.strip()[:40])
    return len(number[1]) if number else None


def _find_timecode(line: Line) -> str:
    found = re.search(r"\b(\d\d:\d\d:\d\d[:;]\d\d\d?)\b(?:[.:](\d{1,3})\b)?", line.text, re.ASCII)
    if not found:
        return ""
    subframe = int(found[2] or 0)
    return f"{found[1]}.{subframe}" if subframe else found[1]
