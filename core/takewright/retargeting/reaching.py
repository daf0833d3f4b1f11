"""Corrects the copied poses of a take until they touch what the actors touched, and keep the artist's pins."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from takewright.arrays import Array, length, rotate
from takewright.feet.settings import LOCK
from takewright.humanoid import landmarks
from takewright.maths.easing import eased, nearness
from takewright.maths.interpolation import interpolate, upsample
from takewright.maths.rotations import from_rotvec
from takewright.maths.series import frames_in
from takewright.motion import LIMBS, Motion
from takewright.retargeting.character import PropMotion
from takewright.retargeting.gear import turn_held_gear
from takewright.retargeting.ground import HeightGoals, make_rest_goals
from takewright.retargeting.kinematics import BodyModel, PropModel
from takewright.retargeting.pairing import Pairing, SampledPairing, find_prop_scale
from takewright.retargeting.settings import GOALS, REACH
from takewright.retargeting.solver import Goal, ReachSolver
from takewright.retargeting.touches import make_touch_goals

# In the order of `LIMBS`.
_LIMB_ENDS = landmarks.both("Hand") + landmarks.both("Ankle")
_LIMB_MIDDLES = landmarks.both("Elbow") + landmarks.both("Knee")


def find_stride(rate: float) -> int:
    """Frames from one solved correction to the next."""
    return max(round(rate / REACH.rate), 1)


def reach(
    pairings: Sequence[Pairing],
    copies: Sequence[tuple[Motion, list[int]]],
    props: Sequence[PropMotion],
    scale: float,
    start: int,
) -> tuple[list[PropMotion], list[Array]]:
    """Changes the `copies` in place. Gives the moved props, and the misses (frames, 4) of each character's limbs.

    Args:
        pairings: Each actor and their character.
        copies: For each, the copied motion and the bones that it drives.
        props: The actors' props.
        scale: Of everyone's travel.
        start: The frame of the take at which all of these begin.
    """
    first = pairings[0]
    count = len(first.motion.root)
    stride = find_stride(first.motion.rate)
    numbers = np.arange(0, count + stride - 1, stride)
    keys = np.minimum(numbers, count - 1)
    pairs = []
    for index, (pairing, (copy, driven)) in enumerate(zip(pairings, copies, strict=True)):
        sample = partial(SampledPairing.from_copy, pairing, copy, driven, keys, first.motion.rate / stride, index)
        pair = sample()
        pairs.append(sample() if turn_held_gear(pair, copy, stride) else pair)
    prop_scale = find_prop_scale(pairings)
    prop_paths = [_scale_prop_path(prop, scale, prop_scale, first.contacts.floor) for prop in props]
    sampled_paths = [path[keys] for path in prop_paths]
    sampled_props = [replace(prop, positions=prop.positions[keys], rotations=prop.rotations[keys]) for prop in props]

    pinned = [np.zeros(pair.actor.shape[:2]) for pair in pairs]
    solver = _solve(pairs, sampled_props, sampled_paths, [], pinned)
    if any(pairing.character.pins for pairing in pairings):  # a pin starts from where the limb would have been
        pin_goals: list[Goal] = []
        for index, pair in enumerate(pairs):
            goals, pinned[index] = _make_pin_goals(pair, start + numbers, stride, solver.points)
            pin_goals += goals
        solver = _solve(pairs, sampled_props, sampled_paths, pin_goals, pinned)

    for pair, (copy, _), unknowns in zip(pairs, copies, solver.unknowns, strict=False):
        _apply_corrections(pair, copy, unknowns, stride)
    moved_props = [
        PropMotion(path + upsample(shift, stride)[:count], prop.rotations, prop_scale * prop.points)
        for prop, path, shift in zip(props, prop_paths, solver.unknowns[len(pairs) :], strict=True)
    ]
    nearest_keys = np.arange(count) // stride
    return moved_props, [_measure_limb_misses(pair, solver)[nearest_keys] for pair in pairs]


def _solve(
    pairs: list[SampledPairing], props: list[PropMotion], paths: list[Array], pins: list[Goal], pinned: list[Array]
) -> ReachSolver:
    """`paths` are those of the characters' props, and `pinned` has each character's weights from `_make_pin_goals`."""
    size = float(np.mean([pair.model.body.size for pair in pairs]))
    models: list[BodyModel | PropModel] = [pair.model for pair in pairs]
    models += [PropModel(path, size) for path in paths]
    copied = np.concatenate([model.points for model in models], axis=1)
    goals = list(pins)
    heights = []
    for pair, weights in zip(pairs, pinned, strict=True):
        goals += make_rest_goals(pair, weights)
        heights.append(HeightGoals.from_pair(pair, weights))
    goals += make_touch_goals(pairs, pinned, props, copied)
    solver = ReachSolver(models, heights, goals, size)
    for pair, weights, unknowns in zip(pairs, pinned, solver.unknowns, strict=False):
        pair.model.unlock(unknowns, weights[:, _LIMB_ENDS])
    solver.solve(pairs[0].ease, LOCK.pin_iterations if pins else REACH.iterations)
    most_step = np.radians(REACH.limb_speed) / pairs[0].rate
    for index, (pair, weights) in enumerate(zip(pairs, pinned, strict=True)):
        for limb, end in enumerate(_LIMB_ENDS):
            solver.limit_speed(index, pair.model.list_limb_unknowns(limb), most_step, weights[:, end] == 0)
    return solver


def _make_pin_goals(pair: SampledPairing, frames: Array, stride: int, unpinned: Array) -> tuple[list[Goal], Array]:
    """The goals from the artist's pins, and the weight (frames, L) with which each landmark is pinned.

    `frames` are the take's numbers for the pair's, `stride` apart. `unpinned` (frames, P, 3) is where all the points
    of the take would be without pins.
    """
    goals = []
    pinned = np.zeros(pair.actor.shape[:2])
    for limb, landmark in zip(LIMBS, _LIMB_ENDS, strict=True):
        path = unpinned[:, pair.first + landmark]
        shifts = np.zeros(path.shape)
        held = np.zeros(len(frames), bool)
        for pin in pair.pairing.character.pins:
            start, stop = pin.frames
            inside = (frames > start - stride) & (frames < stop - 1 + stride)
            if pin.limb == limb and inside.any():
                position = interpolate(np.array([start]), frames, path) if pin.position is None else pin.position
                shifts[inside] = np.array(position) - path[inside]
                held |= inside
        if held.any():
            travel_time = length(shifts).max() / pair.model.body.size / GOALS.pin_speed
            width = frames_in(np.clip(travel_time, LOCK.ease, REACH.context / 2), pair.rate)
            pinned[:, landmark] = nearness(held, width)
            goals.append(pair.hold(landmark, path + eased(shifts, held, width), pinned[:, landmark], GOALS.pin))
    return goals, pinned


def _scale_prop_path(prop: PropMotion, travel_scale: float, prop_scale: float, floor: float) -> Array:
    """Its size and its travel are scaled differently, so it is the height of its lowest marker that goes by travel."""
    to_lowest = rotate(prop.rotations[:, None], prop.points)[..., 2].min(1)
    clearance = prop.positions[:, 2] + to_lowest - floor
    height = floor + travel_scale * clearance - prop_scale * to_lowest
    return np.c_[travel_scale * prop.positions[:, :2], height]


def _apply_corrections(pair: SampledPairing, copy: Motion, unknowns: Array, stride: int) -> None:
    """Changes the `copy` in place, by corrections that are interpolated between the solved frames."""
    changed = np.flatnonzero(unknowns.any(1))
    if not len(changed):
        return
    count = len(copy.root)
    bones = pair.model.corrected_bones
    rotvecs = np.zeros((len(unknowns), len(bones), 3), np.float32)
    rotvecs[changed] = pair.model.find_local_corrections(changed, unknowns[changed])
    copy.root[:] += upsample(unknowns[:, :3], stride)[:count]
    for bone, series in zip(bones, rotvecs.swapaxes(0, 1), strict=True):
        rotations = copy.rotations[:, pair.bones[bone]]
        rotations[:] = from_rotvec(upsample(series, stride)[:count]) @ rotations


def _measure_limb_misses(pair: SampledPairing, solver: ReachSolver) -> Array:
    """(frames, 4) metres by which each of `LIMBS` falls short of its worst goal."""
    ends = pair.first + np.array(_LIMB_ENDS)
    heights = solver.measure_height_misses()
    misses = np.maximum(heights[:, ends], heights[:, pair.first + np.array(_LIMB_MIDDLES)])
    for goal in solver.goals:
        for limb, end in enumerate(ends):
            if end in goal.points:
                # A limb that is only being touched has a smaller share, and is not the one that misses.
                is_reaching = np.abs(goal.coefficients[:, list(goal.points).index(end)]) > 0.9
                misses[:, limb] = np.maximum(misses[:, limb], is_reaching * goal.measure_miss(solver.points))
    return misses
