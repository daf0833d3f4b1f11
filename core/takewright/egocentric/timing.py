"""Puts the poses and the camera on one clock, and then at the prior's frame rate."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length
from takewright.egocentric.camera import CameraTrack, turning
from takewright.egocentric.energy import WINDOW
from takewright.egocentric.features import RATE, STRIDE, Sightings, filled
from takewright.egocentric.joints import ANKLES, HIPS, KNEES, SHOULDERS, TOES, torso_frame
from takewright.egocentric.track import EgoTrack
from takewright.errors import TakewrightError

SEARCH = 2.0  # seconds of time offset, each way
_CONVINCING = 0.93  # an offset is believed if it leaves under this share of the shake
_FRESH, _STALE = 0.05, 0.3  # seconds from a tracked pose, up to which the camera's rotation and position are known
_SEARCHED_FRAMES = 1800
_EPOCH = 1e8  # later times count from 1970


@dataclass(frozen=True)
class Sampled:
    """A track at `RATE`, still in the tracker's world. It runs on past its end, to fill whole windows."""

    camera: CameraTrack
    offset: float  # seconds that were added to the poses' times
    track_times: Array  # of the track's own frames, on the camera's clock
    track_turns: Array  # the camera's rotations then
    times: Array
    nearest: Array  # the track's frame at each time
    sightings: Sightings
    tracked: Array  # whether the camera's position is known then


def synchronise(track: EgoTrack, camera: CameraTrack, offset: float | None) -> Sampled:
    """`offset` is added to the poses' times to reach the camera's clock. If it is None it is searched for."""
    if offset is not None:
        return _sample(track, camera, offset)
    sampled = _sample(track, camera, _start_offset(track))
    lag = _find_lag(sampled, camera)
    return _sample(track, camera, sampled.offset + lag) if lag else sampled


def _start_offset(track: EgoTrack) -> float:
    """Tracks on one clock stay where they are. Others start together, unless the camera's start is plausible."""
    poses, camera = float(track.times[0]), float(track.camera.times[0])
    if not track.camera.is_timed:
        return -poses
    if track.is_timed and (poses > _EPOCH) == (camera > _EPOCH):
        return 0.0
    return (0 if -SEARCH <= camera < (track.times[-1] - poses) / 2 else camera) - poses


def _check_overlap(times: Array, camera: CameraTrack) -> None:
    if np.count_nonzero(camera.staleness(times) < _STALE) < 2:
        raise TakewrightError(
            f"the poses ({times[0]:.2f} to {times[-1]:.2f} s) and the camera track ({camera.times[0]:.2f} to "
            f"{camera.times[-1]:.2f} s) do not overlap in time: give the time offset"
        )


def _find_lag(sampled: Sampled, camera: CameraTrack) -> float:
    """Seconds to add to the poses' times: when the clocks agree, the head's turns no longer shake the body."""
    steps = round(min(SEARCH * RATE, len(sampled.times) / 4))
    first = int(sampled.tracked.argmax())
    span = slice(first, min(np.searchsorted(sampled.times, camera.times[-1]), first + _SEARCHED_FRAMES))
    local, times = sampled.sightings.local[span][:, [*SHOULDERS, *HIPS, *KNEES]], sampled.times[span]
    if len(times) < RATE:
        return 0.0
    wide = times[0] + np.arange(-steps, len(times) + steps) / RATE
    turns, fresh = camera.turns_at(wide), camera.staleness(wide) < _STALE

    def shake(lag: int) -> Array:
        around = local @ turns[lag : lag + len(times)].swapaxes(1, 2)
        jolts = length(np.diff(gaussian_filter1d(around, 2, axis=0, mode="nearest"), 2, axis=0)).mean(1)
        return np.where(fresh[lag + 1 : lag + len(times) - 1], jolts, np.nan)

    shakes = np.array([shake(lag) for lag in range(2 * steps + 1)])
    shared = np.isfinite(shakes + shakes[steps])
    shares = (np.where(shared, shakes, 0).sum(1) + 1e-3) / (np.where(shared, shakes[steps], 0).sum(1) + 1e-3)
    best = int(shares.argmin())
    if shares[best] > _CONVINCING or best in (0, 2 * steps):
        return 0.0
    before, least, after = shares[best - 1 : best + 2]
    return float(best - steps + (before - after) / (2 * (before - 2 * least + after))) / RATE


def _sample(track: EgoTrack, camera: CameraTrack, offset: float) -> Sampled:
    """Gaps in either track are bridged."""
    own_times, seen = track.times + offset, np.isfinite(track.joints[..., 0])
    _check_overlap(own_times, camera)
    local = filled(track.joints, seen)
    for toe, ankle in zip(TOES, ANKLES, strict=True):
        if not seen[:, toe].any():
            local[:, toe] = local[:, ankle]
    count = max(int(np.ceil((own_times[-1] - own_times[0]) * RATE - 0.01)) + 1, 2)
    times = own_times[0] + np.arange(max(count + -count % STRIDE, WINDOW)) / RATE
    nearest = np.interp(times, own_times, np.arange(len(seen))).round().astype(int)
    own_turns = _steadied(camera, own_times, local)
    around = local @ own_turns.swapaxes(1, 2)
    if track.rate > 1.5 * RATE:
        around = gaussian_filter1d(around, 0.25 * track.rate / RATE, axis=0, mode="nearest")
    turns = turning(own_times, own_turns, times)
    local = resampled(around, own_times, times.clip(max=own_times[-1])) @ turns
    places = np.pad(camera.places_at(times[:count]), [(0, len(times) - count), (0, 0)], "reflect", reflect_type="odd")
    sightings = Sightings(local, seen[nearest], track.confidence[nearest], turns, places)
    tracked = camera.staleness(times.clip(max=own_times[-1])) < _STALE
    return Sampled(camera, offset, own_times, own_turns, times, nearest, sightings, tracked)


def resampled(values: Array, known: Array, wanted: Array) -> Array:
    return make_interp_spline(known - known[0], values, min(3, len(known) - 1))(wanted - known[0])


def _steadied(camera: CameraTrack, times: Array, local: Array) -> Array:
    """The camera's rotations. Over a gap it is the torso that turns evenly, while the head may look about."""
    turns, fresh = camera.turns_at(times), camera.staleness(times) <= _FRESH
    if fresh.all() or not fresh.any():
        return turns
    torso = torso_frame(gaussian_filter1d(local, 0.05 / np.diff(times).mean(), axis=0, mode="nearest"))
    turns[~fresh] = turning(times[fresh], (turns @ torso)[fresh], times[~fresh]) @ torso[~fresh].swapaxes(1, 2)
    return turns
