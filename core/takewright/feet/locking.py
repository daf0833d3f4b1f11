"""Stops planted feet from creeping, and keeps soles out of their ground, while staying near the performance.

There are three ways to hold a foot, and each is one set of goals for the solver in `leg_solver`:

- The gentle hold stops slow creep, and leaves landings, pivots and real slides. It moves nothing above the legs.
- The pin keeps a contact at exactly one position, and may move the hips for it.
- A character's soles follow those of its actor, less their creep, and its hips may move for that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.errors import TakewrightError
from takewright.feet.contacts import contacts_of
from takewright.feet.leg_solver import Legs, SoleGoals
from takewright.feet.settings import CONTACTS, LOCK
from takewright.feet.soles import Soles
from takewright.feet.treadmill import belt_travel
from takewright.humanoid.mapping import SIDES, BoneMap, Humanoid
from takewright.humanoid.t_pose import UP
from takewright.maths.easing import dilated, nearness
from takewright.maths.series import frames_in, neighbours, smoothstep, velocity
from takewright.motion import Contacts, Motion
from takewright.selection import Frames, Names, check_positive, find_indices, frame_range
from takewright.spans import find_stretches

_EXACT_TIME = 1000.0  # seconds: a hold time that leaves no creep which could be seen


def lock_feet(
    motion: Motion, frames: Frames = None, feet: Names = None, ease: float = LOCK.ease, bone_map: BoneMap = None
) -> Motion:
    """The motion with its planted heels and toes held still, and out of the ground.

    On the whole take, only creep is stopped: landings, pivots and real slides stay as they were performed, and nothing
    above the legs moves. Over chosen `frames`, each contact is pinned exactly, and the hips may move for it.

    Args:
        motion: Its own contacts are used if it has any.
        frames: A start and a stop. Frames outside do not change, so the pin fades in and out just inside the range.
        feet: "Left" or "Right"; None for both.
        ease: Seconds over which a correction fades.
        bone_map: For a skeleton whose bones are matched wrongly.
    """
    check_positive(ease, "the ease time")
    count = len(motion.root)
    span = frame_range(frames, count)
    nowhere, wanted = np.zeros((2, count, 2), bool)
    if frames is None:
        wanted[:, find_indices(feet, SIDES, "foot")] = True
        return lock_feet_where(motion, wanted, nowhere, ease, bone_map)
    width = min(frames_in(ease, motion.rate), (span.stop - span.start - 1) // 2)
    start = span.start + width if span.start > 0 else 0
    stop = span.stop - width if span.stop < count else count
    wanted[start:stop, find_indices(feet, SIDES, "foot")] = True
    return lock_feet_where(motion, nowhere, wanted, width / motion.rate, bone_map)


def lock_feet_where(
    motion: Motion, held: Array, pinned: Array, ease: float = LOCK.ease, bone_map: BoneMap = None
) -> Motion:
    """The motion with its contacts held gently where `held` is set, and pinned exactly where `pinned` is.

    Both masks are (frames, 2), for the left and the right foot. Frames more than `ease` seconds from either do not
    change. The result's markers, residuals and contacts describe the new pose.
    """
    if not np.shape(held) == np.shape(pinned) == (len(motion.root), 2):
        raise TakewrightError(f"the feet to lock must be given as ({len(motion.root)}, 2) masks")
    held = np.asarray(held, bool)
    pinned = np.asarray(pinned, bool)
    contacts = contacts_of(motion, bone_map)
    soles = Soles.from_body(Humanoid.from_skeleton(motion.skeleton, bone_map)).levelled(motion, contacts.points)
    # A foot that is pinned throughout needs no gentle hold first.
    for solve, mask in ((_hold_gently, held & ~pinned.all(0)), (_pin, pinned)):
        if not mask.any():
            continue
        legs = Legs.from_motion(motion, soles)
        corrections, ground = solve(legs, contacts, mask, ease)
        points = legs.points(corrections)
        toe_heights = (points[..., 2] - ground)[:, 1::2]
        toe_shares = np.stack([nearness(side, round(ease * motion.rate) + 1) for side in mask.T], axis=1)
        root, rotations = legs.pose(corrections, toe_heights, toe_shares)
        del legs
        motion = motion.with_pose(root, rotations)
        is_moved = np.asarray(corrections.any(1))
        contacts = replace(contacts, points=np.where(is_moved[:, None, None], points, contacts.points))
    return replace(motion, contacts=contacts)


@dataclass(frozen=True, eq=False)
class Footing:
    """How an actor's heels and toes meet the ground. Arrays are (frames, 4, ...), as `CONTACT_NAMES`."""

    planted: Array
    points: Array  # metres
    belt: Array  # (frames, 1, 3) metres that a treadmill has moved
    ground: Array  # the height below which each point should not go
    hold_times: Array  # seconds for which each is held: long where it creeps, and none where it really moves
    leeway: float  # 1 for feet that markers measured, and more for those that may be further off

    @classmethod
    def from_contacts(cls, contacts: Contacts, points: Array, size: float, motion: Motion) -> "Footing":
        """`points` are those of the pose, and `size` is the body's, with 1 for an adult."""
        leeway = LOCK.estimate_leeway if motion.is_estimated else 1.0
        levels = _find_medians(points[..., 2], contacts.planted)
        # A sole that rests a little under the floor is an error of the solve. One far under it is on lower ground.
        levels += np.clip(contacts.floor - levels, 0, leeway * size * LOCK.floor_lift)
        # But nobody steps down onto the tips of their toes.
        levels = np.where(_find_pointed(points, contacts.planted), np.maximum(levels, contacts.floor), levels)
        belt = belt_travel(contacts.points, motion.rate)[:, None]
        hold_times = _find_hold_times((points - belt)[..., :2] / (leeway * size), contacts.planted, motion.rate)
        return cls(contacts.planted, points, belt, _spread_ground(levels, contacts), hold_times, leeway)

    def scaled(self, floor: float, scale: Array) -> "Footing":
        """Larger by `scale` (3,) on each axis, about the point of the floor that is at the origin."""
        points = floor * UP + scale * (self.points - floor * UP)
        return replace(self, points=points, belt=scale * self.belt, ground=floor + scale[2] * (self.ground - floor))


