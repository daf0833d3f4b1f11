"""Puts the poses and the camera on one clock, and then at the prior's frame rate."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array
from takewright.egocentric.camera import FRESH, STALE, CameraTrack
from takewright.egocentric.grounding.head_axes import head_axes
from takewright.egocentric.joints import TORSO, torso_frame
from takewright.egocentric.prior.features import RATE, STRIDE, Observations
from takewright.egocentric.prior.windows import WINDOW
from takewright.egocentric.settings import CLOCK
from takewright.egocentric.track import EgoTrack
from takewright.errors import TakewrightError
from takewright.maths.interpolation import fill_linear, interpolate_rotations

_EPOCH = 1e8  # later times count from 1970


@dataclass(frozen=True)
class Sampled:
    """A track at `RATE`, still in the tracker's world. It runs on past its end, to fill whole windows."""

    camera: CameraTrack
    offset: float  # seconds that were added to the poses' times
    track_times: Array  # of the track's own frames, on the camera's clock
    track_rotations: Array  # the camera's rotations then
    times: Array
    nearest: Array  # the track's frame at each time
    observations: Observations
    tracked: Array  # whether the camera's position is known then
    lever: Array  # (3,) metres from the tracked point to the camera, on the axes of `observations`


def start_offset(track: EgoTrack) -> float:
    """Tracks on one clock stay where they are. Others start together, unless the camera's start is plausible."""
    poses, camera = float(track.times[0]), float(track.camera.times[0])
    if not track.camera.is_timed:
        return 0 - poses
    if track.is_timed and (poses > _EPOCH) == (camera > _EPOCH):
        return 0.0
    return (0 if -CLOCK.search <= camera < (track.times[-1] - poses) / 2 else camera) - poses


def check_overlap(times: Array, camera: CameraTrack) -> None:
    if np.count_nonzero(camera.staleness(times) < STALE / 2) < 2:
        raise TakewrightError(
            f"the poses ({times[0]:.2f} to {times[-1]:.2f} s) and the camera track ({camera.times[0]:.2f} to "
            f"{camera.times[-1]:.2f} s) do not overlap in time: give the time offset"
        )


def sample(track: EgoTrack, offset: float) -> Sampled:
    """`offset` is added to the poses' times to reach the camera's clock. Gaps in either track are bridged.

    The joints are in the camera's frame. Where they show no torso, the axes become the head's.
    """
    sampled = on_device_axes(track, offset)
    if track.has(TORSO):
        return sampled
    device = sampled.observations
    axes = head_axes(device[sampled.tracked] if sampled.tracked.sum() > 2 else device, track.camera)
    observations = replace(device, local=device.local @ axes, rotations=device.rotations @ axes)
    return replace(sampled, observations=observations, lever=sampled.lever @ axes)


def on_device_axes(track: EgoTrack, offset: float) -> Sampled:
    camera, own_times, seen = track.camera, track.times + offset, np.isfinite(track.joints[..., 0])
    check_overlap(own_times, camera)
    local = np.nan_to_num(fill_linear(track.joints, seen))
    count = max(int(np.ceil((own_times[-1] - own_times[0]) * RATE - 0.01)) + 1, 2)
    times = own_times[0] + np.arange(max(count + -count % STRIDE, WINDOW)) / RATE
    nearest = np.interp(times, own_times, np.arange(len(seen))).round().astype(int)
    own_rotations = _steadied(camera, own_times, local) if track.has(TORSO) else camera.rotations_at(own_times)
    rotations = interpolate_rotations(times, own_times, own_rotations)
    shown = seen[nearest].any(0)
    relative = local[:, shown] @ own_rotations.swapaxes(1, 2)
    if track.rate > 1.5 * RATE:
        relative = gaussian_filter1d(relative, 0.25 * track.rate / RATE, axis=0, mode="nearest")
    local = np.full((len(times), *local.shape[1:]), np.nan)
    if shown.any():
        local[:, shown] = resampled(relative, own_times, times.clip(max=own_times[-1])) @ rotations
    beyond = [(0, len(times) - count), (0, 0)]
    positions = np.pad(camera.positions_at(times[:count]), beyond, "reflect", reflect_type="odd")
    observations = Observations(local, seen[nearest], track.confidence[nearest], rotations, positions)
    tracked = (camera.staleness(times) < STALE) & (np.arange(len(times)) <= count)
    return Sampled(camera, offset, own_times, own_rotations, times, nearest, observations, tracked, camera.lever)


def resampled(values: Array, known: Array, wanted: Array) -> Array:
    return make_interp_spline(known - known[0], values, min(3, len(known) - 1))(wanted - known[0])


def _steadied(camera: CameraTrack, times: Array, local: Array) -> Array:
    """The camera's rotations. Over a gap it is the torso that turns evenly, while the head may look about."""
    rotations, fresh = camera.rotations_at(times), camera.staleness(times) <= FRESH
    if fresh.all() or not fresh.any():
        return rotations
    torso = torso_frame(gaussian_filter1d(local, 0.05 / np.diff(times).mean(), axis=0, mode="nearest"))
    between = interpolate_rotations(times[~fresh], times[fresh], (rotations @ torso)[fresh])
    rotations[~fresh] = between @ torso[~fresh].swapaxes(1, 2)
    return rotations
