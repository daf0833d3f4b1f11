"""Egocentric takes. What comes out is a solve like any other, with the camera as its one prop."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from takewright.demo.ego import demo_ego
from takewright.editing import ego_tracks
from takewright.editing.feet import inherited
from takewright.editing.session import PropPath, Refined, Session
from takewright.editing.solved import Solved
from takewright.egocentric import pipeline
from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.result import EgoMotion
from takewright.maths.quaternions import continuous_quaternions
from takewright.runtime.devices import device_used
from takewright.runtime.progress import part_of
from takewright.worker.jobs.task import Task


def demo(task: Task, seconds: float) -> Session:
    return ego_tracks.session_of(demo_ego(seconds).track)


def read(task: Task, camera: str | None, **reading: Any) -> Session:
    task.progress("Reading", 0)
    return ego_tracks.session_of(ego_tracks.from_file(camera=camera or _scene_camera(task), **reading))


def adopt(task: Task, camera: str | None, **reading: Any) -> Session:
    points, times = task.given["points"], task.given["times"]
    return ego_tracks.session_of(ego_tracks.from_scene(points, times, camera=camera or _scene_camera(task), **reading))


def refine(task: Task, **known: Any) -> Session:
    motion = pipeline.refine(ego_tracks.track_of(task.session), progress=part_of(task.progress, 0, 0.95), **known)
    found = f"scale {motion.scale:.3g}, floor {motion.floor:.2f} m, time offset {motion.time_offset:.2f} s"
    task.summary = f"Refined on the {device_used()}: {found}"
    for note in motion.notes:
        warnings.warn(note, stacklevel=1)
    return _with_refinement(task.session, motion)


def _scene_camera(task: Task) -> CameraTrack:
    return ego_tracks.scene_camera(task.given["camera_times"], task.given["camera"])


def _with_refinement(session: Session, motion: EgoMotion) -> Session:
    """The artist's contacts and locks carry over from an earlier one."""
    no_markers = np.empty((len(motion.root), 0, 3))
    free = Solved.from_motion(replace(motion, markers=no_markers, residuals=no_markers[..., 0]), "", "", 0)
    turns = continuous_quaternions(motion.camera_turns @ ego_tracks.SCENE_CAMERA)
    return replace(
        session,
        refined=Refined(motion.before, motion.points, free),
        solves=(inherited(free, session.solves[0]) if session.solves else free,),
        props=(PropPath("Camera", 0, motion.camera_places, turns),),
    )
