"""Reads the markers and events of a Qualisys Track Manager TSV export."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from takewright.errors import TakewrightError
from takewright.extras import Event
from takewright.formats.recording import Recording, no_frames
from takewright.formats.text.marker_rows import Columns
from takewright.formats.text.marker_table import (
    Header,
    header_cells,
    header_number,
    name_cells,
    point_starts,
    read_table,
    with_events,
)
from takewright.formats.text.table import Line

OPENING = re.compile(r'[ "]*(file_version|no_of_frames)[ "]*(?P<separator>[\t;,])', re.IGNORECASE)
_TABLE_START = re.compile(r"frame|time|.* [xyz]|-?\d[\d.,e+-]*|null|nan|")  # the first cell under the settings
_UNITS = "mm"  # the export has no others, so it does not say
_MOST_SETTINGS = 100_000  # each event is one


def read_qualisys(lines: Iterator[Line]) -> Recording:
    """`lines` start with the one that `OPENING` matches."""
    opening = next(lines)
    separator = OPENING.findall(opening.text)[0][1]
    settings, events, below = _settings(chain([opening], lines), separator)

    def cells(key: str) -> list[str]:
        return name_cells(settings[key], separator)[1:] if key in settings else []

    def number(key: str) -> float:
        return header_number(settings.get(key, opening), next(iter(cells(key)), ""))

    if (kind := "".join(cells("data_included")).upper()) not in ("3D", ""):
        raise TakewrightError(f"it holds {kind[:20]!r} data, not markers: export the 3D data")
    if below is None:
        raise no_frames(number("no_of_frames"))
    if "".join(cells("frequency")).upper() in ("", "EXT"):
        raise TakewrightError("its header gives no FREQUENCY in frames a second")
    names = cells("marker_names")
    kinds = zip(names, cells("trajectory_types"), strict=False)
    virtual = {name for name, kind in kinds if kind.lower() == "virtual"}
    if not re.search(r" [XYZ]\b", below.text, re.IGNORECASE):
        columns, lines = _unheaded_columns(below, separator, len(names)), chain([below], lines)
    else:
        columns, headed = _headed_columns(below, separator)
        names = names if list(map(str.lower, names)) == list(map(str.lower, headed)) else headed
    header = Header(columns, names, number("frequency"), number("no_of_frames"), _UNITS, virtual)
    return with_events(read_table(lines, header), events)


def _settings(lines: Iterator[Line], separator: str) -> tuple[dict[str, Line], list[tuple[float, Event]], Line | None]:
    """The rows that start with a keyword, the events among them with their times, and the first row below."""
    settings: dict[str, Line] = {}
    events = []
    for line in islice(lines, _MOST_SETTINGS):
        key, label, _, time, *_ = header_cells(line, separator) + [""] * 4
        key = key.lower()
        if key == "event":
            events.append((header_number(line, time), Event(label, 0)))
        elif _TABLE_START.fullmatch(key):
            return settings, events, line
        else:
            settings[key] = line
    return settings, events, None


def _headed_columns(line: Line, separator: str) -> tuple[Columns, list[str]]:
    cells = name_cells(line, separator)
    headings = [(name.strip(), axis if name else "") for name, _, axis in (cell.rpartition(" ") for cell in cells)]
    starts = point_starts(line, headings)
    if not starts:
        raise line.fault("no columns are headed with a marker's name and X, Y, Z")
    titles = [cell.lower() for cell in cells]
    clocks = tuple(titles.index(title) for title in ("frame", "time") if title in titles and "frame" in titles)
    return Columns(separator, starts, len(cells), clocks), [headings[start][0] for start in starts]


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
    return Columns(separator, list(range(lead, width, 3)), width, clocks=(0, 1) if lead else ())
