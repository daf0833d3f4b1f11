"""An egocentric take: a pose for each frame in the frame of a head-mounted camera, and that camera's path."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length
from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.fisheye import Detections, Fisheye
from takewright.egocentric.joint_sets import INFERRED, match_joints, names_for, picked, with_neck
from takewright.egocentric.joints import HIPS, LIMB_BONES, NAMES, SHOULDERS, bone_lengths
from takewright.errors import TakewrightError
from takewright.formats.poses import pose_limits
from takewright.formats.poses.pose_limits import check_shape, numbers
from takewright.maths.interpolation import fill_linear
from takewright.storage.limits import check_count
from takewright.takes import METRES

_LIMBS = 2.7  # metres: an adult's upper arms, forearms, thighs and shins together
_SIZES = 0.45, 1.6  # as multiples of that
_FARTHEST = 10.0  # metres from the camera, beyond which a joint is a tracker's way to say that it is lost


@dataclass(frozen=True, eq=False)
class EgoTrack:
    """Make one with `from_arrays` or `read_ego`, which check it."""

    joints: Array  # (frames, 15, 3) metres, in the camera's frame; NaN where unseen
    confidence: Array  # (frames, 15) from 0 to 1; NaN where there is none
    times: Array  # (frames,) seconds, evenly spaced but for jitter
    camera: CameraTrack
    is_timed: bool  # whether `times` came with the poses, and so are on the camera's clock
    detections: Detections | None = None

    @property
    def rate(self) -> float:
        return float(f"{(len(self.times) - 1) / (self.times[-1] - self.times[0]):.6g}")

    @classmethod
    def from_arrays(
        cls,
        joints: Array,
        camera: CameraTrack,
        *,
        rate: float | None = None,
        times: Array | None = None,
        is_timed: bool = True,
        names: Sequence[str] | None = None,
        joint_set: str | None = None,
        confidence: Array | None = None,
        units: str | None = None,
        lens: Fisheye | None = None,
        points2d: Array | None = None,
        heatmaps: Array | None = None,
    ) -> "EgoTrack":
        """From `joints` (frames, joints, 3) and either their `rate` or their `times`.

        Joints are found by their `names`, or else by their number. Frames that `times` skips are added, unseen.
        The `times` are on the camera's clock, unless `is_timed` is False.
        """
        joints = numbers(joints, "the joints", ("frames", "joints" if names is None else len(names), 3))
        shape = joints.shape[:2]
        check_count(shape[1], pose_limits.MAX_JOINTS, "joints")
        if len(joints) < 2:
            raise TakewrightError("the poses must have at least two frames")
        slots, all_times = _timeline(len(joints), rate, times)
        columns = match_joints(names_for(shape[1], joint_set) if names is None else names)

        def ours(values: Array) -> Array:
            spread = np.full((len(all_times), len(columns), *values.shape[2:]), np.nan)
            spread[slots] = picked(values, columns)
            return spread

        trust = ours(np.full(shape, np.nan) if confidence is None else _shares(confidence, shape))
        joints = ours(joints)
        joints[np.isnan(joints).any(-1) | ~joints.any(-1) | (trust == 0)] = np.nan
        joints = with_neck(_in_metres(joints, units))
        detections = None
        if lens:
            found = _detections(lens, points2d, heatmaps, shape)
            detections = Detections(lens, ours(found.pixels), ours(found.spreads), ours(found.peaks))
        return cls(joints, trust, all_times, camera, is_timed and times is not None, detections)


def _timeline(count: int, rate: float | None, times: Array | None) -> tuple[Array, Array]:
    """Each pose's frame, and the time of every frame."""
    check_count(count, pose_limits.MAX_POSES, "frames")
    if times is None:
        if rate is None:
            raise TakewrightError("the poses have neither times nor a frame rate: give the rate")
        times = np.arange(count) / checked_rate(rate)
    times = numbers(times, "the poses' times", (count,))
    if np.isnan(times).any():
        raise TakewrightError(f"pose {np.isnan(times).argmax() + 1} has no time")
    gaps = np.diff(times)
    if not (gaps > 0).all():
        raise TakewrightError(f"the poses' times must rise, and do not at pose {np.argmin(gaps > 0) + 2}")
    usual = gaps[gaps < 1.5 * np.median(gaps)].mean()
    checked_rate(1 / usual)
    check_count(times[-1] - times[0], pose_limits.MAX_SECONDS, "seconds")
    slots = np.r_[0, np.cumsum(np.maximum(np.rint(gaps / usual), 1))].astype(int)
    check_count(slots[-1] + 1, pose_limits.MAX_POSES, "frames")
    return slots, np.interp(np.arange(slots[-1] + 1), slots, times)


