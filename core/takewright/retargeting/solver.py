"""Whole-body inverse kinematics for everyone in a take at once: the least corrections that meet the goals.

Each frame is a weighted least-squares problem, solved by Levenberg-Marquardt. The damping grows with the force on each
joint, after Sugihara (2011), so a goal out of reach straightens a limb without making it shake.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from takewright.arrays import Array, length
from takewright.maths.easing import blurred, dilated
from takewright.retargeting.kinematics import BodyModel, Posed, PropModel
from takewright.retargeting.settings import SOLVE
from takewright.runtime.threads import in_parallel, single_threaded_blas, spans

_PIECE = 192  # frames: goals that none of a piece's frames has cost it nothing
_UNSMOOTHED = 3  # the last iterations, after which the corrections are not smoothed over time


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
    """Goals for the heights of a model's points, which depend on its pose."""

    @property
    def skinned(self) -> bool: ...

    def goals(self, frames: Array, posed: Posed) -> tuple[Array, Array]:
        """Each point's error and precision, both (frames, L)."""

    def misses(self, frames: Array, posed: Posed) -> Array:
        """(frames, L) metres."""


@dataclass(frozen=True, eq=False)
class Problem:
    models: Sequence[BodyModel | PropModel]
    heights: Sequence[Heights | None]  # for each model
    goals: Sequence[Goal]

    def solve(self, ease: int) -> tuple[list[Array], Array, Array]:
        """Each model's unknowns (frames, U); then all points (frames, P, 3), and their misses in height (frames, P)."""
        count = len(self.models[0].points)
        unknowns = np.zeros((count, sum(len(model.deviations) for model in self.models)), np.float32)
        points = np.concatenate([model.points for model in self.models], axis=1)
        misses = np.zeros(points.shape[:2], np.float32)

        def measure(frames: Array) -> None:
            poses = self._poses(frames, unknowns[frames], jacobian=False)
            points[frames] = np.concatenate([posed.points for posed in poses], axis=1)
            misses[frames] = np.hstack(
                [
                    heights.misses(frames, posed) if heights else np.zeros(posed.points.shape[:2])
                    for heights, posed in zip(self.heights, poses, strict=True)
                ]
            )

        def step(frames: Array) -> None:
            unknowns[frames] = self._step(frames, unknowns[frames])

        with single_threaded_blas():
            list(in_parallel(measure, _pieces(np.ones(count, bool))))
            worst = np.max([misses.max(1), *(goal.miss(points) for goal in self.goals)], axis=0)
            active = dilated(worst > SOLVE.negligible, ease)
            for remaining in range(SOLVE.iterations, 0, -1):
                list(in_parallel(step, _pieces(active)))
                if remaining > _UNSMOOTHED:  # so that neighbouring frames settle on like solutions
                    unknowns[active] = blurred(unknowns, 1)[active]
            list(in_parallel(measure, _pieces(active)))
        return self._split(unknowns), points, misses

    def _split(self, unknowns: Array) -> list[Array]:
        return np.split(unknowns, np.cumsum([len(model.deviations) for model in self.models[:-1]], dtype=int), axis=1)

    def _poses(self, frames: Array, unknowns: Array, jacobian: bool = True) -> list[Posed]:
        parts = zip(self.models, self.heights, self._split(unknowns), strict=True)
        return [model.pose(frames, own, bool(heights and heights.skinned), jacobian) for model, heights, own in parts]

    def _rows(self, frames: Array, poses: list[Posed]) -> tuple[Array, Array, Array]:
        """Of the G goals in force: coefficients (frames, G, P), errors (frames, G, 3) and precisions (frames, G, 3)."""
        points = np.concatenate([posed.points for posed in poses], axis=1)
        goals = [goal for goal in self.goals if goal.weight[frames].any()]
        vertical = np.concatenate(
            [
                heights.goals(frames, posed) if heights else np.zeros((2, *posed.points.shape[:2]))
                for heights, posed in zip(self.heights, poses, strict=True)
            ],
            axis=2,
        )
        held = np.flatnonzero(vertical[1].any(0))
        coefficients = np.zeros((len(frames), len(goals) + len(held), points.shape[1]), np.float32)
        errors, precisions = np.zeros((2, *coefficients.shape[:2], 3), np.float32)
        for row, goal in enumerate(goals):
            coefficients[:, row, goal.points], errors[:, row] = goal.coefficients[frames], goal.error(points, frames)
            precisions[:, row] = np.outer(goal.weight[frames] ** 2, goal.precision)
        coefficients[:, len(goals) + np.arange(len(held)), held] = 1
        errors[:, len(goals) :, 2], precisions[:, len(goals) :, 2] = vertical[..., held]
        return coefficients, errors, precisions

    def _step(self, frames: Array, unknowns: Array) -> Array:
        count, poses = len(frames), self._poses(frames, unknowns)
        coefficients, errors, precisions = self._rows(frames, poses)
        blocks, first = [], 0
        for posed in poses:
            assert posed.jacobian is not None
            own = coefficients[:, :, first : (first := first + posed.points.shape[1])]
            block = own @ posed.jacobian.reshape(count, own.shape[2], -1)
            blocks.append(block.reshape(count, -1, 3, posed.jacobian.shape[3]))
        jacobian = np.concatenate(blocks, axis=3)

        levers = np.sqrt(np.einsum("tgau,tgau->tgu", jacobian, jacobian))
        turning = np.concatenate([np.arange(len(model.deviations)) >= 3 for model in self.models])
        damping = 0.5 * turning.astype(np.float32) * (length(errors * precisions)[:, None] @ levers)[:, 0]
        prior = np.concatenate([model.deviations for model in self.models]) ** -2
        variances = 1 / (prior + damping)
        relaxed = -prior * variances * unknowns  # the step that would be taken with no goals

        # There are fewer rows than unknowns, so the dual system is the smaller.
        rows = np.flatnonzero(precisions.reshape(count, -1).any(0))
        scales = np.sqrt(precisions.reshape(count, -1)[:, rows])
        jacobian = jacobian.reshape(count, -1, unknowns.shape[1])[:, rows] * scales[..., None]
        gains = np.ascontiguousarray(jacobian.swapaxes(1, 2)) * variances[..., None]
        residuals = (errors.reshape(count, -1)[:, rows] * scales)[..., None] - jacobian @ relaxed[..., None]
        forces = np.linalg.solve(jacobian @ gains + np.eye(len(rows), dtype=np.float32), residuals)
        parts = self._split(unknowns + relaxed + (gains @ forces)[..., 0])
        return np.hstack([model.limited(frames, own) for model, own in zip(self.models, parts, strict=True)])


def _pieces(mask: Array) -> list[Array]:
    frames = np.flatnonzero(mask)
    return [frames[span] for span in spans(len(frames), _PIECE)]
