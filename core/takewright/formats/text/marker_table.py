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
from takewright.findings import Finding
from takewright.formats.computed_points import marker_columns
from takewright.formats.recording import (
    RATE_TOLERANCE,
    Recording,
    computed_points,
    cut_short,
    is_gap,
    no_frames,
    rate_conflict,
    unnamed,
)
from takewright.formats.text.marker_rows import Columns, FrameRows, partial_points, read_rows
from takewright.formats.text.table import Line, NumberReader
from takewright.names import tidy_name
from takewright.storage import limits

MOST_HEADER_ROWS = 50


@dataclass(frozen=True)
class TableHeader:
    columns: Columns
    names: list[str]  # "" for a column with no name
    rate: float
    frames: float  # as stated; NaN if not
    units: str | None
    computed: Collection[str] = ()  # the points that the file itself calls so
    rate_name: str = "its header"  # where the file states `rate`
    other_rates: Sequence[float] = ()  # that the header also gives, such as the cameras'


def read_table(lines: Iterator[Line], header: TableHeader) -> Recording:
    stated = int(header.frames) if 0 < header.frames < math.inf else 0
    limits.check_rate(header.rate)
    limits.check_shape(stated, len(header.names))
    rows = read_rows(lines, header.columns, stated)
    points = rows.points
    if not len(points):
        raise no_frames(stated)
    rate, findings = _settle_rate(rows, header)
    first_frame = _first_frame(rows, rate) if header.columns.clocks else 1
    if rows.is_cut or len(points) < stated:
        findings.append(cut_short(len(points), stated))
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
    computed = computed_points(points, names, markers)
    kept = [column for column in markers if names[column] or ever_seen[column]]
    points[gaps] = np.nan
    return Recording(
        points if len(kept) == len(names) else points.take(kept, axis=1),
        rate,
        tuple(names[column] or unnamed(column) for column in kept),
        header.units,
        first_frame,
        Extras(len(points), rows.timecode, computed=computed),
        tuple(findings),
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


def _settle_rate(rows: FrameRows, header: TableHeader) -> tuple[float, list[Finding]]:
    """The header's rate, unless the Time column gives another and something else in the file bears that out."""
    if min(rows.clocks.shape) < 2 or not (np.abs(rows.clocks) < 1e12).all():  # no two times to go by
        return header.rate, []
    frames, times = rows.clocks.T
    duration = float(times[-1] - times[0])
    if duration <= 0 or _has_rate(times, header.rate):  # some writers leave every time at zero
        return header.rate, []
    claims = {header.rate_name: header.rate, "its Time column": (len(times) - 1) / duration}
    candidates = list(header.other_rates)
    steps = np.diff(frames)
    if steps[0] > 1 and (steps == steps[0]).all():  # only every so many rows were kept
        candidates.append(header.rate / float(steps[0]))
    for rate in candidates:
        if limits.is_rate(rate) and _has_rate(times, rate):
            return rate, [rate_conflict(claims, rate)]
    return header.rate, [rate_conflict(claims)]


def _has_rate(times: Array, rate: float) -> bool:
    """Whether `times` in seconds are those of frames at `rate`, apart from their rounding."""
    rounded_to = [decimals for decimals in range(4) if np.allclose(times, times.round(decimals), rtol=0, atol=1e-9)]
    last_digit = 10.0 ** -rounded_to[0] if rounded_to else 0  # finer ones are within the tolerance
    duration = (len(times) - 1) / rate
    if abs(times[-1] - times[0] - duration) <= last_digit + RATE_TOLERANCE * duration:
        return True
    # Some writers round the step to a millisecond and add that up.
    return bool(np.allclose(np.diff(times), round(1 / rate, 3), rtol=0, atol=1e-6))


def _first_frame(rows: FrameRows, rate: float) -> int:
    """Also checks that the rows follow one another, since a lost or repeated row would shift all later ones."""
    frames = rows.clocks[:, 0]
    numbered = (np.abs(frames) < 2**31) & (frames == np.rint(frames))
    if not numbered.all():
        line_number = rows.line_numbers[numbered.argmin()]
        raise TakewrightError(f"line {line_number}: it does not start with a whole frame number")
    jumps = np.flatnonzero(np.diff(frames) != 1)
    # A resampled take may keep its old frame numbers, and then its times show that no row is lost.
    has_times = rows.clocks.shape[1] > 1
    if len(jumps) and not (has_times and _is_evenly_timed(rows.clocks[:, 1], rate)):
        row = jumps[0] + 1
        raise TakewrightError(
            f"line {rows.line_numbers[row]}: frame {frames[row]:.0f} follows frame {frames[row - 1]:.0f}, "
            "so rows are missing, repeated or out of order"
        )
    return int(frames[0])


def _is_evenly_timed(times: Array, rate: float) -> bool:
    with np.errstate(all="ignore"):
        return bool((np.abs(np.diff(times) * rate - 1) < 0.5).all())
