"""Poses in CSV: a row for each frame, a row for each joint of each frame, or Aria's hand tracking."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.poses.camera_tracks import is_camera_table
from takewright.formats.poses.engines import Engine, ask_for_engine
from takewright.formats.poses.pose_limits import MAX_CELLS, MAX_JOINTS
from takewright.formats.poses.record import PoseRecord
from takewright.formats.poses.rows import NumberTable, find_table, split_matrices, to_key, to_rotations, to_seconds
from takewright.formats.text.table import NumberReader, opened_lines
from takewright.maths.rotations import frame_from
from takewright.names import tidy_name
from takewright.storage.limits import check_count

_PARTS = {"x": 0, "y": 1, "z": 2, "c": 3, "conf": 3, "confidence": 3, "score": 3, "visibility": 3, "u": 4, "v": 5}
_PARTS |= {"tracked": 3, "valid": 3, "qw": 6, "qx": 7, "qy": 8, "qz": 9, "pitch": 10, "yaw": 11, "roll": 12}
_PARTS |= {f"m{row}{column}": 13 + 4 * row + column for row in range(4) for column in range(4)}
_QUATERNION, _NAMED_ANGLES, _MATRIX = slice(6, 10), slice(10, 13), slice(13, 29)
_PART = f"(?P<part>{'|'.join(_PARTS)})"
# Headsets' loggers put the quantity between the device and the axis, as in head_pos_x and HMD.Rotation.W.
_SPELLINGS = {
    re.compile(r"[ _.:-]?(?:position|pos|location|loc|translation)[ _.:-]?([xyz])$", re.IGNORECASE): r"_\1",
    re.compile(r"[ _.:-]?(?:rotation|rot|orientation|quaternion|quat|euler)[ _.:-]?([wxyz])$", re.IGNORECASE): r"_q\1",
    re.compile(r"[ _.:-]?(?:is[ _]?)?(?:tracked|tracking|valid)$", re.IGNORECASE): "_tracked",
}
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
_SIDES = ("left", "right")
# What is read of each hand in Aria's `hand_tracking_results.csv`, and the headings of its columns.
# Its `wrist_and_palm_poses.csv` has the last three in place of an origin and a quaternion.
_ARIA_COLUMNS = {
    "confidence": ["{}trackingconfidence"],
    "origin": [f"t{axis}{{}}devicewrist" for axis in "xyz"],
    "quaternion": [f"q{axis}{{}}devicewrist" for axis in "wxyz"],
    "wrist": [f"t{axis}{{}}wristdevice" for axis in "xyz"],
    "palm": [f"t{axis}{{}}palmdevice" for axis in "xyz"],
    "normal": [f"n{axis}{{}}palmdevice" for axis in "xyz"],
}


def read_pose_table(path: Path, engine: Engine | None = None) -> PoseRecord:
    """`engine` is needed for Euler angles."""
    with opened_lines(path) as lines:
        table = find_table(lines, _are_headings, 3 * _FEWEST_JOINTS)
        if not table.headings:
            return _read_without_headings(table.read(range(table.width)))
        if _is_aria_hands(table.headings):
            return _read_aria_hands(table)
        time = table.find_time()
        clocks = [time.column] if time else table.find(_FRAME)[:1]
        read = _read_by_joint if _is_by_joint(table.headings) else _read_by_frame
        names, clock, values = read(table, clocks)
    confidence, pixels = values[..., 3], values[..., 4:6]
    rotations, positions = _read_poses(values, engine)
    return PoseRecord(
        positions,
        names=None if all(name.isdecimal() for name in names) else names,
        confidence=confidence if np.isfinite(confidence).any() else None,
        points2d=pixels if np.isfinite(pixels).any() else None,
        rotations=rotations,
        times=time.to_seconds(clock[:, 0]) if time else None,
        frame_numbers=clock[:, 0] if clocks and not time else None,
    )


def has_device_headings(path: Path) -> bool:
    """Whether a table's headings name joints or devices. Those of a bare camera track name none."""
    headings = _read_headings(path)
    return bool(headings) and not is_camera_table(headings)


