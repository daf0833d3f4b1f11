"""Changes the frame rate of markers and of motion. The first frame keeps its time."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, runs
from takewright.errors import TakewrightError
from takewright.extras import Extras
from takewright.feet.soles import Soles
from takewright.humanoid.mapping import BoneMap, Humanoid
from takewright.maths.quaternions import continuous_quaternions, from_quaternions
from takewright.motion import Motion
from takewright.repair.filters import low_pass
from takewright.repair.resampled_extras import resampled_extras
from takewright.repair.settings import SETTINGS
from takewright.selection import Frames, Names, chosen, frame_range, positive
from takewright.tracks import Labelled, MarkerTracks, as_tracks

_MOST_FRAMES = 10_000_000


def resample_markers(tracks: Labelled, rate: float, frames: Frames = None, markers: Names = None) -> MarkerTracks:
    """The markers at another rate, along cubic splines. A new sample needs both of the old ones beside it.

    Events, analog data and timecode keep their times.

    Args:
        tracks: A labelled take, or the result of another repair.
        rate: In Hz. Going down, the markers are low-passed first.
        frames: (start, stop) in the old frames, or None for all. Only these are returned.
        markers: One name or several, or None for all. Only these are returned.
    """
    whole = as_tracks(tracks)
    tracks, count = whole.subset(chosen(markers, whole.names, "marker")), len(whole.points)
    times, span = _times(frames, count, tracks.rate, rate), frame_range(frames, count)
    points = tracks.points[span] if rate == tracks.rate else _resampled_points(tracks, times, rate)
    extras = tracks.extras if tracks.extras.frames == count else Extras(count)
    first_frame = 1 + round((tracks.convention.first_frame - 1 + times[0]) * rate / tracks.rate)
    return replace(
        tracks,
        points=points,
        rate=rate,
        filled=np.logical_or(*_beside(tracks.filled, times)) & np.isfinite(points[..., 0]),
        fill_weights=np.minimum(*_beside(tracks.weights, times)),
        convention=replace(tracks.convention, first_frame=first_frame),
        extras=resampled_extras(extras, span, times, tracks.rate, rate),
        gaps=(),
    )


def resample_motion(motion: Motion, rate: float, frames: Frames = None, bone_map: BoneMap = None) -> Motion:
    """The motion at another rate. Contacts are kept; `residuals` and `markers`, of the old frames, are not.

    Args:
        motion: Solved or retargeted.
        rate: In Hz. Going down, the motion is low-passed first.
        frames: (start, stop) in the old frames, or None for all. Only these are returned.
        bone_map: For a skeleton whose names `match_bones` does not know.
    """
    times = _times(frames, len(motion.root), motion.rate, rate)
    rotations = from_quaternions(_interpolated(continuous_quaternions(motion.rotations), times, motion.rate, rate))
    root = _interpolated(motion.root, times, motion.rate, rate)
    result = Motion(motion.skeleton, root, rotations.astype(motion.rotations.dtype), rate, actor=motion.actor)
    if motion.contacts is None:
        return result
    soles = Soles.from_body(Humanoid.from_skeleton(motion.skeleton, bone_map)).levelled(motion, motion.contacts.points)
    contacts = motion.contacts.at(*_beside(np.arange(len(motion.root)), times))
    return replace(result, contacts=replace(contacts, points=soles.points(result)))


def _resampled_points(tracks: MarkerTracks, times: Array, rate: float) -> Array:
    points = np.full((len(times), len(tracks.names), 3), np.nan)
    for marker, present in enumerate(tracks.present.T):
        for start, stop in runs(present):
            inside = slice(np.searchsorted(times, start), np.searchsorted(times, stop - 1, "right"))
            if inside.stop > inside.start:
                path = tracks.points[start:stop, marker]
                points[inside, marker] = _interpolated(path, times[inside] - start, tracks.rate, rate)
    return points


def _times(frames: Frames, count: int, old_rate: float, rate: float) -> Array:
    """Of the new frames, counted in old ones."""
    positive(rate, "the frame rate")
    span = frame_range(frames, count)
    new_count = int((span.stop - 1 - span.start) * rate / old_rate + 1e-6) + 1
    if not count or new_count > _MOST_FRAMES:
        raise TakewrightError(f"resampling must give 1 to {_MOST_FRAMES:,} frames, not {new_count * bool(count):,}")
    return np.minimum(np.round(span.start + np.arange(new_count) * old_rate / rate, 6), span.stop - 1)


def _beside(values: Array, times: Array) -> tuple[Array, Array]:
    return values[np.floor(times).astype(int)], values[np.ceil(times).astype(int)]


def _interpolated(values: Array, times: Array, old_rate: float, rate: float) -> Array:
    from scipy.interpolate import make_interp_spline

    if len(values) == 1:
        return values.repeat(len(times), axis=0)
    if rate < old_rate:
        values = low_pass(values, SETTINGS.anti_alias_cutoff * rate, old_rate)
    return make_interp_spline(np.arange(len(values)), values, min(3, len(values) - 1))(times)
