"""Turns poses into the keys of curves: about each bone's own axes, in its rotation mode, at the wanted rate."""

from dataclasses import dataclass, field
from math import ceil

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.baking.intended import Intended
from takewright.baking.keying import Keying, KeyTrack
from takewright.baking.rigs import Bone
from takewright.findings import Finding
from takewright.maths.euler import continuous_angles
from takewright.maths.interpolation import interpolate
from takewright.maths.quaternions import from_quaternions
from takewright.maths.rotations import from_rotvec
from takewright.spans import covering, is_empty

# Each mode's property, and the least that its values change by when the bone turns by a radian.
_PATHS = {"QUATERNION": ("rotation_quaternion", 1 / 2), "AXIS_ANGLE": ("rotation_axis_angle", 1 / 3)}
_EULER = "rotation_euler", 1 / np.sqrt(3)
REST_VALUES = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}
BLOCK = 512  # keys; the first of each block stays, so that a change can be reduced without the other blocks
_LONG = 128  # keys; a longer stretch is halved, since splitting a repeating motion at its worst key takes many rounds


@dataclass(frozen=True, eq=False)
class Channel:
    bone: Bone
    values: Array  # (samples, 3) metres from its rest, or (samples, 4) quaternions; along the rest pose's axes

    @property
    def is_location(self) -> bool:
        return self.values.shape[1] == 3

    @property
    def is_euler(self) -> bool:
        return not self.is_location and self.bone.mode not in _PATHS


@dataclass(frozen=True, eq=False)
class Poses:
    """All that is keyed on one object."""

    times: Array  # (samples,) in the scene's frames
    channels: list[Channel]
    scale: float  # of the object's units in a metre
    switches: dict[tuple[str, str], float] = field(default_factory=dict)  # by bone and data path
    findings: list[Finding] = field(default_factory=list)
    intended: Intended | None = None

    def is_like(self, other: "Poses") -> bool:
        """Whether the two give the same curves over the same frames."""
        these = [(one.bone, one.is_location) for one in self.channels]
        those = [(one.bone, one.is_location) for one in other.channels]
        return these == those and self.switches == other.switches and np.array_equal(self.times, other.times)


def make_whole_tracks(poses: Poses, keying: Keying) -> list[KeyTrack]:
    frames = choose_key_frames(poses, keying)
    tracks = [_make_track(poses, channel, frames, slice(None), keying) for channel in poses.channels]
    # One key each, so that the switches belong to our action and the artist's other actions keep theirs.
    for (bone, path), value in poses.switches.items():
        tracks.append(KeyTrack(bone, path, frames[:1], np.array([[value]])))
    return tracks


