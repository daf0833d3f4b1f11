"""An egocentric take: the path of a head-mounted camera or a headset, and whatever joints it saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.egocentric.camera import CameraTrack, Vector, are_rotations
from takewright.egocentric.fisheye import Detections, Fisheye
from takewright.egocentric.frames import LEAST_RATE, FrameLayout, check_rate, measure_rate
from takewright.egocentric.joint_sets import match_joints, name_joints, with_neck
from takewright.egocentric.joints import COUNT, TORSO, WRISTS
from takewright.egocentric.units import to_metres
from takewright.errors import TakewrightError
from takewright.formats.poses import pose_limits
from takewright.formats.poses.pose_limits import check_shape, to_floats
from takewright.storage.limits import check_count
from takewright.takes import METRES

SPACES = ("camera", "world")
_USUAL_RATES = LEAST_RATE, 240


@dataclass(frozen=True, eq=False)
class EgoTrack:
    """What a head camera or a headset gave. `from_arrays`, `from_headset` and `read_ego` make and check one."""

    joints: Array  # (frames, 15, 3) NaN where unseen; metres in the camera's frame, unless `space` is "world"
    confidence: Array  # (frames, 15) from 0 to 1; NaN where there is none
    times: Array  # (frames,) seconds, evenly spaced but for jitter
    camera: CameraTrack
    is_timed: bool  # whether `times` came with the poses, and so are on the camera's clock
    detections: Detections | None = None
    space: str = "camera"  # with "world", joints and rotations are in the camera track's world, and in its units
    wrist_rotations: Array | None = None  # (frames, 2, 3, 3) left and right, on any axes; NaN where unseen
    seconds_unworn: float = 0.0  # that were cut off the end, after the headset was put down

    @property
    def rate(self) -> float:
        return float(f"{(len(self.times) - 1) / (self.times[-1] - self.times[0]):.6g}")

    def has(self, joints: list[int]) -> bool:
        """Whether each of these joints is seen at some time."""
        return bool(np.isfinite(self.joints[:, joints, 0]).any(0).all())

    def __getitem__(self, frames: Array | slice) -> "EgoTrack":
        """Those frames, without detections or rotations."""
        joints, confidence, times = self.joints[frames], self.confidence[frames], self.times[frames]
        return EgoTrack(joints, confidence, times, self.camera, self.is_timed, space=self.space)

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
        space: str = "camera",
        rotations: Array | None = None,
        lens: Fisheye | None = None,
        points2d: Array | None = None,
        heatmaps: Array | None = None,
    ) -> "EgoTrack":
        """A checked track from any of the fifteen joints, and either their `rate` or their `times`.

        Args:
            joints: (frames, joints, 3). NaN, or 0, 0, 0, is unseen.
            camera: the path of the camera or headset.
            rate: frames a second.
            times: (frames,) seconds. Frames that they skip are added, unseen, and uneven ones are resampled.
            is_timed: False if `times` are not on the camera's clock.
            names: of the joints. Without them the joints are known by their number, or by `joint_set`.
            joint_set: "ego", "hands", "coco", "mediapipe" or "h36m".
            confidence: (frames, joints) from 0 to 1, or percentages.
            units: "m", "cm", "mm", "in" or "ft". The first three are told by the body's size.
            space: "camera" if the joints are measured from the camera, or "world" if they are in its track's world.
            rotations: (frames, joints, 3, 3) in that space. Those of the wrists turn the hands.
            lens: the fisheye through which `points2d` or `heatmaps` were seen.
            points2d: (frames, joints, 2) pixels, as (column, row).
            heatmaps: (frames, joints, rows, columns).
        """
        joints = to_floats(joints, "the joints", ("frames", "joints" if names is None else len(names), 3))
        shape = joints.shape[:2]
        check_count(shape[1], pose_limits.MAX_JOINTS, "joints")
        if len(joints) < 2:
            raise TakewrightError("the poses must have at least two frames")
        columns = match_joints(name_joints(shape[1], joint_set) if names is None else names)
        is_headset = (columns[TORSO] < 0).any()
        frames = FrameLayout.from_times(len(joints), rate, times, LEAST_RATE if is_headset else 0)

        def arrange(values: Array, columns: Array = columns) -> Array:
            """From the given joints to ours, with NaN for those that are not there."""
            arranged = values[:, columns].astype(float)
            arranged[:, columns < 0] = np.nan
            return arranged

        confidence = arrange(np.full(shape, np.nan) if confidence is None else _to_shares(confidence, shape))
        joints = arrange(joints)
        is_unseen = np.isnan(joints).any(-1) | ~joints.any(-1) | (confidence == 0)
        joints[is_unseen] = np.nan
        joints = frames.blend(joints)
        if is_unseen.all() and not is_headset:  # glasses may well never see a hand
            raise TakewrightError("the poses hold no joint: every one is NaN, zero, or has no confidence")
        camera = apply_units(camera, space, units)
        joints = with_neck(to_metres(joints, units) if space == "camera" else joints)
        detections = wrists = None
        if lens:
            found = _read_detections(lens, points2d, heatmaps, shape)
            detections = Detections(
                lens, *(frames.pick(arrange(part)) for part in (found.pixels, found.spreads, found.peaks))
            )
        if rotations is not None:
            wrists = arrange(to_floats(rotations, "the joints' rotations", (*shape, 3, 3)), columns[WRISTS])
            wrists[is_unseen[:, WRISTS]] = np.nan
            wrists = _check_rotations(wrists)
            wrists = None if wrists is None else frames.blend_rotations(wrists)
        is_timed = is_timed and times is not None
        return cls(joints, frames.pick(confidence), frames.times, camera, is_timed, detections, space, wrists)

    @classmethod
    def from_camera(
        cls, camera: CameraTrack, *, rate: float | None = None, units: str | None = None, space: str = "camera"
    ) -> "EgoTrack":
        """A track with no joints at all.

        Args:
            camera: the path of the head.
            rate: frames a second. By default the camera's own, if that is from 30 to 240, or else 30.
            units: of the camera track, if they are known.
            space: "world" says that the track is a headset's, and so in m, cm or mm.
        """
        start, stop = camera.times[[0, -1]]
        check_count(stop - start, pose_limits.MAX_SECONDS, "seconds")
        if rate is None:
            own_rate = measure_rate(camera.times)
            rate = own_rate if _USUAL_RATES[0] <= round(own_rate) <= _USUAL_RATES[1] else 30.0
        count = max(round((stop - start) * check_rate(rate)), 1) + 1
        check_count(count, pose_limits.MAX_POSES, "frames")
        times = start + np.arange(count) / rate
        unseen = np.full((count, COUNT, 3), np.nan)
        camera = apply_units(camera, "world" if units else space, units)
        return cls(unseen, unseen[..., 0].copy(), times, camera, is_timed=True, space=space)

    @classmethod
    def from_headset(
        cls,
        times: Array,
        head_rotations: Array,
        head_positions: Array,
        wrists: Array | None = None,
        wrist_rotations: Array | None = None,
        *,
        up: Vector | str | None = "Z",
        scale: float | None = 1.0,
    ) -> "EgoTrack":
        """A track from a head and two wrists in one world. The head's and the wrists' own axes are worked out.

        Args:
            times: (frames,) seconds.
            head_rotations: (frames, 3, 3) from the head's axes to the world's; NaN where it was lost.
            head_positions: (frames, 3) best of a point between the eyes.
            wrists: (frames, 2, 3) left and then right; NaN where unseen.
            wrist_rotations: (frames, 2, 3, 3).
            up: against gravity in that world, or None to have it worked out.
            scale: metres to one of its units, or None for whichever of m, cm and mm fits.
        """
        camera = CameraTrack.from_arrays(times, head_rotations, head_positions, scale, up)
        wrists = np.full((len(times), 2, 3), np.nan) if wrists is None else wrists
        return cls.from_arrays(wrists, camera, times=times, joint_set="hands", space="world", rotations=wrist_rotations)


def apply_units(camera: CameraTrack, space: str, units: str | None) -> CameraTrack:
    """The units of joints in the world are also those of the camera track."""
    if space not in SPACES:
        raise TakewrightError(f"the space cannot be {space!r}: choose from {', '.join(SPACES)}")
    if units is not None and units not in METRES:
        raise TakewrightError(f"the units cannot be {units!r}: choose from {', '.join(METRES)}")
    return camera.with_known(METRES[units], None) if units and space == "world" else camera


def _check_rotations(rotations: Array) -> Array | None:
    rotations[np.isnan(rotations).any((-1, -2))] = np.nan
    given = rotations[np.isfinite(rotations[..., 0, 0])].clip(-2, 2)
    if len(given) and not are_rotations(given):
        raise TakewrightError("the wrists' rotations are scaled, skewed or mirrored")
    return rotations if len(given) else None


def _to_shares(confidence: Array, shape: tuple[int, ...]) -> Array:
    """The confidence from 0 to 1, or NaN if it says nothing."""
    confidence = to_floats(confidence, "the confidence", shape)
    if (confidence < 0).any() or (confidence > 100).any():
        raise TakewrightError("the confidence must be from 0 to 1, or a percentage")
    if len(np.unique(confidence[confidence > 0])) == 1:  # it says only which joints were seen
        return np.where(confidence == 0, 0, np.nan)
    return confidence / 100 if (confidence > 2).any() else confidence.clip(max=1)


def _read_detections(lens: Fisheye, points: Array | None, heatmaps: Array | None, shape: tuple[int, ...]) -> Detections:
    if heatmaps is not None:
        check_shape(heatmaps, "the heatmaps", (*shape, "rows", "columns"))
        if heatmaps.dtype.kind not in "fiu" or not heatmaps.size:
            raise TakewrightError("the heatmaps must hold numbers")
        return Detections.from_heatmaps(lens, heatmaps)
    if points is None:
        raise TakewrightError("a calibration needs `points2d` or `heatmaps` with the poses")
    points = to_floats(points, "the 2D points", (*shape, 2))
    if not (np.abs(points) > 2).any():
        raise TakewrightError("the 2D points must be in pixels, and none is")
    points[((points < 0) | (points > lens.size)).any(-1)] = np.nan
    return Detections.from_points(lens, points)
