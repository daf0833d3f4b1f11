"""The parts that hold an egocentric track, and its refinement."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np

from takewright.editing.archive.motion import read_solves, write_solves
from takewright.editing.archive.packing import Arrays, read_points, unpack
from takewright.editing.ego_refined import Refined

if TYPE_CHECKING:
    from takewright.egocentric.track import EgoTrack

_RENAMED = {"camera/rotations": "camera/turns", "camera/positions": "camera/places"}  # fields, and their stored names


def write_track(track: "EgoTrack") -> tuple[Any, Arrays]:
    """Each field is stored as "group/name", so a new one needs a default, and a renamed one an entry in `_RENAMED`."""
    groups: dict[str, Any] = {"track": track, "camera": track.camera}
    if track.detections:
        groups |= {"detections": track.detections, "lens": track.detections.lens}
    return None, {
        _RENAMED.get(f"{group}/{name}", f"{group}/{name}"): np.asarray(value)
        for group, owner in groups.items()
        for name in (field.name for field in fields(owner))
        if name not in groups and (value := getattr(owner, name)) is not None
    }


def read_track(_: Any, arrays: Arrays, cloud_part: bytes) -> "EgoTrack":
    from takewright.egocentric.camera import CameraTrack
    from takewright.egocentric.fisheye import Detections, Fisheye
    from takewright.egocentric.track import EgoTrack

    groups: dict[str, dict[str, Any]] = {}
    for path, array in arrays.items():
        group, name = path.split("/")
        groups.setdefault(group, {})[name] = array if array.ndim else array.item()
    if cloud_part:  # where version 1 kept the joints
        groups["track"]["joints"] = read_points(unpack(cloud_part)[1]).astype(float)
    detections = Detections(Fisheye(**groups["lens"]), **groups["detections"]) if "lens" in groups else None
    samples = [groups["camera"].pop(name) for name in ("times", "turns", "places")]
    camera = CameraTrack(*samples, **groups["camera"])
    return EgoTrack(camera=camera, detections=detections, **groups["track"])


def write_refined(refined: Refined) -> tuple[Any, Arrays]:
    header, arrays = write_solves((refined.free,))
    return header, arrays | {"before": refined.before.astype(np.float32), "after": refined.after.astype(np.float32)}


def read_refined(header: Any, arrays: Arrays) -> Refined:
    return Refined(arrays["before"], arrays["after"], *read_solves(header, arrays))
