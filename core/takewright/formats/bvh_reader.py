"""Reads a BVH file as motion. Only the root's position channels count, because bones may not stretch."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.body.rotations import from_rotvec
from takewright.errors import TakewrightError
from takewright.motion import Motion, Skeleton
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
    """The skeleton's rest pose is the file's zero pose, which need not be a T-pose. BVH names no units or up axis."""
    convention = Convention(units, up)
    try:
        hierarchy, _, table = Path(path).read_text("utf-8-sig", "replace").rpartition("MOTION")
        joints = _joints(iter(hierarchy.split()))
        return _motion(joints, *_frames(table, sum(len(joint.channels) for joint in joints)), convention)
    except OSError as error:
        raise TakewrightError(f"cannot read {path}: {error.strerror}") from error
    except (StopIteration, IndexError) as error:
        raise TakewrightError(f"{path} is not a usable BVH file: its hierarchy is incomplete") from error
    except ValueError as error:
        raise TakewrightError(f"{path} is not a usable BVH file: {error}") from error


def _joints(words: Iterator[str]) -> list[_Joint]:
    joints: list[_Joint] = []
    open_joints: list[int] = []
    for word in words:
        if word in ("ROOT", "JOINT"):
            if joints and not open_joints:
                raise ValueError("it has more than one root")
            joints.append(_Joint(_name(words), open_joints[-1] if open_joints else -1))
            open_joints.append(len(joints) - 1)
        elif word == "End":
            _name(words)
            next(words)
            joints[open_joints[-1]].end = _vector(words)
            next(words)
        elif word == "OFFSET":
            joints[open_joints[-1]].offset = _vector(words)
        elif word == "CHANNELS":
            joints[open_joints[-1]].channels = [_channel(next(words)) for _ in range(int(next(words)))]
        elif word == "}":
            open_joints.pop()
    if not joints or open_joints:
        raise ValueError("it needs a whole HIERARCHY and then a MOTION section")
    return joints


def _name(words: Iterator[str]) -> str:
    """Up to the brace, since Biped names hold spaces."""
    return " ".join(iter(words.__next__, "{"))


def _vector(words: Iterator[str]) -> Array:
    return np.array([float(next(words)) for _ in range(3)])


def _channel(word: str) -> int:
    if word.lower() not in _CHANNELS:
        raise ValueError(f"the channel {word!r} is none of {', '.join(map(str.capitalize, _CHANNELS))}")
    return _CHANNELS.index(word.lower())


def _frames(table: str, width: int) -> tuple[Array, float]:
    words = table.replace(":", " ").split()
    if len(words) < 5 or (words[0], words[2], words[3]) != ("Frames", "Frame", "Time"):
        raise ValueError("its MOTION section must start with Frames and Frame Time")
    count, interval, values = int(words[1]), float(words[4]), np.array(words[5:], float)
    if len(values) != count * width:
        raise ValueError(f"{count} frames of {width} channels need {count * width} numbers, and it has {len(values)}")
    if not 0 < interval < np.inf or not np.isfinite(values).all():
        raise ValueError("its frame time must be above zero, and its numbers finite")
    # Frame times are written to few digits: 0.0083333 means 120 frames a second.
    return values.reshape(count, width), float(f"{1 / interval:.5g}")


def _motion(joints: list[_Joint], values: Array, rate: float, convention: Convention) -> Motion:
    axes = convention.inward(np.eye(3))
    axes /= np.abs(axes).max()
    root = np.tile(joints[0].offset, (len(values), 1))
    rotations = np.tile(np.eye(3), (len(values), len(joints), 1, 1))
    channels = [(bone, channel) for bone, joint in enumerate(joints) for channel in joint.channels]
    for (bone, channel), column in zip(channels, values.T, strict=True):
        if channel >= 3:
            rotations[:, bone] = rotations[:, bone] @ from_rotvec(np.outer(np.radians(column), axes[channel - 3]))
        elif bone == 0:
            root[:, channel] = column
    return Motion(_skeleton(joints, convention), convention.inward(root), rotations, rate)


def _skeleton(joints: list[_Joint], convention: Convention) -> Skeleton:
    parents, heads = np.array([joint.parent for joint in joints]), np.array([joint.offset for joint in joints])
    for bone in range(1, len(joints)):
        heads[bone] += heads[parents[bone]]
    tails = heads.copy()
    for bone, joint in enumerate(joints):
        if joint.end is not None:
            tails[bone] += joint.end
        elif (parents == bone).any():
            tails[bone] = heads[parents == bone].mean(0)
    return Skeleton(tuple(joint.name for joint in joints), parents, convention.inward(heads), convention.inward(tails))
