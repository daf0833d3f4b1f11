"""A text table of numbers under an optional row of headings, as poses and camera tracks are saved."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from takewright.arrays import Array, length
from takewright.errors import TakewrightError
from takewright.formats.poses.pose_limits import MAX_CELLS
from takewright.formats.text.marker_table import MOST_HEADER_ROWS
from takewright.formats.text.table import Line, NumberReader
from takewright.maths.rotations import from_quaternion_parts
from takewright.names import tidy_name
from takewright.storage.limits import check_count

_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_REMARK = re.compile(r'[" ]*#(?![A-Z/0]+[!?]|N/A)')  # but not a spreadsheet's error, such as #DIV/0!
_TIME = re.compile(r"(tracking|delta|elapsed)?(t|time|times|timestamp|timestamps)(?P<unit>s|sec|seconds|ms|us|ns)?")
_SECONDS = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_FLAGS = {"true": "1", "True": "1", "TRUE": "1", "false": "0", "False": "0", "FALSE": "0"}
_FILETIMES = 1.2e17, 1.5e17  # Windows counts 100 ns from 1601, so these are the years 1981 and 2076
_FRAME_STEPS = 0.002, 0.5  # seconds from one pose to the next


class TimeColumn(NamedTuple):
    column: int
    unit: float | None  # the seconds to one of its units, if the heading says
    may_be_steps: bool  # its heading says "delta", which some loggers also call the time since the start

    def to_seconds(self, times: Array) -> Array:
        """Where neither the heading nor their size tells the unit, the usual step between them does."""
        steps = np.diff(times[np.isfinite(times)])
        if self.may_be_steps and len(steps) and not (np.median(steps) > 0 and steps.min() >= 0):
            times = np.cumsum(times)
            steps = np.diff(times)
        unit = self.unit or _find_epoch_unit(times)
        if unit is None and (steps > 0).any():
            step = np.median(steps[steps > 0])
            unit = next((unit for unit in _SECONDS.values() if _FRAME_STEPS[0] < step * unit < _FRAME_STEPS[1]), 1)
        return times * (unit or 1)


@dataclass(frozen=True)
class NumberTable:
    headings: list[str]  # empty if it has none
    width: int
    separator: str
    lines: Iterator[Line]

    @property
    def keys(self) -> list[str]:
        return [to_key(heading) for heading in self.headings]

    def find(self, wanted: Sequence[str]) -> list[int]:
        """The columns of those `wanted` keys that the table has, in that order."""
        keys = self.keys
        return [keys.index(key) for key in wanted if key in keys]

    def find_time(self) -> TimeColumn | None:
        for column, key in enumerate(self.keys):
            match = _TIME.fullmatch(key)
            if match:
                return TimeColumn(column, _SECONDS.get(match["unit"], 1) if match["unit"] else None, "delta" in key)
        return None

    def rows(self) -> Iterator[tuple[Line, list[str]]]:
        """A last row that was cut short is left out, with a warning."""
        for count, line in enumerate(self.lines, 1):
            if _REMARK.match(line.text):
                continue
            check_count(count * self.width, MAX_CELLS, "cells")
            cells = _split(line, self.separator)
            if len(cells) < self.width and not line.is_ended:
                warnings.warn(f"the table is cut short in line {line.number}, which is left out", stacklevel=2)
            elif len(cells) < self.width or any(cells[self.width :]):
                raise line.fault(f"it has {len(_trim(cells))} cells, and the table has {self.width} columns")
            else:
                yield line, cells

    def read(self, columns: Sequence[int], labels: Sequence[int] = ()) -> Array:
        """(rows, columns + labels). Each text in the columns `labels` gets a number of its own."""
        reader = NumberReader()
        codes: dict[str, int] = {}
        rows = (
            reader.read(line, [_FLAGS.get(cells[column], cells[column]) for column in columns])
            + [codes.setdefault(cells[column], len(codes)) for column in labels]
            for line, cells in self.rows()
        )
        return np.fromiter(rows, np.dtype((float, (len(columns) + len(labels),))))


def find_table(lines: Iterator[Line], are_headings: Callable[[list[str]], bool], narrowest: int) -> NumberTable:
    """It starts at the first row of headings, or of at least `narrowest` numbers. Titles above it are skipped."""
    for line in islice(lines, MOST_HEADER_ROWS):
        bare = line._replace(text=line.text.removeprefix("#"))
        separator = _guess_separator(bare.text)
        cells = _trim(_split(bare, separator))
        if are_headings(cells):
            return NumberTable([tidy_name(cell) for cell in cells], len(cells), separator, lines)
        numeric = [cell for cell in cells if not cell or _NUMBER.fullmatch(cell)]
        if bare == line and len(numeric) >= narrowest:
            return NumberTable([], len(cells), separator, chain([line], lines))
    raise TakewrightError(f"no row holds headings that are known, or {narrowest} numbers: is it a UTF-8 table?")


def _guess_separator(text: str) -> str:
    """A space stands for any run of blanks."""
    for mark in ";|":
        if mark in text:
            return mark
    is_spaced = re.search(r"\d +[-+]?\d", text)
    if "\t" in text:
        return " " if is_spaced else "\t"
    has_decimal_commas = is_spaced and not re.search(r"[a-df-z]{4}", text)
    return "," if "," in text and not has_decimal_commas else " "


def _split(line: Line, separator: str) -> list[str]:
    return line.text.split() if separator == " " else [cell.strip() for cell in line.cells(separator)]


def to_key(heading: str) -> str:
    """Only its letters and digits, in lower case."""
    return re.sub(r"[^a-z0-9]", "", heading.lower())


def to_seconds(times: Array) -> Array:
    return times * (_find_epoch_unit(times) or 1)


def _find_epoch_unit(times: Array) -> float | None:
    """Dates show by their size whether they count seconds, thousandths, millionths or billionths, or are FILETIME."""
    size = np.abs(times[np.isfinite(times)]).max(initial=0)
    if _FILETIMES[0] < size < _FILETIMES[1]:
        return 1e-7
    return next((unit for unit in (1, *_SECONDS.values()) if 1e8 < size * unit < 1e11), None)


def to_rotations(quaternions: Array) -> Array:
    """From (poses, ..., 4) as w, x, y, z. Some trackers write zeros while they are lost, which give NaN."""
    sizes = length(quaternions.clip(-9, 9))
    odd = np.argwhere((np.abs(sizes - 1) > 0.05) & (sizes > 0))
    if len(odd):
        raise TakewrightError(f"the rotation of pose {odd[0, 0] + 1} is not a unit quaternion")
    normalised = quaternions / np.where(sizes > 0, sizes, np.nan)[..., None]
    return from_quaternion_parts(*np.moveaxis(normalised, -1, 0))


def split_matrices(matrices: Array) -> tuple[Array, Array]:
    """The rotations and the positions in (..., 4, 4), whose last row, or else last column, is 0, 0, 0, 1."""
    if np.nan_to_num(matrices[..., 3, :3]).any() and not np.nan_to_num(matrices[..., :3, 3]).any():
        matrices = matrices.swapaxes(-1, -2)
    is_lost = ~matrices[..., :3, :3].any((-1, -2), keepdims=True)
    return np.where(is_lost, np.nan, matrices[..., :3, :3]), matrices[..., :3, 3]


def _trim(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]
