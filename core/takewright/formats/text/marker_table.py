"""From the rows of a text format to a recording, with the checks that all such formats share."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.extras import LATEST_EVENT, Event, Extras, frame_at
from takewright.formats.computed_points import marker_columns
from takewright.formats.recording import Recording, computed_points, is_gap, no_frames, unnamed
from takewright.formats.text.marker_rows import Columns, Rows, partial_points, read_rows
from takewright.formats.text.table import Line, NumberReader
from takewright.names import tidy_name
from takewright.storage import limits

MOST_HEADER_ROWS = 50


@dataclass(frozen=True)
class Header:
    columns: Columns
    names: list[str]  # "" for a column with no name
    rate: float
    frames: float  # as stated; NaN if not
    units: str | None
    computed: Collection[str] = ()  # the points that the file itself calls so


def read_table(lines: Iterator[Line], header: Header) -> Recording:
    stated = int(header.frames) if 0 < header.frames < math.inf else 0
    limits.check_rate(header.rate)
    limits.check_shape(stated, len(header.names))
    rows = read_rows(lines, header.columns, stated)
    points = rows.points
    if not len(points):
        raise no_frames(stated)
    first_frame = _first_frame(rows, header.rate) if header.columns.clocks else 1
    partial = partial_points(points)
    if partial.any():  # the mark of cells that have slipped sideways
        row, column = np.argwhere(partial)[0]
        raise TakewrightError(
            f"line {rows.line_numbers[row]}: point {column + 1} has only some of its three coordinates"
        )
    gaps = is_gap(points)

    # Cortex puts unlabelled points after the named ones, in columns with no heading.
    names = header.names + [""] * (points.shape[1] - len(header.names))
    ever_seen = np.count_nonzero(gaps, axis=0) < len(points)
    markers = marker_columns(names, declared=header.computed, seen=ever_seen)
    computed, kept = computed_points(points, names, markers), [one for one in markers if names[one] or ever_seen[one]]
    points[gaps] = np.nan
    return Recording(
        points if len(kept) == len(names) else points.take(kept, axis=1),
        header.rate,
        tuple(names[column] or unnamed(column) for column in kept),
        header.units,
        first_frame,
        missing_frames=max(stated - len(points), int(rows.is_cut)),
        extras=Extras(len(points), rows.timecode, computed=computed),
        states_length=stated > len(points) or not rows.is_cut,
    )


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
    cells = [tidy_name(cell) for cell in line.cells(separator)]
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


def _first_frame(rows: Rows, rate: float) -> int:
    """Also checks that the rows follow one another, since a lost or repeated row would shift all later ones."""
    frames = rows.clocks[:, 0]
    numbered = (np.abs(frames) < 2**31) & (frames == np.rint(frames))
    if not numbered.all():
        line_number = rows.line_numbers[numbered.argmin()]
        raise TakewrightError(f"line {line_number}: it does not start with a whole frame number")
    jumps = np.flatnonzero(np.diff(frames) != 1)
    # A resampled take may keep its old frame numbers, and then its times vouch for it.
    if len(jumps) and not (rows.clocks.shape[1] > 1 and _is_evenly_timed(rows.clocks[:, 1], rate)):
        row = jumps[0] + 1
        raise TakewrightError(
            f"line {rows.line_numbers[row]}: frame {frames[row]:.0f} follows frame {frames[row - 1]:.0f}, "
            "so rows are missing, repeated or out of order"
        )
    return int(frames[0])


def _is_evenly_timed(times: Array, rate: float) -> bool:
    with np.errstate(all="ignore"):
        return bool((np.abs(np.diff(times) * rate - 1) < 0.5).all())
