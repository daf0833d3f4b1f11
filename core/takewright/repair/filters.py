"""Zero-lag Butterworth smoothing of markers and of motion."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.feet.soles import Soles
from takewright.feet.splicing import excerpt, splice
from takewright.humanoid.mapping import BoneMap, Humanoid
from takewright.maths.quaternions import continuous_quaternions, from_quaternions
from takewright.maths.series import frames_in
from takewright.motion import Motion
from takewright.repair.settings import SETTINGS
from takewright.runtime.threads import in_parallel
from takewright.selection import Frames, Names, find_indices, frame_range, make_fade
from takewright.tracks import Labelled, MarkerTracks, as_tracks


def filter_markers(tracks: Labelled, cutoff: float = 10, frames: Frames = None, markers: Names = None) -> MarkerTracks:
    """Low-pass the markers. Each stretch between gaps is filtered alone, and gaps stay gaps.

    Args:
        tracks: A labelled take, or the result of another repair.
        cutoff: In Hz, where the filter is 3 dB down.
        frames: (start, stop), or None for all. The filter fades in over one period at the ends of a range.
        markers: One name or several, or None for all.
    """
    tracks = as_tracks(tracks)
    _check_cutoff(cutoff, tracks.rate)
    points = tracks.points.copy()
    span = frame_range(frames, len(points))
    wider, inner = _add_context(span, len(points), tracks.rate / cutoff)
    weight = make_fade(span, len(points), frames_in(1 / cutoff, tracks.rate))[:, None]
    present = tracks.present[wider]

    def filter_marker(marker: int) -> None:
        excess = high_pass(np.array(points[wider, marker], order="F"), present[:, marker], cutoff, tracks.rate)
        points[span, marker] -= weight * excess[inner]

    list(in_parallel(filter_marker, find_indices(markers, tracks.names, "marker")))
    return replace(tracks, points=points)


def filter_motion(
    motion: Motion, cutoff: float = 10, frames: Frames = None, bones: Names = None, bone_map: BoneMap = None
) -> Motion:
    """Low-pass the bones' rotations, as quaternions, so that hinges stay hinges.

    Args:
        motion: Its contacts follow the feet and its markers their bones, and its residuals are measured anew.
        cutoff: In Hz, where the filter is 3 dB down.
        frames: (start, stop), or None for all. The filter fades in over one period at the ends of a range.
        bones: One name or several, or None for all. The first bone's translation is filtered with its rotation.
        bone_map: For a skeleton whose names `match_bones` does not know.
    """
    _check_cutoff(cutoff, motion.rate)
    picked = find_indices(bones, motion.skeleton.names, "bone")
    count = len(motion.root)
    span = frame_range(frames, count)
    wider, inner = _add_context(span, count, motion.rate / cutoff)

    part = excerpt(motion, wider)
    root = low_pass(part.root, cutoff, motion.rate) if 0 in picked else part.root
    rotations = part.rotations.copy()
    quaternions = continuous_quaternions(rotations[:, picked])
    rotations[:, picked] = from_quaternions(low_pass(quaternions, cutoff, motion.rate))
    smooth = excerpt(replace(part, root=root, rotations=rotations), inner)
    weight = make_fade(span, count, frames_in(1 / cutoff, motion.rate))
    faded = splice(excerpt(motion, slice(None)), smooth, span, picked, weight)

    result = motion.with_pose(faded.root, faded.rotations)
    # What cannot be made to follow the new pose would describe the old one.
    if motion.marker_bones is None:
        result = replace(result, markers=None, residuals=None)
    elif motion.seen_markers is None:
        result = replace(result, residuals=None)
    if motion.contacts is None:
        return result
    return replace(result, contacts=replace(motion.contacts, points=locate_soles(motion, result, bone_map)))


def locate_soles(original: Motion, changed: Motion, bone_map: BoneMap) -> Array:
    """(frames, 4, 3): where the original motion's contact points are on the feet of the changed one."""
    soles = Soles.from_body(Humanoid.from_skeleton(original.skeleton, bone_map))
    if original.contacts is not None:
        soles = soles.levelled(original, original.contacts.points)
    return soles.points(changed)


def low_pass(values: Array, cutoff: float, rate: float) -> Array:
    """Along the first axis, as `high_pass` describes."""
    columns = values.reshape(len(values), -1)
    return values - high_pass(columns, np.ones(len(values), bool), cutoff, rate).reshape(values.shape)


def high_pass(values: Array, present: Array, cutoff: float, rate: float) -> Array:
    """What a second-order Butterworth low-pass takes out of `values` (frames, N), if it runs forwards and backwards.

    The two passes together are 3 dB down at the cutoff, by the correction in Winter, Biomechanics and Motor Control
    of Human Movement. Each run of `present` (frames,) is filtered alone, as if mirrored through its end points, so
    those and any steady travel stay as they are. The result is 0 in the gaps.
    """
    from scipy.linalg.lapack import zgtsv

    if len(values) < 3:
        return np.zeros(values.shape)
    is_inner = np.r_[False, present[:-2] & present[1:-1] & present[2:], False]
    bends = np.zeros(values.shape[::-1], complex)
    bends.real[:, 1:-1] = np.where(is_inner[1:-1], -np.diff(values.T, 2), 0)
    # With D for minus the second difference, the gain is D^2 / (D^2 + c^2 (4 - D)^2). That is the real part of
    # D / (D + i c (4 - D)), so one tridiagonal system stands for both passes over all the runs.
    corner = np.tan(np.pi * cutoff / rate) ** 2 / np.sqrt(np.sqrt(2) - 1)
    beside = (corner * 1j - 1) * is_inner
    diagonal = np.full(len(values), 2 + 2j * corner)
    return np.asarray(zgtsv(beside[1:], diagonal, beside[:-1], bends.T, overwrite_b=True)[3].real)


def _check_cutoff(cutoff: float, rate: float) -> None:
    if not 0 < cutoff < rate / 2:
        raise TakewrightError(
            f"the cutoff must be above 0 and below {rate / 2:g} Hz, half the frame rate, not {cutoff}"
        )


def _add_context(span: slice, count: int, period: float) -> tuple[slice, slice]:
    """The span with room on each side for the filter to settle, and where the span lies in that."""
    margin = int(SETTINGS.settling_periods * period) + 1
    start = max(span.start - margin, 0)
    return slice(start, min(span.stop + margin, count)), slice(span.start - start, span.stop - start)
