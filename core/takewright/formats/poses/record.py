"""What a file of poses holds, before its joints are matched to ours and its units are found."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.poses.pose_limits import numbers
from takewright.formats.poses.rows import in_seconds, plain, rotations_of
from takewright.names import tidy_name

# The names that each field goes by in an npz or JSON file.
_SPELLINGS = {
    "joints": ("joints", "poses", "keypoints", "frames"),
    "rate": ("fps", "rate", "framerate"),
    "times": ("times", "time", "timestamps"),
    "names": ("names", "jointnames"),
    "confidence": ("confidence", "confidences", "scores", "visibility"),
    "rotations": ("rotations", "quaternions"),
    "points2d": ("points2d",),
    "heatmaps": ("heatmaps",),
}


@dataclass(frozen=True, eq=False)
class PoseRecord:
    joints: Array  # (frames, joints, 3)
    rate: float | None = None
    times: Array | None = None  # (frames,) seconds
    names: list[str] | None = None
    confidence: Array | None = None  # (frames, joints)
    points2d: Array | None = None  # (frames, joints, 2)
    heatmaps: Array | None = None  # (frames, joints, rows, columns)
    rotations: Array | None = None  # (frames, joints, 3, 3)
    frame_numbers: Array | None = None  # (frames,) which show the frames that a table skips

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> "PoseRecord":
        """A fourth number with each joint is its confidence."""
        joints = numbers(fields["joints"], "the joints", ("frames", "joints", "3"))
        record = cls(joints, **{name: fields.get(name) for name in ("confidence", "points2d", "heatmaps")})
        if joints.shape[2] == 4 and record.confidence is None:
            record = replace(record, joints=joints[..., :3], confidence=joints[..., 3])
        if "rate" in fields:
            record = replace(record, rate=_rate(fields["rate"]))
        if "times" in fields:
            record = replace(record, times=in_seconds(numbers(fields["times"], "the poses' times", (len(joints),))))
        if "rotations" in fields:
            record = replace(record, rotations=_rotations(fields["rotations"]))
        if "names" in fields:
            record = replace(record, names=_names(fields["names"]))
        return record


def field_keys(keys: list[str]) -> dict[str, str]:
    """The key that holds each field, among those that are there."""
    spelled = {plain(key): key for key in keys}
    found = {field: [spelled[name] for name in names if name in spelled] for field, names in _SPELLINGS.items()}
    if not found["joints"]:
        raise TakewrightError(f"it has no `joints`, only {', '.join(repr(key[:30]) for key in keys[:8]) or 'nothing'}")
    return {field: names[0] for field, names in found.items() if names}


def _rate(value: Any) -> float:
    try:
        return float(np.asarray(value).item())
    except (ValueError, TypeError, OverflowError):
        raise TakewrightError("`fps` must be one number") from None


def _rotations(value: Any) -> Array:
    if isinstance(value, np.ndarray) and value.ndim == 4:
        return value
    return rotations_of(np.roll(numbers(value, "the joints' rotations", ("frames", "joints", 4)), 1, -1))


def _names(value: Any) -> list[str]:
    names = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(names, list) or not all(isinstance(name, str | bytes) for name in names):
        raise TakewrightError("`names` must be a list of texts")
    return [tidy_name(name.decode(errors="replace") if isinstance(name, bytes) else name) for name in names]
