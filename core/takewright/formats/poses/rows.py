"""A text table of numbers under an optional row of headings, as poses and camera tracks are saved."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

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
_TIME = re.compile(r"(tracking)?(t|time|times|timestamp|timestamps)(?P<unit>s|sec|seconds|ms|us|ns)?")
_SECONDS = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9}


@dataclass(frozen=True)
class Table:
    headings: list[str]  # empty if it has none
    width: int
    separator: str
    lines: Iterator[Line]

    def rows(self) -> Iterator[tuple[Line, list[str]]]:
        """A last row that was cut short is left out, with a warning."""
        for count, line in enumerate(self.lines, 1):
            if _REMARK.match(line.text):
                continue
            check_count(count * self.width, MAX_CELLS, "cells")
            cells = split(line, self.separator)
            if len(cells) < self.width and not line.is_ended:
                warnings.warn(f"the table is cut short in line {line.number}, which is left out", stacklevel=2)
            elif len(cells) < self.width or any(cells[self.width :]):
                raise line.fault(f"it has {len(_trimmed(cells))} cells, and the table has {self.width} columns")
            else:
                yield line, cells

    def numbers(self, columns: Sequence[int], labels: Sequence[int] = ()) -> Array:
        """(rows, columns + labels). Each text in the columns `labels` gets a number of its own."""
        reader = NumberReader()
        codes: dict[str, int] = {}
        rows = (
            reader.read(line, [cells[column] for column in columns])
            + [codes.setdefault(cells[column], len(codes)) for column in labels]
            for line, cells in self.rows()
        )
        return np.fromiter(rows, np.dtype((float, (len(columns) + len(labels),))))


def find_table(lines: Iterator[Line], are_headings: Callable[[list[str]], bool], narrowest: int) -> Table:
    """It starts at the first row of headings, or of at least `narrowest` numbers. Titles above it are skipped."""
    for line in islice(lines, MOST_HEADER_ROWS):
        bare = line._replace(text=line.text.removeprefix("#"))
        separator = separator_in(bare.text)
        cells = _trimmed(split(bare, separator))
        if are_headings(cells):
            return Table([tidy_name(cell) for cell in cells], len(cells), separator, lines)
        if bare == line and sum(not cell or bool(_NUMBER.fullmatch(cell)) for cell in cells) >= narrowest:
            return Table([], len(cells), separator, chain([line], lines))
    raise TakewrightError(f"no row holds headings that are known, or {narrowest} numbers: is it a UTF-8 table?")


def separator_in(text: str) -> str:
    """A space stands for any run of blanks."""
    for mark in ";|":
        if mark in text:
            return mark
    is_spaced = re.search(r"\d +[-+]?\d", text)
    if "\t" in text:
        return " " if is_spaced else "\t"
    return " " if "," not in text or (is_spaced and not re.search(r"[a-df-z]{4}", text)) else ","


def split(line: Line, separator: str) -> list[str]:
    return line.text.split() if separator == " " else [cell.strip() for cell in line.cells(separator)]


def plain(heading: str) -> str:
    return re.sub(r"[^a-z0-9]", "", heading.lower())


def time_column(headings: Sequence[str]) -> tuple[int, float | None] | None:
    """Its index, and the seconds to one of its units if the heading says."""
    for column, heading in enumerate(headings):
        if match := _TIME.fullmatch(plain(heading)):
            return column, _SECONDS.get(match["unit"], 1) if match["unit"] else None
    return None


def in_seconds(times: Array, unit: float | None = None) -> Array:
    """Times since 1970 show by their size whether they count seconds, or thousandths, millionths or billionths."""
    if unit is None:
        size = np.abs(times[np.isfinite(times)]).max(initial=0)
        unit = next((share for share in _SECONDS.values() if 1e8 < size * share < 1e11), 1)
    return times * unit


def rotations_of(quaternions: Array) -> Array:
    """From (poses, ..., 4) as w, x, y, z. Some trackers write zeros while they are lost, which give NaN."""
    sizes = length(quaternions.clip(-9, 9))
    if len(odd := np.argwhere((np.abs(sizes - 1) > 0.05) & (sizes > 0))):
        raise TakewrightError(f"the rotation of pose {odd[0, 0] + 1} is not a unit quaternion")
    return from_quaternion_parts(*np.moveaxis(quaternions / np.where(sizes > 0, sizes, np.nan)[..., None], -1, 0))


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]
