"""Finds a camera track that was written in another convention than it was read in, and puts it right.

Each reading of the track is scored by physics alone. Another than the given one wins only by a wide margin.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from takewright.arrays import Array, length, rotate, runs, unit, unrotate
from takewright.body.rig import MIRROR
from takewright.egocentric.camera import STALE, Vector
from takewright.egocentric.grounding.head_axes import AXES, IS_MIRRORED, may_face_back, score_axes
from takewright.egocentric.grounding.sampling import SampledTrack, check_overlap, find_best_span, sample_on_device_axes
from takewright.egocentric.joints import ANKLES, HIPS, SHOULDERS, TORSO, WRISTS
from takewright.egocentric.prior.features import RATE, smooth
from takewright.egocentric.settings import CONVENTIONS, SEARCH
from takewright.egocentric.track import EgoTrack
from takewright.egocentric.units import ARMS_LENGTH, choose_world_units, measure_reach, without_strays
from takewright.errors import TakewrightError
from takewright.findings import Finding
from takewright.maths.quaternions import from_quaternions, to_quaternions, to_rotvec


class _Reading(NamedTuple):
    """How the rows of a camera track were meant."""

    is_scalar_first: bool = False  # in its quaternions
    is_inverted: bool = False  # its poses go from the world to the camera


_READINGS = [_Reading(), _Reading(is_inverted=True), _Reading(is_scalar_first=True), _Reading(True, True)]
_QUARTER_TURNS = AXES[~IS_MIRRORED]  # the first is the identity
_AS_GIVEN = _Reading(), np.eye(3)
_TEXTS = {
    "quaternion_order": "the camera track's quaternions are in the order W X Y Z, and were read so",
    "inverted_track": "the camera track holds world-to-camera poses, and was inverted",
    "backwards": "the wearer seems to move or reach backwards: if they do not, give the headset's forward axis",
    "left_handed": "the track is left-handed, as Unity's and Unreal's are, and its X axis was reversed",
    "turned_device": "the tracked device is turned by about {degrees} degrees from the poses' camera, "
    "and was turned back: give the camera offset to be exact",
}


def correct_conventions(track: EgoTrack, offset: float, mount: Vector | None) -> tuple[EgoTrack, list[Finding]]:
    """The track with its joints in metres in the camera's frame, and a finding for each thing that was put right.

    `offset` is added to the poses' times to reach the camera's clock, and `mount` is the camera offset.
    """
    check_overlap(track.times + offset, track.camera)
    if track.camera.head_axes is not None and not (track.space == "camera" and track.has(TORSO)):
        return _to_camera_frame(track, offset, mount), []
    shows_body = track.space == "camera" and track.has([*TORSO, *ANKLES])
    choose = _choose_by_feet if shows_body else _choose_by_head
    reading, axes = choose(_take_excerpt(track, offset), offset, mount)
    track = _to_camera_frame(_reread(track, reading), offset, mount)

    kinds, degrees = [], 0
    if reading.is_scalar_first:
        kinds.append("quaternion_order")
    if reading.is_inverted:
        kinds.append("inverted_track")
    if not track.has(TORSO):
        excerpt = sample_on_device_axes(_take_excerpt(track, offset), offset)
        if may_face_back(excerpt.observations, track.camera):
            kinds.append("backwards")
    if np.linalg.det(axes) < 0:
        kinds.append("left_handed")
        track = mirror(track)
    elif not np.array_equal(axes, np.eye(3)):
        kinds.append("turned_device")
        degrees = round(float(np.degrees(length(to_rotvec(axes)))))
        track = replace(track, camera=replace(track.camera, rotations=track.camera.rotations @ axes))
    return track, [Finding(kind, "check", _TEXTS[kind].format(degrees=degrees)) for kind in kinds]


def _take_excerpt(track: EgoTrack, offset: float) -> EgoTrack:
    """The stretch of the take in which the camera travels farthest, which says the most."""
    camera = track.camera
    count = round(SEARCH.longest * track.rate)
    if len(track.times) > count:
        steps = length(np.diff(camera.positions_at(track.times + offset), axis=0))
        start = find_best_span(steps, count)
        excerpt = track[start : start + count]
        if camera.covers(excerpt.times + offset):
            track = excerpt
    first, last = np.searchsorted(camera.times, track.times[[0, -1]] + offset)
    return replace(track, camera=camera[max(first - 2, 0) : last + 2])


def _choose_by_feet(track: EgoTrack, offset: float, mount: Vector | None) -> tuple[_Reading, Array]:
    """The reading, and the quarter turns from the device to the poses' camera, under which a foot stands still."""

    def sample_as(reading: _Reading) -> SampledTrack:
        return sample_on_device_axes(_to_camera_frame(_reread(track, reading), offset, mount), offset)

    if len(track.times) < SEARCH.shortest * track.rate:
        return _AS_GIVEN
    moving, standing = _measure_slip(sample_as(_Reading()), _QUARTER_TURNS[:1])
    if CONVENTIONS.margin * moving[0] < standing[0]:  # the path explains the feet, which saves trying the others
        return _AS_GIVEN
    costs = np.array([_measure_slip(sample_as(reading), _QUARTER_TURNS)[0] for reading in _READINGS])
    costs[0, 0] /= CONVENTIONS.margin
    reading, turn = np.unravel_index(costs.argmin(), costs.shape)
    return _READINGS[reading], _QUARTER_TURNS[turn]


