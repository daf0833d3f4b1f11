"""The procedural performance as a head camera, a pose estimator and a SLAM system would report it."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.body import rig
from takewright.body.surface import surface
from takewright.demo.performance import perform
from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.fitting.skeleton_fit import RIG_JOINTS
from takewright.egocentric.joints import NAMES
from takewright.egocentric.pipeline import refine
from takewright.egocentric.prior.features import RATE
from takewright.egocentric.reading import read_ego
from takewright.egocentric.result import EgoMotion, summarise
from takewright.egocentric.simulation.devices import place_cameras, simulate_estimators
from takewright.egocentric.track import EgoTrack
from takewright.formats.bvh.writer import encode_bvh
from takewright.maths.quaternions import to_quaternions
from takewright.maths.rotations import kabsch
from takewright.runtime.progress import Progress, silent
from takewright.storage.files import write_whole

NOISE = 0.065  # metres on each axis, before an ankle inherits its parents' errors
_OPENXR = np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]])  # right, up and back, on the head's axes
_EYES = np.array([0, -0.095, 0.07])  # from the head's pivot


@dataclass(frozen=True)
class DemoEgo:
    """A made-up head-mounted recording, with the truth that it was made from."""

    track: EgoTrack
    joints: Array  # (frames, 15, 3) where they really were
    scale: float  # metres to one unit of the camera track
    up: Array  # in the camera track's world

    def error(self, joints: Array) -> float:
        """Mean metres from the truth, after one rigid fit of the whole take."""
        found, true = joints.reshape(-1, 3), self.joints.reshape(-1, 3)
        turn, shift = kabsch(found, true, np.ones(len(true)))
        return float(length(found @ turn.T + shift - true).mean())

    def score(self, motion: EgoMotion) -> str:
        before, after = (1000 * self.error(joints) for joints in (motion.before, motion.points))
        tilt = np.degrees(np.arccos(np.minimum(motion.up @ self.up, 1)))
        return (
            f"Against the truth: joints from {before:.0f} mm to {after:.0f} mm, "
            f"scale within {abs(motion.scale / self.scale - 1):.1%}, vertical within {tilt:.1f} degrees"
        )


def demo_ego(seconds: float = 10, seed: int = 0, noise: float = NOISE) -> DemoEgo:
    """A noisy take at 30 Hz, whose camera track has no true scale or vertical, and the truth about it.

    Args:
        seconds: its length.
        seed: of the noise, the camera's mount and the scale.
        noise: metres of the estimator's error, on each axis, at the ankles.
    """
    return record_head_camera(*perform_joints(seconds), noise, np.random.default_rng(seed))


def perform_joints(seconds: float) -> tuple[Array, Array, Array]:
    """The performance at 30 Hz: its joints (frames, 15, 3), and its head's rotations and pivots."""
    rotations, positions = perform(seconds, RATE).world(surface().joints)
    return positions[:, RIG_JOINTS], rotations[:, rig.INDEX["Head"]], positions[:, rig.INDEX["Head"]]


def record_head_camera(joints: Array, head: Array, pivots: Array, noise: float, rng: np.random.Generator) -> DemoEgo:
    """Any motion at 30 Hz, from its joints and its head's rotations and positions. The first camera sets the axes."""
    cameras = place_cameras(head[None], pivots[None], rng)
    seen = simulate_estimators(joints[None], *cameras, np.array([noise]), rng, is_typical=True)[0]
    scale = float(np.exp(rng.normal(0, 0.7)))
    first = seen.rotations[0]
    positions = (seen.positions - seen.positions[0]) @ first / scale
    camera = CameraTrack.from_arrays(np.arange(len(joints)) / RATE, first.T @ seen.rotations, positions)
    track = EgoTrack.from_arrays(seen.local, camera, rate=RATE, confidence=seen.confidence if noise else None)
    return DemoEgo(track, joints.astype(float), scale, first[2].astype(float))


def record_headset(joints: Array, head: Array, pivots: Array, given: list[int], half_view: float = np.pi) -> EgoTrack:
    """Any motion at 30 Hz as a headset reports it: OpenXR's axes, metres, and the `given` joints in a Z-up world.

    They are seen only within `half_view` radians of straight ahead.
    """
    rotations = head @ _OPENXR
    eyes = pivots + head @ _EYES
    camera = CameraTrack.from_arrays(np.arange(len(joints)) / RATE, rotations, eyes, 1, "Z")
    if not given:
        return EgoTrack.from_camera(camera, space="world")
    in_view = -(unit(joints - eyes[:, None]) @ rotations)[..., 2:] >= np.cos(half_view)
    points = np.where(in_view, joints, np.nan)[:, given]
    names = [NAMES[joint] for joint in given]
    return EgoTrack.from_arrays(points, camera, times=camera.times, names=names, space="world")


def write_take(track: EgoTrack, poses: Path, camera: Path) -> None:
    """Writes the joints to `poses`, an npz file, and the camera track to `camera`, a TUM file."""
    arrays, rows = io.BytesIO(), io.BytesIO()
    np.savez(arrays, joints=track.joints, confidence=track.confidence, fps=track.rate)
    xyzw = np.roll(to_quaternions(track.camera.rotations), -1, -1)
    table = np.c_[track.camera.times, track.camera.positions, xyzw]
    np.savetxt(rows, table, "%.6f", header="timestamp tx ty tz qx qy qz qw")
    write_whole({poses: arrays.getvalue(), camera: rows.getvalue()})


def run_demo(folder: Path, progress: Progress = silent) -> list[str]:
    """Writes a take into `folder`, refines it from those files, and returns the lines that say how that went."""
    made = demo_ego()
    poses, camera, solved = (folder / f"ego-{name}" for name in ("poses.npz", "camera.txt", "solved.bvh"))
    write_take(made.track, poses, camera)
    motion = refine(read_ego(poses, camera), scale="auto", progress=progress)
    write_whole({solved: encode_bvh(motion)})
    return [*summarise(motion), made.score(motion), *(f"Wrote {path}" for path in (poses, camera, solved))]
