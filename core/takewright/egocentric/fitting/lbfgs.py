"""L-BFGS with a strong Wolfe line search, for many independent problems at once.

The problems advance together, so that one call evaluates them all, but each has its own history and step length.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from takewright.arrays import Array, length

# From points (N, D) and the indices (N,) of the problems that they belong to, to values (N,) and gradients (N, D).
Objective = Callable[[Array, Array], tuple[Array, Array]]

DECREASE, CURVATURE = 1e-4, 0.9  # the constants of the two Wolfe conditions
_MOST_TRIALS = 15


def minimise(objective: Objective, start: Array, iterations: int, history: int = 10, tolerance: float = 0) -> Array:
    """A minimum near each row of `start`. A problem stops once a step gains under `tolerance` of its value."""
    points = start.copy()
    active = np.arange(len(start))
    values, gradients = objective(points, active)
    pairs: deque[tuple[Array, Array, Array]] = deque(maxlen=history)  # moves, changes of gradient, inverse curvatures
    hessian_scale = 1 / np.maximum(np.abs(gradients).sum(1), 1)  # of the first guess at the inverse Hessian
    for _ in range(iterations):
        directions = _find_directions(gradients, pairs, hessian_scale)
        descends = _dot(directions, gradients) < 0
        active = active[descends[active]]
        if not len(active):
            break
        steps, new_values, new_gradients = line_search(objective, points, values, gradients, directions, active)
        moves = steps[:, None] * directions
        changes = new_gradients - gradients
        curvature = _dot(moves, changes)
        convex = curvature > np.finfo(points.dtype).eps * length(moves) * length(changes)
        pairs.append((moves, changes, convex / np.where(convex, curvature, 1)))
        hessian_scale = np.where(convex, curvature / np.where(convex, _dot(changes, changes), 1), hessian_scale)
        has_gained = values - new_values > tolerance * np.abs(new_values)
        active = active[has_gained[active]]
        points = points + moves
        values, gradients = new_values, new_gradients
    return points


def _dot(these: Array, those: Array) -> Array:
    return np.einsum("nd,nd->n", these, those)


def _find_directions(gradients: Array, pairs: deque[tuple[Array, Array, Array]], hessian_scale: Array) -> Array:
    """The two-loop recursion. A pair whose inverse curvature is zero has no effect on its problem."""
    directions = -gradients
    shares = []
    for move, change, inverse in reversed(pairs):
        shares.append(inverse * _dot(move, directions))
        directions -= shares[-1][:, None] * change
    directions *= hessian_scale[:, None]
    for (move, change, inverse), share in zip(pairs, reversed(shares), strict=True):
        directions += (share - inverse * _dot(change, directions))[:, None] * move
    return directions


def line_search(
    objective: Objective, points: Array, values: Array, gradients: Array, directions: Array, rows: Array
) -> tuple[Array, Array, Array]:
    """Step lengths for the problems in `rows`, with the values and gradients there. The others stay where they are.

    Each search keeps its best point so far and, once it has overshot, the other end of a bracket.
    """
    slopes = _dot(gradients, directions)
    best = np.stack([np.zeros_like(values), values, slopes])  # step, value and slope
    other = np.full_like(best, np.inf)
    best_gradients = gradients.copy()
    trials = np.ones_like(values)
    for _ in range(_MOST_TRIALS):
        step, direction = trials[rows], directions[rows]
        value, gradient = objective(points[rows] + step[:, None] * direction, rows)
        slope = _dot(gradient, direction)
        tried = np.stack([step, value, slope])
        previous = best[:, rows]
        better = (value <= values[rows] + DECREASE * step * slopes[rows]) & (value < previous[1])
        passed = slope * np.sign(other[0, rows] - step) >= 0
        other[:, rows] = np.where(better, np.where(passed, previous, other[:, rows]), tried)
        best[:, rows[better]] = tried[:, better]
        best_gradients[rows[better]] = gradient[better]
        trials[rows] = _choose_trial(previous, best[:, rows], other[:, rows])
        resolution = np.finfo(values.dtype).eps * np.abs(values[rows])
        hopeless = np.abs((other[0, rows] - best[0, rows]) * slopes[rows]) <= resolution
        is_flat = np.abs(slope) <= -CURVATURE * slopes[rows]
        rows = rows[~(hopeless | (better & is_flat))]
        if not len(rows):
            break
    return best[0], best[1], best_gradients


def _choose_trial(previous: Array, best: Array, other: Array) -> Array:
    """The minimum of a cubic: well inside the bracket if there is one, and else well beyond the best point."""
    bracketed = np.isfinite(other[0])
    near, near_value, near_slope = best
    far, far_value, far_slope = np.where(bracketed, other, previous)
    with np.errstate(all="ignore"):
        mean = near_slope + far_slope - 3 * (near_value - far_value) / (near - far)
        root = np.sign(far - near) * np.sqrt(mean**2 - near_slope * far_slope)
        share = 1 - (far_slope + root - mean) / (far_slope - near_slope + 2 * root)
    inside = near + np.nan_to_num(share, nan=0.5).clip(0.1, 0.9) * (far - near)
    beyond = near + np.nan_to_num(-share, nan=4).clip(1, 9) * (near - far)
    return np.where(bracketed, inside, beyond)
