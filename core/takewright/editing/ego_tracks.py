"""An `EgoTrack` from any mix of files and a scene's objects."""

from dataclasses import replace
from typing import Any

import numpy as np

from takewright.arrays import Array, length
from takewright.editing.ego_refined import Refined
from takewright.editing.feet import apply_foot_edits, carry_edits_over
from takewright.editing.props import PropPath
from takewright.editing.session import Session
from takewright.editing.solved import Solved
from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.joint_sets import match_joints
from takewright.egocentric.joints import SHOULDERS
from takewright.egocentric.reading import read_camera, read_ego
from takewright.egocentric.result import EgoMotion
from takewright.egocentric.track import EgoTrack
from takewright.errors import TakewrightError
from takewright.maths.quaternions import continuous_quaternions

# A camera in a scene looks along -Z with Y up, and one in computer vision along Z with Y down.
SCENE_CAMERA = np.diag([1.0, -1, -1])
_AHEAD = np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]])  # such a camera, on a head that faces -Y
_WORN = 0.7  # metres from the shoulders within which a camera stays, if it is on their head


def from_file(poses: str | None, camera: str | CameraTrack, calibration: str | None, **reading: Any) -> EgoTrack:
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
    shoulders = match_joints(names)[SHOULDERS]
    if space != "CAMERA" and min(shoulders) < 0:  # too few for a head camera's estimate
        return EgoTrack.from_arrays(points, camera, times=times, names=names, space="world")
    local = (points - camera.positions_at(times)[:, None]) @ camera.rotations_at(times)
    if space == "WORLD" or (space == "AUTO" and _is_worn(local[:, shoulders])):
        points = np.where(camera.staleness(times)[:, None, None] <= np.median(np.diff(camera.times)), local, np.nan)
    return EgoTrack.from_arrays(points, camera, times=times, names=names)


def from_headset(times: Array, matrices: Array) -> EgoTrack:
    """From the matrices (frames, 3, 3, 4) of the head and the two hands."""
    rotations, positions = _rotations(matrices), matrices[..., 3]
    # A hand whose object never turns has only its position tracked.
    turning = np.nan_to_num(np.abs(np.diff(rotations[:, 1:], axis=0))).max((0, 2, 3), initial=0) > 1e-6
    wrists = np.where(turning[:, None, None], rotations[:, 1:], np.nan) if turning.any() else None
    return EgoTrack.from_headset(times, rotations[:, 0] @ SCENE_CAMERA, positions[:, 0], positions[:, 1:], wrists)


def scene_camera(times: Array, matrices: Array) -> CameraTrack:
    """From an object's matrices (samples, 3, 4)."""
    return CameraTrack.from_arrays(times, _rotations(matrices) @ SCENE_CAMERA, matrices[..., 3])


def _rotations(matrices: Array) -> Array:
    """Of matrices (..., 3, 4), whose scale does not count."""
    axes = matrices[..., :3]
    return axes / np.maximum(np.linalg.norm(axes, axis=-2, keepdims=True), 1e-30)


def _is_worn(shoulders: Array) -> bool:
    away = length(shoulders)
    return bool((away < _WORN).sum() > 0.95 * np.isfinite(away).sum())


def _view(motion: EgoMotion, is_headset: bool) -> Array:
    """(frames, 3, 3) for a camera in the scene. A headset's own axes may be any, so it looks where the head does."""
    if not is_headset:
        return motion.camera_rotations @ SCENE_CAMERA
    return motion.world_rotations[:, motion.skeleton.names.index("Head")] @ _AHEAD


def with_refinement(session: Session, motion: EgoMotion) -> Session:
    """The artist's contacts and locks carry over from an earlier one."""
    no_markers = np.empty((len(motion.root), 0, 3))
    free = Solved.from_motion(replace(motion, markers=no_markers, residuals=no_markers[..., 0]), "", "", 0)
    quaternions = continuous_quaternions(_view(motion, session.ego is not None and session.ego.space == "world"))
    refined = replace(
        session,
        refined=Refined(motion.before, motion.points, free),
        solves=(free,),
        props=(PropPath("Camera", 0, motion.camera_positions, quaternions),),
    )
    if not session.solves:
        return refined
    return apply_foot_edits(refined, carry_edits_over(free, session.solves[0]), free.span)
