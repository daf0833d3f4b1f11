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
from takewright.retargeting.kinematics import BodyModel, PropModel
from takewright.retargeting.settings import GOALS, REACH
from takewright.retargeting.steadying import limit_steps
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

    def find_error(self, points: Array, frames: Array | slice = slice(None)) -> Array:
        """(frames, 3) metres, given all the points of those frames."""
        return self.target[frames] - np.einsum("tp,tpa->ta", self.coefficients[frames], points[:, self.points])

    def measure_miss(self, points: Array) -> Array:
        """(frames,) metres along the axes that matter, times the weight."""
        return self.weight * length(self.find_error(points) * (self.precision > 0))


class Heights(Protocol):
    """Goals for the heights of a model's points, whose precision depends on where they are."""

    def measure_skin(self, frames: Array, unknowns: Array) -> None:
        """Takes note of how far the skin reaches below each point, which changes only slowly with the pose."""

    def find_errors(self, frames: Array, heights: Array) -> tuple[Array, Array]:
        """Each point's error and precision, both (frames, L) as the `heights` are."""

    def measure_misses(self, heights: Array) -> Array:
        """(frames, L) metres by which each point is off its goal or under the floor."""


class ReachSolver:
    """Once it has solved, `unknowns` are each model's corrections, and `points` are where those put them.

    The `heights` are those of the first models. Precisions are for adults, and the characters are `size` times that.
    """

    def __init__(
        self, models: Sequence[BodyModel | PropModel], heights: Sequence[Heights], goals: Sequence[Goal], size: float
    ) -> None:
        self.models = models
        self.goals = goals
        self.size = size
        self.points = np.concatenate([model.points for model in models], axis=1)
        self.unknowns = [np.zeros((len(self.points), len(model.deviations)), np.float32) for model in models]
        ends = np.cumsum([0, *(model.points.shape[1] for model in models)])
        self._columns = [slice(start, stop) for start, stop in pairwise(ends)]  # of each model's points
        self._heights = list(zip(heights, self._columns, strict=False))
        self._prior = np.concatenate([model.deviations for model in models]) ** -2

    def measure_height_misses(self) -> Array:
        """(frames, points of the bodies) metres."""
        return np.hstack([heights.measure_misses(self.points[:, own, 2]) for heights, own in self._heights])

    def solve(self, ease: int, iterations: int) -> None:
        """Corrects the frames within `ease` of one that misses a goal by more than a pin may, until they settle."""
        with single_threaded_blas():
            _map_frames(self._measure_skin, np.ones(len(self.points), bool))
            misses = [goal.measure_miss(self.points) for goal in self.goals]
            worst = np.max([self.measure_height_misses().max(1), *misses], axis=0)
            active = dilated(worst > self.size * GOALS.pin, ease)
            moving = active.copy()
            for iteration in range(iterations):
                if iteration in REACH.skin_iterations:
                    _map_frames(self._measure_skin, moving)
                neighbourhood = blurred(np.hstack(self.unknowns), 2)
                changes = _map_frames(partial(self._step, neighbourhood), moving)
                moving[moving] = np.concatenate([[], *changes]) > REACH.converged
                moving = active & dilated(moving, 1)

    def limit_speed(self, model: int, columns: list[int], most: float, is_free: Array) -> None:
        """Spreads out any step from frame to frame in which some of a model's unknowns change by more than `most`.

        A limb that is nearly straight has to swing far to move its end a little, so meeting every goal would make it
        pop. Only the frames that are `is_free` (frames,) change.
        """
        unknowns = self.unknowns[model]
        values = limit_steps(unknowns[:, columns], most, is_free)
        changed = np.flatnonzero((values != unknowns[:, columns]).any(1))
        if len(changed):
            unknowns[:, columns] = values
            self.points[changed, self._columns[model]] = self.models[model].pose(changed, unknowns[changed]).points

    def _measure_skin(self, frames: Array) -> None:
        for (heights, _), unknowns in zip(self._heights, self.unknowns, strict=False):
            heights.measure_skin(frames, unknowns[frames])

    def _gather_goals(self, frames: Array, points: Array) -> tuple[Array, Array, Array]:
        """Of the G goals in force: coefficients (frames, G, P), errors (frames, G, 3) and precisions (frames, G, 3)."""
        goals = [goal for goal in self.goals if goal.weight[frames].any()]
        by_body = [heights.find_errors(frames, points[:, own, 2]) for heights, own in self._heights]
        height_errors, height_precisions = np.concatenate(by_body, axis=2)
        held = np.flatnonzero(height_precisions.any(0))
        count = len(goals) + len(held)
        coefficients = np.zeros((len(frames), count, points.shape[1]), np.float32)
        errors, precisions = np.zeros((2, len(frames), count, 3), np.float32)
        for row, goal in enumerate(goals):
            coefficients[:, row, goal.points] = goal.coefficients[frames]
            errors[:, row] = goal.find_error(points, frames)
            precisions[:, row] = np.outer(goal.weight[frames] ** 2, goal.precision)
        coefficients[:, np.arange(len(goals), count), held] = 1
        errors[:, len(goals) :, 2] = height_errors[:, held]
        precisions[:, len(goals) :, 2] = height_precisions[:, held]
        return coefficients, errors, precisions / self.size**2

    def _step(self, neighbourhood: Array, frames: Array) -> Array:
        """Improves some frames, and gives each one's largest change in standard deviations.

        `neighbourhood` has the mean of the unknowns around every frame, to which they are drawn.
        """
        before = [unknowns[frames] for unknowns in self.unknowns]
        poses = [model.pose(frames, own) for model, own in zip(self.models, before, strict=True)]
        points = np.concatenate([posed.points for posed in poses], axis=1)
        coefficients, errors, precisions = self._gather_goals(frames, points)
        axes, goals = np.nonzero(precisions.any(0).T)  # of each row of the Jacobian
        squared_errors = (errors * errors * precisions).sum(2, keepdims=True)
        precisions /= np.sqrt(1 + squared_errors / REACH.outlier**2)
        forces = length(errors * precisions)
        by_model = [
            posed.linearise(coefficients[..., own], forces, axes, goals)
            for posed, own in zip(poses, self._columns, strict=True)
        ]
        jacobian, torques = (np.concatenate(parts, axis=-1) for parts in zip(*by_model, strict=True))
        errors = errors[:, goals, axes]
        precisions = precisions[:, goals, axes]

        start = np.hstack(before)
        least, most = np.concatenate([model.find_bounds(frames) for model in self.models], axis=2)
        pull = self._prior * (REACH.smoothness * neighbourhood[frames] - (1 + REACH.smoothness) * start)
        descent = pull + ((errors * precisions)[:, None] @ jacobian)[:, 0]
        free = np.where(descent < 0, start > least + 1e-5, start < most - 1e-5)  # not pressed against a limit
        variances = free / (self._prior * (1 + REACH.smoothness) + REACH.damping * torques)
        steps = _solve_dual(jacobian, errors, precisions, variances * pull, variances)
        steps = np.clip(start + steps, least, most) - start

        parts = np.split(steps, np.cumsum([own.shape[1] for own in before]), axis=1)
        for unknowns, step, posed, own in zip(self.unknowns, parts, poses, self._columns, strict=False):
            unknowns[frames] += step
            self.points[frames, own] = posed.predict_points(step)
        return np.abs(steps * np.sqrt(self._prior)).max(1)


def _solve_dual(jacobian: Array, errors: Array, precisions: Array, means: Array, variances: Array) -> Array:
    """The most likely steps (frames, U), given their `means` and `variances` without any goal.

    There are fewer rows than unknowns, so the dual system is the smaller. The `jacobian` is overwritten.
    """
    row_scales = np.sqrt(precisions)[..., None]
    deviations = np.sqrt(variances)
    residuals = row_scales * (errors[..., None] - jacobian @ means[..., None])
    jacobian *= row_scales * deviations[:, None]
    transposed = np.ascontiguousarray(jacobian.swapaxes(1, 2))
    multipliers = np.linalg.solve(jacobian @ transposed + np.eye(errors.shape[1], dtype=np.float32), residuals)
    return means + deviations * (transposed @ multipliers)[..., 0]


def _map_frames(work: Callable[[Array], Result], mask: Array) -> list[Result]:
    """Does `work` on the frames of a mask, a piece to a thread."""
    frames = np.flatnonzero(mask)
    return list(in_parallel(work, [frames[span] for span in spans(len(frames), _PIECE)]))
