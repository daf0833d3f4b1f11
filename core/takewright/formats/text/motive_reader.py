"""Reads the markers of an OptiTrack Motive CSV export."""

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest

from takewright.errors import TakewrightError
from takewright.formats.recording import Recording, units_named
from takewright.formats.text.marker_rows import Columns
from takewright.formats.text.marker_table import (
    Header,
    header_cells,
    header_number,
    lines_up_to,
    name_cells,
    point_starts,
    read_table,
)
from takewright.formats.text.table import Line

OPENING = re.compile(r'[ "]*format version[ "]*[\t;,]', re.IGNORECASE)
_AXES_ROW = re.compile(r'[ "]*frame[ "]*(?P<separator>[\t;,])[ "]*time', re.IGNORECASE)


def read_motive(lines: Iterator[Line]) -> Recording:
    above, axes_line, separator = lines_up_to(lines, _AXES_ROW, "Frame and Time")
    settings = {key.lower(): (line, value) for line in above for key, value in pairwise(header_cells(line, separator))}
    rate = settings.get("export frame rate") or settings.get("capture frame rate")
    if rate is None:
        raise TakewrightError("its header has no Export Frame Rate")
    frames = header_number(*settings.get("total exported frames", (axes_line, "")))
    units = units_named(settings.get("length units", (axes_line, ""))[1])
    return read_table(lines, Header(*_markers(above, axes_line, separator), header_number(*rate), frames, units))


def _markers(above: list[Line], axes_line: Line, separator: str) -> tuple[Columns, list[str]]:
    """Only the type Marker is measured. A Bone Marker or a Rigid Body Marker is where the model expects one."""
    # The rows that describe the columns leave the first cell blank: type, name, ID, perhaps parent, and quantity.
    described = [line for line in above if not line.cells(separator)[0].strip()]
    if len(described) < 3:
        raise axes_line.fault("the rows with each column's type, name and quantity are not above it")
    axes = header_cells(axes_line, separator)
    types, quantities = (header_cells(line, separator) for line in (described[0], described[-1]))
    names = name_cells(described[1], separator)
    headings = [
        (name, axis if (kind.lower(), quantity.lower()) == ("marker", "position") else "")
        for kind, name, quantity, axis in zip_longest(types, names, quantities, axes, fillvalue="")
    ]
    starts = point_starts(axes_line, headings)
    if not starts:
        raise TakewrightError("it holds no markers, at most bones and rigid bodies: export it again with Markers on")
    if not all(headings[start][0] for start in starts):
        raise described[1].fault("a marker's column has no name")
    return Columns(separator, starts, len(headings), clocks=(0, 1)), [headings[start][0] for start in starts]
