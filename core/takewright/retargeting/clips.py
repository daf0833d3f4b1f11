"""Cuts clips from a motion, and makes them loop."""

from dataclasses import replace
from itertools import groupby
from math import ceil
from operator import itemgetter

import numpy as np

from takewright.arrays import Array, length, rotate, runs, squared_distances, unrotate
from takewright.errors import TakewrightError
from takewright.feet.contacts import contacts_of
from takewright.feet.locking import lock_feet
from takewright.feet.soles import Soles
from takewright.feet.splicing import excerpt, with_moved_contacts
from takewright.humanoid.landmarks import Landmarks
from takewright.humanoid.mapping import BoneMap, Humanoid
from takewright.humanoid.t_pose import UP
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import about_z, from_rotvec
from takewright.maths.series import frames_in, smoothstep, velocity
from takewright.motion import Motion
from takewright.retargeting.root_motion import find_cycle_step, find_hips_path
from takewright.retargeting.settings import CLIPS, REACH
from takewright.selection import Frames, check_positive, frame_range

_SHORTEST_LOOP = 4  # frames
_NO_TURN = np.radians(15)  # a cycle that turns by less is made not to turn
_WANDERING = np.radians(40)  # one that travels is made to go straight up to this, since few actors walk a true line
_NO_TRAVEL = 0.1  # of the legs' length: a cycle that travels less stays in place
_SHORTEST_STEP = 0.25  # of the legs' length: a foot that swings less, seen from the hips, only shuffles


def cut_clip(motion: Motion, frames: Frames, loop: bool = False, bone_map: BoneMap = None, lock: bool = True) -> Motion:
    """The motion over `frames`, with its contacts.

    With `loop`, its last frame repeats the first in pose and in speed, further along its way. The difference is spread
    over the whole clip, and with `lock` the feet are then held again. One that travels and turns by less than 40
    degrees is made to go straight.
    """
    span = frame_range(frames, len(motion.root))
    if not loop:
        return replace(excerpt(motion, span), contacts=motion.contacts and motion.contacts.at(span))
    if span.stop - span.start < _SHORTEST_LOOP:
        raise TakewrightError(f"a loop needs at least {_SHORTEST_LOOP} frames, not {span.stop - span.start}")
    contacts = contacts_of(motion, bone_map).at(span)
    clip = replace(excerpt(motion, span), contacts=contacts)
    body = Humanoid.from_skeleton(motion.skeleton, bone_map)
    soles = Soles.from_body(body).levelled(clip, contacts.points)
    clip = _straighten(clip, body)
    rotation, shift = _find_step(clip, body)
    closed = _close(clip, rotation, shift)
    if lock:
        # Locked among its neighbours, the middle cycle ends nearly as it begins.
        period = len(clip.root) - 1
        cycles = 1 + int(REACH.context * motion.rate) // period
        repeated = with_moved_contacts(_repeat(closed, rotation, shift, cycles), soles)
        # The slide that closing adds is no part of the performance, so the contacts are pinned exactly.
        locked = lock_feet(repeated, (0, len(repeated.root)), bone_map=bone_map)
        middle = cut_clip(locked, (cycles * period, (cycles + 1) * period + 1))
        closed = _close(middle, rotation, shift)
    return with_moved_contacts(closed, soles)


def find_loop(
    motion: Motion, frames: Frames = None, shortest: float = 0.5, bone_map: BoneMap = None
) -> tuple[int, int]:
    """The start and stop, within `frames` and at least `shortest` seconds apart, whose poses and speeds agree best.

    If the body steps in those frames, the loop is one stride, in which each foot swings once.
    """
    check_positive(shortest, "the shortest loop")
    span = frame_range(frames, len(motion.root))
    count = span.stop - span.start
    least = max(frames_in(shortest, motion.rate), _SHORTEST_LOOP)
    if count <= least:
        raise TakewrightError(f"a loop of {shortest:g} s needs more than {least} frames, not {count}")
    body = Humanoid.from_skeleton(motion.skeleton, bone_map)
    clip = replace(excerpt(motion, span), contacts=contacts_of(motion, bone_map).at(span))
    hips, headings = find_hips_path(clip, body)
    poses, moves = _describe_poses(clip, body, hips, headings)
    features = np.c_[poses, moves]
    liveliness = (moves**2).sum(1) + 1e-9
    steps_taken = _count_steps(clip, hips, body)

    def find_best(starts: Array, lasts: Array) -> tuple[int, int]:
        periods = lasts - starts[:, None]
        turns = headings[lasts] - headings[starts, None]
        costs = squared_distances(features[starts], features[lasts]) + (body.leg_length * turns) ** 2 + 1e-6
        is_allowed = periods >= least
        is_stride = is_allowed & (steps_taken[lasts] - steps_taken[starts, None] == 2)
        if is_stride.any():
            # Two moments of standing always agree, so the ends are judged against how fast the body moves there.
            costs = costs / np.minimum(liveliness[lasts], liveliness[starts, None])
            is_allowed = is_stride
        # Of cycles that fit alike, the shortest wins.
        costs = np.where(is_allowed, costs * (1 + 0.05 * periods / motion.rate), np.inf)
        row, column = np.unravel_index(costs.argmin(), costs.shape)
        return int(starts[row]), int(lasts[column])

    stride = max(int(motion.rate / REACH.rate), ceil(count / CLIPS.search_poses))
    coarse = np.unique(np.r_[np.arange(0, count, stride), count - 1])
    start, last = find_best(coarse, coarse)
    around = np.arange(-stride, stride + 1)
    start, last = find_best((start + around).clip(0, count - 1), (last + around).clip(0, count - 1))
    return span.start + start, span.start + last + 1