def _measure_slip(sampled: SampledTrack, turns: Array) -> tuple[Array, Array]:
    """The mean speed of the stiller foot for each of `turns` (N, 3, 3) of the camera.

    It comes at the scale of the camera's path that suits it best, and greater if the trunk topples. The second
    result is that speed if the camera did not travel.
    """
    observations = sampled.observations
    ankles = observations.local[:, ANKLES] @ turns[:, None].swapaxes(2, 3) @ observations.rotations.swapaxes(1, 2)
    swing = RATE * np.gradient(smooth(ankles.astype(np.float32), SEARCH.smoothing, axis=1), axis=1)
    weights = sampled.tracked + 1e-6
    travel = np.gradient(smooth(observations.positions, SEARCH.smoothing), axis=0)
    travel = (travel / (np.average(length(travel), weights=weights) + 1e-30)).astype(np.float32)

    def slip_at(speed: float) -> Array:
        stiller = length(swing + speed * travel[:, None]).min(2)
        return np.average(stiller, 1, weights)

    slips = np.array([slip_at(speed) for speed in (0, *CONVENTIONS.speeds)])
    return slips.min(0) * (1 + _measure_toppling(sampled, turns)), slips[0]


def _measure_toppling(sampled: SampledTrack, turns: Array) -> Array:
    """For each of `turns`, from 0 for a trunk that keeps its direction to 1 for one that points every way.

    Each tracked stretch counts by itself, since after a gap the tracker may be in a new world.
    """
    local = sampled.observations.local
    trunk = unit(local[:, SHOULDERS].sum(1) - local[:, HIPS].sum(1))
    in_world = rotate(sampled.observations.rotations, trunk @ turns.swapaxes(1, 2))
    aligned = [length(in_world[:, start:stop].sum(1)) for start, stop in runs(sampled.tracked)]
    return 1 - np.sum(aligned, axis=0) / max(sampled.tracked.sum(), 1)


