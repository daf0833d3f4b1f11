"""What refining gives: a `Motion`, with the camera, the joints before and after, and what was estimated."""

import io
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length
from takewright.egocentric.joints import NAMES
from takewright.motion import Motion


@dataclass(frozen=True, eq=False, kw_only=True)
class EgoMotion(Motion):
    """Arrays are in the skeleton's world: metres, Z up, the floor at zero. Editing the motion does not change them."""

    points: Array  # (frames, 15, 3) the refined joints, which the skeleton was fitted to
    before: Array  # (frames, 15, 3) the estimator's joints; NaN where unseen
    camera_rotations: Array  # (frames, 3, 3) from the poses' frame to the world
    camera_positions: Array  # (frames, 3)
    scale: float  # this and the next three are as `refine` takes them
    up: Array
    floor: float
    time_offset: float
    is_scale_sure: bool  # False where the wearer hardly moves
    notes: tuple[str, ...]  # what the user should be told

    @property
    def camera_turns(self) -> Array:
        """The first release's name for `camera_rotations`."""
        return self.camera_rotations

    @property
    def camera_places(self) -> Array:
        """The first release's name for `camera_positions`."""
        return self.camera_positions


def encode_joints(motion: EgoMotion) -> bytes:
    """An npz file of the refined joints and the camera, in the world."""
    file = io.BytesIO()
    np.savez(
        file,
        joints=motion.points,
        names=np.array(NAMES),
        fps=motion.rate,
        camera_rotations=motion.camera_rotations,
        camera_positions=motion.camera_positions,
    )
    return file.getvalue()


def summary(motion: EgoMotion) -> list[str]:
    moved = 1000 * np.nanmean(length(motion.points - motion.before))
    up = ",".join(f"{part:.3f}" for part in motion.up.round(3) + 0)
    return [
        f"{len(motion.root)} frames at {motion.rate:g} Hz; the joints were moved by {moved:.0f} mm on average",
        f"Scale {motion.scale:.4g}, up {up}, floor {motion.floor:.3f} m, time offset {motion.time_offset:.3f} s",
    ]
