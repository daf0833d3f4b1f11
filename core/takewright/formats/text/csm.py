"""Reads the marker files of 3ds Max's Character Studio, whose header is a series of $Keywords with their values."""

import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from takewright.errors import TakewrightError
from takewright.formats.recording import Recording
from takewright.formats.text.marker_rows import Columns
from takewright.formats.text.marker_table import TableHeader, header_number, name_cells, read_table
from takewright.formats.text.table import Line, opened_lines
from takewright.storage import limits

_UNITS = "mm"  # the format has no others, so it does not say
_DROPOUT = re.compile("dropout", re.IGNORECASE)  # one word in place of a point's three numbers


def read_csm(path: Path) -> Recording:
    with opened_lines(path) as spaced:
        lines = (line._replace(text="\t".join(line.text.split())) for line in spaced)
        header = _read_header(lines)

        def number(keyword: str) -> float:
            line = header.get(keyword)
            return header_number(line, line.text.split("\t")[0]) if line else math.nan

        if "order" not in header:
            raise TakewrightError("it has no markers' names under $Order")
        names = name_cells(header["order"], "\t")
        width = 1 + 3 * len(names)
        columns = Columns("\t", list(range(1, width, 3)), width, frame=0)
        rate = number("rate") if "rate" in header else None
        frames = number("lastframe") - number("firstframe") + 1
        rows = (line._replace(text=_DROPOUT.sub("nan\tnan\tnan", line.text)) for line in lines)
        return read_table(rows, TableHeader(columns, names, rate, frames, _UNITS))


def _read_header(lines: Iterator[Line]) -> dict[str, Line]:
    """The values of each keyword that has some, in lower case. They follow it on its own line or on the next ones."""
    header: dict[str, Line] = {}
    keyword = ""
    for line in islice(lines, limits.MAX_COLUMNS):
        values = line.text
        if values.startswith("$"):
            keyword, _, values = values[1:].partition("\t")
            keyword = keyword.lower()
        if keyword == "points":
            return header
        if values:
            earlier = header.get(keyword)
            header[keyword] = line._replace(text=f"{earlier.text}\t{values}" if earlier else values)
    raise TakewrightError("no row says $Points: its header is not whole, or it is not saved as UTF-8")