def follow_footing(
    motion: Motion, soles: Soles, footing: Footing, strengths: Sequence[float], settled: Array | None
) -> tuple[Array, Array]:
    """The root and the rotations with which a character's planted soles move as its actor's do, without their creep.

    Args:
        motion: The character's, with rotations that were copied from the actor.
        soles: The character's.
        footing: The actor's, scaled. It gives heights and steps, but not the position at which a foot is put down.
        strengths: For the left and the right foot, from 0, which leaves it alone, to 1.
        settled: (frames, 4, 3) positions that the points must keep, and NaN elsewhere.
    """
    legs = Legs.from_motion(motion, soles)
    points = legs.points()
    strength = np.repeat(strengths, 2)
    locked = np.tile(np.array(strengths) > 0, (len(points), 1))
    planted = footing.planted & locked.repeat(2, 1)
    goals = _make_ground_goals(legs, footing.ground, locked, LOCK.ground, locked, locked[:, 0] | locked[:, 1])
    heights = np.maximum(footing.points[..., 2], footing.ground)
    _set_heights(goals, planted, points[..., 2] + strength * (heights - points[..., 2]), LOCK.planted)

    # The goal to stay still and a weak goal to move as the actor does add up to one goal.
    hold_times = np.hypot(footing.hold_times, LOCK.ease)
    held_share = (footing.hold_times / hold_times) ** 2
    creep = _add_up(held_share[..., None] * _find_steps(footing.points - footing.belt))
    creep -= _find_medians(creep, footing.planted)
    furthest = footing.leeway * soles.body.size * LOCK.furthest
    creep /= np.maximum(length(creep[..., :2]) / furthest, 1)[..., None]
    paths = points + strength[:, None] * (footing.points - creep - points)
    _set_steps(goals, planted, paths, hold_times * _weigh_heels(legs, planted) * motion.rate)
    if settled is not None:
        is_settled = np.isfinite(settled)
        goals.positions[is_settled] = settled[is_settled]
        goals.position_precisions[is_settled] = LOCK.ground**-2

    # A cartoon's big feet would be too cheap to pitch, and its short legs turn too far for one linear step.
    stumpiness = max(length(soles.offsets).max() / soles.body.leg_length / LOCK.longest_foot, 1)
    iterations = 1 if stumpiness == 1 else LOCK.stumpy_iterations
    corrections = legs.solve(goals, LOCK.ease, iterations, refine=iterations == 1, foot=LOCK.foot / stumpiness)
    toe_heights = (legs.points(corrections)[..., 2] - footing.ground)[:, 1::2]
    return legs.pose(corrections, toe_heights, locked)


