"""Whole-body inverse kinematics for everyone in a take at once: the least corrections that meet the goals.

Each frame is a least-squares problem under a pseudo-Huber loss, solved by Levenberg-Marquardt, and tied to its
neighbours by Jacobi iteration. The damping grows with the force on each joint, after Sugihara (2011),
so a goal out of reach straightens a limb without making it shake.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Protocol

import numpy as np

from takewright.arrays import Array, length
from takewright.maths.easing import blurred, dilated
from takewright.retargeting.kinematics import BodyModel, Posed, PropModel
from takewright.retargeting.settings import SOLVE
from takewright.runtime.threads import Result, in_parallel, single_threaded_blas, spans

_PIECE = 192  # frames: goals that none of a piece's frames has cost it nothing


@dataclass(frozen=True, eq=False)
class Goal:
    """A weighted sum of points should be at `target`. Points are numbered through all of the models in turn."""

    points: Sequence[int]
    coefficients: Array  # (frames, points)
    target: Array  # (frames, 3)
    weight: Array  # (frames,) from 0 to 1
    precision: Array  # (3,) at full weight, on each axis: one over the standard deviation squared

    def error(self, points: Array, frames: Array | slice = slice(None)) -> Array:
        """(frames, 3), given all the points of those frames."""
        return self.target[frames] - np.einsum("tp,tpa->ta", self.coefficients[frames], points[:, self.points])

    def miss(self, points: Array) -> Array:
        return self.weight * length(self.error(points) * (self.precision > 0))


class Heights(Protocol):
    """Goals for the heights of a model's points, whose precision depends on where they are."""

    def measure_skin(self, frames: Array, unknowns: Array) -> None:
        """Takes note of how far the skin reaches below each point, which changes only slowly with the pose."""

    def goals(self, frames: Array, heights: Array) -> tuple[Array, Array]:
        """Each point's error and precision, both (frames, L) as the `heights` are."""

    def misses(self, heights: Array) -> Array:
        """(frames, L) metres."""


class Problem:
    """Once it is solved, `points` are where the corrections put them.

    The `heights` are those of the first models. Precisions are for adults, and the characters are `size` times that.
    """

    def __init__(
        self, models: Sequence[BodyModel | PropModel], heights: Sequence[Heights], goals: Sequence[Goal], size: float
    ) -> None:
        self.models, self.heights, self.goals, self.size = models, heights, goals, size
        self.points = np.concatenate([model.points for model in models], axis=1)
        self.unknowns = [np.zeros((len(self.points), len(model.deviations)), np.float32) for model in models]
        ends = np.cumsum([0, *(model.points.shape[1] for model in models)])
        self._spans = [slice(start, stop) for start, stop in pairwise(ends)]

    def height_misses(self) -> Array:
        """(frames, points of the bodies) metres."""
        return np.hstack(
            [one.misses(self.points[:, span, 2]) for one, span in zip(self.heights, self._spans, strict=False)]
        )

    def solve(self, ease: int, iterations: int) -> None:
        """Frames within `ease` of one that misses a goal are corrected."""
        with single_threaded_blas():
            _over(np.ones(len(self.points), bool), self._measure_skin)
            worst = np.max([self.height_misses().max(1), *(goal.miss(self.points) for goal in self.goals)], axis=0)
            active = dilated(worst > self.size * SOLVE.negligible, ease)
            moving = active.copy()
            for iteration in range(iterations):
                if iteration in SOLVE.skin_iterations:
                    _over(moving, self._measure_skin)
                around = blurred(np.hstack(self.unknowns), 2)
                changes = np.concatenate([[], *_over(moving, partial(self._step, around))])
                moving[moving] = changes > SOLVE.converged
                moving = active & dilated(moving, 1)

    def _measure_skin(self, frames: Array) -> None:
        for heights, unknowns in zip(self.heights, self.unknowns, strict=False):
            heights.measure_skin(frames, unknowns[frames])

    def _rows(self, frames: Array, points: Array) -> tuple[Array, Array, Array]:
        """Of the G goals in force: coefficients (frames, G, P), errors (frames, G, 3) and precisions (frames, G, 3)."""
        goals = [goal for goal in self.goals if goal.weight[frames].any()]
        pairs = zip(self.heights, self._spans, strict=False)
        vertical = np.concatenate([heights.goals(frames, points[:, span, 2]) for heights, span in pairs], axis=2)
        held = np.flatnonzero(vertical[1].any(0))
        coefficients = np.zeros((len(frames), len(goals) + len(held), points.shape[1]), np.float32)
        errors, precisions = np.zeros((2, *coefficients.shape[:2], 3), np.float32)
        for row, goal in enumerate(goals):
            coefficients[:, row, goal.points], errors[:, row] = goal.coefficients[frames], goal.error(points, frames)
            precisions[:, row] = np.outer(goal.weight[frames] ** 2, goal.precision)
        coefficients[:, len(goals) + np.arange(len(held)), held] = 1
        errors[:, len(goals) :, 2], precisions[:, len(goals) :, 2] = vertical[..., held]
        return coefficients, errors, precisions / self.size**2

    def _step(self, around: Array, frames: Array) -> Array:
        """Gives each frame's largest change in deviations. Unknowns are drawn to their means in the frames `around`."""
        before = [unknowns[frames] for unknowns in self.unknowns]
        poses = [model.pose(frames, own) for model, own in zip(self.models, before, strict=True)]
        coefficients, errors, precisions = self._rows(frames, np.concatenate([posed.points for posed in poses], axis=1))
        axes, goals = np.nonzero(precisions.any(0).T)
        precisions /= np.sqrt(1 + (errors * errors * precisions).sum(2, keepdims=True) / SOLVE.outlier**2)
        forces = length(errors * precisions)
        linear = [
            _linearised(posed, coefficients[..., span], forces, axes, goals)
            for posed, span in zip(poses, self._spans, strict=True)
        ]
        jacobian, damping = (np.concatenate(parts, axis=-1) for parts in zip(*linear, strict=True))
        prior = np.concatenate([model.deviations for model in self.models]) ** -2
        start, (least, most) = (
            np.hstack(before),
            np.concatenate([model.bounds(frames) for model in self.models], axis=2),
        )
        pull = prior * (SOLVE.smoothness * around[frames] - (1 + SOLVE.smoothness) * start)
        descent = pull + ((errors * precisions)[:, None, goals, axes] @ jacobian)[:, 0]
        free = np.where(descent < 0, start > least + 1e-5, start < most - 1e-5)  # not pressed against a limit
        variances = free / (prior * (1 + SOLVE.smoothness) + damping)
        relaxed = variances * pull  # the step that would be taken with no goals

        # There are fewer rows than unknowns, so the dual system is the smaller.
        scales, spreads = np.sqrt(precisions[:, goals, axes]), np.sqrt(variances)
        residuals = scales[..., None] * (errors[:, goals, axes, None] - jacobian @ relaxed[..., None])
        jacobian *= scales[..., None] * spreads[:, None]
        transposed = np.ascontiguousarray(jacobian.swapaxes(1, 2))
        multipliers = np.linalg.solve(jacobian @ transposed + np.eye(len(axes), dtype=np.float32), residuals)
        steps = np.clip(start + relaxed + spreads * (transposed @ multipliers)[..., 0], least, most) - start

        parts = np.split(steps, np.cumsum([own.shape[1] for own in before]), axis=1)
        for unknowns, step, posed, span in zip(self.unknowns, parts, poses, self._spans, strict=False):
            unknowns[frames] += step
            self.points[frames, span] = posed.points + _moved(posed, step)
        return np.abs(steps * np.sqrt(prior)).max(1)


