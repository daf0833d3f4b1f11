"""Holds planted feet still, and keeps all feet out of the floor, by moving the legs and, a little, the hips.

The steps are those of Kovar, Schreiner and Gleicher, "Footskate cleanup for motion capture editing" (2002): choose
the footprints, move the root, solve each leg, and blend out. No bone is stretched.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length, runs, unit
from takewright.feet.contacts import contacts_of
from takewright.feet.footprints import footprints
from takewright.feet.leg_ik import Leg
from takewright.feet.paths import FootPath
from takewright.feet.settings import LOCK
from takewright.feet.soles import Soles
from takewright.feet.splicing import excerpt, spliced, with_moved_contacts
from takewright.feet.toes import bent_toes
from takewright.feet.treadmill import belt_travel
from takewright.humanoid.bone_names import ancestors
from takewright.humanoid.mapping import SIDES, BoneMap, Humanoid
from takewright.humanoid.t_pose import LEFT, UP
from takewright.maths.easing import blurred, envelope, nearness
from takewright.maths.series import frames_in
from takewright.motion import Motion
from takewright.selection import Frames, Names, chosen, fade, frame_range, positive

_UNMOVED = 1e-5  # metres


def lock_feet(
    motion: Motion, frames: Frames = None, feet: Names = None, ease: float = LOCK.ease, bone_map: BoneMap = None
) -> Motion:
    """The motion with its planted heels and toes held still, for the `feet` named ("Left", "Right") or both.

    Corrections fade over `ease` seconds around each contact. Frames outside `frames` do not change, so the lock
    also fades over the first and last `ease` seconds of a range. `bone_map` is for a skeleton that maps wrongly.
    """
    positive(ease, "the ease time")
    span, sides = frame_range(frames, len(motion.root)), chosen(feet, SIDES, "foot")
    contacts = contacts_of(motion, bone_map)
    soles = Soles.from_body(Humanoid.from_skeleton(motion.skeleton, bone_map)).levelled(motion, contacts.points)
    width = frames_in(ease, motion.rate)
    part = replace(excerpt(motion, span), contacts=contacts.at(span))
    belt = belt_travel(contacts.points, motion.rate)[span]
    held = hold_feet(part, soles, [float(side in sides) for side in range(2)], width, belt)
    bones = [bone for side in SIDES for bone in _leg_bones(soles.body, side)]
    locked = spliced(replace(motion, contacts=contacts), held, span, bones, fade(span, len(motion.root), width))
    return with_moved_contacts(locked, soles)


def hold_feet(
    motion: Motion, soles: Soles, strengths: Sequence[float], width: int, belt: Array, fixed: Array | None = None
) -> Motion:
    """The motion with each foot held by its strength, from 0 to 1, on ground that moves by `belt`.

    Of its contacts' points only the heights count: they say which contacts are on the floor and which on a step.
    `fixed` (frames, 4, 3) gives positions that are settled already, and is NaN elsewhere.
    """
    body, count, contacts = soles.body, len(motion.root), motion.contacts
    assert contacts is not None
    ground, sides = belt + contacts.floor * UP, np.flatnonzero(strengths)
    used = {0, *(one for side in SIDES for bone in _leg_bones(body, side) for one in _with_parent(body, bone))}
    joints = {bone: motion.joints[:, bone] - ground for bone in used}
    world = {bone: motion.world_rotations[:, bone].astype(float) for bone in used}
    planted, heights = contacts.planted.reshape(count, 2, 2), contacts.points[..., 2].reshape(count, 2, 2)
    down = (planted[..., 0] | planted[..., 1]).T
    weights = [nearness(foot, width) for foot in down]
    jitter, brief = int(LOCK.jitter_time * motion.rate), max(width // 2, 1)
    legs, paths = [], []
    for index, side in enumerate(SIDES):
        hip, knee, ankle = _leg_bones(body, side)[:3]
        hinge = world[hip] @ (LEFT @ soles.t_pose[side + "UpLeg"])
        legs.append(Leg.from_joints(joints[hip], joints[knee], joints[ankle], unit(hinge)))
        rows = slice(2 * index, 2 * index + 2)
        path = FootPath(joints[ankle], world[ankle], soles.offsets[rows], soles.radii[rows])
        if index in sides:
            smooth = path.smoothed(weights[index], 2 * jitter)
            levels = heights[:, index] - contacts.floor
            targets = footprints(smooth.points, planted[:, index], levels, path.radii, LOCK.snap_height * body.size)
            if fixed is not None:
                _settle(targets, planted[:, index], fixed[:, rows] - ground[:, None])
            path = path.towards(smooth.held(planted[:, index], targets, width), strengths[index])
        paths.append(path)

    shift = _hip_shift(legs, [path.ankle for path in paths], weights, frames_in(LOCK.hip_time, motion.rate), jitter)
    rotations = motion.rotations.copy()
    for index, (side, leg, path) in enumerate(zip(SIDES, legs, paths, strict=True)):
        path = path.moved((1 - weights[index])[:, None] * shift)  # a foot in the air rides with the hips
        bones, toe_bend = _leg_bones(body, side), np.eye(3)
        foot_change = path.rotation @ world[bones[2]].swapaxes(1, 2)
        if index in sides:
            path = path.above_floor(path.points[..., 2].min(1), down[index], brief)
        if index in sides and len(bones) > 3:
            toes = foot_change @ world[bones[3]]
            toe_bend, tip_height = bent_toes(soles, side + "ToeBase", toes, path.points[:, 1, 2], brief)
            path = path.above_floor(tip_height, down[index], brief)
        changes = [*_reach_for(leg, path.ankle - shift, width), foot_change, toe_bend @ foot_change]
        for bone, change, above in zip(bones, changes, [np.eye(3), *changes], strict=False):
            parent = above @ world[_with_parent(body, bone)[1]]
            rotations[:, bone] = parent.swapaxes(1, 2) @ change @ world[bone]
    return replace(motion, root=(motion.root + shift).astype(motion.root.dtype), rotations=rotations)


def _leg_bones(body: Humanoid, side: str) -> list[int]:
    return [body.bones[name] for part in ("UpLeg", "Leg", "Foot", "ToeBase") if (name := side + part) in body.bones]


def _with_parent(body: Humanoid, bone: int) -> tuple[int, int]:
    return bone, next(ancestors(body.skeleton, bone), 0)


def _settle(targets: Array, planted: Array, fixed: Array) -> None:
    """A contact that is fixed in any of its frames is there in all of them."""
    for point in range(2):
        for start, stop in runs(planted[:, point]):
            known = start + np.flatnonzero(np.isfinite(fixed[start:stop, point, 0]))
            if len(known):
                targets[start:stop, point, :2] = np.median(fixed[known, point, :2], axis=0)


def _correction(leg: Leg, ankle: Array) -> Array:
    return ankle - (leg.hip + leg.bones.upper + leg.bones.lower)


def _hip_shift(legs: list[Leg], ankles: list[Array], weights: list[Array], reach: int, jitter: int) -> Array:
    """The hips follow the planted feet, slowly, and then come nearer wherever a leg would have to overreach.

    Over a planted foot they also lose their jitter, which would otherwise all go into the knee.
    """
    hips = (legs[0].hip + legs[1].hip) / 2
    pulls = [
        weight[:, None] * _correction(leg, ankle) for leg, ankle, weight in zip(legs, ankles, weights, strict=True)
    ]
    shift = blurred((pulls[0] + pulls[1]) / np.maximum(weights[0] + weights[1], 1)[:, None], reach)
    shift += np.maximum(*weights)[:, None] * (blurred(hips, jitter) - hips)
    for _ in range(3):  # helping one leg changes what the other needs
        for leg, ankle, weight in zip(legs, ankles, weights, strict=True):
            to_ankle = ankle - shift - leg.hip
            excess = length(to_ankle) - leg.reach(length(_correction(leg, ankle - shift)))
            shift = shift + blurred(unit(to_ankle), reach) * envelope(weight * np.maximum(excess, 0), reach)[:, None]
    return shift


def _reach_for(leg: Leg, ankle: Array, width: int) -> tuple[Array, Array]:
    moved, to_ankle = length(_correction(leg, ankle)), ankle - leg.hip
    within_reach = unit(to_ankle) * np.minimum(length(to_ankle), leg.reach(moved))[:, None]
    return leg.solve(within_reach, nearness(moved > _UNMOVED, width))
