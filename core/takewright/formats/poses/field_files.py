"""Poses in files of named fields: NumPy's npz and npy, and JSON, which may also be a bare list of frames.

Nothing is unpickled, and an array is made only from bytes that are really there.
"""

import io
import json
import lzma
import math
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.poses.headset_files import (
    CONFIDENCES,
    TRANSFORMS,
    find_webvr_devices,
    from_transforms,
    from_webvr,
)
from takewright.formats.poses.pose_limits import MAX_ARRAY_BYTES, MAX_CELLS, MAX_JOINTS, MAX_JSON_BYTES, to_floats
from takewright.formats.poses.record import PoseRecord, find_fields
from takewright.storage.limits import check_count

_CONFIDENCE = ("confidence", "score", "visibility")
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError, OverflowError)


def read_pose_npz(path: Path, with_images: bool) -> PoseRecord:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
            keys = {key: key for key in members if key == "fps" or key.startswith((TRANSFORMS, CONFIDENCES))}
            has_transforms = any(key.startswith(TRANSFORMS) for key in keys)
            keys = keys if has_transforms else find_fields(list(members))
            if not with_images:
                keys.pop("heatmaps", None)
            check_count(sum(members[key].file_size for key in keys.values()), MAX_ARRAY_BYTES, "unpacked bytes")
            fields = {field: _parse_array(archive.read(members[key]), f"`{field}`") for field, key in keys.items()}
    except _DAMAGE as error:
        raise TakewrightError("it is not a whole npz file") from error
    return from_transforms(fields) if has_transforms else PoseRecord.from_fields(fields)


def read_pose_npy(path: Path) -> PoseRecord:
    check_count(path.stat().st_size, MAX_ARRAY_BYTES, "bytes")
    return PoseRecord.from_fields({"joints": _parse_array(path.read_bytes(), "it")})


def _parse_array(data: bytes, what: str) -> Array:
    """The array in the bytes of an npy file, which `what` names in errors."""
    file = io.BytesIO(data)
    try:
        is_first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, is_fortran, kind = read_header(file)
        if kind.kind not in "fiubSU":
            raise TakewrightError(f"{what} holds Python objects or records: save plain arrays of numbers or texts")
        is_whole = math.prod(shape) * kind.itemsize == len(data) - file.tell()
        is_empty_but_vast = 0 in shape and max(shape) > len(data)
        if not is_whole or is_empty_but_vast:
            raise ValueError
        return np.frombuffer(data, kind, offset=file.tell()).reshape(shape, order="F" if is_fortran else "C")
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError) as error:
        raise TakewrightError(f"{what} is not a whole NumPy array") from error


def read_json(path: Path, most_bytes: int) -> Any:
    check_count(path.stat().st_size, most_bytes, "bytes")
    try:
        return json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise TakewrightError(f"it is not JSON at line {error.lineno}, column {error.colno} ({error.msg})") from error
    except (ValueError, RecursionError) as error:
        raise TakewrightError("it is not JSON in UTF-8") from error


def read_pose_json(path: Path) -> PoseRecord:
    data = read_json(path, MAX_JSON_BYTES)
    if devices := find_webvr_devices(data):
        return from_webvr(devices)
    given = {"joints": data}
    if isinstance(data, dict):
        given = {key: value for key, value in data.items() if value is not None}
    fields = {field: given[key] for field, key in find_fields(list(given)).items()}
    frames = fields["joints"]
    if not isinstance(frames, list) or not all(isinstance(frame, list | dict | None) for frame in frames):
        raise TakewrightError("the joints must be a list of frames, each a list of joints or an object of them by name")
    names = list({name: None for frame in frames if isinstance(frame, dict) for name in frame})
    count = len(names) or max((len(frame) for frame in frames if frame), default=0)
    check_count(count, MAX_JOINTS, "joints")
    check_count(4 * count * len(frames), MAX_CELLS, "cells")
    rows = [_parse_frame(frame, names, count, number) for number, frame in enumerate(frames, 1)]
    joints = to_floats(rows, "the joints", ("frames", "joints", 4))
    carries_confidence = "confidence" not in fields and np.isfinite(joints[..., 3]).any()
    fields["joints"] = joints if carries_confidence else joints[..., :3]
    if "heatmaps" in fields:
        fields["heatmaps"] = to_floats(fields["heatmaps"], "the heatmaps", ("frames", "joints", "rows", "columns"))
    if names:
        fields["names"] = names
    return PoseRecord.from_fields(fields)


def _parse_frame(
    frame: list[Any] | dict[str, Any] | None, names: list[str], count: int, number: int
) -> list[list[Any]]:
    joints: list[Any] = [None] * count
    if frame:
        joints = [frame.get(name) for name in names] if isinstance(frame, dict) else frame
    if len(joints) != count:
        raise TakewrightError(f"frame {number} has {len(joints)} joints, and another has {count}")
    return [_parse_joint(joint, number) for joint in joints]


def _parse_joint(joint: Any, number: int) -> list[Any]:
    """X, Y, Z and confidence."""
    if joint is None:
        return [None] * 4
    if isinstance(joint, dict):
        parts = {key.lower(): value for key, value in joint.items()}
        if parts.keys() >= set("xyz"):
            confidence = next((parts[key] for key in _CONFIDENCE if key in parts), None)
            return [parts["x"], parts["y"], parts["z"], confidence]
    if isinstance(joint, list) and len(joint) in (3, 4):
        return [*joint, None][:4]
    raise TakewrightError(f"in frame {number} a joint is not x, y and z, with or without a confidence")
