"""Camera tracks as TUM, COLMAP and Aria files hold them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from takewright.arrays import Array, length, unit, unrotate
from takewright.errors import TakewrightError
from takewright.formats.poses.pose_limits import MAX_CAMERA_POSES
from takewright.formats.poses.rows import Table, find_table, in_seconds, plain, rotations_of, time_column
from takewright.formats.text.marker_table import MOST_HEADER_ROWS
from takewright.formats.text.table import Line, NumberReader, opened_lines
from takewright.storage.limits import check_count

_TUM = ("tx", "ty", "tz", "qx", "qy", "qz", "qw")
_ARIA = ("worlddevice", "odometrydevice")  # how its closed-loop and open-loop files end their headings
_HEAD = ("head", "hmd")  # a headset's columns, in a table that may hold its hands too
_MAP = ("graphuid", "sessionuid")  # Aria's name for the world that each pose is in
_IMAGE = re.compile(r"\s*\d+((?:\s+[-+.,\de]+){7})\s+\d+\s+(\S.*\.[a-z]\w*)\s*", re.IGNORECASE)
_WIDEST_STEP = 100  # between the numbers in images' names, for them to be frame numbers


@dataclass(frozen=True, eq=False)
class CameraRecord:
    times: Array  # (N,) seconds, or else frames
    rotations: Array  # (N, 3, 3) camera to world; NaN where tracking was lost
    positions: Array  # (N, 3)
    counts_frames: bool = False
    is_metric: bool = False
    up: Array | None = None
    map_starts: Array | None = None  # the times at which the tracker began a new map


def read_camera_record(path: Path) -> CameraRecord:
    with opened_lines(path) as lines:
        opening = list(islice(lines, MOST_HEADER_ROWS))
        if any(_IMAGE.fullmatch(line.text) for line in opening):
            return _colmap(chain(opening, lines))
        table = find_table(chain(opening, lines), lambda cells: bool(_pose_columns(cells)), 7)
        if table.headings:
            return _with_headings(table)
        if table.width != 8:
            raise TakewrightError(f"its rows have {table.width} numbers, and TUM's have 8: time {' '.join(_TUM)}")
        return _record(table.numbers(range(8)), None)


def _pose_columns(headings: list[str]) -> list[int]:
    plains = list(map(plain, headings))
    bare = ("x", "y", "z", *_TUM[3:])
    of_aria = ([name + ending for name in _TUM] for ending in _ARIA)
    for names in (_TUM, bare, *of_aria, *([head + name for name in bare] for head in _HEAD)):
        if set(plains) >= set(names):
            return [plains.index(name) for name in names]
    return []


def _with_headings(table: Table) -> CameraRecord:
    if not (timed := time_column(table.headings)):
        raise TakewrightError("no column is headed `time` or `timestamp`")
    plains, columns = list(map(plain, table.headings)), _pose_columns(table.headings)
    gravity = [index for axis in "xyz" for index, name in enumerate(plains) if name.startswith(f"gravity{axis}")]
    rows = table.numbers([timed[0], *columns, *gravity], [plains.index(name) for name in _MAP if name in plains][:1])
    if set(_MAP) & set(plains):
        rows, maps = rows[:, :-1], rows[:, -1]
        starts = in_seconds(rows[:, 0], timed[1])[1:][np.diff(maps) != 0]
    else:
        starts = None
    record = replace(_record(rows, timed[1]), is_metric=plains[columns[0]].endswith(_ARIA), map_starts=starts)
    pulls = rows[np.isfinite(rows[:, 8:]).all(1), 8:]
    if pulls.shape[1] == 3 and len(pulls) and np.abs(pulls).max() < 1e3 and length(pulls.mean(0)) > 0.5:
        return replace(record, up=-unit(pulls.mean(0)))
    return record


def _record(rows: Array, time_unit: float | None) -> CameraRecord:
    return CameraRecord(in_seconds(rows[:, 0], time_unit), rotations_of(rows[:, [7, 4, 5, 6]]), rows[:, 1:4])


def _colmap(lines: Iterator[Line]) -> CameraRecord:
    """Each image's line is followed by one of points, which is blank if it has none."""
    images, reader, last = {}, NumberReader(), -1
    for line in lines:
        if match := _IMAGE.fullmatch(line.text):
            images[match[2]], last = reader.read(line, match[1].split()), line.number
            check_count(len(images), MAX_CAMERA_POSES, "images")
        elif images and line.is_ended and not line.text.startswith("#") and len(line.text.split()) % 3:
            raise line.fault(f"it is neither an image nor the points of the one in line {last}")
    names = sorted(images, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(30), name))
    rows = np.array([images[name] for name in names])
    rotations = rotations_of(rows[:, :4])
    times, counts_frames = _image_times(names)
    with np.errstate(all="ignore"):
        return CameraRecord(times, rotations.swapaxes(1, 2), -unrotate(rotations, rows[:, 4:]), counts_frames)


def _image_times(names: list[str]) -> tuple[Array, bool]:
    """From the number that ends each name if it is a time or a frame's, so that lost frames leave a gap."""
    endings = [re.findall(r"\d{1,20}(?:\.\d+)?", name.rpartition(".")[0]) for name in names]
    if all(endings) and len(names) > 1:
        values = in_seconds(np.array([float(found[-1]) for found in endings]))
        steps = np.diff(values)
        if (steps > 0).all() and np.median(steps) < 1:
            return values, False
        if (steps > 0).all() and np.median(steps) <= _WIDEST_STEP:
            return values - min(values[0], 1), True
    return np.arange(len(names), dtype=float), True
