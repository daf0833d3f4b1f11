"""What a file of poses holds, before its joints are matched to ours and its units are found."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.poses.engines import Engine
from takewright.formats.poses.pose_limits import to_floats
from takewright.formats.poses.rows import to_key, to_rotations, to_seconds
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
    engine: Engine | None = None  # where the format settles it

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> "PoseRecord":
        """A fourth number with each joint is its confidence."""
        joints = to_floats(fields["joints"], "the joints", ("frames", "joints", "3"))
        record = cls(joints, **{name: fields.get(name) for name in ("confidence", "points2d", "heatmaps")})
        if joints.shape[2] == 4 and record.confidence is None:
            record = replace(record, joints=joints[..., :3], confidence=joints[..., 3])
        if "rate" in fields:
            record = replace(record, rate=_parse_rate(fields["rate"]))
        if "times" in fields:
            record = replace(record, times=to_seconds(to_floats(fields["times"], "the poses' times", (len(joints),))))
        if "rotations" in fields:
            record = replace(record, rotations=_parse_rotations(fields["rotations"]))
        if "names" in fields:
            record = replace(record, names=_parse_names(fields["names"]))
        return record


def find_fields(keys: list[str]) -> dict[str, str]:
    """The key that holds each field, among those that are there."""
    spelled = {to_key(key): key for key in keys}
    found = {field: [spelled[name] for name in names if name in spelled] for field, names in _SPELLINGS.items()}
    if not found["joints"]:
        shown = ", ".join(repr(key[:30]) for key in keys[:8])
        raise TakewrightError(f"it has no `joints`, only {shown or 'nothing'}")
    return {field: names[0] for field, names in found.items() if names}


def _parse_rate(value: Any) -> float:
    try:
        return float(np.asarray(value).item())
    except (ValueError, TypeError, OverflowError):
        raise TakewrightError("`fps` must be one number") from None


def _parse_rotations(value: Any) -> Array:
    if isinstance(value, np.ndarray) and value.ndim == 4:
        return value
    xyzw = to_floats(value, "the joints' rotations", ("frames", "joints", 4))
    return to_rotations(np.roll(xyzw, 1, -1))


def _parse_names(value: Any) -> list[str]:
    names = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(names, list) or not all(isinstance(name, str | bytes) for name in names):
        raise TakewrightError("`names` must be a list of texts")
    return [tidy_name(name.decode(errors="replace") if isinstance(name, bytes) else name) for name in names]
