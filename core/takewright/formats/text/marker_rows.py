"""The rows of frames that every text format has under its header."""

import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.blocks import Block, SparseTable
from takewright.formats.recording import is_gap
from takewright.formats.text.cells import Cells
from takewright.formats.text.table import Line, NumberReader
from takewright.names import is_anonymous
from takewright.runtime.threads import CORES
from takewright.storage import limits

_BATCH_LINES = 512
_BATCH_CHARACTERS = 2**22
_NEIGHBOUR_LINES = 256  # with which a last row that may be cut is compared
_MOST_THREADS = 4  # more would only wait for the one that reads the lines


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

    @cached_property
    def slots(self) -> Array:
        """Each cell's index in `picked`, or -1. The last entry stands for the cells beyond the header's width."""
        slots = np.full(self.width + 1, -1)
        slots[self.picked] = np.arange(len(self.picked))
        return slots


@dataclass(frozen=True, eq=False)
class FrameRows:
    line_numbers: list[int]
    frames: Array | None  # their numbers
    times: Array | None  # seconds
    table: SparseTable
    characters: int
    timecode: str
    is_cut: bool  # inside a row, which is left out


class RowReader:
    """Reads the lines on one thread, and parses them on others."""

    def __init__(self, columns: Columns, names: Sequence[str], computed: Collection[str], stated: int) -> None:
        """The file itself calls some of its `names` computed. `stated` is the frames that it promises, or 0."""
        self._columns = columns
        self._stated = stated
        # These may prove to be computed points. The last entry stands for the columns beyond the names.
        self._may_be_zero = np.array([name in computed or not is_anonymous(name) for name in (*names, "")])
        limits.check_source_shape(stated, len(names), int(self._may_be_zero.sum()))
        self._numbers = NumberReader()
        self._line_numbers: list[int] = []
        self._clocks = [np.empty((0, len(columns.clocks)))]
        self._characters = 0
        self._timecode = ""
        self._is_cut = False

    def read(self, lines: Iterator[Line]) -> FrameRows:
        columns = self._columns
        table = SparseTable(self._read_blocks(lines), len(columns.starts))
        clocks = np.concatenate(self._clocks)
        frames = None if columns.frame is None else clocks[:, 0]
        times = None if columns.time is None else clocks[:, -1] * columns.seconds
        return FrameRows(self._line_numbers, frames, times, table, self._characters, self._timecode, self._is_cut)

    def _read_blocks(self, lines: Iterator[Line]) -> Iterator[Block]:
        held = 0
        for clocks, block in self._parse_ahead(self._batch_lines(lines)):
            held += block.points.size
            limits.check_filled(held, self._characters)
            self._clocks.append(clocks)
            yield block

    def _parse_ahead(self, batches: Iterator[tuple[int, list[Line]]]) -> Iterator[tuple[Array, Block]]:
        threads = min(CORES, _MOST_THREADS)
        pending: deque[Future[tuple[Array, Block]]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for start, batch in batches:
                pending.append(pool.submit(self._parse, start, batch))
                # The first decimal mark holds for the table, so until one turns up the batches go one by one.
                while len(pending) > (threads if self._numbers.decimal_mark else 0):
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)

    def _batch_lines(self, lines: Iterator[Line]) -> Iterator[tuple[int, list[Line]]]:
        """Each batch of whole rows, with its first frame."""
        earlier: list[Line] = []
        while batch := _take_batch(lines, _BATCH_LINES if earlier else _BATCH_LINES // 16):
            start = len(self._line_numbers)
            frames = start + len(batch)
            last = batch[-1]
            if not last.is_ended and (
                frames < self._stated or not _is_whole(last, earlier + batch[:-1], self._columns)
            ):
                self._is_cut = True
                batch.pop()
                if not batch:
                    return
            limits.check_shape(frames, 0)
            if not start:
                self._timecode = _find_timecode(batch[0])
            self._characters += sum(len(line.text) for line in batch)
            self._line_numbers += [line.number for line in batch]
            earlier = batch
            yield start, batch

    def _parse(self, start: int, batch: list[Line]) -> tuple[Array, Block]:
        """The clocks (frames, clocks), and the points."""
        lead = len(self._columns.clocks)
        cells, slots = _pick_cells(batch, self._columns)
        values = cells.parse(self._numbers)

        # A narrow table holds the clocks, and after them only the points that have a cell in these lines.
        is_used = np.zeros(max(slots.max(initial=0) + 3, lead), bool)
        is_used[slots] = True
        used = np.unique(np.flatnonzero(is_used[lead:]) // 3)
        limits.check_source_shape(len(batch), int(used.max(initial=0)))
        limits.check_filled(3 * len(used) * len(batch), len(cells.text))
        is_used[:lead] = True
        is_used[lead + 3 * used[:, None] + np.arange(3)] = True
        table = np.full((len(batch), lead + 3 * len(used)), np.nan)
        table.ravel()[cells.rows * table.shape[1] + (np.cumsum(is_used) - 1)[slots]] = values
        points = table[:, lead:].reshape(len(batch), len(used), 3)

        partial = partial_points(points)
        if partial.any():  # the mark of cells that have slipped sideways
            row, column = np.argwhere(partial)[0]
            raise batch[row].fault(f"point {used[column] + 1} has only some of its three coordinates")
        block = Block(start, used, points, ~is_gap(points))
        return table[:, :lead].copy(), block.only(block.seen.any(0) | self._may_be_zero.take(used, mode="clip"))


def _take_batch(lines: Iterator[Line], most: int) -> list[Line]:
    batch = []
    characters = 0
    for line in lines:
        batch.append(line)
        characters += len(line.text)
        if len(batch) == most or characters > _BATCH_CHARACTERS:
            break
    return batch


def _pick_cells(batch: list[Line], columns: Columns) -> tuple[Cells, Array]:
    """The filled cells that hold a clock or a coordinate, and the index of each among a row's numbers."""
    cells = Cells.split(batch, columns.separator)
    slots = columns.slots.take(cells.columns, mode="clip")
    is_beyond = cells.columns >= columns.width
    if columns.is_open_ended:
        slots[is_beyond] = len(columns.picked) + cells.columns[is_beyond] - columns.width
    elif is_beyond.any():
        beyond = cells.only(is_beyond)
        for row, text in zip(beyond.rows, beyond.texts(), strict=True):
            if text.strip():
                _read_row(batch[row], columns, NumberReader())  # which refuses it
    is_picked = slots >= 0
    return cells.only(is_picked), slots[is_picked]


def partial_points(points: Array) -> Array:
    """Which of the samples (..., 3) have one or two coordinates. Zeros beside blanks are only a gap."""
    x, y, z = np.moveaxis(np.isnan(points), -1, 0)
    partial = (x != y) | (y != z)
    partial[partial] = np.nan_to_num(points[partial]).any(-1)
    return partial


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
        before = [line.cells(columns.separator) for line in earlier[-_NEIGHBOUR_LINES:]]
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
