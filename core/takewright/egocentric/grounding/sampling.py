"""Puts the poses and the camera on one clock, and then at the prior's frame rate."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import make_interp_spline

from takewright.arrays import Array
from takewright.egocentric.camera import FRESH, STALE, CameraTrack
from takewright.egocentric.grounding.head_axes import find_head_axes
from takewright.egocentric.joints import TORSO, torso_frame
from takewright.egocentric.prior.encoder import WINDOW
from takewright.egocentric.prior.features import RATE, STRIDE, EgoObservations, smooth
from takewright.egocentric.settings import CLOCK
from takewright.egocentric.track import EgoTrack
from takewright.errors import TakewrightError
from takewright.maths.interpolation import fill_linear, interpolate_rotations

_EPOCH = 1e8  # seconds: later times count from 1970


@dataclass(frozen=True)
class SampledTrack:
    """A track at `RATE`, still in the tracker's world. It runs on past its end, to fill whole windows."""

    camera: CameraTrack
    offset: float  # seconds that were added to the poses' times
    track_times: Array  # of the track's own frames, on the camera's clock
    track_rotations: Array  # the camera's rotations in those frames
    times: Array  # (T,) of the samples
    nearest: Array  # (T,) the track's frame at each sample
    observations: EgoObservations
    tracked: Array  # (T,) whether the camera's position is known
    lever: Array  # (3,) metres from the tracked point to the camera, on the axes of `observations`


def guess_offset(track: EgoTrack) -> float:
    """The seconds to add to the poses' times, before any search.

    Tracks on one clock stay where they are. Others start together, unless the camera's start is plausible.
    """
    pose_start, camera_start = float(track.times[0]), float(track.camera.times[0])
    if not track.camera.is_timed:
        return 0 - pose_start  # never a negative zero, which would be printed
    if track.is_timed and (pose_start > _EPOCH) == (camera_start > _EPOCH):
        return 0.0
    duration = track.times[-1] - pose_start
    is_plausible = -CLOCK.search <= camera_start < duration / 2
    return (0 if is_plausible else camera_start) - pose_start


def check_overlap(times: Array, camera: CameraTrack) -> None:
    if not camera.covers(times):
        raise TakewrightError(
            f"the poses ({times[0]:.2f} to {times[-1]:.2f} s) and the camera track ({camera.times[0]:.2f} to "
            f"{camera.times[-1]:.2f} s) do not overlap in time: give the time offset"
        )


def sample(track: EgoTrack, offset: float) -> SampledTrack:
    """Samples a track whose joints are in the camera's frame. Where they show no torso, the axes become the head's.

    `offset` is added to the poses' times to reach the camera's clock.
    """
    sampled = sample_on_device_axes(track, offset)
    if track.has(TORSO):
        return sampled
    device = sampled.observations
    known = device[sampled.tracked] if sampled.tracked.sum() > 2 else device
    axes = find_head_axes(known, track.camera)
    observations = replace(device, local=device.local @ axes, rotations=device.rotations @ axes)
    return replace(sampled, observations=observations, lever=sampled.lever @ axes)


def sample_on_device_axes(track: EgoTrack, offset: float) -> SampledTrack:
    """Samples a track as `sample` does, but keeps the camera's axes. Gaps in the poses and the camera are bridged."""
    camera = track.camera
    own_times = track.times + offset
    check_overlap(own_times, camera)
    seen = np.isfinite(track.joints[..., 0])
    own_local = np.nan_to_num(fill_linear(track.joints, seen))
    own_rotations = camera.rotations_at(own_times)
    if track.has(TORSO):
        own_rotations = _bridge_by_torso(own_rotations, camera, own_times, own_local)

    duration = own_times[-1] - own_times[0]
    count = max(int(np.ceil(duration * RATE - 0.01)) + 1, 2)
    padded_count = max(count + -count % STRIDE, WINDOW)
    times = own_times[0] + np.arange(padded_count) / RATE
    nearest = np.interp(times, own_times, np.arange(len(seen))).round().astype(int)
    rotations = interpolate_rotations(times, own_times, own_rotations)

    # Joints are resampled along the world's axes, where a quick turn of the head does not move them.
    shown = seen[nearest].any(0)
    local = np.full((padded_count, *own_local.shape[1:]), np.nan)
    if shown.any():
        relative = own_local[:, shown] @ own_rotations.swapaxes(1, 2)
        relative = _band_limit(relative, track.rate)
        local[:, shown] = resample(relative, own_times, times.clip(max=own_times[-1])) @ rotations

    padding = [(0, padded_count - count), (0, 0)]
    positions = np.pad(camera.positions_at(times[:count]), padding, "reflect", reflect_type="odd")
    observations = EgoObservations(local, seen[nearest], track.confidence[nearest], rotations, positions)
    tracked = (camera.staleness(times) < STALE) & (np.arange(padded_count) <= count)
    return SampledTrack(camera, offset, own_times, own_rotations, times, nearest, observations, tracked, camera.lever)


def resample(values: Array, known: Array, wanted: Array) -> Array:
    """`values` at the `wanted` times, along a cubic spline through the `known` ones."""
    spline = make_interp_spline(known - known[0], values, min(3, len(known) - 1))
    return spline(wanted - known[0])


def find_best_span(gains: Array, size: int) -> int:
    """The start of the `size` consecutive `gains` that sum highest. Square roots keep one spike from deciding."""
    totals = np.r_[0, np.cumsum(np.sqrt(gains))]
    return int((totals[size:] - totals[:-size]).argmax())


def _band_limit(values: Array, rate: float) -> Array:
    """Averages the frames of a fast track, so that sampling it at `RATE` does not throw most of them away."""
    return smooth(values, 0.25 * rate / RATE) if rate > 1.5 * RATE else values


def _bridge_by_torso(rotations: Array, camera: CameraTrack, times: Array, local: Array) -> Array:
    """The camera's rotations, such that over a gap it is the torso that turns evenly. The head may look about."""
    fresh = camera.staleness(times) <= FRESH
    if fresh.all() or not fresh.any():
        return rotations
    torso = torso_frame(smooth(local, FRESH / np.diff(times).mean()))
    torso_in_gaps = interpolate_rotations(times[~fresh], times[fresh], (rotations @ torso)[fresh])
    bridged = rotations.copy()
    bridged[~fresh] = torso_in_gaps @ torso[~fresh].swapaxes(1, 2)
    return bridged
