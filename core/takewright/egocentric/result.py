"""What refining gives: a `Motion`, with the camera, the joints before and after, and what was estimated."""

import io
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length
from takewright.egocentric.joints import BONES, NAMES
from takewright.motion import Motion


@dataclass(frozen=True, eq=False, kw_only=True)
class EgoMotion(Motion):
    """Arrays are in the skeleton's world: metres, Z up, the floor at zero. Editing the motion does not change them."""

    points: Array  # (frames, 15, 3) the refined joints, which the skeleton was fitted to
    before: Array  # (frames, 15, 3) the given joints; NaN where unseen
    camera_rotations: Array  # (frames, 3, 3) from the camera's frame to the world
    camera_positions: Array  # (frames, 3)
    scale: float  # this and the next three are as `refine` takes them
    up: Array
    floor: float
    time_offset: float
    scale_sigma: float  # the standard deviation of the log of `scale`: 0.1 is about 10%; 0 if it was given
    is_scale_sure: bool  # False where that is too wide to go without a warning

    @property
    def notes(self) -> tuple[str, ...]:
        """The text of each of `findings` that needs a look. The command prints them as warnings."""
        return tuple(finding.text for finding in self.findings if finding.grade != "good")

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


def summarise(motion: EgoMotion) -> list[str]:
    """The lines that say how far the skeleton is from the given joints, and what was estimated."""
    moves = length(motion.joints[:, [motion.skeleton.names.index(bone) for bone in BONES]] - motion.before)
    moves = moves[np.isfinite(moves)]
    moved = "no joint was given"
    if len(moves):
        usual, most = 1000 * moves.mean(), 1000 * moves.max()
        moved = f"the skeleton is {usual:.0f} mm from the given joints on average, and {most:.0f} mm at most"
    up = ",".join(f"{part:.3f}" for part in motion.up.round(3) + 0)  # adding zero drops a negative zero
    placed = f"floor {motion.floor:.3f} m, time offset {motion.time_offset:.3f} s"
    return [
        f"{len(motion.root)} frames at {motion.rate:g} Hz; {moved}",
        f"Scale {describe_scale(motion)}, up {up}, {placed}",
    ]


def describe_scale(motion: EgoMotion) -> str:
    if not motion.scale_sigma and np.isclose(motion.scale, 1):
        return "1 (metric)"
    within = f" (within about {motion.scale_sigma:.0%})" if 0 < motion.scale_sigma < 1 else ""
    return f"{motion.scale:.4g}{within}"
