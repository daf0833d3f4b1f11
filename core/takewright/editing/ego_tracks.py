"""An `EgoTrack` from any mix of files and a scene's objects, and as a session holds it."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from takewright.arrays import Array, length
from takewright.editing.session import Session
from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.fisheye import Detections, Fisheye
from takewright.egocentric.joint_sets import match_joints
from takewright.egocentric.joints import NAMES, SHOULDERS
from takewright.egocentric.reading import read_camera, read_ego
from takewright.egocentric.track import EgoTrack
from takewright.errors import TakewrightError
from takewright.takes import Convention, MarkerCloud

# A camera in a scene looks along -Z with Y up, and one in computer vision along Z with Y down.
SCENE_CAMERA = np.diag([1.0, -1, -1])
_WORN = 0.7  # metres from the shoulders within which a camera stays, if it is on their head

# The names under which a session stores these fields.
_TRACK = ("confidence", "times", "is_timed")
_CAMERA = ("times", "turns", "places", "scale", "up", "is_timed")
_DETECTIONS = ("pixels", "spreads", "peaks")


def from_file(poses: str, camera: str | CameraTrack, calibration: str | None, **reading: Any) -> EgoTrack:
    if isinstance(camera, CameraTrack):  # a file has not the scene's clock
        camera = replace(camera, times=camera.times - camera.times[0], is_timed=False)
    return read_ego(poses, camera, calibration, **reading)


def from_scene(
    points: Array, times: Array, names: list[str], camera: str | CameraTrack, space: str, camera_rate: float | None
) -> EgoTrack:
    """`space` says whether the points are in the "WORLD" of the scene's camera or in the "CAMERA" frame, or "AUTO"."""
    if isinstance(camera, str):
        if space == "WORLD":
            raise TakewrightError("poses in the world need the scene's camera that they move with, not a camera file")
        rate = 1 / np.diff(times).mean()
        path = read_camera(camera, camera_rate or rate)
        return EgoTrack.from_arrays(points, path, rate=rate, names=names)
    local = (points - camera.places_at(times)[:, None]) @ camera.turns_at(times)
    if space == "WORLD" or (space == "AUTO" and _is_worn(local[:, match_joints(names)[SHOULDERS]])):
        points = np.where(camera.staleness(times)[:, None, None] <= np.median(np.diff(camera.times)), local, np.nan)
    return EgoTrack.from_arrays(points, camera, times=times, names=names)


def scene_camera(times: Array, matrices: Array) -> CameraTrack:
    """From an object's matrices (samples, 3, 4), whose scale does not count."""
    axes = matrices[..., :3]
    turns = axes / np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-30)
    return CameraTrack.from_arrays(times, turns @ SCENE_CAMERA, matrices[..., 3])


def _is_worn(shoulders: Array) -> bool:
    away = length(shoulders)
    return bool((away < _WORN).sum() > 0.95 * np.isfinite(away).sum())


def session_of(track: EgoTrack) -> Session:
    groups = {"track": (track, _TRACK), "camera": (track.camera, _CAMERA)}
    fields = {}
    if track.detections:
        groups["detections"] = track.detections, _DETECTIONS
        fields = {f"lens/{name}": value for name, value in asdict(track.detections.lens).items()}
    fields |= {f"{group}/{name}": getattr(owner, name) for group, (owner, names) in groups.items() for name in names}
    arrays = {name: np.asarray(value) for name, value in fields.items() if value is not None}
    return Session(MarkerCloud(track.joints, track.rate, NAMES, Convention("m")), ego=arrays)


def track_of(session: Session) -> EgoTrack:
    if session.ego is None:
        raise TakewrightError("the take holds markers, not egocentric poses: run Label & Solve")
    groups: dict[str, dict[str, Any]] = {}
    for path, array in session.ego.items():
        group, name = path.split("/")
        groups.setdefault(group, {})[name] = array if array.ndim else array.item()
    detections = Detections(Fisheye(**groups["lens"]), **groups["detections"]) if "lens" in groups else None
    camera = CameraTrack(**groups["camera"])
    return EgoTrack(session.cloud.points.astype(float), camera=camera, detections=detections, **groups["track"])