def _hold_gently(legs: Legs, contacts: Contacts, held: Array, ease: float) -> tuple[Array, Array]:
    """The corrections, and the height of the ground (frames, 4)."""
    rate = legs.motion.rate
    size = legs.soles.body.size
    footing = Footing.from_contacts(contacts, legs.points(), size, legs.motion)
    free_legs = dilated(held, round(ease * rate))
    goals = _make_ground_goals(legs, footing.ground, held, LOCK.ground, free_legs, np.zeros(len(held), bool))
    planted = contacts.planted & held.repeat(2, 1)
    _set_steps(goals, planted, footing.belt, footing.hold_times * _weigh_heels(legs, planted) * rate)
    return legs.limit(legs.solve(goals, ease), footing.leeway * size * LOCK.furthest), footing.ground


def _pin(legs: Legs, contacts: Contacts, pinned: Array, ease: float) -> tuple[Array, Array]:
    """The corrections, and the height of the ground (frames, 4)."""
    rate = legs.motion.rate
    points = legs.points()
    levels = contacts.floor + _snap_to_floor(legs.soles, points - contacts.floor * UP, contacts.planted)
    ground = _spread_ground(levels, contacts)
    near_pins = dilated(pinned, round(ease * rate))
    free = near_pins[:, 0] | near_pins[:, 1]
    goals = _make_ground_goals(legs, ground, pinned, LOCK.pinned, np.c_[free, free], free)
    # A planted foot that is not being pinned stays where it was while the hips move.
    is_left_alone = contacts.planted & ~near_pins.repeat(2, 1)
    goals.positions[is_left_alone] = points[is_left_alone]
    goals.position_precisions[is_left_alone] = np.array([LOCK.pinned, LOCK.pinned, LOCK.planted]) ** -2
    planted = contacts.planted & pinned.repeat(2, 1)
    _set_heights(goals, planted, levels, LOCK.pinned)
    _set_steps(goals, planted, belt_travel(contacts.points, rate)[:, None], _EXACT_TIME * rate)
    # A pin may ask for centimetres, which a loose foot would pay for by giving up its roll.
    return legs.solve(goals, ease, LOCK.pin_iterations, foot=LOCK.knee), ground


def _find_hold_times(paths: Array, planted: Array, rate: float) -> Array:
    """(frames, 4) seconds, from `paths` (frames, 4, 2) along the ground, in metres on an adult."""
    speed = length(velocity(paths, rate, frames_in(CONTACTS.speed_window, rate)))
    stillness = smoothstep(2 - 2 * speed / LOCK.moving_speed) * _stays_planted(planted)
    creep = _add_up(stillness[..., None] * _find_steps(paths))
    # Creep that keeps up for longer than it could be held is a real slide.
    travel = CONTACTS.creep_time * length(velocity(creep, rate, frames_in(CONTACTS.creep_time / 2, rate)))
    return LOCK.hold_time * stillness**2 / (1 + (travel / LOCK.furthest) ** 4)


def _weigh_heels(legs: Legs, planted: Array) -> Array:
    """(frames, 4): 1, but less for a heel that is level with the centre of a planted ball.

    There the foot's pitch cannot change their distance along the ground, so holding both would wrench the foot.
    """
    weights = np.ones(planted.shape)
    for side, leg in enumerate(legs.sides):
        rise = np.abs(leg.foot[:, 1, 2] - leg.foot[:, 0, 2]) / legs.soles.body.size
        weights[:, 2 * side] = np.where(planted[:, 2 * side + 1], smoothstep(rise / CONTACTS.tipped), 1)
    return weights


