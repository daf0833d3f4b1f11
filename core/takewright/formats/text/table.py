"""Rows and numbers of a text table, as capture software and spreadsheets save one."""

import csv
import math
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TextIO

from takewright.errors import TakewrightError
from takewright.storage import limits

_CHUNK_BYTES = 2**20
_COUNTED_CHUNKS = 16
_NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "null", "none", "-nan(ind)", "1.#qnan", "-1.#ind"})


class Line(NamedTuple):
    number: int
    text: str
    is_ended: bool  # by a line break, which the last line of a file that was cut short lacks

    def cells(self, separator: str) -> list[str]:
        if '"' not in self.text:
            return self.text.split(separator)
        try:
            return next(csv.reader([self.text], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise self.fault(f"its quotes cannot be read ({error})") from error

    def fault(self, cause: str) -> TakewrightError:
        return TakewrightError(f"line {self.number}: {cause}")


@contextmanager
def opened_lines(path: Path) -> Iterator[Iterator[Line]]:
    """The filled lines of a file. Counting those at its start refuses a file of countless short lines at once."""
    with path.open("rb", buffering=_CHUNK_BYTES) as raw:
        head = raw.read(_CHUNK_BYTES)
        chunks = chain([head], (raw.read(_CHUNK_BYTES) for _ in range(_COUNTED_CHUNKS)))
        limits.check_count(sum(chunk.count(b"\n") for chunk in chunks), limits.MAX_LINES, "lines")
        raw.seek(len(BOM_UTF8) if head.startswith(BOM_UTF8) else 0)
        # Looking for lone carriage returns as well takes twice as long, and only old Macs write those.
        newline = None if re.search(b"\r[^\n]", head) else "\n"
        # A header often holds a Windows path in a local code page, and nothing is read from it.
        with TextIOWrapper(raw, "utf-8", "replace", newline) as file:
            yield _filled_lines(file)


def _filled_lines(file: TextIO) -> Iterator[Line]:
    """The lines that hold more than separators."""
    texts = iter(partial(file.readline, limits.MAX_LINE_LENGTH + 2), "")
    for number, text in enumerate(texts, 1):
        limits.check_count(number, limits.MAX_LINES, "lines")
        line = Line(number, text.rstrip("\r\n"), text.endswith(("\r", "\n")))
        if len(line.text) > limits.MAX_LINE_LENGTH:
            raise line.fault(f"it is over the limit of {limits.MAX_LINE_LENGTH:,} characters")
        if line.text.lstrip(' \t,;"\xa0\x1a'):
            yield line


@dataclass
class NumberReader:
    """Reads decimal points or decimal commas, but not both: in a table with both, 1,234 could be either number."""

    decimal_mark: str = ""

    def read(self, line: Line, cells: Sequence[str]) -> list[float]:
        """NaN for a cell with no value."""
        joined = "\n".join(cells)
        for mark in ".,":
            if mark not in joined:
                continue
            if self.decimal_mark not in ("", mark):
                cell = next(cell for cell in cells if mark in cell)
                raise line.fault(
                    f"{_shown(cell)} has {mark!r} in a table whose decimal mark is {self.decimal_mark!r}: "
                    "save it with one decimal mark and no thousands separators"
                )
            self.decimal_mark = mark
        try:
            plain = joined.replace(",", ".").split("\n") if "," in joined else cells
            return [float(cell) if cell else math.nan for cell in plain]
        except ValueError:
            return [_number(line, cell) for cell in cells]


def _number(line: Line, cell: str) -> float:
    if cell.strip().lower() in _NO_VALUE:
        return math.nan
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise line.fault(f"{_shown(cell)} is not a number") from None


def _shown(cell: str) -> str:
    return repr(cell.strip()[:30])
