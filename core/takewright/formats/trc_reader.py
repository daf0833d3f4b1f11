"""Reads the markers of a TRC file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats import limits
from takewright.formats.computed_points import marker_columns
from takewright.formats.recording import Recording, is_gap, unnamed
from takewright.formats.text_table import Line, NumberReader, filled_lines
from takewright.formats.trc_header import Header, read_header

_LEADING_CELLS = 2  # frame number and time


def read_trc(path: Path) -> Recording:
    # The first line often holds a Windows path in a local code page, and nothing is read from it.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = filled_lines(file)
        header = read_header(lines)
        line_numbers, table = _read_table(lines, header)
    first_frame = _first_frame(line_numbers, table[:, 0], table[:, 1], header.rate)
    points = table[:, _LEADING_CELLS:].reshape(len(table), -1, 3)
    _check_whole_samples(line_numbers, points)
    gaps = is_gap(points)
    points[gaps] = np.nan

    # Cortex puts unlabelled points after the named ones, in columns with no heading.
    names = header.names + [""] * (points.shape[1] - len(header.names))
    ever_seen = np.count_nonzero(gaps, axis=0) < len(points)
    kept = [column for column in marker_columns(names) if names[column] or ever_seen[column]]
    kept_names = tuple(names[column] or unnamed(column) for column in kept)
    missing = max(header.frames - len(points), 0)
    return Recording(points.take(kept, axis=1), header.rate, kept_names, header.units, first_frame, missing)


def _read_table(lines: Iterator[Line], header: Header) -> tuple[list[int], Array]:
    """Each frame's line number, and its cells: (frames, 2 + 3 * columns). Rows may differ in length."""
    numbers = NumberReader()
    line_numbers: list[int] = []
    rows: list[Array] = []
    columns = len(header.names)
    for line in lines:
        cells = line.cells(header.separator)
        if not rows and _is_axis_row(line, cells):
            continue
        if not line.is_ended:
            _check_last_row(len(cells), rows, header)
        columns = max(columns, (len(cells) - _LEADING_CELLS + 2) // 3)
        limits.check_shape(len(rows) + 1, columns)
        rows.append(np.array(numbers.read(line, cells)))
        line_numbers.append(line.number)
    if not rows:
        raise _cut_short(0, header.frames) if header.frames else TakewrightError("it holds no frames")
    table = np.full((len(rows), _LEADING_CELLS + 3 * columns), np.nan)
    for frame, row in enumerate(rows):
        table[frame, : len(row)] = row
    return line_numbers, table


def _is_axis_row(line: Line, cells: list[str]) -> bool:
    """The row of X1 Y1 Z1 under the names."""
    axes = "".join(cell.strip()[:1] for cell in cells).upper()
    if not axes.startswith(("X", "Y", "Z")):
        return False
    if not ("XYZ" * len(axes)).startswith(axes):
        raise line.fault("the axes are not in the order X, Y, Z")
    return True


def _check_last_row(length: int, earlier: list[Array], header: Header) -> None:
    """A last row with no line break is whole only if it is the last one promised, and no shorter than the rest."""
    frames = len(earlier) + 1
    full_length = min([_LEADING_CELLS + 3 * len(header.names), *map(len, earlier)])
    if frames < header.frames or length < full_length:
        raise _cut_short(len(earlier), max(header.frames, frames))


def _cut_short(whole: int, stated: int) -> TakewrightError:
    return TakewrightError(f"it is cut short: {stated - whole:,} of its {stated:,} frames are missing")


def _first_frame(line_numbers: list[int], frames: Array, times: Array, rate: float) -> int:
    """Also checks that the rows follow one another, since a lost or repeated row would shift all later ones."""
    numbered = (np.abs(frames) < 2**31) & (frames == np.rint(frames))
    if not numbered.all():
        raise TakewrightError(f"line {line_numbers[numbered.argmin()]}: it does not start with a whole frame number")
    jumps = np.flatnonzero(np.diff(frames) != 1)
    # A resampled take may keep its old frame numbers, and then its times vouch for it.
    if len(jumps) and not _is_evenly_timed(times, rate):
        row = jumps[0] + 1
        raise TakewrightError(
            f"line {line_numbers[row]}: frame {frames[row]:.0f} follows frame {frames[row - 1]:.0f}, "
            "so rows are missing, repeated or out of order"
        )
    return int(frames[0])


def _is_evenly_timed(times: Array, rate: float) -> bool:
    with np.errstate(all="ignore"):
        return bool((np.abs(np.diff(times) * rate - 1) < 0.5).all())


def _check_whole_samples(line_numbers: list[int], points: Array) -> None:
    """A point with one or two coordinates is the mark of cells that have slipped sideways."""
    x, y, z = np.moveaxis(np.isnan(points), -1, 0)
    partial = (x != y) | (y != z)
    partial[partial] = np.nan_to_num(points[partial]).any(-1)  # zeros beside blanks are only a gap
    if partial.any():
        row, column = np.argwhere(partial)[0]
        raise TakewrightError(f"line {line_numbers[row]}: point {column + 1} has only some of its three coordinates")
