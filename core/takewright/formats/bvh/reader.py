"""Reads a BVH file as motion. Only the root's position channels count, because bones may not stretch."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.recording import cut_short, no_frames, warn_of_damage
from takewright.formats.text.printing import LARGEST
from takewright.formats.text.table import Line, NumberReader, opened_lines
from takewright.maths.rotations import from_rotvec
from takewright.motion import Motion, Skeleton
from takewright.storage import limits
from takewright.storage.files import check_readable, naming_faults
from takewright.takes import Convention

_CHANNELS = [axis + kind for kind in ("position", "rotation") for axis in "xyz"]


@dataclass
class _Joint:
    name: str
    parent: int
    offset: Array = field(default_factory=lambda: np.zeros(3))
    end: Array | None = None
    channels: list[int] = field(default_factory=list)  # indices into _CHANNELS


def read_bvh(path: str | Path, units: str = "cm", up: str = "Y") -> Motion:
    """Read a BVH file as motion, in metres with Z up. Its rest pose is the file's zero pose, T-pose or not.

    Args:
        path: The file.
        units: Of its numbers, which BVH does not state: "mm", "cm", "dm", "m", "in" or "ft".
        up: Its axis that points up, such as "Y" or "-Z".
    """
    convention = Convention(units, up)
    with naming_faults(path):
        check_readable(Path(path))
        with opened_lines(Path(path)) as lines:
            joints = _read_hierarchy(lines)
            stated, rate = _read_timing(lines)
            limits.check_shape(stated, len(joints))
            values = _read_frames(lines, joints, stated)
        motion = _build_motion(joints, values, rate, convention)
    if len(values) < stated:
        motion = replace(motion, findings=(cut_short(len(values), stated),))
        warn_of_damage(path, motion.findings)
    return motion


def read_skeleton(path: str | Path, units: str = "cm", up: str = "Y") -> Skeleton:
    """Only the hierarchy, so the file needs no frames. The arguments are those of `read_bvh`."""
    with naming_faults(path):
        check_readable(Path(path))
        with opened_lines(Path(path)) as lines:
            return _build_skeleton(_read_hierarchy(lines), Convention(units, up))


def _read_hierarchy(lines: Iterator[Line]) -> list[_Joint]:
    above = takewhile(lambda line: line.text.strip().upper() != "MOTION", lines)
    try:
        return _read_joints(word for line in above for word in line.text.split())
    except (StopIteration, IndexError) as error:
        raise TakewrightError("its hierarchy is incomplete") from error
    except ValueError as error:
        raise TakewrightError(f"its hierarchy is damaged: {str(error)[:100]}") from error


def _read_joints(words: Iterator[str]) -> list[_Joint]:
    joints: list[_Joint] = []
    open_joints: list[int] = []
    for word in words:
        keyword = word.upper()
        if keyword in ("ROOT", "JOINT"):
            limits.check_shape(1, len(joints) + 1)
            if joints and not open_joints:
                raise TakewrightError("it has more than one root")
            joints.append(_Joint(_read_name(words), open_joints[-1] if open_joints else -1))
            open_joints.append(len(joints) - 1)
        elif keyword == "END":
            _read_name(words)  # Site {
            next(words)  # OFFSET
            joints[open_joints[-1]].end = _read_vector(words)
            next(words)  # }
        elif keyword == "OFFSET":
            joints[open_joints[-1]].offset = _read_vector(words)
        elif keyword == "CHANNELS":
            joints[open_joints[-1]].channels = [_channel_index(next(words)) for _ in range(int(next(words)))]
        elif word == "}":
            open_joints.pop()
    if not joints or open_joints:
        raise TakewrightError("it needs a whole HIERARCHY and then a MOTION section")
    return joints


def _read_name(words: Iterator[str]) -> str:
    """Up to the brace, since Biped names hold spaces."""
    return " ".join(takewhile(lambda word: word != "{", words))


def _read_vector(words: Iterator[str]) -> Array:
    vector = np.array([float(next(words).replace(",", ".")) for _ in range(3)])
    if not (np.abs(vector) < LARGEST).all():
        raise TakewrightError("its offsets must be finite")
    return vector


def _channel_index(word: str) -> int:
    if word.lower() not in _CHANNELS:
        raise TakewrightError(f"the channel {word[:30]!r} is none of {', '.join(map(str.capitalize, _CHANNELS))}")
    return _CHANNELS.index(word.lower())


def _read_timing(lines: Iterator[Line]) -> tuple[int, float]:
    """The stated number of frames, and the rate."""
    numbers = []
    for heading in ("frames", "frame time"):
        line = next(lines, Line(0, "", False))
        key, _, value = line.text.partition(":")
        if key.lower().split() != heading.split():
            raise TakewrightError("it needs a whole HIERARCHY, and then MOTION, Frames and Frame Time")
        numbers += NumberReader().read(line, [value])
    count, interval = numbers
    if not (0 <= count < np.inf and 0 < interval < np.inf):
        raise TakewrightError("its frame time must be above zero, and its frames counted")
    # Frame times are written to few digits: 0.0083333 means 120 frames a second.
    rate = float(f"{1 / interval:.5g}")
    limits.check_rate(rate)
    return int(count), rate


def _read_frames(lines: Iterator[Line], joints: list[_Joint], stated: int) -> Array:
    """(frames, channels). A last row that may have been cut is left out."""
    width = sum(len(joint.channels) for joint in joints)
    numbers = NumberReader()
    rows: list[Array] = []
    for line in lines:
        cells = line.text.split()
        if not line.is_ended and (len(rows) + 1 < stated or len(cells) < width):
            break
        if len(cells) != width:
            raise line.fault(f"its {width} channels need {width} numbers, and it has {len(cells)}")
        rows.append(np.array(numbers.read(line, cells)))
        if not (np.abs(rows[-1]) < LARGEST).all():
            raise line.fault("its numbers must be finite")
        limits.check_shape(len(rows), len(joints))
    if not rows:
        raise no_frames(stated)
    limits.check_filled(len(rows) * len(joints), len(rows) * width)
    return np.array(rows)


def _build_motion(joints: list[_Joint], values: Array, rate: float, convention: Convention) -> Motion:
    axes = convention.inward(np.eye(3))
    axes /= np.abs(axes).max()
    root = np.tile(joints[0].offset, (len(values), 1))
    rotations = np.tile(np.eye(3), (len(values), len(joints), 1, 1))
    channels = [(bone, channel) for bone, joint in enumerate(joints) for channel in joint.channels]
    for (bone, channel), column in zip(channels, values.T, strict=True):
        if channel >= 3:
            turn = from_rotvec(np.outer(np.radians(column), axes[channel - 3]))
            rotations[:, bone] = rotations[:, bone] @ turn
        elif bone == 0:
            root[:, channel] = column
    return Motion(_build_skeleton(joints, convention), convention.inward(root), rotations, rate)


def _build_skeleton(joints: list[_Joint], convention: Convention) -> Skeleton:
    parents = np.array([joint.parent for joint in joints])
    heads = np.array([joint.offset for joint in joints])
    for bone in range(1, len(joints)):
        heads[bone] += heads[parents[bone]]
    tails = heads.copy()
    for bone, joint in enumerate(joints):
        if joint.end is not None:
            tails[bone] += joint.end
        elif (parents == bone).any():
            tails[bone] = heads[parents == bone].mean(0)
    return Skeleton(tuple(joint.name for joint in joints), parents, convention.inward(heads), convention.inward(tails))
