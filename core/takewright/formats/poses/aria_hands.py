"""The wrists in Aria's `hand_tracking_results.csv` and `wrist_and_palm_poses.csv`, in the device's frame."""

from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.poses.record import PoseRecord
from takewright.formats.poses.rows import Table, in_seconds, plain, rotations_of, time_column
from takewright.maths.rotations import frame_from

_SIDES = ("left", "right")
# What is read of each hand, and the headings of its columns. The second file has a palm in place of a rotation.
_COLUMNS = {
    "confidence": ["{}trackingconfidence"],
    "origin": [f"t{axis}{{}}devicewrist" for axis in "xyz"],
    "quaternion": [f"q{axis}{{}}devicewrist" for axis in "wxyz"],
    "wrist": [f"t{axis}{{}}wristdevice" for axis in "xyz"],
    "palm": [f"t{axis}{{}}palmdevice" for axis in "xyz"],
    "normal": [f"n{axis}{{}}palmdevice" for axis in "xyz"],
}


def is_aria_hands(headings: Sequence[str]) -> bool:
    return {f"{side}trackingconfidence" for side in _SIDES} <= set(map(plain, headings))


def read_aria_hands(table: Table) -> PoseRecord:
    """A hand that was not found has a confidence of -1."""
    plains, timed = list(map(plain, table.headings)), time_column(table.headings)
    wanted = {part: [name.format(side) for side in _SIDES for name in names] for part, names in _COLUMNS.items()}
    present = {part: names for part, names in wanted.items() if set(names) <= set(plains)}
    if not timed or not present.keys() & {"origin", "wrist"}:
        raise TakewrightError("it has the confidences of Aria's hand tracking, but not its times and both wrists")
    rows = table.numbers([timed[0], *(plains.index(name) for names in present.values() for name in names)])
    blocks = np.split(rows[:, 1:], np.cumsum([len(names) for names in present.values()])[:-1], axis=1)
    parts = {
        part: block.reshape(len(rows), 2, len(_COLUMNS[part])) for part, block in zip(present, blocks, strict=True)
    }
    parts = {part: np.where(parts["confidence"] > 0, values, np.nan) for part, values in parts.items()}
    wrists = parts["origin" if "origin" in parts else "wrist"]
    names = [f"{side}_wrist" for side in _SIDES]
    return PoseRecord(wrists, times=in_seconds(rows[:, 0], timed[1]), names=names, rotations=_rotations(wrists, parts))


def _rotations(wrists: Array, parts: dict[str, Array]) -> Array | None:
    if "quaternion" in parts:
        return rotations_of(parts["quaternion"])
    return frame_from(parts["palm"] - wrists, parts["normal"]) if parts.keys() >= {"palm", "normal"} else None