def _describe_poses(clip: Motion, body: Humanoid, hips: Array, headings: Array) -> tuple[Array, Array]:
    """The landmarks and their velocities, each (frames, features), wherever the body is and whichever way it faces."""
    points = Landmarks.from_body(body).positions(clip)
    turns = about_z(headings)[:, None]
    positions = unrotate(turns, points - (hips * (1 - UP))[:, None])
    moves = unrotate(turns, CLIPS.velocity_time * velocity(points, clip.rate))
    return positions.reshape(len(hips), -1), moves.reshape(len(hips), -1)


def _count_steps(clip: Motion, hips: Array, body: Humanoid) -> Array:
    """(frames,) the steps taken so far. A step counts in the middle of its swing, and only if the feet alternate."""
    assert clip.contacts is not None
    swings = []
    for side, ankle in enumerate(body.both("Foot")):
        from_hips = (clip.joints[:, ankle] - hips) * (1 - UP)  # which holds on a treadmill too
        heel, toe = clip.contacts.planted.T[2 * side : 2 * side + 2]
        for start, stop in runs(~(heel | toe)):
            if length(np.ptp(from_hips[start:stop], axis=0)) > _SHORTEST_STEP * body.leg_length:
                swings.append(((start + stop) // 2, side))
    middles = [next(same_foot)[0] for _, same_foot in groupby(sorted(swings), key=itemgetter(1))]
    return np.searchsorted(middles, np.arange(len(hips)))


def _straighten(clip: Motion, body: Humanoid) -> Motion:
    """A cycle that travels along a gentle curve is unbent about its middle."""
    hips, headings = find_hips_path(clip, body)
    turn = headings[-1] - headings[0]
    if abs(turn) > _WANDERING or length((hips[-1] - hips[0]) * (1 - UP)) < _SHORTEST_STEP * body.leg_length:
        return clip
    back = about_z(np.linspace(turn / 2, -turn / 2, len(hips)))
    root = clip.root[0] + np.cumsum(rotate(back, np.diff(clip.root, axis=0, prepend=clip.root[:1])), axis=0)
    rotations = clip.rotations.copy()
    rotations[:, 0] = back @ rotations[:, 0]
    return replace(clip, root=root, rotations=rotations)


def _find_step(clip: Motion, body: Humanoid) -> tuple[Array, Array]:
    """The rotation and the shift from one cycle to the next."""
    hips, headings = find_hips_path(clip, body)
    if abs(headings[-1] - headings[0]) > _NO_TURN:
        return find_cycle_step(hips, headings)
    rotation, shift = find_cycle_step(hips, np.zeros_like(headings))
    travels = np.linalg.norm(shift) >= _NO_TRAVEL * body.leg_length
    return rotation, shift if travels else np.zeros(3)


def _close(clip: Motion, rotation: Array, shift: Array) -> Motion:
    """The clip with its last two frames leading on to the first two of the next cycle."""
    count = len(clip.root)
    width = min(frames_in(CLIPS.seam_time, clip.rate), count // 2)
    next_root = clip.root[:2] @ rotation.T + shift
    root_kink = (next_root[1] - next_root[0]) - (clip.root[-1] - clip.root[-2])
    root = clip.root + _spread(next_root[0] - clip.root[-1], root_kink, count, width)

    def find_turn(early: Array, late: Array) -> Array:
        return to_rotvec(late @ early.swapaxes(-1, -2))

    next_rotations = clip.rotations[:2].astype(float)
    next_rotations[:, 0] = rotation @ next_rotations[:, 0]
    gap = find_turn(clip.rotations[-1], next_rotations[0])
    kink = find_turn(*next_rotations) - find_turn(*clip.rotations[-2:])
    rotations = from_rotvec(_spread(gap, kink, count, width)) @ clip.rotations
    return replace(clip, root=root, rotations=rotations.astype(clip.rotations.dtype))


def _spread(gap: Array, kink: Array, count: int, width: int) -> Array:
    """A correction that grows from 0 to `gap`, and whose slope at the end gains `kink` over the last `width` frames."""
    frames = np.arange(count)
    from_end = (frames - count + 1).clip(-width, 0)
    bump = from_end * (1 + from_end / width) ** 2
    return np.multiply.outer(smoothstep(frames / (count - 1)), gap) + np.multiply.outer(bump, kink)


def _repeat(clip: Motion, rotation: Array, shift: Array, cycles: int) -> Motion:
    """The clip with so many cycles before and after it."""
    step = np.eye(4)
    step[:3, :3] = rotation
    step[:3, 3] = shift
    period = len(clip.root) - 1
    cycle, rows = np.divmod(np.arange((2 * cycles + 1) * period + 1), period)
    moves = np.array([np.linalg.matrix_power(step, power) for power in range(-cycles, cycles + 2)])[cycle]
    rotations = clip.rotations[rows]
    rotations[:, 0] = moves[:, :3, :3] @ rotations[:, 0]
    root = rotate(moves[:, :3, :3], clip.root[rows]) + moves[:, :3, 3]
    return replace(clip, root=root, rotations=rotations, contacts=clip.contacts and clip.contacts.at(rows))