def _choose_by_head(track: EgoTrack, offset: float, mount: Vector | None) -> tuple[_Reading, Array]:
    """The reading under which the head is upright, faces its hands and moves smoothly; and a mirror or the identity."""
    scores = np.full((len(_READINGS), len(AXES)), -np.inf)
    refusals = []
    for index, reading in enumerate(_READINGS):
        try:
            candidate = _to_camera_frame(_reread(track, reading), offset, mount)
        except TakewrightError as error:
            refusals.append(error)
            continue
        if reading.is_inverted and track.space == "world" and track.has(WRISTS) and not refusals:
            continue  # an inverted head would not have been within reach of its hands
        observations = sample_on_device_axes(candidate, offset).observations
        penalty = _measure_jolt(observations.positions, candidate.camera.scale) + CONVENTIONS.head_margin * sum(reading)
        scores[index] = score_axes(observations, candidate.camera) - penalty
    if len(refusals) == len(_READINGS):
        raise refusals[0]
    if track.has(TORSO):  # a camera that sees the whole body may be mounted in any way
        scores[:, IS_MIRRORED] = -np.inf
    best, axes = np.unravel_index(scores.argmax(), scores.shape)
    return _READINGS[best], np.diag(MIRROR) if IS_MIRRORED[axes] else np.eye(3)


def _measure_jolt(positions: Array, scale: float | None) -> float:
    """The log of the head's mean second difference. An inverted track jolts whenever the head turns."""
    jolt = length(np.diff(smooth(positions, SEARCH.smoothing), 2, axis=0)).mean()
    return float(np.log(scale * jolt + CONVENTIONS.jolt_floor if scale else jolt + 1e-30))


def _reread(track: EgoTrack, reading: _Reading) -> EgoTrack:
    rotations, positions = track.camera.rotations, track.camera.positions
    wrists = track.wrist_rotations
    if reading.is_scalar_first:
        rotations = _reorder_quaternions(rotations)
        if wrists is not None and track.space == "world":
            wrists = _reorder_quaternions(wrists)
    if reading.is_inverted:
        positions = -unrotate(rotations, positions)
        rotations = rotations.swapaxes(1, 2)
    camera = replace(track.camera, rotations=rotations, positions=positions)
    return replace(track, camera=camera, wrist_rotations=wrists)


def _reorder_quaternions(rotations: Array) -> Array:
    return from_quaternions(np.roll(to_quaternions(rotations), -1, -1))


def mirror(track: EgoTrack) -> EgoTrack:
    """Reverses the X axis of the world and of the device."""
    flip = np.outer(MIRROR, MIRROR)
    camera = replace(
        track.camera,
        rotations=track.camera.rotations * flip,
        positions=track.camera.positions * MIRROR,
        up=None if track.camera.up is None else track.camera.up * MIRROR,
        forward=None if track.camera.forward is None else track.camera.forward * MIRROR,
        lever=track.camera.lever * MIRROR,
        head_axes=None if track.camera.head_axes is None else MIRROR[:, None] * track.camera.head_axes,
    )
    wrists = None if track.wrist_rotations is None else track.wrist_rotations * flip
    return replace(track, joints=track.joints * MIRROR, camera=camera, wrist_rotations=wrists)


def _to_camera_frame(track: EgoTrack, offset: float, mount: Vector | None) -> EgoTrack:
    """Moves the camera by `mount`, and measures joints that are in the world from it, in metres."""
    camera = track.camera.mounted(mount)
    if track.space == "camera":
        return replace(track, camera=camera)
    times = track.times + offset
    rotations = camera.rotations_at(times)
    local = (track.joints - camera.positions_at(times)[:, None]) @ rotations
    is_stale = camera.staleness(times) > STALE
    scale = choose_world_units(measure_reach(local[~is_stale]), camera)
    # Joints that were tracked while the head was not still count, as long as the bridged head stays with them.
    local[is_stale & (scale * length(local[:, WRISTS]) > ARMS_LENGTH).any(1)] = np.nan
    wrists = track.wrist_rotations
    return replace(
        track,
        joints=without_strays(scale * local - camera.lever),
        camera=camera.with_known(scale, None),
        space="camera",
        wrist_rotations=None if wrists is None else rotations.swapaxes(1, 2)[:, None] @ wrists,
    )