def _linearised(posed: Posed, coefficients: Array, forces: Array, axes: Array, goals: Array) -> tuple[Array, Array]:
    """One model's Jacobian (frames, rows, U), with a row for each of the `axes` of the `goals`, and its damping."""
    levers, hinges = np.ascontiguousarray(coefficients)[:, None] @ posed.levers, posed.axes.shape[2]
    groups = levers.shape[3] - hinges
    jacobian = np.zeros((len(levers), len(axes), 3 + 3 * groups + hinges), np.float32)
    for axis, (second, third) in enumerate(((1, 2), (2, 0), (0, 1))):  # the cross product of a rotation and a lever
        rows = slice(*np.searchsorted(axes, [axis, axis + 1]))
        block, own = jacobian[:, rows], goals[rows]
        plus, minus = levers[:, third, own], levers[:, second, own]
        block[..., axis] = coefficients[:, own].sum(2)
        block[..., 3 + second * groups : 3 + (second + 1) * groups] = plus[..., :groups]
        block[..., 3 + third * groups : 3 + (third + 1) * groups] = -minus[..., :groups]
        block[..., 3 + 3 * groups :] = (
            posed.axes[:, second, None] * plus[..., groups:] - posed.axes[:, third, None] * minus[..., groups:]
        )
    torques = SOLVE.damping * (forces[:, None] @ np.sqrt((levers * levers).sum(1)))[:, 0]
    return jacobian, np.hstack(
        [np.zeros((len(levers), 3), np.float32), *[torques[:, :groups]] * 3, torques[:, groups:]]
    )


def _moved(posed: Posed, step: Array) -> Array:
    """(frames, L, 3) by which a small step moves the points."""
    hinges = posed.axes.shape[2]
    groups = posed.levers.shape[3] - hinges
    rotation_steps = (
        step[:, 3 : 3 + 3 * groups].reshape(len(step), 3, groups),
        posed.axes * step[:, None, 3 + 3 * groups :],
    )
    outer = (
        posed.levers @ np.concatenate(rotation_steps, axis=2).swapaxes(1, 2)[:, None]
    )  # by lever's axis, point, turn's axis
    return step[:, None, :3] + (outer[:, [2, 0, 1], :, [1, 2, 0]] - outer[:, [1, 2, 0], :, [2, 0, 1]]).transpose(
        1, 2, 0
    )


def _over(mask: Array, work: Callable[[Array], Result]) -> list[Result]:
    frames = np.flatnonzero(mask)
    return list(in_parallel(work, [frames[span] for span in spans(len(frames), _PIECE)]))
