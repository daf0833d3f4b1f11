"""Reads a plain table with one row of headings, such as LFHD_X or "LFHD (x)", as scripts and spreadsheets write it."""

import math
import re
from collections.abc import Iterator

from takewright.formats.recording import UNITS, Recording, units_named
from takewright.formats.text.marker_rows import Columns
from takewright.formats.text.marker_table import TableHeader, name_cells, point_starts, read_table
from takewright.formats.text.table import Line

_UNITS = rf"(?: ?[(\[_](?P<units>{'|'.join(UNITS.values())})[)\]]?)?"
_HEADING_END = re.compile(rf"[ _.:(\[-](?P<axis>[xyz])[)\]]?{_UNITS}$", re.IGNORECASE)

_FRAME = re.compile(r"frames?[ _]?(#|number|no\.?|index)?", re.IGNORECASE)
_TIME = re.compile(r"(t|time|timestamp|seconds)[ _]?[(\[]?(s|sec|seconds|ms)?[)\]]?", re.IGNORECASE)


def find_heading_separator(line: Line) -> str | None:
    """The separator by which a row has a point's X, Y and Z headings side by side, if it has."""
    for separator in "\t;,":
        ends = (_HEADING_END.search(cell.strip(' "')) for cell in line.text.split(separator))
        if "xyz" in "".join(end["axis"].lower() if end else " " for end in ends):
            return separator
    return None


def read_plain(headings: Line, separator: str, lines: Iterator[Line]) -> Recording:
    columns, names, units = headed_columns(headings, separator)
    return read_table(lines, TableHeader(columns, names, None, math.nan, units))


def headed_columns(line: Line, separator: str) -> tuple[Columns, list[str], str | None]:
    """The columns that a row of headings describes, the points' names, and their units if it states them."""
    cells = name_cells(line, separator)
    ends = [_HEADING_END.search(cell) for cell in cells]
    headings = [
        (cell[: end.start()].strip(), end["axis"]) if end else ("", "") for cell, end in zip(cells, ends, strict=True)
    ]
    starts = point_starts(line, headings)
    if not starts:
        raise line.fault("no columns are headed with a marker's name and X, Y, Z")
    units = {units_named(end["units"] or "") for end in ends if end} - {None}
    if len(units) > 1:
        raise line.fault("the markers do not all have the same units")
    frame = next((at for at, cell in enumerate(cells) if _FRAME.fullmatch(cell)), None)
    time = next((at for at, cell in enumerate(cells) if _TIME.fullmatch(cell)), None)
    is_in_ms = time is not None and "ms" in cells[time].lower()
    columns = Columns(separator, starts, len(cells), frame, time, seconds=0.001 if is_in_ms else 1)
    return columns, [headings[start][0] for start in starts], next(iter(units), None)
