"""Poses in JSON: the fields of an npz file, or a bare list of frames."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from takewright.errors import TakewrightError
from takewright.formats.poses.pose_limits import MAX_CELLS, MAX_JOINTS, MAX_JSON_BYTES, numbers
from takewright.formats.poses.record import PoseRecord, field_keys
from takewright.storage.limits import check_count

_CONFIDENCE = ("confidence", "score", "visibility")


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
    given = (
        {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else {"joints": data}
    )
    fields = {field: given[key] for field, key in field_keys(list(given)).items()}
    frames = fields["joints"]
    if not isinstance(frames, list) or not all(isinstance(frame, list | dict | None) for frame in frames):
        raise TakewrightError("the joints must be a list of frames, each a list of joints or an object of them by name")
    names = list({name: None for frame in frames if isinstance(frame, dict) for name in frame})
    count = len(names) or max((len(frame) for frame in frames if frame), default=0)
    check_count(count, MAX_JOINTS, "joints")
    check_count(4 * count * len(frames), MAX_CELLS, "cells")
    rows = [_frame(frame, names, count, number) for number, frame in enumerate(frames, 1)]
    joints = numbers(rows, "the joints", ("frames", "joints", 4))
    fields["joints"] = joints if "confidence" not in fields and np.isfinite(joints[..., 3]).any() else joints[..., :3]
    if "heatmaps" in fields:
        fields["heatmaps"] = numbers(fields["heatmaps"], "the heatmaps", ("frames", "joints", "rows", "columns"))
    return PoseRecord.from_fields(fields | ({"names": names} if names else {}))


def _frame(frame: list[Any] | dict[str, Any] | None, names: list[str], count: int, number: int) -> list[list[Any]]:
    joints = [frame.get(name) for name in names] if isinstance(frame, dict) and frame else frame or [None] * count
    if len(joints) != count:
        raise TakewrightError(f"frame {number} has {len(joints)} joints, and another has {count}")
    return [_joint(joint, number) for joint in joints]


def _joint(joint: Any, number: int) -> list[Any]:
    """X, Y, Z and confidence."""
    if joint is None:
        return [None] * 4
    if isinstance(joint, dict):
        parts = {key.lower(): value for key, value in joint.items()}
        if parts.keys() >= set("xyz"):
            return [*map(parts.get, "xyz"), next((parts[key] for key in _CONFIDENCE if key in parts), None)]
    if isinstance(joint, list) and len(joint) in (3, 4):
        return [*joint, None][:4]
    raise TakewrightError(f"in frame {number} a joint is not x, y and z, with or without a confidence")