def find_changed_tracks(before: Poses, after: Poses, keying: Keying) -> list[tuple[KeyTrack, KeyTrack]]:
    """For each channel that differs, the old and the new keys of the stretch in which it does."""
    frames = choose_key_frames(after, keying)
    pairs = []
    for old, new in zip(before.channels, after.channels, strict=True):
        if np.array_equal(old.values, new.values):
            continue
        if new.is_euler:  # a change may add a whole turn to all the angles after it
            keys = covering(_convert_values(before, old, frames, keying) != _convert_values(after, new, frames, keying))
        else:
            keys = _find_keys_reading(covering(old.values != new.values), after.times, frames)
        if is_empty(keys):
            continue
        if keying.angle:  # keys are reduced in whole blocks
            keys = slice(max(keys.start - 1, 0) // BLOCK * BLOCK, ceil(keys.stop / BLOCK) * BLOCK + 1)
        pairs.append((_make_track(before, old, frames, keys, keying), _make_track(after, new, frames, keys, keying)))
    return pairs


def choose_key_frames(poses: Poses, keying: Keying) -> Array:
    if not keying.whole_frames:
        return poses.times
    frames = np.arange(np.ceil(poses.times[0] - 1e-6), poses.times[-1] + 1e-6)
    return frames if len(frames) else np.round(poses.times[:1])


def _find_keys_reading(samples: slice, times: Array, frames: Array) -> slice:
    """The keys at `frames` whose values depend on these samples: those between the samples on either side."""
    start = np.searchsorted(frames, times[samples.start - 1], "right") if samples.start else 0
    stop = np.searchsorted(frames, times[samples.stop]) if samples.stop < len(times) else len(frames)
    return slice(int(start), int(stop))


def _make_track(poses: Poses, channel: Channel, frames: Array, keys: slice, keying: Keying) -> KeyTrack:
    values = _convert_values(poses, channel, frames, keying, keys)
    frames = frames[keys]
    if channel.is_location:
        path = "location"
        tolerance = keying.distance * poses.scale
    else:
        path, per_radian = _PATHS.get(channel.bone.mode, _EULER)
        tolerance = keying.angle * per_radian
    kept = reduce_keys(frames, values, tolerance) if keying.angle else slice(None)
    return KeyTrack(channel.bone.name, path, frames[kept].astype(np.float32), values[kept].astype(np.float32))


def _convert_values(poses: Poses, channel: Channel, frames: Array, keying: Keying, keys: slice = slice(None)) -> Array:
    """The values of Blender's property at `frames[keys]`."""
    bone = channel.bone
    read = slice(None) if channel.is_euler else keys  # each angle depends on those before it
    values = interpolate(frames[read], poses.times, channel.values) if keying.whole_frames else channel.values[read]
    if channel.is_location:
        return values @ np.array(bone.location_axes or bone.axes) * poses.scale
    return to_rotation_property(bone, values)[keys if channel.is_euler else slice(None)]


def find_rotation_path(mode: str) -> str:
    return _PATHS.get(mode, _EULER)[0]


def to_rotation_property(bone: Bone, quaternions: Array) -> Array:
    """The values of the bone's rotation in its mode, from quaternions (frames, 4) along the rest pose's axes."""
    into_bone = np.eye(4, dtype=np.float32)
    into_bone[1:, 1:] = bone.axes
    quaternions = unit(quaternions @ into_bone)
    if bone.mode == "QUATERNION":
        return quaternions
    if bone.mode == "AXIS_ANGLE":
        angles = 2 * np.arctan2(length(quaternions[:, 1:]), quaternions[:, 0])
        return np.c_[angles, unit(quaternions[:, 1:] + [0, 1e-8, 0])]
    order = bone.mode[::-1]
    angles = continuous_angles(from_quaternions(quaternions).transpose(1, 2, 0), order)
    return angles[[order.index(axis) for axis in "XYZ"]].T


def from_rotation_property(bone: Bone, values: Array) -> Array:
    """Rotations (frames, 3, 3) along the rest pose's axes, from the values of the bone's rotation in its mode."""
    if bone.mode == "QUATERNION":
        rotations = from_quaternions(values)
    elif bone.mode == "AXIS_ANGLE":
        rotations = from_rotvec(values[:, :1] * unit(values[:, 1:]))
    else:
        first, second, third = (from_rotvec(values * np.eye(3)["XYZ".index(axis)]) for axis in bone.mode)
        rotations = third @ second @ first
    axes = np.array(bone.axes)
    return axes @ rotations @ axes.T


def reduce_keys(times: Array, values: Array, tolerance: float) -> Array:
    """Indices of the keys (N, D) to keep, so that no dropped one is further than `tolerance` from the lines.

    This is the method of Douglas and Peucker, run on all the stretches between kept keys at once.
    """
    kept = np.zeros(len(times), bool)
    kept[::BLOCK] = kept[-1] = True
    while True:
        keys = np.flatnonzero(kept)
        errors = length(interpolate(times, times[keys], values[keys]) - values)
        worst = np.maximum.reduceat(errors, keys)
        failing = worst > tolerance
        long = np.diff(keys, append=keys[-1]) > _LONG
        if not failing.any():
            return keys
        stretch = np.cumsum(kept) - 1
        peaks = np.flatnonzero((failing & ~long)[stretch] & (errors == worst[stretch]))
        _, first_peaks = np.unique(stretch[peaks], return_index=True)
        kept[peaks[first_peaks]] = True
        halved = np.flatnonzero(failing & long)
        kept[(keys[halved] + keys[halved + 1]) // 2] = True