def _find_medians(values: Array, planted: Array) -> Array:
    """Over each contact, the median of its `values` (frames, points, ...). Elsewhere it is zero."""
    medians = np.zeros(values.shape)
    for start, stop, point in find_stretches(planted):
        ordered = np.sort(values[start:stop, point], axis=0)  # np.median would take five times as long
        medians[start:stop, point] = (ordered[(stop - start - 1) // 2] + ordered[(stop - start) // 2]) / 2
    return medians


def _snap_to_floor(soles: Soles, points: Array, planted: Array) -> Array:
    """(frames, 4) metres above the floor at which contacts are pinned: none if they are near it, and else their own.

    A pointed foot rests on the tips of its toes, so its ball keeps its height.
    """
    levels = _find_medians(points[..., 2], planted)
    near_floor = soles.body.size * CONTACTS.near_floor
    snapped = levels * smoothstep(levels / near_floor - 1)
    return np.where(_find_pointed(points, planted), np.maximum(levels, 0), snapped)


def _find_pointed(points: Array, planted: Array) -> Array:
    """(frames, 4): set for the ball of a foot that spends a contact on the tips of its toes."""
    to_heels = unit(points[:, ::2] - points[:, 1::2])
    is_pointed = np.zeros(planted.shape, bool)
    is_pointed[:, 1::2] = _find_medians(to_heels[..., 2], planted[:, 1::2]) > LOCK.pointed
    return is_pointed


def _spread_ground(levels: Array, contacts: Contacts) -> Array:
    """(frames, 4): the `levels` during contacts. Between them nothing shows the ground, so it is taken to be low."""
    before, after = neighbours(contacts.planted)
    # A row is added for the points that have no contact before or after a frame.
    known = np.r_[levels, np.full((1, 4), contacts.floor)]
    lower = np.minimum(np.take_along_axis(known, before, 0), np.take_along_axis(known, after, 0))
    return np.where(contacts.planted, levels, np.minimum(lower, contacts.floor))


def _make_ground_goals(
    legs: Legs, ground: Array, feet: Array, deviation: float, free_legs: Array, free_root: Array
) -> SoleGoals:
    """Goals that ask no more than that the `feet` (frames, 2) stay out of the `ground`."""
    positions = legs.points()
    precisions, steps, step_precisions = np.zeros((3, *positions.shape))
    ground_precisions = feet.repeat(2, 1) / deviation**2
    return SoleGoals(positions, precisions, steps, step_precisions, ground, ground_precisions, free_legs, free_root)


def _set_heights(goals: SoleGoals, planted: Array, heights: Array, deviation: float) -> None:
    goals.positions[planted, 2] = heights[planted]
    goals.position_precisions[planted, 2] = deviation**-2
    goals.ground_precisions[planted] = 0


def _set_steps(goals: SoleGoals, planted: Array, paths: Array, hold_frames: Array | float) -> None:
    """Asks the `planted` points to move along the ground as the `paths` do.

    Slipping by some distance in `hold_frames` costs as much as being that far from its own position for as long.
    """
    # Without a weak tie to its own position, a foot would trade a step sideways for height, or the reverse.
    goals.position_precisions[planted] += LOCK.shift**-2
    goals.steps[:] = _find_steps(paths)
    precisions = _stays_planted(planted) * (hold_frames / LOCK.shift) ** 2
    goals.step_precisions[..., :2] = precisions[..., None]


def _find_steps(paths: Array) -> Array:
    """From each frame to the next; zero in the last."""
    return np.diff(paths, axis=0, append=paths[-1:])


def _add_up(steps: Array) -> Array:
    """The path from zero that makes these steps."""
    return np.cumsum(steps, axis=0) - steps


def _stays_planted(planted: Array) -> Array:
    """Whether each point is planted in a frame and in the next."""
    return planted & np.r_[planted[1:], np.zeros_like(planted[:1])]
