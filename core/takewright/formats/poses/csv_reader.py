"""Poses in CSV: a row for each frame, or a row for each joint of each frame."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.poses.aria_hands import is_aria_hands, read_aria_hands
from takewright.formats.poses.pose_limits import MAX_CELLS, MAX_JOINTS
from takewright.formats.poses.record import PoseRecord
from takewright.formats.poses.rows import Table, find_table, in_seconds, plain, rotations_of, time_column
from takewright.formats.text.table import NumberReader, opened_lines
from takewright.names import tidy_name
from takewright.storage.limits import check_count

_PARTS = {"x": 0, "y": 1, "z": 2, "c": 3, "conf": 3, "confidence": 3, "score": 3, "visibility": 3, "u": 4, "v": 5}
_PARTS |= {"qw": 6, "qx": 7, "qy": 8, "qz": 9}
_WIDTH = 10  # numbers to a joint
_PART = f"(?P<part>{'|'.join(_PARTS)})"
_COLUMNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<joint>.+)[ _.:-]{_PART}( ?[(\[].*)?",
        rf"{_PART}(?:[ _.:-]|(?=\d))(?P<joint>.+)",
        r"(?P<joint>.*[a-z\d])(?-i:(?P<part>[XYZ]))",
    )
]
_FRAME, _JOINT = ("frame", "frames", "framenumber", "frameindex"), ("joint", "name", "landmark", "keypoint")
_FEWEST_JOINTS = 12


def read_pose_table(path: Path) -> PoseRecord:
    with opened_lines(path) as lines:
        table = find_table(lines, _are_headings, 3 * _FEWEST_JOINTS)
        if not table.headings:
            return _without_headings(table.numbers(range(table.width)))
        if is_aria_hands(table.headings):
            return read_aria_hands(table)
        plains, timed = list(map(plain, table.headings)), time_column(table.headings)
        clocks = [timed[0]] if timed else [plains.index(name) for name in _FRAME if name in plains][:1]
        read = _by_joint if _is_by_joint(table.headings) else _by_frame
        names, clock, values = read(table, clocks)
    record = PoseRecord(
        values[..., :3],
        names=None if all(name.isdecimal() for name in names) else names,
        confidence=values[..., 3] if np.isfinite(values[..., 3]).any() else None,
        points2d=values[..., 4:6] if np.isfinite(values[..., 4:6]).any() else None,
        rotations=rotations_of(values[..., 6:]) if np.isfinite(values[..., 6:]).any() else None,
    )
    if timed:
        return replace(record, times=in_seconds(clock[:, 0], timed[1]))
    return replace(record, frame_numbers=clock[:, 0] if clocks else None)


def _column(heading: str) -> tuple[str, int] | None:
    """The joint and the part of it that a heading names."""
    match = next(filter(None, (pattern.fullmatch(heading[:200]) for pattern in _COLUMNS)), None)
    return (match["joint"].strip(), _PARTS[match["part"].casefold()]) if match and match["part"].isascii() else None


def _is_by_joint(cells: list[str]) -> bool:
    plains = set(map(plain, cells))
    return plains >= set("xyz") and not plains.isdisjoint(_JOINT)


def _are_headings(cells: list[str]) -> bool:
    columns = set(filter(None, map(_column, cells)))
    has_joint = any({(name, 1), (name, 2)} <= columns for name, part in columns if part == 0)
    return has_joint or _is_by_joint(cells) or is_aria_hands(cells)


def _in_order(names: list[str]) -> list[str]:
    """Joints that go by number are in their set's order."""
    check_count(len(names), MAX_JOINTS, "joints")
    return sorted(names, key=lambda name: (len(name), name)) if all(map(str.isdecimal, names)) else names


def _by_frame(table: Table, clocks: list[int]) -> tuple[list[str], Array, Array]:
    columns: dict[tuple[str, int], int] = {}
    for index, heading in enumerate(table.headings):
        if (column := _column(heading)) and columns.setdefault(column, index) != index:
            raise TakewrightError(f"two columns are headed {heading!r}")
    names = _in_order([name for name, part in columns if part == 0])
    if partial := [
        name for name, part in columns if part < 3 and any((name, axis) not in columns for axis in range(3))
    ]:
        raise TakewrightError(f"the joint {partial[0]!r} lacks a column for x, y or z")
    kept = [(name, part) for name, part in columns if name in names]
    rows = table.numbers([*clocks, *(columns[column] for column in kept)])
    values = np.full((len(rows), len(names), _WIDTH), np.nan)
    values[:, [names.index(name) for name, _ in kept], [part for _, part in kept]] = rows[:, len(clocks) :]
    return names, rows[:, : len(clocks)], values


def _by_joint(table: Table, clocks: list[int]) -> tuple[list[str], Array, Array]:
    if not clocks:
        raise TakewrightError("with a row for each joint, it needs a column headed `time` or `frame`")
    plains, reader = list(map(plain, table.headings)), NumberReader()
    named = next(plains.index(name) for name in _JOINT if name in plains)
    parts = {_PARTS[name]: index for index, name in enumerate(plains) if name in _PARTS}
    samples: dict[tuple[float, str], list[float]] = {}
    for line, cells in table.rows():
        clock, *sample = reader.read(line, [cells[column] for column in (*clocks, *parts.values())])
        if not np.isfinite(clock) or samples.setdefault((clock, tidy_name(cells[named])), sample) is not sample:
            raise line.fault("it has no time or frame, or repeats a joint of that frame")
    names = _in_order(list({name: None for _, name in samples}))
    times, frames = np.unique([clock for clock, _ in samples], return_inverse=True)
    check_count(_WIDTH * len(times) * len(names), MAX_CELLS, "cells")
    values = np.full((len(times), len(names), _WIDTH), np.nan)
    for frame, ((_, name), sample) in zip(frames, samples.items(), strict=True):
        values[frame, names.index(name), list(parts)] = sample
    return names, times[:, None], values


def _without_headings(rows: Array) -> PoseRecord:
    """X, Y and Z of each joint, after a frame number or a time if there is a column to spare."""
    if rows.shape[1] % 3 == 2:
        raise TakewrightError(f"its {rows.shape[1]} columns are not three to a joint: give them headings")
    record = PoseRecord(rows[:, rows.shape[1] % 3 :].reshape(len(rows), -1, 3))
    if rows.shape[1] % 3 == 0:
        return record
    clock = in_seconds(rows[:, 0])
    return replace(record, frame_numbers=clock) if (clock == np.rint(clock)).all() else replace(record, times=clock)
