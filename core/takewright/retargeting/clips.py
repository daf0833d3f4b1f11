"""Cuts clips from a motion, and makes them loop."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, rotate, squared_distances, unrotate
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
from takewright.maths.series import frames_in, per_frame, smoothstep, velocity
from takewright.motion import Motion
from takewright.retargeting.root_motion import cycle_step, hips_path
from takewright.retargeting.settings import CLIPS
from takewright.selection import Frames, frame_range, positive

_SHORTEST_LOOP = 4  # frames
_NO_TURN = np.radians(15)  # a cycle that turns by less goes straight, or it would walk in a circle
_NO_TRAVEL = 0.1  # of the legs' length: a cycle that travels less stays in place


def cut_clip(motion: Motion, frames: Frames, loop: bool = False, bone_map: BoneMap = None, lock: bool = True) -> Motion:
    """The motion over `frames`, with its contacts.

    With `loop`, its last frame repeats the first in pose and in speed, further along its way. The difference is spread
    over the whole clip, and with `lock` the feet are then held again.
    """
    span = frame_range(frames, len(motion.root))
    if not loop:
        return replace(excerpt(motion, span), contacts=motion.contacts and motion.contacts.at(span))
    if span.stop - span.start < _SHORTEST_LOOP:
        raise TakewrightError(f"a loop needs at least {_SHORTEST_LOOP} frames, not {span.stop - span.start}")
    clip = replace(excerpt(motion, span), contacts=contacts_of(motion, bone_map).at(span))
    body = Humanoid.from_skeleton(motion.skeleton, bone_map)
    assert clip.contacts is not None
    soles = Soles.from_body(body).levelled(clip, clip.contacts.points)
    step = _step(clip, body)
    closed = with_moved_contacts(_closed(clip, *step), soles)
    if not lock:
        return closed
    # Locked among its neighbours, the middle cycle ends nearly as it begins.
    count, cycles = len(clip.root), 1 + int(CLIPS.lock_context * motion.rate) // (len(clip.root) - 1)
    repeated = with_moved_contacts(_repeated(closed, *step, cycles), soles)
    # The slide that closing adds is no part of the performance, so the contacts are pinned exactly.
    locked = lock_feet(repeated, (0, len(repeated.root)), bone_map=bone_map)
    middle = cut_clip(locked, (cycles * (count - 1), cycles * (count - 1) + count))
    return with_moved_contacts(_closed(middle, *step), soles)


def find_loop(
    motion: Motion, frames: Frames = None, shortest: float = 0.5, bone_map: BoneMap = None
) -> tuple[int, int]:
    """The start and stop, within `frames` and at least `shortest` seconds apart, whose poses and speeds agree best."""
    positive(shortest, "the shortest loop")
    span, least = frame_range(frames, len(motion.root)), max(frames_in(shortest, motion.rate), _SHORTEST_LOOP)
    if span.stop - span.start <= least:
        raise TakewrightError(f"a loop of {shortest:g} s needs more than {least} frames, not {span.stop - span.start}")
    clip, body = excerpt(motion, span), Humanoid.from_skeleton(motion.skeleton, bone_map)
    (hips, headings), points = hips_path(clip, body), Landmarks.from_body(body).positions(clip)
    parts = points - (hips * (1 - UP))[:, None], CLIPS.velocity_time * velocity(points, motion.rate)
    features = unrotate(about_z(headings)[:, None], np.concatenate(parts, axis=1)).reshape(len(hips), -1)

    def best(starts: Array, lasts: Array) -> tuple[int, int]:
        apart = lasts - starts[:, None]
        costs = np.where(apart >= least, squared_distances(features[starts], features[lasts]), np.inf)
        # Of cycles that fit alike, the shortest.
        row, column = np.unravel_index(
            ((costs + 1e-6) * (1 + 0.05 * apart / motion.rate).clip(1)).argmin(), costs.shape
        )
        return int(starts[row]), int(lasts[column])

    stride = max(int(motion.rate / CLIPS.search_rate), -(-len(hips) // CLIPS.search_poses))
    coarse = np.unique(np.r_[np.arange(0, len(hips), stride), len(hips) - 1])
    start, last = best(*(np.arange(at - stride, at + stride + 1).clip(0, len(hips) - 1) for at in best(coarse, coarse)))
    return span.start + start, span.start + last + 1


def _step(clip: Motion, body: Humanoid) -> tuple[Array, Array]:
    """The rotation and the shift from one cycle to the next."""
    hips, headings = hips_path(clip, body)
    turn = headings[-1] - headings[0]
    rotation, shift = cycle_step(hips, headings * (abs(turn) > _NO_TURN))
    stays = abs(turn) <= _NO_TURN and np.linalg.norm(shift) < _NO_TRAVEL * body.leg_length
    return rotation, shift * (not stays)


def _closed(clip: Motion, rotation: Array, shift: Array) -> Motion:
    """With its last two frames leading on to the first two of the next cycle."""
    width = min(frames_in(CLIPS.seam_time, clip.rate), len(clip.root) // 2)
    next_root, next_rotations = clip.root[:2] @ rotation.T + shift, clip.rotations[:2].astype(float)
    next_rotations[:, 0] = rotation @ next_rotations[:, 0]

    def between(early: Array, late: Array) -> Array:
        return to_rotvec(late @ early.swapaxes(-1, -2))

    ends = clip.rotations[-2:]
    corrections = _spread(
        between(ends[1], next_rotations[0]), between(*next_rotations) - between(*ends), len(clip.root), width
    )
    kink = np.diff(next_root, axis=0)[0] - np.diff(clip.root[-2:], axis=0)[0]
    root = clip.root + _spread(next_root[0] - clip.root[-1], kink, len(clip.root), width)
    return replace(clip, root=root, rotations=(from_rotvec(corrections) @ clip.rotations).astype(clip.rotations.dtype))


def _spread(gap: Array, kink: Array, count: int, width: int) -> Array:
    """A correction that grows from 0 to `gap`, and whose slope at the end gains `kink` over the last `width` frames."""
    frames = np.arange(count)
    early = (frames - count + 1).clip(-width, 0)
    bump = early * (1 + early / width) ** 2
    return per_frame(smoothstep(frames / (count - 1)), gap[None]) * gap + per_frame(bump, gap[None]) * kink


def _repeated(clip: Motion, rotation: Array, shift: Array, cycles: int) -> Motion:
    """With so many cycles before and after it."""
    step, count = np.block([[rotation, shift[:, None]], [np.eye(4)[3]]]), len(clip.root) - 1
    cycle, rows = np.divmod(np.arange((2 * cycles + 1) * count + 1), count)
    moves = np.array([np.linalg.matrix_power(step, power) for power in range(-cycles, cycles + 2)])[cycle]
    rotations = clip.rotations[rows]
    rotations[:, 0] = moves[:, :3, :3] @ rotations[:, 0]
    root = rotate(moves[:, :3, :3], clip.root[rows]) + moves[:, :3, 3]
    return replace(clip, root=root, rotations=rotations, contacts=clip.contacts and clip.contacts.at(rows))
