"""A headset's recordings that are not tables: A-Frame's JSON from WebVR, and Vision Pro's matrices as in EgoDex."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.poses.engines import ENGINES, VISION_PRO
from takewright.formats.poses.pose_limits import MAX_CELLS, MAX_JOINTS, to_floats
from takewright.formats.poses.record import PoseRecord
from takewright.formats.poses.rows import split_matrices
from takewright.storage.limits import check_count

TRANSFORMS, CONFIDENCES = "transforms/", "confidences/"

# The recorder calls a controller after its element in the page.
_WEBVR_NAMES = {"left": "left_hand", "right": "right_hand"}
# Vision Pro measures these. Its other joints are its own guesses.
_MEASURED = ("camera", "leftHand", "rightHand")


def find_webvr_devices(data: Any) -> dict[str, list[Any]]:
    """Each device's list of poses; nothing if this JSON is not such a recording."""
    recording = data.get("recording", data) if isinstance(data, dict) else None
    if not isinstance(recording, dict) or "camera" not in recording:
        return {}
    poses = {name: device.get("poses") for name, device in recording.items() if isinstance(device, dict)}
    return {name: listed for name, listed in poses.items() if listed and isinstance(listed, list)}


def from_webvr(devices: Mapping[str, list[Any]]) -> PoseRecord:
    """A device that has no pose at one of the others' times is unseen then."""
    check_count(len(devices), MAX_JOINTS, "devices")
    tables = [_tabulate_poses(name, poses) for name, poses in devices.items()]
    milliseconds = np.unique(np.concatenate([table[:, 0] for table in tables]))
    check_count(12 * len(milliseconds) * len(tables), MAX_CELLS, "cells")
    poses = np.full((len(milliseconds), len(tables), 6), np.nan)
    for device, table in enumerate(tables):
        poses[np.searchsorted(milliseconds, table[:, 0]), device] = table[:, 1:]
    engine = ENGINES["openxr"]
    rotations = engine.from_euler(np.radians(poses[..., 3:]), are_named=False)
    names = [_WEBVR_NAMES.get(name, name) for name in devices]
    return PoseRecord(poses[..., :3], times=milliseconds / 1000, names=names, rotations=rotations, engine=engine)


def _tabulate_poses(name: str, poses: list[Any]) -> Array:
    """(poses, 7): the time, the position and the Euler angles."""
    try:
        rows = [
            [pose["timestamp"], *(pose[part][axis] for part in ("position", "rotation") for axis in "xyz")]
            for pose in poses
        ]
    except (KeyError, TypeError):
        raise TakewrightError(f"a pose of {name[:30]!r} lacks its timestamp, position or rotation") from None
    return to_floats(rows, f"the poses of {name[:30]!r}", ("poses", 7))


def from_transforms(fields: Mapping[str, Array]) -> PoseRecord:
    """From arrays called transforms/NAME (frames, 4, 4) and confidences/NAME (frames,), and perhaps `fps`."""
    names = [name for name in _MEASURED if TRANSFORMS + name in fields]
    if not names:
        raise TakewrightError(f"none of its transforms is called {' or '.join(_MEASURED)}")
    frames = len(to_floats(fields[TRANSFORMS + names[0]], "the transforms", ("frames", 4, 4)))
    matrices = [to_floats(fields[TRANSFORMS + name], "the transforms", (frames, 4, 4)) for name in names]
    rotations, positions = split_matrices(np.stack(matrices, 1))
    unrated = np.full(frames, np.nan)
    confidences = [to_floats(fields.get(CONFIDENCES + name, unrated), "the confidences", (frames,)) for name in names]
    given = {"joints": positions, "names": names, "rotations": rotations, "rate": fields.get("fps", 30)}
    return replace(PoseRecord.from_fields(given), confidence=np.transpose(confidences), engine=VISION_PRO)