def list_turning_devices(path: Path) -> list[str]:
    """The joints or devices for which a table has rotations."""
    columns = filter(None, map(_parse_heading, _read_headings(path)))
    return list({name: None for name, part in columns if part >= _QUATERNION.start})


def _read_headings(path: Path) -> list[str]:
    with opened_lines(path) as lines:
        try:
            return find_table(lines, _are_headings, 7).headings
        except TakewrightError:  # which reading the table reports
            return []


def _read_poses(values: Array, engine: Engine | None) -> tuple[Array | None, Array]:
    """The joints' rotations, in whichever form `values` (frames, joints, parts) has them, and their positions."""
    positions = values[..., :3]
    if np.isfinite(values[..., _MATRIX]).any():
        return split_matrices(values[..., _MATRIX].reshape(*values.shape[:2], 4, 4))
    if np.isfinite(values[..., _QUATERNION.start]).any():
        return to_rotations(values[..., _QUATERNION]), positions
    are_named = bool(np.isfinite(values[..., _NAMED_ANGLES]).any())
    angles = values[..., _NAMED_ANGLES] if are_named else values[..., _QUATERNION][..., 1:]
    if not np.isfinite(angles).any():
        return None, positions
    if engine is None:
        raise ask_for_engine("its rotations are Euler angles, whose order it does not state")
    is_in_degrees = np.nanmax(np.abs(angles)) > 2 * np.pi
    return engine.from_euler(np.radians(angles) if is_in_degrees else angles, are_named), positions


def _count_parts(parts: Iterable[int]) -> int:
    """How many numbers a joint needs. Most tables have no matrices, and are spared the memory for them."""
    return _MATRIX.stop if max(parts) >= _MATRIX.start else _MATRIX.start


def _parse_heading(heading: str) -> tuple[str, int] | None:
    """The joint and the part of it that a heading names."""
    heading = heading[:200]
    for spelling, usual in _SPELLINGS.items():
        heading = spelling.sub(usual, heading)
    matches = (pattern.fullmatch(heading) for pattern in _COLUMNS)
    match = next(filter(None, matches), None)
    if not match or not match["part"].isascii():
        return None
    return match["joint"].strip(), _PARTS[match["part"].casefold()]


def _is_by_joint(cells: list[str]) -> bool:
    keys = set(map(to_key, cells))
    return keys >= set("xyz") and not keys.isdisjoint(_JOINT)


def _is_aria_hands(cells: list[str]) -> bool:
    return {f"{side}trackingconfidence" for side in _SIDES} <= set(map(to_key, cells))


def _are_headings(cells: list[str]) -> bool:
    columns = set(filter(None, map(_parse_heading, cells)))
    has_joint = any({(name, 1), (name, 2)} <= columns for name, part in columns if part == 0)
    has_matrix = any(part == _MATRIX.start for _, part in columns)
    return has_joint or has_matrix or _is_by_joint(cells) or _is_aria_hands(cells)


def _sort_joints(names: list[str]) -> list[str]:
    """Joints that go by number are in their set's order."""
    check_count(len(names), MAX_JOINTS, "joints")
    return sorted(names, key=lambda name: (len(name), name)) if all(map(str.isdecimal, names)) else names


