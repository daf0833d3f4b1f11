"""From files to an `EgoTrack`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.fisheye import Fisheye
from takewright.egocentric.frames import check_rate
from takewright.egocentric.headset import track_from_recording, with_engine
from takewright.egocentric.joint_sets import find_head
from takewright.egocentric.track import EgoTrack
from takewright.errors import TakewrightError
from takewright.formats.poses.camera_tracks import read_camera_record
from takewright.formats.poses.csv_reader import has_device_headings, list_turning_devices, read_pose_table
from takewright.formats.poses.engines import Engine, engine_named
from takewright.formats.poses.field_files import read_pose_json, read_pose_npy, read_pose_npz
from takewright.formats.poses.fisheye_files import read_calibration
from takewright.formats.poses.record import PoseRecord
from takewright.storage.files import check_readable, naming_faults


def read_ego(
    poses: str | Path | None,
    camera: str | Path | CameraTrack | None = None,
    calibration: str | Path | None = None,
    *,
    rate: float | None = None,
    camera_rate: float | None = None,
    joint_set: str | None = None,
    units: str | None = None,
    space: str = "camera",
    engine: str | None = None,
) -> EgoTrack:
    """Read an egocentric take.

    Args:
        poses: an npz, npy, CSV or JSON file of any joints, or Aria's hand tracking; None for the head alone.
        camera: a TUM, EuRoC, KITTI, COLMAP or Aria file, or a track that is at hand. Leave it out if `poses` is a
            headset's whole recording, or is itself such a file.
        calibration: the fisheye lens, for poses with 2D points or heatmaps.
        rate: frames a second, in place of the poses' own rate or times.
        camera_rate: that of COLMAP's images, if it is not the poses'.
        joint_set: the order of unnamed joints, where their number does not tell.
        units: of the poses, which are worked out unless given.
        space: "camera" if the joints are measured from the camera, or "world" if they are in its track's world.
        engine: "unity", "unreal" or "openxr", for a headset: it settles the axes, which are otherwise worked out.
    """
    known = engine_named(engine) if engine else None
    if camera is None and poses is not None:
        if _holds_poses(Path(poses)):
            return _read_recording(Path(poses), rate, units, known)
        poses, camera = None, poses
    if camera is None:
        raise TakewrightError("give a headset's recording, or a camera track")
    space = "world" if known else space
    track = _read_pair(poses, camera, calibration, rate, camera_rate, joint_set, units, space, known)
    return with_engine(track, known) if known else track


def is_headset_recording(path: Path) -> bool:
    """Whether a file that someone dropped is for `read_ego`, and is no table of markers."""
    with naming_faults(path):
        check_readable(path)
        if path.suffix.lower() in (".csv", ".tsv", ".txt"):
            return find_head(list_turning_devices(path)) is not None
    return path.suffix.lower() in (".npz", ".json")


def _holds_poses(path: Path) -> bool:
    """Whether the file has named joints or devices, and is not just a camera's track."""
    with naming_faults(path):
        check_readable(path)
        return path.suffix.lower() in (".npz", ".npy", ".json") or has_device_headings(path)


def _read_recording(path: Path, rate: float | None, units: str | None, engine: Engine | None) -> EgoTrack:
    with naming_faults(path):
        record = _read_poses(path, False, engine)
        if rate is None and record.times is not None:
            return track_from_recording(record, record.times, units, engine)
        rate = rate or record.rate
        if rate is None:
            raise TakewrightError("it has neither times nor a frame rate: give the rate")
        frames = np.arange(len(record.joints)) if record.frame_numbers is None else record.frame_numbers
        return track_from_recording(record, frames / check_rate(rate), units, engine)


def _read_pair(
    poses: str | Path | None,
    camera: str | Path | CameraTrack,
    calibration: str | Path | None,
    rate: float | None,
    camera_rate: float | None,
    joint_set: str | None,
    units: str | None,
    space: str,
    engine: Engine | None,
) -> EgoTrack:
    if poses is None:
        if calibration is not None:
            raise TakewrightError("a calibration needs poses with `points2d` or `heatmaps`")
        if not isinstance(camera, CameraTrack):
            camera = read_camera(camera, camera_rate or rate or 30)
        return EgoTrack.from_camera(camera, rate=rate, units=units, space=space)
    lens = None if calibration is None else read_lens(calibration)
    with naming_faults(poses):
        record = _read_poses(Path(poses), lens is not None, engine)
        times = record.times if rate is None else None
        rate = record.rate if rate is None else rate
        if times is None and rate is None:
            raise TakewrightError("it has neither times nor a frame rate: give the rate")
        is_timed = times is not None
        if times is None and rate is not None and record.frame_numbers is not None:
            times = (record.frame_numbers - record.frame_numbers[:1]) / check_rate(rate)
    if not isinstance(camera, CameraTrack):
        pose_rate = rate or _guess_rate(record)
        camera = read_camera(camera, pose_rate if camera_rate is None else camera_rate)
    with naming_faults(poses):
        return EgoTrack.from_arrays(
            record.joints,
            camera,
            rate=rate,
            times=times,
            is_timed=is_timed,
            names=record.names,
            joint_set=joint_set,
            confidence=record.confidence,
            units=units,
            space=space,
            rotations=record.rotations,
            lens=lens,
            points2d=record.points2d,
            heatmaps=record.heatmaps,
        )


def read_camera(path: str | Path, rate: float = 30) -> CameraTrack:
    """Reads any camera track. `rate` gives times to a track that has only frame numbers."""
    with naming_faults(path):
        check_readable(Path(path))
        record = read_camera_record(Path(path))
        times = record.times / check_rate(rate) if record.counts_frames else record.times
        scale = 1.0 if record.is_metric else None
        is_timed = not record.counts_frames
        camera = CameraTrack.from_arrays(
            times, record.rotations, record.positions, scale, record.up, is_timed, record.map_starts
        )
        return replace(camera, head_axes=record.head_axes)


def read_lens(path: str | Path) -> Fisheye:
    with naming_faults(path):
        check_readable(Path(path))
        return Fisheye.from_calibration(**read_calibration(Path(path)))


def _read_poses(path: Path, with_images: bool, engine: Engine | None) -> PoseRecord:
    check_readable(path)
    match path.suffix.lower():
        case ".npz":
            return read_pose_npz(path, with_images)
        case ".npy":
            return read_pose_npy(path)
        case ".json":
            return read_pose_json(path)
        case ".csv" | ".tsv" | ".txt":
            return read_pose_table(path, engine)
    raise TakewrightError("its name must end in .npz, .npy, .csv, .tsv, .txt or .json")


def _guess_rate(record: PoseRecord) -> float:
    """The rate of poses that have times. If those are no good, that is reported with the poses."""
    steps = np.diff(record.times) if record.times is not None else np.zeros(0)
    steps = steps[(steps >= 1e-3) & (steps <= 1)]
    return float(1 / steps[steps < 1.5 * np.median(steps)].mean()) if len(steps) else 30.0
