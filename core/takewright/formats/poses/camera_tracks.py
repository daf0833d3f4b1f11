"""Camera tracks as TUM, EuRoC, KITTI, COLMAP and Aria files hold them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from takewright.arrays import Array, length, unit, unrotate
from takewright.errors import TakewrightError
from takewright.formats.poses.pose_limits import MAX_CAMERA_POSES
from takewright.formats.poses.rows import NumberTable, find_table, to_key, to_rotations, to_seconds
from takewright.formats.text.marker_table import MOST_HEADER_ROWS
from takewright.formats.text.table import Line, NumberReader, opened_lines
from takewright.maths.rotations import from_rotvec
from takewright.storage.limits import check_count

_TUM = ("tx", "ty", "tz", "qx", "qy", "qz", "qw")
_BARE = ("x", "y", "z", "qx", "qy", "qz", "qw")
_ARIA = ("worlddevice", "odometrydevice")  # how its closed-loop and open-loop files end their headings
_EUROC = (*(f"prsr{axis}m" for axis in "xyz"), *(f"qrs{axis}" for axis in "xyzw"))  # p_RS_R_x [m] to q_RS_w []
_SLAM_KEYS: list[Sequence[str]] = [_EUROC, _TUM, _BARE, *([key + ending for key in _TUM] for ending in _ARIA)]
_HEADSET_KEYS = [[head + key for key in _BARE] for head in ("head", "hmd")]  # its table may hold the hands too
_POSE_KEYS = [*_SLAM_KEYS, *_HEADSET_KEYS]
# Aria's device is its left camera, which lies on its side and looks 38 degrees outwards.
_ARIA_HEAD_AXES = from_rotvec(np.radians([-38.0, 0, 0])) @ np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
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
    head_axes: Array | None = None  # (3, 3) the head's right, back and down, on the device's axes


def read_camera_record(path: Path) -> CameraRecord:
    with opened_lines(path) as lines:
        opening = list(islice(lines, MOST_HEADER_ROWS))
        if any(_IMAGE.fullmatch(line.text) for line in opening):
            return _read_colmap(chain(opening, lines))
        table = find_table(chain(opening, lines), lambda cells: bool(_find_pose_keys(cells)), 7)
        if table.headings:
            return _read_with_headings(table)
        if table.width not in (8, 12):
            raise TakewrightError(
                f"its rows have {table.width} numbers. KITTI's have 12, and TUM's have 8: time {' '.join(_TUM)}"
            )
        rows = table.read(range(table.width))
    if table.width == 8:
        return _from_tum_rows(rows, to_seconds(rows[:, 0]))
    matrices = rows.reshape(-1, 3, 4)
    return CameraRecord(np.arange(len(rows), dtype=float), matrices[..., :3], matrices[..., 3], counts_frames=True)


def is_camera_table(headings: list[str]) -> bool:
    """Whether these are the headings of a SLAM system's track, as against a headset's log."""
    return _find_pose_keys(headings) in _SLAM_KEYS


def _find_pose_keys(headings: list[str]) -> Sequence[str]:
    """The keys of a position and a quaternion xyzw among these headings; none if they are not all there."""
    keys = set(map(to_key, headings))
    return next((wanted for wanted in _POSE_KEYS if keys.issuperset(wanted)), ())


def _read_with_headings(table: NumberTable) -> CameraRecord:
    time = table.find_time()
    if not time:
        raise TakewrightError("no column is headed `time` or `timestamp`")
    pose_keys = _find_pose_keys(table.headings)
    gravity = [index for axis in "xyz" for index, key in enumerate(table.keys) if key.startswith(f"gravity{axis}")]
    maps = table.find(_MAP)[:1]
    rows = table.read([time.column, *table.find(pose_keys), *gravity], labels=maps)
    record = _from_tum_rows(rows, time.to_seconds(rows[:, 0]))
    if pose_keys[0].endswith(_ARIA):
        record = replace(record, is_metric=True, head_axes=_ARIA_HEAD_AXES)
    if pose_keys == _EUROC:
        record = replace(record, is_metric=True, up=np.array([0.0, 0, 1]))
    if maps:
        record = replace(record, map_starts=record.times[1:][np.diff(rows[:, -1]) != 0])
    pulls = rows[:, 8 : 8 + len(gravity)]
    pulls = pulls[np.isfinite(pulls).all(1)]
    if len(gravity) == 3 and len(pulls) and np.abs(pulls).max() < 1e3 and length(pulls.mean(0)) > 0.5:
        record = replace(record, up=-unit(pulls.mean(0)))
    return record


def _from_tum_rows(rows: Array, times: Array) -> CameraRecord:
    return CameraRecord(times, to_rotations(rows[:, [7, 4, 5, 6]]), rows[:, 1:4])


def _read_colmap(lines: Iterator[Line]) -> CameraRecord:
    """Each image's line is followed by one of points, which is blank if it has none."""
    reader = NumberReader()
    images = {}
    last = -1
    for line in lines:
        match = _IMAGE.fullmatch(line.text)
        if match:
            pose, name = match.groups()
            images[name] = reader.read(line, pose.split())
            last = line.number
            check_count(len(images), MAX_CAMERA_POSES, "images")
        elif images and line.is_ended and not line.text.startswith("#") and len(line.text.split()) % 3:
            raise line.fault(f"it is neither an image nor the points of the one in line {last}")
    names = sorted(images, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(30), name))
    rows = np.array([images[name] for name in names])
    rotations = to_rotations(rows[:, :4])
    times, counts_frames = _read_image_times(names)
    with np.errstate(all="ignore"):
        return CameraRecord(times, rotations.swapaxes(1, 2), -unrotate(rotations, rows[:, 4:]), counts_frames)


def _read_image_times(names: list[str]) -> tuple[Array, bool]:
    """The times in the numbers that end the names, so that lost frames leave a gap; and whether they count frames."""
    endings = [re.findall(r"\d{1,20}(?:\.\d+)?", name.rpartition(".")[0]) for name in names]
    if all(endings) and len(names) > 1:
        values = to_seconds(np.array([float(found[-1]) for found in endings]))
        steps = np.diff(values)
        if (steps > 0).all() and np.median(steps) < 1:
            return values, False
        if (steps > 0).all() and np.median(steps) <= _WIDEST_STEP:
            return values - min(values[0], 1), True
    return np.arange(len(names), dtype=float), True
