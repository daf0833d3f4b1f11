"""The path of a head-mounted camera, as a SLAM system reports it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from takewright.arrays import Array, length, unit
from takewright.errors import TakewrightError
from takewright.formats.poses.pose_limits import MAX_CAMERA_POSES, numbers
from takewright.maths.interpolation import interpolate_rotations
from takewright.maths.quaternions import from_quaternions
from takewright.storage.limits import check_count
from takewright.takes import TO_Z_UP

Vector = Array | Sequence[float]

FRESH, STALE = 0.05, 0.3  # seconds from a tracked pose, up to which the rotation and the position are known
_FARTHEST = 1e12


@dataclass(frozen=True, eq=False)
class CameraTrack:
    """In the tracker's own world, whose scale and vertical may be anything."""

    times: Array  # (N,) seconds, rising
    turns: Array  # (N, 3, 3) camera to world
    places: Array  # (N, 3)
    scale: float | None = None  # metres to one of its units, where the tracker knows
    up: Array | None = None  # (3,) against gravity, likewise
    is_timed: bool = True  # False if its times were made from frame numbers, and so start with the poses
    lever: Array = field(default_factory=lambda: np.zeros(3))  # metres from `positions` to the camera, on its own axes

    @property
    def rotations(self) -> Array:
        return self.turns

    @property
    def positions(self) -> Array:
        return self.places

    @classmethod
    def from_arrays(
        cls,
        times: Array,
        rotations: Array,
        positions: Array,
        scale: float | None = None,
        up: Vector | None = None,
        is_timed: bool = True,
    ) -> "CameraTrack":
        """Rows may come in any order. Those that hold NaN, where tracking was lost, are dropped."""
        times = numbers(times, "the camera's times", ("poses",))
        check_count(len(times), MAX_CAMERA_POSES, "camera poses")
        rotations = numbers(rotations, "the camera's rotations", (len(times), 3, 3))
        positions = numbers(positions, "the camera's positions", (len(times), 3))
        kept = np.flatnonzero(np.isfinite(np.c_[times, rotations.reshape(-1, 9), positions]).all(1))
        kept = kept[np.unique(times[kept], return_index=True)[1]]
        if len(kept) < 2:
            raise TakewrightError("the camera track has fewer than two poses with numbers in them, at different times")
        times, rotations, positions = times[kept], rotations[kept], positions[kept]
        rotations = rotations.clip(-2, 2)
        if np.abs(rotations @ rotations.swapaxes(1, 2) - np.eye(3)).max() > 0.02 or np.linalg.det(rotations).min() < 0:
            raise TakewrightError("the camera's rotations are scaled, skewed or mirrored")
        if np.abs(np.c_[times, positions]).max() > _FARTHEST:
            raise TakewrightError(f"a camera's position or time is over the limit of {_FARTHEST:g}")
        return cls(times, rotations, positions, is_timed=is_timed).knowing(scale, up)

    def knowing(self, scale: float | None, up: Vector | str | None) -> "CameraTrack":
        """With whichever of these is given. `up` may name an axis, as "Z" or "-Y" do."""
        if scale is not None and not 1 / _FARTHEST < scale < _FARTHEST:
            raise TakewrightError(f"the scale must be a number above zero, not {scale:g}")
        direction = self.up if up is None else numbers(_spelled(up) if isinstance(up, str) else up, "up", (3,))
        if direction is not None and not 1e-6 < np.abs(direction).max() < _FARTHEST:
            raise TakewrightError("up must be three numbers that are not all zero")
        return replace(self, scale=scale or self.scale, up=None if direction is None else unit(direction))

    def mounted(self, offset: Vector | None) -> "CameraTrack":
        """The track of a camera fixed to this one: at a place in metres, and then maybe turned by a quaternion xyzw."""
        if offset is None:
            return self
        offset = numbers(offset, "the camera offset", ("3 or 7",))
        if len(offset) not in (3, 7) or not np.abs(offset).max() < 1.01:
            raise TakewrightError("the camera offset must be X Y Z, within a metre, and may go on with QX QY QZ QW")
        if len(offset) == 7 and abs(length(offset[3:]) - 1) > 0.05:
            raise TakewrightError("the camera offset's rotation is not a unit quaternion")
        rotation = from_quaternions(np.roll(offset[3:], 1)) if len(offset) == 7 else np.eye(3)
        return replace(self, turns=self.rotations @ rotation, lever=(self.lever + offset[:3]) @ rotation)

    def rotations_at(self, times: Array) -> Array:
        return interpolate_rotations(times, self.times, self.rotations)

    def positions_at(self, times: Array) -> Array:
        """A smooth curve that does not overshoot in a gap. Outside the track the camera stands still."""
        return PchipInterpolator(self.times, self.positions)(times.clip(*self.times[[0, -1]]))

    turns_at, places_at = rotations_at, positions_at

    def staleness(self, times: Array) -> Array:
        """Seconds from each time to the nearest tracked pose."""
        after = np.searchsorted(self.times, times).clip(1, len(self.times) - 1)
        return np.minimum(np.abs(self.times[after] - times), np.abs(self.times[after - 1] - times))


def _spelled(up: str) -> Vector:
    if (axis := up.upper().lstrip("+")) in TO_Z_UP:
        return TO_Z_UP[axis][2]
    try:
        return [float(part) for part in up.split(",")]
    except ValueError:
        raise TakewrightError(f"up cannot be {up!r}: give X,Y,Z or one of {', '.join(TO_Z_UP)}") from None
