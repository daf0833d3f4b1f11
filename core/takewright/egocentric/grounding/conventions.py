"""Finds a camera track that was written in another convention than it was read in, and puts it right.

Each reading of the track is scored by physics alone. Another than the given one wins only by a wide margin.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, unit, unrotate
from takewright.body.rig import MIRROR
from takewright.egocentric.camera import STALE, CameraTrack, Vector
from takewright.egocentric.grounding.head_axes import AXES, IS_MIRRORED, axes_scores, may_face_back
from takewright.egocentric.grounding.timing import check_overlap, on_device_axes
from takewright.egocentric.joints import ANKLES, HIPS, SHOULDERS, TORSO
from takewright.egocentric.prior.features import RATE, Observations
from takewright.egocentric.settings import CONVENTIONS
from takewright.egocentric.track import EgoTrack
from takewright.egocentric.units import GUESSED, is_within_reach, reach, without_strays
from takewright.errors import TakewrightError
from takewright.findings import Finding
from takewright.maths.quaternions import from_quaternions, to_quaternions, to_rotvec
from takewright.takes import METRES

_MOUNTS = AXES[~IS_MIRRORED]  # the first is the identity
# Whether the quaternions' scalar came first, and whether the poses are inverted.
_READINGS = [(False, False), (False, True), (True, False), (True, True)]
_SCALAR_FIRST = Finding(
    "quaternion_order", "check", "the camera track's quaternions are in the order W X Y Z, and were read so"
)
_INVERTED = Finding("inverted_track", "check", "the camera track holds world-to-camera poses, and was inverted")
_BACKWARDS = Finding(
    "backwards", "check", "the wearer seems to move or reach backwards: if they do not, give the headset's forward axis"
)
_LEFT_HANDED = Finding(
    "left_handed", "check", "the track is left-handed, as Unity's and Unreal's are, and its X axis was reversed"
)


def conventional(track: EgoTrack, offset: float, mount: Vector | None) -> tuple[EgoTrack, list[Finding]]:
    """The track with its joints in metres in the camera's frame, and findings on what was put right.

    `offset` is added to the poses' times to reach the camera's clock, and `mount` is the camera offset.
    """
    check_overlap(track.times + offset, track.camera)
    excerpt = _excerpt(track, offset)
    choose = _by_feet if track.space == "camera" and track.has([*TORSO, *ANKLES]) else _by_head
    reading, axes = choose(excerpt, offset, mount)
    track = _in_camera_frame(_reread(track, *reading), offset, mount)
    findings = [finding for finding, applies in zip((_SCALAR_FIRST, _INVERTED), reading, strict=True) if applies]
    if not track.has(TORSO) and may_face_back(
        on_device_axes(_excerpt(track, offset), offset).observations, track.camera
    ):
        findings.append(_BACKWARDS)
    if np.linalg.det(axes) < 0:
        return _mirrored(track), [*findings, _LEFT_HANDED]
    if angle := round(float(np.degrees(length(to_rotvec(axes))))):
        camera = track.camera
        track = replace(track, camera=camera.with_poses(camera.times, camera.rotations @ axes, camera.positions))
        text = (
            f"the tracked device is turned by about {angle} degrees from the poses' camera, and was turned back: "
            "give the camera offset to be exact"
        )
        findings.append(Finding("turned_device", "check", text))
    return track, findings


def _excerpt(track: EgoTrack, offset: float) -> EgoTrack:
    """The stretch of the take in which the camera travels farthest, which says the most."""
    count, camera = round(CONVENTIONS.excerpt * track.rate), track.camera
    if len(track.times) > count:
        steps = length(np.diff(camera.positions_at(track.times + offset), axis=0))
        travelled = np.r_[0, np.cumsum(np.sqrt(steps))]
        start = int((travelled[count:] - travelled[:-count]).argmax())
        if (camera.staleness(track.times[start : start + count] + offset) < STALE / 2).sum() > 1:
            track = track[start : start + count]
    first, last = np.searchsorted(camera.times, track.times[[0, -1]] + offset)
    return replace(track, camera=camera[max(first - 2, 0) : last + 2])


def _by_feet(track: EgoTrack, offset: float, mount: Vector | None) -> tuple[tuple[bool, bool], Array]:
    """The reading, and the quarter turns from the device to the poses' camera, under which a foot stands still."""

    def slips(reading: tuple[bool, bool], mounts: Array) -> Array:
        sampled = on_device_axes(_in_camera_frame(_reread(track, *reading), offset, mount), offset)
        return _slips(sampled.observations, sampled.tracked, mounts)

    unexplained = slips(_READINGS[0], _MOUNTS[:1])[0, 1]
    if len(track.times) < CONVENTIONS.shortest * track.rate or unexplained < CONVENTIONS.explained:
        return _READINGS[0], _MOUNTS[0]
    costs = np.array([slips(reading, _MOUNTS)[:, 0] for reading in _READINGS])
    changes = np.sum(_READINGS, 1)[:, None] + (np.arange(len(_MOUNTS)) > 0)
    costs *= np.where(changes, CONVENTIONS.margin * CONVENTIONS.further_margin ** (changes - 1), 1)
    reading, axes = np.unravel_index(costs.argmin(), costs.shape)
    return _READINGS[reading], _MOUNTS[axes]


