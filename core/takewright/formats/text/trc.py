"""Reads and writes TRC files. Ours are UTF-8, with tabs between cells."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from takewright.errors import TakewrightError
from takewright.formats.recording import Recording, check_writable, is_gap, units_named, unnamed
from takewright.formats.text.marker_rows import Columns
from takewright.formats.text.marker_table import TableHeader, header_number, lines_up_to, name_cells, read_table
from takewright.formats.text.printing import encode_rows
from takewright.formats.text.table import Line, opened_lines

_FORMULA_STARTS = ("=", "+", "-", "@")  # our writer puts an apostrophe before a name that starts with one

_NAMES_ROW = re.compile(r'[ "]*frame ?#?[ "]*?(?P<separator>[\t;,]| (?=time))[ "]*time', re.IGNORECASE)
_LEADING_CELLS = 2  # frame number and time

_SIGNATURE = "(Takewright)"  # ends the first line
_CHUNK_SAMPLES = 10_000


def read_trc(path: Path) -> Recording:
    with opened_lines(path) as lines:
        header = _read_header(lines)
        return read_table(_below_axes(lines, header.columns.separator), header)


def _read_header(lines: Iterator[Line]) -> TableHeader:
    above, line, separator = lines_up_to(lines, _NAMES_ROW, "Frame# and Time")
    if separator == " ":
        raise line.fault("spaces separate the cells, which hides the blank ones: save it with tabs")
    values_line, settings = _read_settings(above, separator)
    rate = header_number(values_line, settings.get("datarate", ""))
    frames = header_number(values_line, settings.get("numframes", ""))
    markers = header_number(values_line, settings.get("nummarkers", ""))
    names = [_without_apostrophe(name) for name in _read_names(line, separator, markers)]
    width = _LEADING_CELLS + 3 * len(names)
    columns = Columns(separator, list(range(_LEADING_CELLS, width, 3)), width, frame=0, time=1, is_open_ended=True)
    other_rates = []
    for key in ("camerarate", "origdatarate"):
        with suppress(TakewrightError):  # a file can be read without them
            other_rates.append(header_number(values_line, settings.get(key, "")))
    units = units_named(settings.get("units", ""))
    return TableHeader(columns, names, rate, frames, units, rate_name="DataRate", other_rates=other_rates)


def _read_settings(lines: list[Line], separator: str) -> tuple[Line, dict[str, str]]:
    for keys_line, values_line in pairwise(lines):
        keys = [cell.strip().lower() for cell in keys_line.cells(separator)]
        if "datarate" in keys:
            values = [cell.strip() for cell in values_line.cells(separator)]
            # Some writers line the values up with extra tabs.
            filled_keys = [key for key in keys if key]
            filled_values = " ".join(values).split()
            if len(filled_values) >= len(filled_keys):
                keys, values = filled_keys, filled_values
            if len(filled_values) > len(filled_keys):
                raise values_line.fault(f"{len(values)} values stand under {len(keys)} headings")
            return values_line, dict(zip(keys, values, strict=False))
    raise TakewrightError("its header has no DataRate with a value under it")


def _read_names(line: Line, separator: str, stated_count: float) -> list[str]:
    cells = name_cells(line, separator)[_LEADING_CELLS:]
    if not any(cells[1::3] + cells[2::3]):
        return cells[::3]
    names = list(filter(None, cells))
    if len(names) != stated_count:
        raise line.fault(f"the {len(names)} names are not three cells apart, and NumMarkers does not confirm them")
    return names


def _without_apostrophe(name: str) -> str:
    return name.removeprefix("'") if name.lstrip("'").startswith(_FORMULA_STARTS) else name


def _below_axes(lines: Iterator[Line], separator: str) -> Iterator[Line]:
    """The lines after the row of X1 Y1 Z1, which some files lack."""
    for line in lines:
        axes = "".join(cell.strip()[:1] for cell in line.cells(separator)).upper()
        if not axes.startswith(("X", "Y", "Z")):
            return chain([line], lines)
        if not ("XYZ" * len(axes)).startswith(axes):
            raise line.fault("the axes are not in the order X, Y, Z")
    return lines


def encode_trc(recording: Recording, file_name: str = "") -> bytes:
    check_writable(recording)
    if not recording.units:
        raise TakewrightError("a TRC file must state its units, and this take does not: give --units")
    frames = len(recording.points)
    columns = len(recording.file_names)
    rate = f"{recording.rate:.10g}"
    settings = {
        "DataRate": rate,
        "CameraRate": rate,
        "NumFrames": frames,
        "NumMarkers": columns,
        "Units": recording.units,
        "OrigDataRate": rate,
        "OrigDataStartFrame": recording.first_frame,
        "OrigNumFrames": frames,
    }
    names = [_as_text(name) or unnamed(column) for column, name in enumerate(recording.file_names)]
    rows = [
        ["PathFileType", "4", "(X/Y/Z)", f"{_as_text(file_name)} {_SIGNATURE}".strip()],
        list(settings),
        list(map(str, settings.values())),
        ["Frame#", "Time", *(cell for name in names for cell in (name, "", ""))],
        ["", "", *(f"{axis}{column + 1}" for column in range(columns) for axis in "XYZ")],
        [],
    ]
    pieces = ["".join("\t".join(row) + "\n" for row in rows).encode()]
    step = max(_CHUNK_SAMPLES // columns, 1)
    for start in range(0, frames, step):
        pieces.append(_encode_frames(recording, start, start + step))
    return b"".join(pieces)


def _encode_frames(recording: Recording, start: int, stop: int) -> bytes:
    points = recording.points[start:stop]
    if recording.shared:
        points = recording.shared.spread(points, start)
    numbers = recording.first_frame + start + np.arange(len(points))
    times = (numbers - min(recording.first_frame, 1)) / recording.rate
    gaps = is_gap(points) & points.any(-1)  # a joint's power may be zero
    coordinates = np.where(gaps[..., None], np.nan, points).reshape(len(points), -1)
    table = np.column_stack([times, coordinates])
    lines = b"".join(encode_rows(table, "\t", is_fine=True)).split(b"\n")
    # OpenSim counts the cells, and leaves out a last one that is empty. So a final gap needs a tab after it.
    lines = [line + b"\t" if line.endswith(b"\t") else line for line in lines]
    return b"".join(b"%d\t%b\n" % pair for pair in zip(numbers.tolist(), lines, strict=False))


def _as_text(name: str) -> str:
    """A cell that stays one cell, and that a spreadsheet does not take for a formula."""
    name = "".join(letter if letter.isprintable() else " " for letter in name).strip()
    name = name.replace("\N{REPLACEMENT CHARACTER}", "_")
    if name.lstrip("'").startswith(_FORMULA_STARTS):
        name = f"'{name}"
    if re.search('[",;]', name):
        name = '"' + name.replace('"', '""') + '"'
    return name
