"""Makes an egocentric take from any mix of files and a scene's objects, and refines it.

What comes out is a solve like any other, with the camera as its one prop.
"""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length
from takewright.editing.ego_refined import Refined, SceneCamera
from takewright.editing.feet import apply_foot_edits, carry_edits_over
from takewright.editing.props import PropPath
from takewright.editing.session import Session
from takewright.editing.solved import Solved
from takewright.editing.trimming import gather_edits, trim
from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.joint_sets import match_joints
from takewright.egocentric.joints import SHOULDERS
from takewright.egocentric.reading import read_camera, read_ego
from takewright.egocentric.result import EgoMotion, describe_scale
from takewright.egocentric.track import EgoTrack
from takewright.errors import TakewrightError
from takewright.maths.quaternions import continuous_quaternions
from takewright.runtime.devices import device_used
from takewright.runtime.progress import Progress, part_of, silent

# A camera in a scene looks along -Z with Y up, and one in computer vision along Z with Y down.
SCENE_CAMERA = np.diag([1.0, -1, -1])
_AHEAD = np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]])  # such a camera, on a head that faces -Y
_WORN = 0.7  # metres from the shoulders within which a camera stays, if it is on their head


def read_files(
    poses: str | None,
    camera: str | SceneCamera | None,
    calibration: str | None,
    *,
    camera_rate: float | None,
    joint_set: str | None,
    units: str | None,
    rate: float | None,
    space: str,
    engine: str | None,
    progress: Progress = silent,
) -> Session:
    """The arguments are those of `read_ego`, but the camera may be the scene's."""
    progress("Reading", 0)
    path = _track_camera(camera) if isinstance(camera, SceneCamera) else camera
    if isinstance(path, CameraTrack):  # a file has not the scene's clock
        path = replace(path, times=path.times - path.times[0], is_timed=False)
    track = read_ego(
        poses,
        path,
        calibration,
        camera_rate=camera_rate,
        joint_set=joint_set,
        units=units,
        rate=rate,
        space=space,
        engine=engine,
    )
    return Session(track)


def adopt_poses(
    points: Array, times: Array, names: list[str], camera: str | SceneCamera, space: str, camera_rate: float | None
) -> Session:
    """Makes a take of a scene's joints `points` (frames, joints, 3).

    `space` says whether they are in the "WORLD" of the scene's camera or in the "CAMERA" frame, or is "AUTO".
    """
    if isinstance(camera, str):
        if space == "WORLD":
            raise TakewrightError("poses in the world need the scene's camera that they move with, not a camera file")
        rate = 1 / np.diff(times).mean()
        path = read_camera(camera, camera_rate or rate)
        return Session(EgoTrack.from_arrays(points, path, rate=rate, names=names))
    path = _track_camera(camera)
    shoulders = match_joints(names)[SHOULDERS]
    if space != "CAMERA" and min(shoulders) < 0:  # too few for a head camera's estimate
        return Session(EgoTrack.from_arrays(points, path, times=times, names=names, space="world"))
    in_camera = (points - path.positions_at(times)[:, None]) @ path.rotations_at(times)
    if space == "WORLD" or (space == "AUTO" and _is_worn(in_camera[:, shoulders])):
        is_tracked = path.staleness(times) <= np.median(np.diff(path.times))
        points = np.where(is_tracked[:, None, None], in_camera, np.nan)
    return Session(EgoTrack.from_arrays(points, path, times=times, names=names))


def adopt_headset(times: Array, matrices: Array) -> Session:
    """`matrices` (frames, 3, 3, 4) are the head's, the left hand's and the right's, in metres. NaN is untracked."""
    rotations = _extract_rotations(matrices)
    positions = matrices[..., 3]
    # A hand whose object never turns has only its position tracked.
    changes = np.nan_to_num(np.abs(np.diff(rotations[:, 1:], axis=0)))
    turns = changes.max((0, 2, 3), initial=0) > 1e-6
    wrists = np.where(turns[:, None, None], rotations[:, 1:], np.nan) if turns.any() else None
    head = rotations[:, 0] @ SCENE_CAMERA
    return Session(EgoTrack.from_headset(times, head, positions[:, 0], positions[:, 1:], wrists))


def refine_take(
    session: Session,
    *,
    scale: float | str | None,
    up: str | None,
    floor: float | None,
    time_offset: float | None,
    camera_offset: list[float],
    height: float | None = None,
    seated: bool = False,
    progress: Progress = silent,
) -> tuple[Session, str]:
    """Refines and solves the take. The artist's contacts and locks carry over from an earlier solve.

    The arguments are those of `refine`: None has a value estimated.
    """
    from takewright.egocentric.pipeline import refine  # which reading need not wait for

    if session.ego is None:
        raise TakewrightError("the take holds markers, not egocentric poses: run Label & Solve")
    motion = refine(
        session.ego,
        scale=scale,
        up=up,
        floor=floor,
        time_offset=time_offset,
        camera_offset=camera_offset,
        height=height,
        seated=seated,
        progress=part_of(progress, 0, 0.95),
    )
    no_markers = np.empty((len(motion.root), 0, 3))
    free = Solved.from_motion(replace(motion, markers=no_markers, residuals=no_markers[..., 0]), "", "", 0)
    rotations = _aim_scene_camera(motion, is_headset=session.ego.space == "world")
    camera = PropPath("Camera", 0, motion.camera_positions, continuous_quaternions(rotations))
    refined = replace(session, refined=Refined(motion.before, motion.points, free), solves=(free,), props=(camera,))
    if session.solves:
        refined = apply_foot_edits(refined, carry_edits_over(free, gather_edits(session)[0]), free.span)
    if session.trim:
        refined = trim(replace(refined, trim=None), session.kept)
    found = f"scale {describe_scale(motion)}, floor {motion.floor:.2f} m, time offset {motion.time_offset:.2f} s"
    return refined, f"Refined on the {device_used()}: {found}"


def _track_camera(camera: SceneCamera) -> CameraTrack:
    rotations = _extract_rotations(camera.matrices) @ SCENE_CAMERA
    return CameraTrack.from_arrays(camera.times, rotations, camera.matrices[..., 3])


def _extract_rotations(matrices: Array) -> Array:
    """From matrices (..., 3, 4), without their scale."""
    axes = matrices[..., :3]
    return axes / np.maximum(np.linalg.norm(axes, axis=-2, keepdims=True), 1e-30)


def _is_worn(shoulders: Array) -> bool:
    """Whether the camera stays near the `shoulders` (frames, 2, 3), which are given in its own frame."""
    distances = length(shoulders)
    return bool((distances < _WORN).sum() > 0.95 * np.isfinite(distances).sum())


def _aim_scene_camera(motion: EgoMotion, is_headset: bool) -> Array:
    """Its rotations (frames, 3, 3). A headset's own axes may be any, so its camera looks where the head does."""
    if not is_headset:
        return motion.camera_rotations @ SCENE_CAMERA
    return motion.world_rotations[:, motion.skeleton.names.index("Head")] @ _AHEAD
