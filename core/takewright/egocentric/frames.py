"""Lays a file's poses out on evenly spaced frames."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.poses import pose_limits
from takewright.formats.poses.pose_limits import to_floats
from takewright.maths.interpolation import bracket
from takewright.maths.quaternions import slerp
from takewright.maths.series import per_frame
from takewright.storage.limits import check_count

LEAST_RATE = 30  # of a headset's result
_JITTER = 0.25  # frames by which a pose may be off its frame, and still be put there as it is
_ON_POSE = 1e-3  # share of a step within which a frame is at a pose, and needs no other
_LONGEST_STEP = 0.1  # seconds between two poses of an uneven clock, beyond which there is a gap


@dataclass(frozen=True)
class FrameLayout:
    """Where each frame lies among the given poses."""

    times: Array  # (frames,)
    before: Array  # (frames,) the pose at or before it
    after: Array
    share: Array  # (frames,) how far it is from the one to the other; NaN in a gap

    @classmethod
    def from_times(cls, count: int, rate: float | None, times: Array | None, least_rate: float) -> "FrameLayout":
        """Poses that are evenly spaced and at `least_rate` or more are the frames. Others are resampled by time."""
        times = _check_times(count, rate, times)
        poses = np.flatnonzero(np.diff(times, prepend=-np.inf) > 0)  # a logger may run ahead of its tracker
        times = times[poses]
        own_rate = check_rate(measure_rate(times))
        check_count((times[-1] - times[0]) * max(own_rate, least_rate), pose_limits.MAX_POSES, "frames")
        frames = np.r_[0, np.cumsum(np.maximum(np.rint(np.diff(times) * own_rate), 1))]
        evenly = np.interp(frames, frames[[0, -1]], times[[0, -1]])
        if np.abs(times - evenly).max() * own_rate < _JITTER and round(own_rate) >= least_rate:
            wanted = np.interp(np.arange(frames[-1] + 1), frames, times)
            longest = 0.0
        else:
            whole_rate = round(own_rate) * np.ceil(max(least_rate / round(own_rate), 1))
            wanted = times[0] + np.arange(max(int((times[-1] - times[0]) * whole_rate + 1e-3), 1) + 1) / whole_rate
            longest = max(_LONGEST_STEP, 1.5 / own_rate)
        before, after, share = bracket(wanted, times)
        before = np.where(share > 1 - _ON_POSE, after, before)
        after = np.where(share < _ON_POSE, before, after)
        share[times[after] - times[before] > longest] = np.nan
        return cls(wanted, poses[before], poses[after], share)

    def pick(self, values: Array) -> Array:
        """The nearest of `values` (poses, ...) to each frame."""
        nearest = values[np.where(self.share > 0.5, self.after, self.before)]
        return np.where(per_frame(np.isnan(self.share), values), np.nan, nearest)

    def blend(self, values: Array) -> Array:
        return values[self.before] + per_frame(self.share, values) * (values[self.after] - values[self.before])

    def blend_rotations(self, rotations: Array) -> Array:
        return slerp(rotations[self.before], rotations[self.after], per_frame(self.share, rotations[..., 0, 0]))


def _check_times(count: int, rate: float | None, times: Array | None) -> Array:
    check_count(count, pose_limits.MAX_POSES, "frames")
    if times is None:
        if rate is None:
            raise TakewrightError("the poses have neither times nor a frame rate: give the rate")
        times = np.arange(count) / check_rate(rate)
    times = to_floats(times, "the poses' times", (count,))
    if np.isnan(times).any():
        raise TakewrightError(f"pose {np.isnan(times).argmax() + 1} has no time")
    is_wrong = np.diff(times) < 0
    if is_wrong.any() or times[-1] == times[0]:
        raise TakewrightError(f"the poses' times must rise, and do not at pose {is_wrong.argmax() + 2}")
    check_count(times[-1] - times[0], pose_limits.MAX_SECONDS, "seconds")
    return times


def measure_rate(times: Array) -> float:
    """Frames a second, apart from gaps, and without the error of times that were rounded."""
    steps = np.diff(times)
    usual_step = steps[steps < 1.5 * np.median(steps)].mean()
    return float(f"{1 / usual_step:.5g}")


def check_rate(rate: float) -> float:
    least, most = pose_limits.MIN_POSE_RATE, pose_limits.MAX_POSE_RATE
    if not least <= round(rate, 3) <= most:
        raise TakewrightError(
            f"the frame rate is {rate:.4g}, and must be from {least} to {most}: are times in seconds?"
        )
    return rate
