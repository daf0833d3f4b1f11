"""Reads the markers and events of a Vicon CSV export, which is a series of titled sections."""

import math
import re
from collections.abc import Iterator
from itertools import chain, groupby, zip_longest

from takewright.errors import TakewrightError
from takewright.extras import Event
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
    with_events,
)
from takewright.formats.text.table import Line

OPENING = re.compile(
    r'[ "]*(trajectories|devices|events|joints|segments|model outputs|gait cycle parameters|analysis|analog'
    r'|force ?plates)[ "\t;,]*$',
    re.IGNORECASE,
)
_AXES_ROW = re.compile(r'[ "]*(frame|field ?#)[ "]*(?P<separator>[\t;,])', re.IGNORECASE)
_EVENTS_ROW = re.compile(r'[ "]*subject[ "]*(?P<separator>[\t;,])', re.IGNORECASE)


def read_vicon(lines: Iterator[Line]) -> Recording:
    recording = None
    events: list[tuple[float, Event]] = []
    for title, section in _sections(lines):
        if title == "events":
            events += _timed_events(section)
        elif title == "trajectories" and recording:
            raise next(section).fault("a second Trajectories section starts here: export one trial to a file")
        elif title == "trajectories":
            recording = _trajectories(section)
    if recording is None:
        raise TakewrightError("it has no Trajectories section: export it again with trajectories on")
    return with_events(recording, events)


def _sections(lines: Iterator[Line]) -> Iterator[tuple[str, Iterator[Line]]]:
    """Each title, in lower case, with its lines from the title on."""
    current = (0, "")

    def section_of(line: Line) -> tuple[int, str]:
        nonlocal current
        if title := OPENING.match(line.text):
            current = (line.number, title[1].lower())
        return current

    return ((title, section) for (_, title), section in groupby(lines, section_of))


def _trajectories(lines: Iterator[Line]) -> Recording:
    above, axes_line, separator = lines_up_to(lines, _AXES_ROW, "Frame or Field #")
    if len(above) != 3:
        raise axes_line.fault("a row with the rate and a row of names must stand between Trajectories and this one")
    _, rate_line, names_line = above
    rate = header_number(rate_line, rate_line.cells(separator)[0])
    headings = list(zip_longest(name_cells(names_line, separator), header_cells(axes_line, separator), fillvalue=""))
    starts = point_starts(axes_line, headings)
    if not starts:
        raise axes_line.fault("no columns are headed X, Y, Z")
    if any(name and not axis for name, axis in headings) or any(name for name, _ in headings[: starts[0]]):
        raise names_line.fault("the names do not stand over their X columns")
    units, lines = _units(lines, separator, starts)
    if not units and "hz" in rate_line.text.lower():  # Workstation and Nexus 1 state no units, and always write mm
        units = "mm"
    columns = Columns(separator, starts, len(headings), clocks=(0,))
    return read_table(lines, Header(columns, [headings[start][0] for start in starts], rate, math.nan, units))


def _units(lines: Iterator[Line], separator: str, starts: list[int]) -> tuple[str | None, Iterator[Line]]:
    """From the row under the axes, if it has no frame number; and the lines that remain."""
    line = next(lines, None)
    if line is None or line.cells(separator)[0].strip():
        return None, chain(filter(None, [line]), lines)
    cells = header_cells(line, separator)
    named = {units_named(cell) for start in starts for cell in cells[start : start + 3]}
    if len(named) > 1:
        raise line.fault("the markers do not all have the same units")
    if None in named and any(re.search(r"\d", cell) for cell in cells[starts[0] : starts[0] + 3]):
        raise line.fault("it does not start with a whole frame number")
    return next(iter(named), None), lines


def _timed_events(lines: Iterator[Line]) -> Iterator[tuple[float, Event]]:
    """Seconds, and the event with no frame yet."""
    separator = next((heading["separator"] for line in lines if (heading := _EVENTS_ROW.match(line.text))), "")
    for line in lines:
        subject, context, label, time, description, *_ = header_cells(line, separator) + [""] * 5
        yield header_number(line, time), Event(label, 0, context, subject, description)