def checked_rate(rate: float) -> float:
    least, most = pose_limits.MIN_POSE_RATE, pose_limits.MAX_POSE_RATE
    if not least <= round(rate, 3) <= most:
        raise TakewrightError(
            f"the frame rate is {rate:.4g}, and must be from {least} to {most}: are times in seconds?"
        )
    return rate


def _shares(confidence: Array, shape: tuple[int, ...]) -> Array:
    confidence = numbers(confidence, "the confidence", shape)
    if (confidence < 0).any() or (confidence > 100).any():
        raise TakewrightError("the confidence must be from 0 to 1, or a percentage")
    if len(np.unique(confidence[confidence > 0])) == 1:  # it says only which joints were seen
        return np.where(confidence == 0, 0, np.nan)
    return confidence / 100 if (confidence > 2).any() else confidence.clip(max=1)


def _in_metres(joints: Array, units: str | None) -> Array:
    seen = np.isfinite(joints[..., 0])
    if not seen.any():
        raise TakewrightError("the poses hold no joint: every one is NaN, zero, or has no confidence")
    if units is not None and units not in METRES:
        raise TakewrightError(f"the units cannot be {units!r}: choose from {', '.join(METRES)}")
    if never := [name for joint, name in enumerate(NAMES) if not seen[:, joint].any() and joint not in INFERRED]:
        raise TakewrightError(f"the poses never show {', '.join(never)}")
    whole = fill_linear(joints, seen, -2)
    size = np.median(bone_lengths(whole)[:, LIMB_BONES].sum(1)) / _LIMBS
    fitting = [
        name for name in ([units] if units else ["m", "cm", "mm"]) if _SIZES[0] < size * METRES[name] < _SIZES[1]
    ]
    if not fitting:
        raise TakewrightError(
            f"the poses show a person about {1.75 * size:.3g} {units or 'units'} tall: give their true units"
        )
    joints = joints * METRES[fitting[0]]
    joints[length(joints) > _FARTHEST] = np.nan
    shoulders, hips = (np.median(length(whole[:, pair])) * METRES[fitting[0]] for pair in (SHOULDERS, HIPS))
    if not shoulders < min(hips, 1):
        raise TakewrightError("the poses are not measured from a camera on the head: the shoulders are too far from it")
    return joints


def _detections(lens: Fisheye, points: Array | None, heatmaps: Array | None, shape: tuple[int, ...]) -> Detections:
    if heatmaps is not None:
        check_shape(heatmaps, "the heatmaps", (*shape, "rows", "columns"))
        if heatmaps.dtype.kind not in "fiu" or not heatmaps.size:
            raise TakewrightError("the heatmaps must hold numbers")
        return Detections.from_heatmaps(lens, heatmaps)
    if points is None:
        raise TakewrightError("a calibration needs `points2d` or `heatmaps` with the poses")
    points = numbers(points, "the 2D points", (*shape, 2))
    if not (np.abs(points) > 2).any():
        raise TakewrightError("the 2D points must be in pixels, and none is")
    points[((points < 0) | (points > lens.size)).any(-1)] = np.nan
    return Detections.from_points(lens, points)
