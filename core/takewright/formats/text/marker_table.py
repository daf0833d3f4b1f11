"""From the rows of a text format to a recording, with the checks that all such formats share."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from takewright.errors import TakewrightError
from takewright.extras import LATEST_EVENT, Event, Extras, frame_at
from takewright.findings import Finding
from takewright.formats.recording import Recording, cut_short, no_frames, unnamed
from takewright.formats.text.clocks import find_first_frame, measure_rate, settle_rate
from takewright.formats.text.marker_rows import Columns, RowReader
from takewright.formats.text.table import Line, NumberReader
from takewright.names import tidy_name
from takewright.storage import limits

MOST_HEADER_ROWS = 50


@dataclass(frozen=True)
class TableHeader:
    columns: Columns
    names: list[str]  # "" for a column with no name
    rate: float | None  # None if the format states none
    frames: float  # as stated; NaN if not
    units: str | None
    computed: Collection[str] = ()  # the points that the file itself calls so
    rate_name: str = "its header"  # where the file states `rate`
    other_rates: Sequence[float] = ()  # that the header also gives, such as the cameras'


def read_table(lines: Iterator[Line], header: TableHeader) -> Recording:
    stated = int(header.frames) if 0 < header.frames < math.inf else 0
    if header.rate is not None:
        limits.check_rate(header.rate)
    rows = RowReader(header.columns, header.names, header.computed, stated).read(lines)
    table = rows.table
    if not table.frames:
        raise no_frames(stated)
    if header.rate is None:
        rate = measure_rate(rows)
        findings: list[Finding] = []
    else:
        rate, findings = settle_rate(rows, header.rate, header.rate_name, header.other_rates)
    first_frame = find_first_frame(rows, rate)
    if rows.is_cut or table.frames < stated:
        findings.append(cut_short(table.frames, stated))

    # Cortex puts unlabelled points after the named ones, in columns with no heading.
    names = header.names + [""] * (table.count - len(header.names))
    markers = table.find_markers(names, declared=header.computed)
    kept = [column for column in markers if names[column] or table.stops[column]]
    places, kept_names, shared = table.place([name or unnamed(column) for column, name in enumerate(names)], kept)
    limits.check_filled(3 * table.frames * (len(kept_names) + len(names) - len(markers)), rows.characters)
    extras = Extras(table.frames, rows.timecode, computed=table.gather_computed(names, markers))
    points = table.gather_points(places)
    return Recording(points, rate, kept_names, header.units, first_frame, extras, tuple(findings), shared)


def with_events(recording: Recording, timed: Iterable[tuple[float, Event]]) -> Recording:
    """Gives each event the frame at its time in seconds."""
    events = tuple(
        replace(event, frame=frame_at(seconds, recording.rate, recording.first_frame))
        for seconds, event in timed
        if abs(seconds) < LATEST_EVENT
    )
    return replace(recording, extras=replace(recording.extras, events=events))


def lines_up_to(lines: Iterator[Line], headings: re.Pattern[str], start: str) -> tuple[list[Line], Line, str]:
    """The lines above the row of headings, that row, and its separator. `start` names the headings in a message."""
    above: list[Line] = []
    for line in islice(lines, MOST_HEADER_ROWS):
        if match := headings.match(line.text):
            return above, line, match["separator"]
        above.append(line)
    raise TakewrightError(f"no row starts with {start}: its header is not whole, or it is not saved as UTF-8")


def header_number(line: Line, cell: str) -> float:
    """NaN if blank. A header may spell its numbers otherwise than the rows do."""
    return NumberReader().read(line, [cell])[0]


def header_cells(line: Line, separator: str) -> list[str]:
    """Trimmed, and without the blank ones at the end."""
    spelled = line.cells(separator)
    tidy = {cell: tidy_name(cell) for cell in set(spelled)}
    cells = [tidy[cell] for cell in spelled]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def name_cells(line: Line, separator: str) -> list[str]:
    if "\N{REPLACEMENT CHARACTER}" in line.text:
        raise line.fault("a marker's name is not UTF-8 text: save the file as UTF-8")
    return header_cells(line, separator)


def point_starts(line: Line, headings: Sequence[tuple[str, str]]) -> list[int]:
    """The cell of each point's X. `headings` has each cell's point and axis, which is blank in other columns."""
    cells = [cell for cell, (_, axis) in enumerate(headings) if axis.upper() in ("X", "Y", "Z")]
    for start in cells[::3]:
        names, axes = zip(*headings[start : start + 3], strict=True)
        if [axis.upper() for axis in axes] != ["X", "Y", "Z"] or set(names[1:]) - {names[0], ""}:
            raise line.fault(f"from column {start + 1} on, the axes are not one point's X, Y, Z in that order")
    return cells[::3]
