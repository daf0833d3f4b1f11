"""Finds where a tracker jumped or began a new map, and joins its stretches into one world."""

from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from scipy.ndimage import median_filter

from takewright.arrays import Array, length, unit
from takewright.egocentric.camera import STALE, CameraTrack
from takewright.egocentric.grounding.placement import find_placement, guess_placement
from takewright.egocentric.grounding.sampling import sample
from takewright.egocentric.prior.features import RATE, follow_heading
from takewright.egocentric.settings import CLOCK, MAPS, SCALE, SEARCH
from takewright.egocentric.track import EgoTrack
from takewright.humanoid.t_pose import UP
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import from_rotvec


@dataclass(frozen=True)
class CameraJump:
    time: float  # on the camera's clock
    distance: float  # in the tracker's units
    angle: float  # radians


@dataclass(frozen=True)
class _CameraSteps:
    """The N steps between a camera's poses. Its scale may be unknown, so each is judged by the others."""

    seconds: Array  # (N,)
    moves: Array  # (N, 3) in the tracker's units
    usual_moves: Array  # (N, 3) what each would be if it went on as its neighbours do
    usual_turns: Array  # (N, 3) likewise, as rotation vectors on the camera's axes
    move_surprises: Array  # (N,) how far each is from that
    turn_surprises: Array
    brisk_speed: float  # the wearer's, in the tracker's units
    least_jump: float  # the shortest move that is too far for one frame at `RATE`

    @classmethod
    def from_camera(cls, camera: CameraTrack) -> "_CameraSteps":
        seconds = np.diff(camera.times)
        moves = np.diff(camera.positions, axis=0)
        turns = to_rotvec(camera.rotations[:-1].swapaxes(1, 2) @ camera.rotations[1:])
        usual_moves, usual_turns = (
            seconds[:, None] * median_filter(steps / seconds[:, None], (5, 1), mode="mirror")
            for steps in (moves, turns)
        )
        brisk_speed = float(np.quantile(length(usual_moves) / seconds, 0.95))
        least_jump = MAPS.too_fast * brisk_speed / RATE
        if camera.scale:
            least_jump = max(least_jump, MAPS.least_jump / camera.scale)
        surprises = length(moves - usual_moves), length(turns - usual_turns)
        return cls(seconds, moves, usual_moves, usual_turns, *surprises, brisk_speed, least_jump)

    @property
    def is_gap(self) -> Array:
        return self.seconds > max(STALE, 3 * np.median(self.seconds))


@dataclass(frozen=True)
class _TrackerMap:
    """One map's poses, and how the wearer stands and moves in it at its start and at its end."""

    camera: CameraTrack
    scale: float | None  # metres to one of the map's units, if it can be told
    facings: Array  # (2, 3, 3) the wearer's level frame
    velocities: Array  # (2, 3) in the map's units


def join_maps(track: EgoTrack, offset: float) -> tuple[EgoTrack, list[CameraJump]]:
    """The track in the world in which it starts, with `map_starts` where maps were joined; and the jumps taken out.

    `offset` is added to the poses' times to reach the camera's clock.
    """
    start, stop = track.times[[0, -1]] + offset
    margin = CLOCK.search + STALE  # as much of the camera track as any lag can need
    first, last = np.searchsorted(track.camera.times, [start - margin, stop + margin])
    camera = track.camera[max(first - 1, 0) : last + 1]

    steps = _CameraSteps.from_camera(camera)
    is_jump = _find_jumps(steps)
    is_new_map = _find_new_maps(camera, steps, is_jump)
    jump_steps = np.flatnonzero(is_jump & ~is_new_map).tolist()
    false_steps = [step for step in jump_steps if not _is_knock(track, offset, camera[step : step + 2])]
    camera, jumps = _remove_jumps(camera, steps, false_steps)

    edges = [0, *(np.flatnonzero(is_new_map) + 1), len(camera.times)]
    parts = [camera[first:last] for first, last in pairwise(edges) if last - first > 1]
    if not is_new_map.any() or not parts:
        return replace(track, camera=replace(camera, map_starts=None)), jumps
    maps = [_ground_map(replace(track, camera=part), offset) for part in parts]
    parts = [carried.camera for carried in accumulate(maps, _carry_map)]
    joined = replace(
        camera,
        times=np.concatenate([part.times for part in parts]),
        rotations=np.concatenate([part.rotations for part in parts]),
        positions=np.concatenate([part.positions for part in parts]),
        map_starts=np.array([part.times[0] for part in parts[1:]]),
    )
    return replace(track, camera=joined), jumps


def _find_jumps(steps: _CameraSteps) -> Array:
    """(N,) whether each step moves or turns far more than a head can, and than the steps around it do."""
    frames = np.maximum(steps.seconds * RATE, 1)
    is_jump = np.zeros(len(frames), bool)
    for surprises, least in ((steps.move_surprises, steps.least_jump), (steps.turn_surprises, MAPS.least_turn)):
        for step in np.flatnonzero(surprises > least * frames).tolist():
            is_jump[step] |= _stands_out(surprises, step)
    return is_jump & ~steps.is_gap


