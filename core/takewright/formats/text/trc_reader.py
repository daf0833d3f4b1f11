"""Reads the markers of a TRC file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path

from takewright.errors import TakewrightError
from takewright.formats.recording import Recording, units_named
from takewright.formats.text.marker_rows import Columns
from takewright.formats.text.marker_table import Header, header_number, lines_up_to, name_cells, read_table
from takewright.formats.text.table import Line, opened_lines

FORMULA_STARTS = ("=", "+", "-", "@")  # our writer puts an apostrophe before a name that starts with one

_NAMES_ROW = re.compile(r'[ "]*frame ?#?[ "]*?(?P<separator>[\t;,]| (?=time))[ "]*time', re.IGNORECASE)
_LEADING_CELLS = 2  # frame number and time


def read_trc(path: Path) -> Recording:
    with opened_lines(path) as lines:
        header = _header(lines)
        return read_table(_below_axes(lines, header.columns.separator), header)


def _header(lines: Iterator[Line]) -> Header:
    above, line, separator = lines_up_to(lines, _NAMES_ROW, "Frame# and Time")
    if separator == " ":
        raise line.fault("spaces separate the cells, which hides the blank ones: save it with tabs")
    values_line, settings = _settings(above, separator)
    rate, frames, markers = (
        header_number(values_line, settings.get(key, "")) for key in ("datarate", "numframes", "nummarkers")
    )
    names = [_unguarded(name) for name in _names(line, separator, markers)]
    width = _LEADING_CELLS + 3 * len(names)
    columns = Columns(separator, list(range(_LEADING_CELLS, width, 3)), width, clocks=(0, 1), is_open_ended=True)
    other_rates = []
    for key in ("camerarate", "origdatarate"):
        with suppress(TakewrightError):  # a file can be read without them
            other_rates.append(header_number(values_line, settings.get(key, "")))
    units = units_named(settings.get("units", ""))
    return Header(columns, names, rate, frames, units, rate_name="DataRate", other_rates=other_rates)


def _settings(lines: list[Line], separator: str) -> tuple[Line, dict[str, str]]:
    for keys_line, values_line in pairwise(lines):
        keys = [cell.strip().lower() for cell in keys_line.cells(separator)]
        if "datarate" in keys:
            values = [cell.strip() for cell in values_line.cells(separator)]
            # Some writers line the values up with extra tabs.
            filled_keys, filled_values = list(filter(None, keys)), " ".join(values).split()
            if len(filled_values) >= len(filled_keys):
                keys, values = filled_keys, filled_values
            if len(filled_values) > len(filled_keys):
                raise values_line.fault(f"{len(values)} values stand under {len(keys)} headings")
            return values_line, dict(zip(keys, values, strict=False))
    raise TakewrightError("its header has no DataRate with a value under it")


def _names(line: Line, separator: str, stated_count: float) -> list[str]:
    cells = name_cells(line, separator)[_LEADING_CELLS:]
    if not any(cells[1::3] + cells[2::3]):
        return cells[::3]
    names = list(filter(None, cells))
    if len(names) != stated_count:
        raise line.fault(f"the {len(names)} names are not three cells apart, and NumMarkers does not confirm them")
    return names


def _unguarded(name: str) -> str:
    return name.removeprefix("'") if name.lstrip("'").startswith(FORMULA_STARTS) else name


def _below_axes(lines: Iterator[Line], separator: str) -> Iterator[Line]:
    """The lines after the row of X1 Y1 Z1, which some files lack."""
    for line in lines:
        axes = "".join(cell.strip()[:1] for cell in line.cells(separator)).upper()
        if not axes.startswith(("X", "Y", "Z")):
            return chain([line], lines)
        if not ("XYZ" * len(axes)).startswith(axes):
            raise line.fault("the axes are not in the order X, Y, Z")
    return lines
