"""Finds where a tracker jumped or began a new map, and joins its stretches into one world."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from takewright.arrays import Array, length, unit
from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.grounding.floor import UP
from takewright.egocentric.grounding.placement import first_placement, place
from takewright.egocentric.grounding.timing import sample
from takewright.egocentric.prior.features import RATE, heading_frames
from takewright.egocentric.settings import MAPS, SCALE
from takewright.egocentric.track import EgoTrack
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import from_rotvec


@dataclass(frozen=True)
class Jump:
    time: float  # on the camera's clock
    distance: float  # in the tracker's units
    angle: float  # radians


@dataclass(frozen=True)
class _Stretch:
    """One map's poses, and the wearer's level frame (3, 3) and velocity (3,) in it at its start and at its end."""

    camera: CameraTrack
    scale: float | None
    facings: Array
    velocities: Array  # in the map's units


def in_one_world(track: EgoTrack, offset: float) -> tuple[EgoTrack, list[Jump]]:
    """The track in the world in which it starts, with `map_starts` where maps were joined; and the jumps taken out."""
    camera, (start, stop) = track.camera, track.times[[0, -1]] + offset
    first, last = np.searchsorted(camera.times, [start - MAPS.margin, stop + MAPS.margin])
    camera = camera[max(first - 1, 0) : last + 1]
    is_jump, is_new, moves, rotvecs = _breaks(camera)
    steps = [step for step in np.flatnonzero(is_jump & ~is_new) if not _is_felt(track, offset, camera[step : step + 2])]
    camera, jumps = _without_jumps(camera, np.array(steps, int) + 1, moves, rotvecs)
    starts = np.flatnonzero(is_new) + 1
    edges = [(first, last) for first, last in pairwise([0, *starts, len(camera.times)]) if last - first > 1]
    if not len(starts) or not edges:
        return replace(track, camera=replace(camera, map_starts=None)), jumps
    stretches = [_stretch(replace(track, camera=camera[first:last]), offset) for first, last in edges]
    for index in range(1, len(stretches)):
        stretches[index] = _following(stretches[index - 1], stretches[index])
    parts = [stretch.camera for stretch in stretches]
    poses = (np.concatenate([getattr(part, name) for part in parts]) for name in ("times", "rotations", "positions"))
    joined = replace(camera.with_poses(*poses), map_starts=np.array([part.times[0] for part in parts[1:]]))
    return replace(track, camera=joined), jumps


def _breaks(camera: CameraTrack) -> tuple[Array, Array, Array, Array]:
    """For each step between two poses: whether it jumps, whether it enters a new map, and its likely move and rotvec.

    The track's scale may be unknown, so a step is judged by the speed of the others.
    """
    seconds, steps = np.diff(camera.times)[:, None], np.diff(camera.positions, axis=0)
    rotvecs = to_rotvec(camera.rotations[:-1].swapaxes(1, 2) @ camera.rotations[1:])
    usual_step, usual_rotvec = (
        seconds * median_filter(part / seconds, (5, 1), mode="mirror") for part in (steps, rotvecs)
    )
    seconds = seconds[:, 0]
    is_gap = seconds > max(MAPS.gap, 3 * np.median(seconds))
    speed = np.quantile(length(usual_step) / seconds, 0.95)
    least = max(MAPS.jump_speed * speed / RATE, MAPS.least_jump / camera.scale if camera.scale else 0)
    surprise = length(steps - usual_step)
    is_jump = ~is_gap & (
        _stands_out(surprise, least * np.maximum(seconds * RATE, 1))
        | _stands_out(length(rotvecs - usual_rotvec), MAPS.least_turn * np.maximum(seconds * RATE, 1))
    )
    from_origin = length(camera.positions)
    restarts = from_origin[1:] < MAPS.restart * np.minimum(from_origin[:-1], speed)
    too_far = length(steps) > MAPS.gap_speed * np.maximum(speed, MAPS.walk / (camera.scale or np.inf)) * seconds + least
    is_new = (is_gap | is_jump) & restarts | is_gap & too_far
    if camera.map_starts is not None:
        named = np.searchsorted(camera.times, camera.map_starts) - 1
        is_new[named[(named >= 0) & (named < len(is_new))]] = True
    return is_jump, is_new, usual_step, usual_rotvec


def _stands_out(sizes: Array, least: Array) -> Array:
    """Whether each is over `least`, and far over those around it."""
    found = sizes > least
    for index in np.flatnonzero(found):
        around = np.sort(sizes[max(index - MAPS.neighbours, 0) : index + MAPS.neighbours + 1])
        found[index] = len(around) > MAPS.neighbours and sizes[index] > MAPS.contrast * around[len(around) * 3 // 4]
    return found


def _is_felt(track: EgoTrack, offset: float, step: CameraTrack) -> bool:
    """Whether the poses turn against a sudden step of the camera, which then was real: a knock to the cap."""
    frames = np.searchsorted(track.times + offset, step.times + np.array([1e-4, -1e-4])) - [1, 0]
    local = track.joints[frames.clip(0, len(track.times) - 1)]
    local = local[:, np.isfinite(local).all((0, 2))]
    if not local.size or length(to_rotvec(step.rotations[0].T @ step.rotations[1])) < MAPS.least_turn / 2:
        return False
    in_world = local @ step.rotations.swapaxes(1, 2)
    return bool(length(in_world[1] - in_world[0]).mean() < length(local[1] - local[0]).mean())


def _without_jumps(camera: CameraTrack, starts: Array, moves: Array, rotvecs: Array) -> tuple[CameraTrack, list[Jump]]:
    """What follows each jump is carried rigidly to where the wearer was heading."""
    rotations, positions, jumps = camera.rotations.copy(), camera.positions.copy(), []
    carried = np.eye(3)
    for start, stop in pairwise([*starts, len(positions)]):
        before, after = camera.rotations[start - 1], camera.rotations[start]
        rotvec = to_rotvec(before @ from_rotvec(rotvecs[start - 1]) @ after.T)
        rotvec = rotvec * (length(rotvec) > MAPS.real_turn)
        rotvec = rotvec if camera.up is None else camera.up * (rotvec @ camera.up)
        arrival = positions[start - 1] + carried @ moves[start - 1]
        carried = carried @ from_rotvec(rotvec)
        rotations[start:stop] = carried @ camera.rotations[start:stop]
        positions[start:stop] = (camera.positions[start:stop] - camera.positions[start]) @ carried.T + arrival
        distance = length(camera.positions[start] - camera.positions[start - 1] - moves[start - 1])
        jumps.append(Jump(float(camera.times[start]), float(distance), float(length(rotvec))))
    return camera.with_poses(camera.times, rotations, positions), jumps


def _stretch(track: EgoTrack, offset: float) -> _Stretch:
    """Grounded by itself, as far as it is long enough."""
    camera = track.camera
    during = (camera.times[0] <= track.times + offset) & (track.times + offset <= camera.times[-1])
    is_posed = during.sum() > 1 and (camera.staleness(track.times[during] + offset) < MAPS.gap / 2).sum() > 1
    sampled = sample(track[during], offset) if is_posed else sample(EgoTrack.from_camera(camera), 0)
    count = max(np.searchsorted(sampled.times, sampled.track_times[-1]), 2)
    placement = place(sampled) if count > MAPS.shortest * RATE else first_placement(sampled)
    level = heading_frames(placement.of(sampled)[:count])[0]
    facings = placement.rotations[[0, count - 1]].swapaxes(1, 2) @ level[[0, -1]]
    span = min(MAPS.velocity_time, camera.times[-1] - camera.times[0])
    ends = camera.positions_at(camera.times[[0, 0, -1, -1]] + [0, span, -span, 0])
    scale = placement.scale if placement.scale_sigma < 2 * SCALE.sure else None
    return _Stretch(camera, scale, facings, (ends[1::2] - ends[::2]) / span)


def _following(earlier: _Stretch, later: _Stretch) -> _Stretch:
    """`later` in the world of `earlier`: as upright, as large, facing the same way, and as far on as they walked."""
    rotation = earlier.facings[1] @ later.facings[0].T
    factor = later.scale / earlier.scale if later.scale and earlier.scale else 1.0
    velocities, camera = factor * later.velocities @ rotation.T, later.camera
    up = unit(earlier.facings[1] @ UP)
    step = (camera.times[0] - earlier.camera.times[-1]) * (earlier.velocities[1] + velocities[0]) / 2
    positions = factor * (camera.positions - camera.positions[0]) @ rotation.T
    positions += earlier.camera.positions[-1] + step - up * (step @ up)
    moved = camera.with_poses(camera.times, rotation @ camera.rotations, positions)
    return _Stretch(moved, earlier.scale or later.scale, rotation @ later.facings, velocities)