def _stands_out(surprises: Array, step: int) -> bool:
    around = np.sort(surprises[max(step - MAPS.neighbours, 0) : step + MAPS.neighbours + 1])
    upper_quartile = around[len(around) * 3 // 4]
    return len(around) > MAPS.neighbours and bool(surprises[step] > MAPS.contrast * upper_quartile)


def _find_new_maps(camera: CameraTrack, steps: _CameraSteps, is_jump: Array) -> Array:
    """(N,) whether each step enters a new map: it says so, restarts at the origin, or is too far to have walked."""
    from_origin = length(camera.positions)
    restarts = from_origin[1:] < MAPS.restart * np.minimum(from_origin[:-1], steps.brisk_speed)
    speed = MAPS.too_fast * steps.brisk_speed
    if camera.scale:  # a wearer who has only stood so far may still run
        speed = max(speed, SEARCH.fastest / camera.scale)
    is_too_far = length(steps.moves) > speed * steps.seconds + steps.least_jump
    is_new = (is_jump & restarts) | (steps.is_gap & (restarts | is_too_far))
    if camera.map_starts is not None:
        named = np.searchsorted(camera.times, camera.map_starts) - 1
        is_new[named[(named >= 0) & (named < len(is_new))]] = True
    return is_new


def _is_knock(track: EgoTrack, offset: float, step: CameraTrack) -> bool:
    """Whether the poses turn against a sudden `step` of two camera poses, which then was real: a knock to the cap."""
    frames = np.searchsorted(track.times + offset, step.times + np.array([1e-4, -1e-4])) - [1, 0]
    local = track.joints[frames.clip(0, len(track.times) - 1)]
    local = local[:, np.isfinite(local).all((0, 2))]
    angle = length(to_rotvec(step.rotations[0].T @ step.rotations[1]))
    if local.shape[1] < 2 or angle < MAPS.least_turn / 2:
        return False
    local = local - local.mean(1, keepdims=True)  # the camera may have been pushed as well as turned
    in_world = local @ step.rotations.swapaxes(1, 2)
    return bool(length(in_world[1] - in_world[0]).mean() < length(local[1] - local[0]).mean())


def _remove_jumps(
    camera: CameraTrack, steps: _CameraSteps, false_steps: list[int]
) -> tuple[CameraTrack, list[CameraJump]]:
    """Carries what follows each of `false_steps` rigidly to where the wearer was heading."""
    rotations, positions = camera.rotations.copy(), camera.positions.copy()
    carried = np.eye(3)
    jumps = []
    for step, next_step in pairwise([*false_steps, len(positions) - 1]):
        after = slice(step + 1, next_step + 1)
        expected = camera.rotations[step] @ from_rotvec(steps.usual_turns[step])
        turn = to_rotvec(expected @ camera.rotations[step + 1].T)
        if _is_own_turn(steps, step):
            turn = np.zeros(3)
        if camera.up is not None:  # a tracker that feels gravity can only jump about the vertical
            turn = camera.up * (turn @ camera.up)
        arrival = positions[step] + carried @ steps.usual_moves[step]
        carried = carried @ from_rotvec(turn)
        rotations[after] = carried @ camera.rotations[after]
        positions[after] = (camera.positions[after] - camera.positions[step + 1]) @ carried.T + arrival
        distance = steps.move_surprises[step]
        jumps.append(CameraJump(float(camera.times[step + 1]), float(distance), float(length(turn))))
    return replace(camera, rotations=rotations, positions=positions), jumps


def _is_own_turn(steps: _CameraSteps, step: int) -> bool:
    """Whether the rotation at a jump is no more sudden than those that the head makes around it."""
    return not _stands_out(steps.turn_surprises, step)


def _ground_map(track: EgoTrack, offset: float) -> _TrackerMap:
    """Finds the scale and the vertical of the one map that `track.camera` holds, as far as it is long enough."""
    camera = track.camera
    start, stop = camera.times[[0, -1]]
    pose_times = track.times + offset
    during = (start <= pose_times) & (pose_times <= stop)
    if camera.covers(pose_times[during]):
        sampled = sample(track[during], offset)
    else:
        sampled = sample(EgoTrack.from_camera(camera), 0)
    count = max(np.searchsorted(sampled.times, sampled.track_times[-1]), 2)
    placement = find_placement(sampled) if count > SEARCH.shortest * RATE else guess_placement(sampled)

    headings, _ = follow_heading(placement.apply(sampled)[:count])
    facings = placement.rotations[[0, count - 1]].swapaxes(1, 2) @ headings[[0, -1]]
    scale = placement.scale if placement.scale_sigma < 2 * SCALE.sure else None
    return _TrackerMap(camera, scale, facings, _measure_end_velocities(camera))


def _measure_end_velocities(camera: CameraTrack) -> Array:
    """(2, 3) at the start of a track and at its end."""
    start, stop = camera.times[[0, -1]]
    seconds = min(MAPS.velocity_time, stop - start)
    earlier = camera.positions_at(np.array([start, stop - seconds]))
    later = camera.positions_at(np.array([start + seconds, stop]))
    return (later - earlier) / seconds


def _carry_map(earlier: _TrackerMap, later: _TrackerMap) -> _TrackerMap:
    """`later` in the world of `earlier`: as upright, as large, facing the same way, and as far on as they walked."""
    rotation = earlier.facings[1] @ later.facings[0].T
    factor = later.scale / earlier.scale if later.scale and earlier.scale else 1.0
    velocities = factor * later.velocities @ rotation.T

    seconds = later.camera.times[0] - earlier.camera.times[-1]
    walked = seconds * (earlier.velocities[1] + velocities[0]) / 2
    up = unit(earlier.facings[1] @ UP)
    arrival = earlier.camera.positions[-1] + walked - up * (walked @ up)

    positions = factor * (later.camera.positions - later.camera.positions[0]) @ rotation.T + arrival
    camera = replace(later.camera, rotations=rotation @ later.camera.rotations, positions=positions)
    return _TrackerMap(camera, earlier.scale or later.scale, rotation @ later.facings, velocities)
