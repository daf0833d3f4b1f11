"""Changes the frame rate of markers and of motion. The first frame keeps its time."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, runs
from takewright.errors import TakewrightError
from takewright.extras import INTEGER, Extras, Value
from takewright.humanoid.mapping import BoneMap
from takewright.maths.interpolation import interpolate
from takewright.maths.quaternions import continuous_quaternions, from_quaternions
from takewright.motion import Motion
from takewright.repair.filters import locate_soles, low_pass
from takewright.repair.settings import SETTINGS
from takewright.selection import Frames, Names, check_positive, find_indices, frame_range
from takewright.tracks import Labelled, MarkerTracks, as_tracks

_MOST_FRAMES = 10_000_000
_PLATE_BASELINE = "FORCE_PLATFORM:ZERO"  # a C3D parameter that holds frame numbers, from 1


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
    tracks = whole.subset(find_indices(markers, whole.names, "marker"))
    count = len(tracks.points)
    span = frame_range(frames, count)
    times = _list_times(span, tracks.rate, rate)
    points = tracks.points[span] if rate == tracks.rate else _resample_points(tracks, times, rate)
    before, after = _find_frames_beside(times)
    extras = tracks.extras if tracks.extras.frames == count else Extras(count)
    first_frame = 1 + round((tracks.convention.first_frame - 1 + times[0]) * rate / tracks.rate)
    return replace(
        tracks,
        points=points,
        rate=rate,
        filled=(tracks.filled[before] | tracks.filled[after]) & np.isfinite(points[..., 0]),
        fill_weights=np.minimum(tracks.weights[before], tracks.weights[after]),
        convention=replace(tracks.convention, first_frame=first_frame),
        extras=_resample_extras(extras, span, times, tracks.rate, rate),
        gaps=(),
    )


def resample_motion(motion: Motion, rate: float, frames: Frames = None, bone_map: BoneMap = None) -> Motion:
    """The motion at another rate. Contacts are kept. Markers, residuals and findings, of the old frames, are not.

    Args:
        motion: Solved or retargeted.
        rate: In Hz. Going down, the motion is low-passed first.
        frames: (start, stop) in the old frames, or None for all. Only these are returned.
        bone_map: For a skeleton whose names `match_bones` does not know.
    """
    times = _list_times(frame_range(frames, len(motion.root)), motion.rate, rate)
    quaternions = _resample(continuous_quaternions(motion.rotations), times, motion.rate, rate)
    rotations = from_quaternions(quaternions).astype(motion.rotations.dtype)
    root = _resample(motion.root, times, motion.rate, rate)
    result = Motion(motion.skeleton, root, rotations, rate, actor=motion.actor, is_estimated=motion.is_estimated)
    if motion.contacts is None:
        return result
    contacts = motion.contacts.at(*_find_frames_beside(times))
    return replace(result, contacts=replace(contacts, points=locate_soles(motion, result, bone_map)))


def _list_times(span: slice, old_rate: float, rate: float) -> Array:
    """The times of the new frames, counted in old frames."""
    check_positive(rate, "the frame rate")
    last = span.stop - 1
    count = int((last - span.start) * rate / old_rate + 1e-6) + 1 if last >= span.start else 0
    if not 1 <= count <= _MOST_FRAMES:
        raise TakewrightError(f"resampling must give 1 to {_MOST_FRAMES:,} frames, not {count:,}")
    times = span.start + np.arange(count) * old_rate / rate
    return np.minimum(times.round(6), last)


def _find_frames_beside(times: Array) -> tuple[Array, Array]:
    return np.floor(times).astype(int), np.ceil(times).astype(int)


def _resample(values: Array, times: Array, old_rate: float, rate: float) -> Array:
    from scipy.interpolate import make_interp_spline

    if len(values) == 1:
        return values.repeat(len(times), axis=0)
    if rate < old_rate:
        values = low_pass(values, SETTINGS.anti_alias_cutoff * rate, old_rate)
    degree = min(3, len(values) - 1)
    return make_interp_spline(np.arange(len(values)), values, degree)(times)


def _resample_points(tracks: MarkerTracks, times: Array, rate: float) -> Array:
    points = np.full((len(times), len(tracks.names), 3), np.nan)
    for marker, present in enumerate(tracks.present.T):
        for start, stop in runs(present):
            inside = slice(times.searchsorted(start), times.searchsorted(stop - 1, "right"))
            if inside.stop > inside.start:
                path = tracks.points[start:stop, marker]
                points[inside, marker] = _resample(path, times[inside] - start, tracks.rate, rate)
    return points


def _resample_extras(extras: Extras, span: slice, times: Array, old_rate: float, rate: float) -> Extras:
    """The events, analog data and timecode of the old frames in `span`, which are sampled anew at `times`."""
    timecode = extras.timecode_at(span.start, old_rate, rate)
    part = replace(extras.excerpt(span.start, span.stop), timecode=timecode)
    if rate == old_rate:
        return part
    scale = rate / old_rate
    parameters = {key: value for key, value in part.parameters.items() if not key.startswith("TIMECODE:SUBFRAME")}
    baseline = parameters.get(_PLATE_BASELINE)
    if baseline and baseline.kind == INTEGER:
        numbers = np.frombuffer(baseline.data, "<u2")
        parameters[_PLATE_BASELINE] = Value.of_words(np.where(numbers > 0, (numbers - 1.0) * scale + 1, 0))
    return replace(
        part,
        frames=len(times),
        events=tuple(replace(event, frame=event.frame * scale) for event in part.events),
        analog=None if extras.analog is None else _regroup_analog(extras.analog, span.start, len(times), scale),
        parameters=parameters,
        residuals=None,
        computed=extras.computed and extras.computed.at(times),
    )


def _regroup_analog(analog: Array, start: int, frames: int, scale: float) -> Array:
    """C3D wants a whole number of samples in a frame. If the analog rate gives none, it is raised until it does."""
    _, old_count, channels = analog.shape
    exact_count = old_count / scale
    count = int(np.ceil(exact_count - 1e-4))
    step = 1 if abs(count - exact_count) < 1e-4 else exact_count / count
    wanted = start * old_count + np.arange(frames * count) * step
    samples = analog.reshape(-1, channels).astype(np.float32)
    return interpolate(wanted, np.arange(len(samples)), samples).reshape(frames, count, channels)