def _slips(observations: Observations, tracked: Array, mounts: Array) -> Array:
    """(mounts, 2) the speed of the stiller foot at the best scale, and that as a share of its speed with no travel.

    The first is greater if the trunk does not stay upright.
    """
    local = observations.local
    points = np.concatenate([local[:, ANKLES], unit(local[:, SHOULDERS].sum(1) - local[:, HIPS].sum(1))[:, None]], 1)
    relative = (points @ mounts[:, None].swapaxes(2, 3) @ observations.rotations.swapaxes(1, 2)).astype(np.float32)
    feet, travel = (
        RATE * np.gradient(gaussian_filter1d(path, CONVENTIONS.smoothing, axis=axis, mode="nearest"), axis=axis)
        for path, axis in ((relative[:, :, :2], 1), (observations.positions, 0))
    )
    travel = (travel / (length(travel).mean() + 1e-30)).astype(np.float32)[:, None]
    weights = tracked + 1e-6
    by_speed = np.array(
        [np.average(length(feet + speed * travel).min(2), 1, weights) for speed in (0, *CONVENTIONS.speeds)]
    )
    slips = by_speed.min(0) + CONVENTIONS.slip_floor
    toppling = 1 - length(np.average(relative[:, :, 2], 1, weights))
    return np.stack([slips * (1 + toppling), slips / (by_speed[0] + CONVENTIONS.slip_floor) + toppling], -1)


def _by_head(track: EgoTrack, offset: float, mount: Vector | None) -> tuple[tuple[bool, bool], Array]:
    """The reading under which the head is upright, faces its hands and moves smoothly; and a mirror or the identity."""
    scores, faults = np.full((len(_READINGS), len(AXES)), -np.inf), []
    for index, reading in enumerate(_READINGS):
        try:
            candidate = _in_camera_frame(_reread(track, *reading), offset, mount)
        except TakewrightError as error:
            faults.append(error)
            continue
        observations = on_device_axes(candidate, offset).observations
        path = gaussian_filter1d(observations.positions, 1.5, axis=0, mode="nearest") * (candidate.camera.scale or 1)
        jolt = np.log(
            length(np.diff(path, 2, axis=0)).mean() + CONVENTIONS.jolt_floor * bool(candidate.camera.scale) + 1e-30
        )
        scores[index] = axes_scores(observations, candidate.camera) - jolt - CONVENTIONS.head_margin * sum(reading)
    if len(faults) == len(_READINGS):
        raise faults[0]
    if track.has(TORSO):  # a camera that sees the whole body may be mounted in any way
        scores[:, IS_MIRRORED] = -np.inf
    best, axes = np.unravel_index(scores.argmax(), scores.shape)
    return _READINGS[best], np.diag(MIRROR) if IS_MIRRORED[axes] else np.eye(3)


def _reread(track: EgoTrack, is_scalar_first: bool, is_inverted: bool) -> EgoTrack:
    camera, wrists = track.camera, track.wrist_rotations
    rotations, positions = camera.rotations, camera.positions
    if is_scalar_first:
        rotations = _reordered(rotations)
        wrists = _reordered(wrists) if wrists is not None and track.space == "world" else wrists
    if is_inverted:
        rotations, positions = rotations.swapaxes(1, 2), -unrotate(rotations, positions)
    return replace(track, camera=camera.with_poses(camera.times, rotations, positions), wrist_rotations=wrists)


def _reordered(rotations: Array) -> Array:
    return from_quaternions(np.roll(to_quaternions(rotations), -1, -1))


def _mirrored(track: EgoTrack) -> EgoTrack:
    camera, flip, wrists = track.camera, np.outer(MIRROR, MIRROR), track.wrist_rotations
    camera = camera.with_poses(camera.times, camera.rotations * flip, camera.positions * MIRROR)
    up, forward = (None if direction is None else direction * MIRROR for direction in (camera.up, camera.forward))
    camera = replace(camera, up=up, forward=forward, lever=camera.lever * MIRROR)
    return replace(
        track, joints=track.joints * MIRROR, camera=camera, wrist_rotations=None if wrists is None else wrists * flip
    )


def _in_camera_frame(track: EgoTrack, offset: float, mount: Vector | None) -> EgoTrack:
    camera, times = track.camera.mounted(mount), track.times + offset
    if track.space == "camera":
        return replace(track, camera=camera)
    rotations, wrists = camera.rotations_at(times), track.wrist_rotations
    local = (track.joints - camera.positions_at(times)[:, None]) @ rotations
    local[camera.staleness(times) > STALE] = np.nan
    scale = _world_scale(reach(local), camera)
    return replace(
        track,
        joints=without_strays(scale * local - camera.lever),
        camera=camera.knowing(scale, None),
        space="camera",
        wrist_rotations=None if wrists is None else rotations.swapaxes(1, 2)[:, None] @ wrists,
    )


def _world_scale(ratio: float, camera: CameraTrack) -> float:
    """Metres to a unit of a headset's world: as given, or by the joints' `reach`, or else by the head's speed."""
    choices = [camera.scale] if camera.scale else [METRES[name] for name in GUESSED]
    if np.isnan(ratio):
        seconds = np.arange(*camera.times[[0, -1]] + [0, 1.5])
        speed = length(np.diff(camera.positions_at(seconds), axis=0)).mean()
        return next((scale for scale in choices if scale * speed < CONVENTIONS.fastest), choices[-1])
    if fitting := [scale for scale in choices if is_within_reach(ratio * scale)]:
        return fitting[0]
    raise TakewrightError(
        f"the joints are {ratio * choices[0]:.3g} times as far from the camera as a person's are: "
        "are they in its world and on its clock? If so, give the scale"
    )
