"""Tells CSV and TSV exports apart, and reads those of OptiTrack Motive, Vicon and Qualisys Track Manager."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, islice, pairwise, zip_longest
from pathlib import Path

from takewright.errors import TakewrightError
from takewright.extras import Event
from takewright.formats.recording import Recording, no_frames, units_named
from takewright.formats.text.marker_rows import Columns
from takewright.formats.text.marker_table import (
    MOST_HEADER_ROWS,
    TableHeader,
    header_cells,
    header_number,
    lines_up_to,
    name_cells,
    point_starts,
    read_table,
    with_events,
)
from takewright.formats.text.plain import find_heading_separator, headed_columns, read_plain
from takewright.formats.text.table import Line, opened_lines
from takewright.formats.text.visual3d import VISUAL3D_AXES, VISUAL3D_HEADER_ROWS, read_visual3d

_MOTIVE_OPENING = re.compile(r'[ "]*format version[ "]*[\t;,]', re.IGNORECASE)
_MOTIVE_AXES = re.compile(r'[ "]*frame[ "]*(?P<separator>[\t;,])[ "]*time', re.IGNORECASE)

_VICON_TITLE = re.compile(
    r'[ "]*(trajectories|devices|events|joints|segments|model outputs|gait cycle parameters|analysis|analog'
    r'|force ?plates)[ "\t;,]*$',
    re.IGNORECASE,
)
_VICON_AXES = re.compile(r'[ "]*(frame|field ?#)[ "]*(?P<separator>[\t;,])', re.IGNORECASE)
_VICON_EVENTS = re.compile(r'[ "]*subject[ "]*(?P<separator>[\t;,])', re.IGNORECASE)

_QUALISYS_OPENING = re.compile(r'[ "]*(file_version|no_of_frames)[ "]*(?P<separator>[\t;,])', re.IGNORECASE)
_QUALISYS_TABLE = re.compile(r"frame|time|.* [xyz]|-?\d[\d.,e+-]*|null|nan|")  # the first cell under the settings
_QUALISYS_UNITS = "mm"  # the export has no others, so it does not say
_MOST_SETTINGS = 100_000  # each event is one


def read_export(path: Path) -> Recording:
    """Tells whose export the file is by how it opens. Each reader gets the lines from that opening on."""
    readers = {_MOTIVE_OPENING: _read_motive, _VICON_TITLE: _read_vicon, _QUALISYS_OPENING: _read_qualisys}
    with opened_lines(path) as lines:
        above: list[Line] = []
        for line in islice(lines, MOST_HEADER_ROWS):
            for opening, read in readers.items():
                if opening.match(line.text):
                    return read(chain([line], lines))
            if VISUAL3D_AXES.match(line.text):
                return read_visual3d(above[-VISUAL3D_HEADER_ROWS:], line, lines)
            if separator := find_heading_separator(line):
                return read_plain(line, separator, lines)
            above.append(line)
    raise TakewrightError(
        "no row opens a Motive (Format Version), Vicon (Trajectories), Qualisys (NO_OF_FRAMES) or Visual3D (ITEM) "
        "export, or has headings like NAME_X, NAME_Y, NAME_Z: "
        "export it with its header, and save it as UTF-8 with commas, semicolons or tabs"
    )


def _read_motive(lines: Iterator[Line]) -> Recording:
    above, axes_line, separator = lines_up_to(lines, _MOTIVE_AXES, "Frame and Time")
    settings = {}  # each value, with its line, by the cell before it
    for line in above:
        for key, value in pairwise(header_cells(line, separator)):
            settings[key.lower()] = (line, value)
    rate = settings.get("export frame rate") or settings.get("capture frame rate")
    if rate is None:
        raise TakewrightError("its header has no Export Frame Rate")
    absent = (axes_line, "")
    frames = header_number(*settings.get("total exported frames", absent))
    units = units_named(settings.get("length units", absent)[1])
    columns, names = _motive_columns(above, axes_line, separator)
    return read_table(lines, TableHeader(columns, names, header_number(*rate), frames, units))


def _motive_columns(above: list[Line], axes_line: Line, separator: str) -> tuple[Columns, list[str]]:
    """Only the type Marker is measured. A Bone Marker or a Rigid Body Marker is where the model expects one."""
    # The rows that describe the columns leave the first cell blank: type, name, ID, perhaps parent, and quantity.
    described = [line for line in above if not line.cells(separator)[0].strip()]
    if len(described) < 3:
        raise axes_line.fault("the rows with each column's type, name and quantity are not above it")
    axes = header_cells(axes_line, separator)
    types = header_cells(described[0], separator)
    quantities = header_cells(described[-1], separator)
    names = name_cells(described[1], separator)
    headings = []
    for kind, name, quantity, axis in zip_longest(types, names, quantities, axes, fillvalue=""):
        is_measured = kind.lower() == "marker" and quantity.lower() == "position"
        headings.append((name, axis if is_measured else ""))
    starts = point_starts(axes_line, headings)
    if not starts:
        raise TakewrightError("it holds no markers, at most bones and rigid bodies: export it again with Markers on")
    if not all(headings[start][0] for start in starts):
        raise described[1].fault("a marker's column has no name")
    return Columns(separator, starts, len(headings), frame=0, time=1), [headings[start][0] for start in starts]


def _read_vicon(lines: Iterator[Line]) -> Recording:
    """The export is a series of titled sections, of which only the trajectories and the events are read."""
    recording = None
    events: list[tuple[float, Event]] = []
    for title, section in _split_sections(lines):
        if title == "events":
            events += _read_vicon_events(section)
        elif title == "trajectories" and recording:
            raise next(section).fault("a second Trajectories section starts here: export one trial to a file")
        elif title == "trajectories":
            recording = _read_trajectories(section)
    if recording is None:
        raise TakewrightError("it has no Trajectories section: export it again with trajectories on")
    return with_events(recording, events)


def _split_sections(lines: Iterator[Line]) -> Iterator[tuple[str, Iterator[Line]]]:
    """Each title, in lower case, with its lines from the title on."""
    current = (0, "")

    def section_of(line: Line) -> tuple[int, str]:
        nonlocal current
        if title := _VICON_TITLE.match(line.text):
            current = (line.number, title[1].lower())
        return current

    return ((title, section) for (_, title), section in groupby(lines, section_of))


def _read_trajectories(lines: Iterator[Line]) -> Recording:
    above, axes_line, separator = lines_up_to(lines, _VICON_AXES, "Frame or Field #")
    if len(above) != 3:
        raise axes_line.fault("a row with the rate and a row of names must stand between Trajectories and this one")
    _, rate_line, names_line = above
    rate = header_number(rate_line, rate_line.cells(separator)[0])
    headings = list(zip_longest(name_cells(names_line, separator), header_cells(axes_line, separator), fillvalue=""))
    starts = point_starts(axes_line, headings)
    if not starts:
        raise axes_line.fault("no columns are headed X, Y, Z")
    is_shifted_left = any(name for name, _ in headings[: starts[0]])
    if is_shifted_left or any(name and not axis for name, axis in headings):
        raise names_line.fault("the names do not stand over their X columns")
    units, lines = _read_units_row(lines, separator, starts)
    if not units and "hz" in rate_line.text.lower():  # Workstation and Nexus 1 state no units, and always write mm
        units = "mm"
    columns = Columns(separator, starts, len(headings), frame=0)
    names = [headings[start][0] for start in starts]
    return read_table(lines, TableHeader(columns, names, rate, math.nan, units))


def _read_units_row(lines: Iterator[Line], separator: str, starts: list[int]) -> tuple[str | None, Iterator[Line]]:
    """From the row under the axes, if it has no frame number; and the lines that remain."""
    line = next(lines, None)
    if line is None:
        return None, lines
    if line.cells(separator)[0].strip():
        return None, chain([line], lines)
    cells = header_cells(line, separator)
    named = {units_named(cell) for start in starts for cell in cells[start : start + 3]}
    if len(named) > 1:
        raise line.fault("the markers do not all have the same units")
    if None in named and any(re.search(r"\d", cell) for cell in cells[starts[0] : starts[0] + 3]):
        raise line.fault("it does not start with a whole frame number")
    return next(iter(named), None), lines


def _read_vicon_events(lines: Iterator[Line]) -> Iterator[tuple[float, Event]]:
    """Seconds, and the event with no frame yet."""
    headings = filter(None, (_VICON_EVENTS.match(line.text) for line in lines))
    separator = next((heading["separator"] for heading in headings), "")
    for line in lines:
        subject, context, label, time, description, *_ = header_cells(line, separator) + [""] * 5
        yield header_number(line, time), Event(label, 0, context, subject, description)


def _read_qualisys(lines: Iterator[Line]) -> Recording:
    opening = next(lines)
    separator = _QUALISYS_OPENING.findall(opening.text)[0][1]
    settings, events, below = _read_qualisys_settings(chain([opening], lines), separator)

    def cells(key: str) -> list[str]:
        return name_cells(settings[key], separator)[1:] if key in settings else []

    def number(key: str) -> float:
        return header_number(settings.get(key, opening), next(iter(cells(key)), ""))

    kind = "".join(cells("data_included")).upper()
    if kind not in ("3D", ""):
        raise TakewrightError(f"it holds {kind[:20]!r} data, not markers: export the 3D data")
    if below is None:
        raise no_frames(number("no_of_frames"))
    if "".join(cells("frequency")).upper() in ("", "EXT"):
        raise TakewrightError("its header gives no FREQUENCY in frames a second")
    names = cells("marker_names")
    kinds = zip(names, cells("trajectory_types"), strict=False)
    virtual = {name for name, kind in kinds if kind.lower() == "virtual"}
    if not re.search(r" [XYZ]\b", below.text, re.IGNORECASE):
        columns = _unheaded_columns(below, separator, len(names))
        lines = chain([below], lines)
    else:
        columns, headed, _ = headed_columns(below, separator)
        if [name.lower() for name in names] != [name.lower() for name in headed]:
            names = headed
    header = TableHeader(columns, names, number("frequency"), number("no_of_frames"), _QUALISYS_UNITS, virtual)
    return with_events(read_table(lines, header), events)


def _read_qualisys_settings(
    lines: Iterator[Line], separator: str
) -> tuple[dict[str, Line], list[tuple[float, Event]], Line | None]:
    """The rows that start with a keyword, the events among them with their times, and the first row below."""
    settings: dict[str, Line] = {}
    events = []
    for line in islice(lines, _MOST_SETTINGS):
        key, label, _, time, *_ = header_cells(line, separator) + [""] * 4
        key = key.lower()
        if key == "event":
            events.append((header_number(line, time), Event(label, 0)))
        elif _QUALISYS_TABLE.fullmatch(key):
            return settings, events, line
        else:
            settings[key] = line
    return settings, events, None


def _unheaded_columns(line: Line, separator: str, markers: int) -> Columns:
    """The export may put the frame number and the time, and then a timecode, before the points."""
    if not markers:
        raise TakewrightError("its header has no MARKER_NAMES")
    cells = header_cells(line, separator)
    has_timecode = ":" in "".join(cells[2:3])
    lead = 3 if has_timecode else len(cells) % 3
    if lead == 1:
        raise line.fault(f"its {len(cells)} cells do not fit {markers} markers: export it with the column header")
    width = lead + 3 * markers
    columns = Columns(separator, list(range(lead, width, 3)), width)
    return replace(columns, frame=0, time=1) if lead else columns
