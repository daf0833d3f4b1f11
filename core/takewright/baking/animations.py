"""Turns a clip as the rig played it into the animation that a game gets: from the origin, mirrored, on a chosen foot.

This works on the poses that Blender evaluated, so the artist's corrections and the rig's constraints are part of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, runs
from takewright.baking.mirroring import mirror_moves, reflection_through
from takewright.errors import TakewrightError
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import from_rotvec, nearest_rotation
from takewright.maths.series import smoothstep
from takewright.motion import Skeleton

FEET = ("LEFT", "RIGHT")
OBJECT = -1  # in `Animation.moves`, the armature object, which is the parent of the top bones
_AT_REST = 1e-4


@dataclass(frozen=True, eq=False)
class Travel:
    path: Array  # (frames, 4, 4) from the origin to where a root would be
    planted: Array  # (frames, 2) bool, the left foot and the right
    root: str  # the bone that carries root motion, or "" if the armature object has to
    parts: dict[str, str]  # the rig's bone for each of ours
    centre: Array  # (3,) between the hip joints at rest
    left: Array  # (3,) the direction of the body's left at rest


@dataclass(frozen=True)
class ClipOptions:
    root_motion: str = "HIPS"
    loop: bool = False
    at_origin: bool = False
    mirror: bool = False
    start_foot: str = "ANY"  # or one of `FEET`


@dataclass(frozen=True, eq=False)
class Animation:
    """One key for each frame of the scene. Lengths are metres, along the take's axes."""

    name: str
    moves: Array  # (frames, bones + 1, 4, 4) from each bone's rest to its pose, and last the armature object's
    first_frame: float = 0.0  # the rig's own animations keep theirs
    loop: bool = False
    root_motion: str = ""  # empty for one of the rig's own animations, of which the rest is not known either
    planted: Array | None = None  # (frames, 2)
    root_distance: float = 0.0  # over the ground, from the root's first place to its last
    distance: float = 0.0  # the same for the body, also where the root does not carry it or it was taken out


def finish_clip(
    played: Animation, skeleton: Skeleton, travel: Travel, options: ClipOptions, twins: Mapping[str, str]
) -> Animation:
    """`twins` has the bones whose counterparts on the other side are known by their names."""
    moves = played.moves.copy()
    is_left_behind = _find_left_behind(moves, skeleton)
    root = skeleton.names.index(travel.root) if travel.root in skeleton.names else OBJECT
    if options.root_motion == "ROOT" and root == OBJECT:
        moves[:, is_left_behind] = travel.path[:, None]
        moves[:, OBJECT] = played.moves[:, OBJECT] @ travel.path
        is_left_behind[:] = False
    moving = ~is_left_behind

    path = _find_keyed_path(travel.path, options)
    step = path[-1] @ np.linalg.inv(path[0])  # from one cycle of a loop to the next
    if options.loop:
        _close_gap(moves, skeleton, step, moving)
    first = _find_start(travel.planted, options, played.name)
    rows = np.r_[first : len(moves), 1 : first + 1] if options.loop else np.arange(first, len(moves))
    next_cycle = slice(len(moves) - first, None)
    moves, path, planted = moves[rows], path[rows], travel.planted[rows]
    moves[next_cycle, moving] = step @ moves[next_cycle, moving]
    covered = travel.path[-1, :2, 3] - travel.path[0 if options.loop else first, :2, 3]
    if options.at_origin:
        moves[:, moving] = np.linalg.inv(path[0]) @ moves[:, moving]
    if options.mirror:
        reflection = reflection_through(travel.centre, travel.left)
        moves = mirror_moves(moves, skeleton, reflection, {travel.root: travel.root, **twins})
        planted = planted[:, ::-1]

    root_head = np.append(skeleton.heads[root] if root != OBJECT else np.zeros(3), 1)
    root_ends = moves[[0, -1], root] @ root_head
    return replace(
        played,
        moves=moves,
        loop=options.loop,
        root_motion=options.root_motion,
        planted=planted,
        root_distance=float(np.linalg.norm(root_ends[1, :2] - root_ends[0, :2])),
        distance=float(np.linalg.norm(covered)),
    )


def _find_left_behind(moves: Array, skeleton: Skeleton) -> Array:
    """(bones + 1,) bool: the object and those bones that stay at rest on the stage while the body travels."""
    is_still = np.abs(moves - np.eye(4, dtype=moves.dtype)).max((0, 2, 3)) < _AT_REST
    for bone, parent in enumerate(skeleton.parents):
        is_still[bone] &= is_still[parent]
    return is_still


def _find_keyed_path(path: Array, options: ClipOptions) -> Array:
    """What is left of the path in the keys. In place that is the heading alone, and in a loop not even that."""
    if options.root_motion != "IN_PLACE":
        return path
    kept = np.tile(np.eye(4), (len(path), 1, 1))
    if not options.loop:
        kept[:, :3, :3] = path[:, :3, :3]
    return kept


def _close_gap(moves: Array, skeleton: Skeleton, step: Array, moving: Array) -> None:
    """The keys of a loop end as they begin, but the artist's corrections need not. The difference is spread over it."""
    wanted = np.where(moving[:, None, None], step @ moves[0], moves[0])
    if np.abs(moves[-1] - wanted).max() < _AT_REST:
        return
    shares = smoothstep(np.linspace(0, 1, len(moves)))[:, None]
    inverses = np.linalg.pinv(moves)
    from_parent = inverses[:, skeleton.parents] @ moves[:, :OBJECT]
    gaps = (
        inverses[-1, :OBJECT] @ moves[-1, skeleton.parents] @ np.linalg.pinv(wanted[skeleton.parents]) @ wanted[:OBJECT]
    )
    for bone, (gap, head, parent) in enumerate(zip(gaps, skeleton.heads, skeleton.parents, strict=True)):
        turns = from_rotvec(shares * to_rotvec(nearest_rotation(gap[:3, :3])))
        shift = gap[:3, :3] @ head + gap[:3, 3] - head
        corrections = np.tile(np.eye(4), (len(moves), 1, 1))
        corrections[:, :3, :3] = turns
        corrections[:, :3, 3] = head + shares * shift - turns @ head
        moves[:, bone] = moves[:, parent] @ from_parent[:, bone] @ corrections


def _find_start(planted: Array, options: ClipOptions, name: str) -> int:
    """The frame of the starting foot's first landing, or in a loop of the landing that begins its longest plant."""
    if options.start_foot not in FEET:
        return 0
    period = len(planted) - 1
    is_down = planted[:period, FEET.index(options.start_foot) ^ options.mirror]
    plants = [(start, stop) for start, stop in runs(np.tile(is_down, 1 + options.loop)) if 0 < start <= period]
    if not plants:
        raise TakewrightError(f"the {options.start_foot.lower()} foot never lands in the clip {name!r}")
    start, _ = max(plants, key=lambda plant: plant[1] - plant[0]) if options.loop else plants[0]
    return start % period
