"""The path of a head-mounted camera, as a SLAM system reports it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from takewright.arrays import Array, length, unit
from takewright.errors import TakewrightError
from takewright.formats.poses.pose_limits import MAX_CAMERA_POSES, to_floats
from takewright.maths.interpolation import interpolate_rotations
from takewright.maths.quaternions import from_quaternions
from takewright.storage.limits import check_count
from takewright.takes import TO_Z_UP

Vector = Array | Sequence[float]

FRESH, STALE = 0.05, 0.3  # seconds from a tracked pose, up to which the rotation and the position are known
_FARTHEST = 1e12


@dataclass(frozen=True, eq=False)
class CameraTrack:
    """The path of a head-mounted camera or a headset, in the tracker's own world, of any scale and vertical."""

    times: Array  # (N,) seconds, rising
    rotations: Array  # (N, 3, 3) camera to world
    positions: Array  # (N, 3)
    scale: float | None = None  # metres to one of its units, where the tracker knows
    up: Array | None = None  # (3,) against gravity, likewise
    is_timed: bool = True  # False if its times were made from frame numbers, and so start with the poses
    lever: Array = field(default_factory=lambda: np.zeros(3))  # metres from `positions` to the camera, on its own axes
    map_starts: Array | None = None  # (K,) the times at which the tracker began a new world
    forward: Array | None = None  # (3,) the way that a headset looks, on its own axes
    head_axes: Array | None = None  # (3, 3) the head's right, back and down on those; with them nothing is guessed

    @classmethod
    def from_arrays(
        cls,
        times: Array,
        rotations: Array,
        positions: Array,
        scale: float | None = None,
        up: Vector | str | None = None,
        is_timed: bool = True,
        map_starts: Array | None = None,
    ) -> "CameraTrack":
        """A checked track. Rows may come in any order. Those that hold NaN, where tracking was lost, are dropped.

        Args:
            times: (N,) seconds.
            rotations: (N, 3, 3) camera to world.
            positions: (N, 3) in the tracker's units.
            scale: metres to one of those units, if it is known.
            up: against gravity, if it is known: a direction, or an axis such as "Z" or "-Y".
            is_timed: False if `times` only count frames, and so start with the poses.
            map_starts: the times at which the tracker began a new map, if it says so.
        """
        times = to_floats(times, "the camera's times", ("poses",))
        check_count(len(times), MAX_CAMERA_POSES, "camera poses")
        rotations = to_floats(rotations, "the camera's rotations", (len(times), 3, 3))
        positions = to_floats(positions, "the camera's positions", (len(times), 3))
        is_whole = np.isfinite(np.c_[times, rotations.reshape(-1, 9), positions]).all(1)
        _, in_order = np.unique(times[is_whole], return_index=True)
        kept = np.flatnonzero(is_whole)[in_order]
        if len(kept) < 2:
            raise TakewrightError("the camera track has fewer than two poses with numbers in them, at different times")
        times, rotations, positions = times[kept], rotations[kept], positions[kept]
        rotations = rotations.clip(-2, 2)  # so that checking them cannot overflow
        if not are_rotations(rotations):
            raise TakewrightError("the camera's rotations are scaled, skewed or mirrored")
        if np.abs(np.c_[times, positions]).max() > _FARTHEST:
            raise TakewrightError(f"a camera's position or time is over the limit of {_FARTHEST:g}")
        return cls(times, rotations, positions, is_timed=is_timed, map_starts=map_starts).with_known(scale, up)

    def with_known(
        self, scale: float | None, up: Vector | str | None, forward: Vector | str | None = None
    ) -> "CameraTrack":
        """With whichever of these is given. A direction may name an axis, as "Z" or "-Y" do."""
        if scale is not None and not 1 / _FARTHEST < scale < _FARTHEST:
            raise TakewrightError(f"the scale must be a number above zero, not {scale:g}")
        return replace(
            self,
            scale=scale or self.scale,
            up=self.up if up is None else _parse_direction(up, "up"),
            forward=self.forward if forward is None else _parse_direction(forward, "forward"),
        )

    def mounted(self, offset: Vector | None) -> "CameraTrack":
        """The track of a camera fixed to this one: at a place in metres, and then maybe turned by a quaternion xyzw."""
        if offset is None:
            return self
        offset = to_floats(offset, "the camera offset", ("3 or 7",))
        if len(offset) not in (3, 7) or not np.abs(offset).max() < 1.01:
            raise TakewrightError("the camera offset must be X Y Z, within a metre, and may go on with QX QY QZ QW")
        if len(offset) == 7 and abs(length(offset[3:]) - 1) > 0.05:
            raise TakewrightError("the camera offset's rotation is not a unit quaternion")
        rotation = from_quaternions(np.roll(offset[3:], 1)) if len(offset) == 7 else np.eye(3)
        lever = (self.lever + offset[:3]) @ rotation
        head_axes = None if self.head_axes is None else rotation.T @ self.head_axes
        return replace(self, rotations=self.rotations @ rotation, lever=lever, head_axes=head_axes)

    def __getitem__(self, rows: Array | slice) -> "CameraTrack":
        return replace(self, times=self.times[rows], rotations=self.rotations[rows], positions=self.positions[rows])

    def rotations_at(self, times: Array) -> Array:
        return interpolate_rotations(times, self.times, self.rotations)

    def positions_at(self, times: Array) -> Array:
        """A smooth curve that does not overshoot in a gap. Outside the track the camera stands still."""
        return PchipInterpolator(self.times, self.positions)(times.clip(*self.times[[0, -1]]))

    def staleness(self, times: Array) -> Array:
        """Seconds from each time to the nearest tracked pose."""
        after = np.searchsorted(self.times, times).clip(1, len(self.times) - 1)
        return np.minimum(np.abs(self.times[after] - times), np.abs(self.times[after - 1] - times))

    def covers(self, times: Array) -> bool:
        """Whether the track is known at two of these times or more."""
        return bool(np.count_nonzero(self.staleness(times) < STALE / 2) > 1)


def are_rotations(matrices: Array) -> bool:
    skew = np.abs(matrices @ matrices.swapaxes(1, 2) - np.eye(3)).max()
    return bool(skew < 0.02 and np.linalg.det(matrices).min() > 0)


def _parse_direction(given: Vector | str, what: str) -> Array:
    """A unit vector from three numbers, from those as text, or from the name of an axis."""
    axis = given.upper().lstrip("+") if isinstance(given, str) else ""
    if axis in TO_Z_UP:
        return np.array(TO_Z_UP[axis][2], float)
    try:
        parts = [float(part) for part in given.split(",")] if isinstance(given, str) else given
    except ValueError:
        raise TakewrightError(f"{what} cannot be {given!r}: give X,Y,Z or one of {', '.join(TO_Z_UP)}") from None
    direction = to_floats(parts, what, (3,))
    if not 1e-6 < np.abs(direction).max() < _FARTHEST:
        raise TakewrightError(f"{what} must be three numbers that are not all zero")
    return unit(direction)
