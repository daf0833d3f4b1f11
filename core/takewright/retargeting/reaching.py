"""Corrects the copied poses of a take until they touch what the actors touched."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from takewright.arrays import Array, rotate
from takewright.humanoid import landmarks
from takewright.maths.interpolation import upsample
from takewright.maths.rotations import from_rotvec
from takewright.motion import Motion
from takewright.retargeting.character import PropMotion
from takewright.retargeting.ground import Ground, holds
from takewright.retargeting.kinematics import BodyModel, PropModel
from takewright.retargeting.pairing import Pairing, prop_scale
from takewright.retargeting.performer import LIMB_ENDS, Performer
from takewright.retargeting.pins import pin_goals
from takewright.retargeting.settings import SOLVE
from takewright.retargeting.solver import Goal, Problem
from takewright.retargeting.touches import touch_goals

_MIDDLES = landmarks.both("Elbow") + landmarks.both("Knee")


def solve_stride(rate: float) -> int:
    """Frames from one solved correction to the next."""
    return max(round(rate / SOLVE.rate), 1)


def reach(
    pairings: Sequence[Pairing],
    copies: Sequence[tuple[Motion, list[int]]],
    props: Sequence[PropMotion],
    scale: float,
    start: int,
) -> tuple[list[PropMotion], list[Array]]:
    """Changes the `copies`, which begin at frame `start`, in place. Gives the props, and each limb's misses."""
    count, rate = len(pairings[0].motion.root), pairings[0].motion.rate
    stride = solve_stride(rate)
    numbers = np.arange(0, count + stride - 1, stride)
    keys = np.minimum(numbers, count - 1)
    performers = [
        Performer.from_copy(pairing, *copy, keys, rate / stride, index)
        for index, (pairing, copy) in enumerate(zip(pairings, copies, strict=True))
    ]
    size = float(np.mean([pairing.target.body.size for pairing in pairings]))
    placed = [_scaled(prop, scale, prop_scale(pairings), pairings[0].contacts.floor) for prop in props]
    models: list[BodyModel | PropModel] = [performer.model for performer in performers]
    models += [PropModel(path[keys], size) for path in placed]
    copied = np.concatenate([model.points for model in models], axis=1)
    sampled = [replace(prop, positions=prop.positions[keys], rotations=prop.rotations[keys]) for prop in props]

    def solved(pins: Sequence[Goal], pinned: Sequence[Array]) -> Problem:
        each = list(zip(performers, pinned, strict=True))
        goals = [*pins, *(goal for pair in each for goal in holds(*pair))]
        goals += touch_goals(performers, pinned, sampled, copied)
        problem = Problem(models, [Ground.from_performer(*pair) for pair in each], goals, size)
        for (performer, weights), unknowns in zip(each, problem.unknowns, strict=False):
            performer.model.unlock(unknowns, weights[:, LIMB_ENDS])
        problem.solve(performers[0].ease, SOLVE.pinned_iterations if pins else SOLVE.iterations)
        return problem

    problem = solved([], [np.zeros(one.actor.shape[:2]) for one in performers])
    if any(pairing.character.pins for pairing in pairings):  # a pin starts from where the limb would have been
        own = [problem.points[:, one.first : one.first + len(landmarks.NAMES)] for one in performers]
        pins = [pin_goals(one, start + numbers, stride, path) for one, path in zip(performers, own, strict=True)]
        problem = solved([goal for one, _ in pins for goal in one], [one for _, one in pins])

    for performer, (copy, _), own_unknowns in zip(performers, copies, problem.unknowns, strict=False):
        _apply(performer, copy, own_unknowns, stride)
    moved = [
        PropMotion(path + upsample(shift, stride)[:count], prop.rotations, prop_scale(pairings) * prop.points)
        for prop, path, shift in zip(props, placed, problem.unknowns[len(performers) :], strict=True)
    ]
    return moved, [_limb_misses(one, problem)[np.arange(count) // stride] for one in performers]


def _scaled(prop: PropMotion, travel: float, size: float, floor: float) -> Array:
    """Its size and its travel are scaled differently, so it is the height of its lowest marker that goes by travel."""
    below = rotate(prop.rotations[:, None], prop.points)[..., 2].min(1)
    height = prop.positions[:, 2] + below - floor
    return np.c_[travel * prop.positions[:, :2], floor + travel * height - size * below]


def _apply(performer: Performer, copy: Motion, unknowns: Array, stride: int) -> None:
    count, model, changed = len(copy.root), performer.model, np.flatnonzero(unknowns.any(1))
    if not len(changed):
        return
    rotvecs = np.zeros((len(unknowns), len(model.corrected_bones), 3), np.float32)
    rotvecs[changed] = model.local_corrections(changed, unknowns[changed])
    copy.root[:] += upsample(unknowns[:, :3], stride)[:count]
    for bone, series in zip(model.corrected_bones, rotvecs.swapaxes(0, 1), strict=True):
        rotations = copy.rotations[:, performer.bones[bone]]
        rotations[:] = from_rotvec(upsample(series, stride)[:count]) @ rotations


def _limb_misses(performer: Performer, problem: Problem) -> Array:
    ends, heights = performer.first + np.array(LIMB_ENDS), problem.height_misses()
    misses = np.maximum(heights[:, ends], heights[:, performer.first + np.array(_MIDDLES)])
    for goal in problem.goals:
        for limb, end in enumerate(ends):
            if end in goal.points:
                involved = np.abs(goal.coefficients[:, list(goal.points).index(end)]) > 0.9
                misses[:, limb] = np.maximum(misses[:, limb], involved * goal.miss(problem.points))
    return misses