def _read_by_frame(table: NumberTable, clocks: list[int]) -> tuple[list[str], Array, Array]:
    """The joints' names, the `clocks` columns (frames, 0 or 1), and the values (frames, joints, parts)."""
    columns: dict[tuple[str, int], int] = {}
    for index, heading in enumerate(table.headings):
        column = _parse_heading(heading)
        if column and columns.setdefault(column, index) != index:
            raise TakewrightError(f"two columns are headed {heading!r}")
    names = _sort_joints([name for name, part in columns if part in (0, _MATRIX.start)])
    for name, part in columns:
        if part < 3 and any((name, axis) not in columns for axis in range(3)):
            raise TakewrightError(f"the joint {name!r} lacks a column for x, y or z")
    kept = [(name, part) for name, part in columns if name in names]
    rows = table.read([*clocks, *(columns[column] for column in kept)])
    values = np.full((len(rows), len(names), _count_parts(part for _, part in kept)), np.nan)
    values[:, [names.index(name) for name, _ in kept], [part for _, part in kept]] = rows[:, len(clocks) :]
    return names, rows[:, : len(clocks)], values


def _read_by_joint(table: NumberTable, clocks: list[int]) -> tuple[list[str], Array, Array]:
    if not clocks:
        raise TakewrightError("with a row for each joint, it needs a column headed `time` or `frame`")
    reader = NumberReader()
    name_column = table.find(_JOINT)[0]
    parts = {_PARTS[key]: index for index, key in enumerate(table.keys) if key in _PARTS}
    samples: dict[tuple[float, str], list[float]] = {}
    for line, cells in table.rows():
        clock, *sample = reader.read(line, [cells[column] for column in (*clocks, *parts.values())])
        name = tidy_name(cells[name_column])
        if not np.isfinite(clock) or (clock, name) in samples:
            raise line.fault("it has no time or frame, or repeats a joint of that frame")
        samples[clock, name] = sample
    names = _sort_joints(list({name: None for _, name in samples}))
    times, frames = np.unique([clock for clock, _ in samples], return_inverse=True)
    width = _count_parts(parts)
    check_count(width * len(times) * len(names), MAX_CELLS, "cells")
    values = np.full((len(times), len(names), width), np.nan)
    for frame, ((_, name), sample) in zip(frames, samples.items(), strict=True):
        values[frame, names.index(name), list(parts)] = sample
    return names, times[:, None], values


def _read_without_headings(rows: Array) -> PoseRecord:
    """X, Y and Z of each joint, after a frame number or a time if there is a column to spare."""
    spare = rows.shape[1] % 3
    if spare == 2:
        raise TakewrightError(f"its {rows.shape[1]} columns are not three to a joint: give them headings")
    record = PoseRecord(rows[:, spare:].reshape(len(rows), -1, 3))
    if not spare:
        return record
    clock = to_seconds(rows[:, 0])
    return replace(record, frame_numbers=clock) if (clock == np.rint(clock)).all() else replace(record, times=clock)


def _read_aria_hands(table: NumberTable) -> PoseRecord:
    """The wrists, in the device's frame. A hand that was not found has a confidence of -1."""
    columns = {}
    for part, patterns in _ARIA_COLUMNS.items():
        keys = [pattern.format(side) for side in _SIDES for pattern in patterns]
        if set(keys) <= set(table.keys):
            columns[part] = table.find(keys)
    time = table.find_time()
    if not time or not columns.keys() & {"origin", "wrist"}:
        raise TakewrightError("it has the confidences of Aria's hand tracking, but not its times and both wrists")
    wanted = [time.column, *chain.from_iterable(columns.values())]
    rows = table.read(wanted)
    hands = {}  # (frames, 2, ...) for each part
    for part, indices in columns.items():
        start = wanted.index(indices[0])
        hands[part] = rows[:, start : start + len(indices)].reshape(len(rows), 2, len(indices) // 2)
    hands = {part: np.where(hands["confidence"] > 0, values, np.nan) for part, values in hands.items()}

    wrists = hands["origin" if "origin" in hands else "wrist"]
    rotations = None
    if "quaternion" in hands:
        rotations = to_rotations(hands["quaternion"])
    elif "palm" in hands and "normal" in hands:
        rotations = frame_from(hands["palm"] - wrists, hands["normal"])
    names = [f"{side}_wrist" for side in _SIDES]
    return PoseRecord(wrists, times=time.to_seconds(rows[:, 0]), names=names, rotations=rotations)
