"""Reads Visual3D's text export, in which each column is headed by its file, signal, type, folder and component."""

import math
import re
from collections.abc import Iterator
from itertools import zip_longest

from takewright.errors import TakewrightError
from takewright.formats.recording import Recording
from takewright.formats.text.marker_rows import Columns
from takewright.formats.text.marker_table import TableHeader, header_cells, name_cells, point_starts, read_table
from takewright.formats.text.table import Line

VISUAL3D_AXES = re.compile(r'[ "]*item[ "]*(?P<separator>[\t;,])[ "]*[xyz\d][ "]*[\t;,]', re.IGNORECASE)
VISUAL3D_HEADER_ROWS = 4  # above the components

_UNITS = "m"  # Visual3D has no others, so it does not say


def read_visual3d(above: list[Line], axes_line: Line, lines: Iterator[Line]) -> Recording:
    """Reads the targets, which are the markers, and the landmarks that a model computed from them."""
    if len(above) < VISUAL3D_HEADER_ROWS:
        raise axes_line.fault("the rows with each column's file, name, type and folder are not above it")
    separator = VISUAL3D_AXES.findall(axes_line.text)[0]
    files_line, names_line, types_line, _ = above
    if len(set(header_cells(files_line, separator)[1:])) > 1:
        raise files_line.fault("the columns come from several files: export one trial to a file")
    names = name_cells(names_line, separator)
    types = [cell.upper() for cell in header_cells(types_line, separator)]
    signals = list(zip_longest(names, types, header_cells(axes_line, separator), fillvalue=""))
    headings = [(name, axis if kind in ("TARGET", "LANDMARK") else "") for name, kind, axis in signals]
    starts: dict[str, int] = {}  # a signal may be in several folders, of which the first is read
    for start in sorted(point_starts(axes_line, headings), key=lambda start: types[start] != "TARGET"):
        starts.setdefault(headings[start][0], start)
    if not starts:
        raise TakewrightError("it holds no TARGET or LANDMARK signals: export it again with the markers")
    landmarks = {name for name, start in starts.items() if types[start] == "LANDMARK"}
    time = next((at for at, (name, kind, _) in enumerate(signals) if (name, kind) == ("TIME", "FRAME_NUMBERS")), None)
    columns = Columns(separator, list(starts.values()), len(signals), frame=0, time=time)
    computed = landmarks if len(landmarks) < len(starts) else ()
    return read_table(lines, TableHeader(columns, list(starts), None, math.nan, _UNITS, computed))
