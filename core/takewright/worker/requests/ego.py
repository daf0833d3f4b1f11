"""Egocentric takes. What comes out is a solve like any other, with the camera as its one prop."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING

from takewright.arrays import Array
from takewright.editing.session import Session
from takewright.errors import TakewrightError
from takewright.runtime.progress import part_of
from takewright.worker.requests.base import Edit, Task

if TYPE_CHECKING:
    from takewright.egocentric.camera import CameraTrack


@dataclass(frozen=True)
class SceneCamera:
    times: Array  # (samples,) seconds
    matrices: Array  # (samples, 3, 4) in metres


@dataclass(frozen=True)
class MakeEgoDemo(Edit):
    seconds: float

    def edited(self, task: Task) -> Session:
        from takewright.demo.ego import demo_ego

        return Session(demo_ego(self.seconds).track)


@dataclass(frozen=True)
class ReadEgo(Edit):
    """None has a value taken from the files."""

    poses: str | None  # None for the head alone
    camera: str | SceneCamera
    camera_rate: float | None = None
    calibration: str | None = None
    joint_set: str | None = None
    units: str | None = None
    rate: float | None = None
    space: str = "camera"

    def edited(self, task: Task) -> Session:
        from takewright.editing.ego_tracks import from_file

        task.progress("Reading", 0)
        return Session(
            from_file(
                self.poses,
                _camera(self.camera),
                self.calibration,
                camera_rate=self.camera_rate,
                joint_set=self.joint_set,
                units=self.units,
                rate=self.rate,
                space=self.space,
            )
        )


@dataclass(frozen=True)
class AdoptPoses(Edit):
    points: Array  # (frames, joints, 3)
    times: Array
    names: list[str]
    camera: str | SceneCamera
    space: str
    camera_rate: float | None = None

    def edited(self, task: Task) -> Session:
        from takewright.editing.ego_tracks import from_scene

        return Session(
            from_scene(self.points, self.times, self.names, _camera(self.camera), self.space, self.camera_rate)
        )


@dataclass(frozen=True)
class AdoptHeadset(Edit):
    times: Array
    matrices: Array  # (frames, 3, 3, 4) of the head, the left hand and the right, in metres; NaN where untracked

    def edited(self, task: Task) -> Session:
        from takewright.editing.ego_tracks import from_headset

        return Session(from_headset(self.times, self.matrices))


@dataclass(frozen=True)
class Refine(Edit):
    """The arguments of `refine`. None has a value estimated."""

    scale: float | None = None
    up: str | None = None
    floor: float | None = None
    time_offset: float | None = None
    camera_offset: list[float] | None = None

    def edited(self, task: Task) -> Session:
        from takewright.editing.ego_tracks import with_refinement
        from takewright.egocentric.pipeline import refine
        from takewright.runtime.devices import device_used

        if task.session.ego is None:
            raise TakewrightError("the take holds markers, not egocentric poses: run Label & Solve")
        motion = refine(task.session.ego, progress=part_of(task.progress, 0, 0.95), **vars(self))
        found = f"scale {motion.scale:.3g}, floor {motion.floor:.2f} m, time offset {motion.time_offset:.2f} s"
        task.summary = f"Refined on the {device_used()}: {found}"
        for note in motion.notes:
            warnings.warn(note, stacklevel=1)
        return with_refinement(task.session, motion)


def _camera(camera: str | SceneCamera) -> "str | CameraTrack":
    from takewright.editing.ego_tracks import scene_camera

    return camera if isinstance(camera, str) else scene_camera(camera.times, camera.matrices)
