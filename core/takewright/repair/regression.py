"""A rigid fill from three donors, corrected by a ridge regression on where other donors are in their frame.

Skin and joints move a marker off a rigid body in step with its neighbours, and the frames around a gap show how.
"""

from itertools import combinations

import numpy as np

from takewright.arrays import Array, length, rotate, spread_evenly, unrotate
from takewright.maths.rotations import frame_from
from takewright.maths.series import frames_in
from takewright.repair.settings import SETTINGS
from takewright.repair.trials import Trials

_TRIPLES = np.array(list(combinations(range(SETTINGS.donor_candidates), 3)))


def ranked_donors(points: Array, path: Array, trials: Trials) -> Array:
    """The columns of `points` (frames, M, 3) that are present all through the gap, the most rigid with `path` first."""
    present = np.isfinite(points[..., 0])
    others = np.flatnonzero(present[trials.inside].all(0) & present[trials.edges].all(0))
    rows = np.r_[trials.edges, trials.pretended[:, 2]]
    distances = length(points[rows][:, others] - path[rows, None])
    means = _mean(distances)
    costs = np.sqrt(_mean((distances - means) ** 2)) + SETTINGS.donor_distance_cost * means
    return others[np.argsort(costs / present[:, others].mean(0) ** 2)[: SETTINGS.regressors]]


def regression_fill(donors: Array, path: Array, trials: Trials, rate: float) -> tuple[Array, float]:
    """The marker's path in the gap and its expected error, from three or more ranked `donors` (frames, D, 3)."""
    triple = _steadiest_triple(donors, path, trials)
    axes, centres = _axes(donors[:, triple]), donors[:, triple].mean(1)
    targets, features = unrotate(axes, path - centres), (donors - centres[:, None]) @ axes
    # A donor that is often hidden would cost more trials than it is worth.
    usable = np.logical_and.accumulate(np.isfinite(features[trials.pretended, :, 0]).all(1), axis=1).sum(0)
    often = usable >= max(SETTINGS.least_known * usable[0], 2 * SETTINGS.fewest_trials)
    features = features[:, np.union1d(np.flatnonzero(often), triple)]
    known = np.isfinite(features.sum((1, 2)) + targets[:, 0])
    features, mean = features - features[known].mean(0), targets[known].mean(0)
    travel = np.sqrt((features[known] ** 2).sum(2).mean(0)).repeat(3) + SETTINGS.least_error
    features = features.reshape(len(path), -1)

    block = max(trials.gap.stop - trials.gap.start, frames_in(SETTINGS.fold_block, rate))
    folds = trials.frames // block % SETTINGS.folds
    inputs, outputs = np.where(known[:, None], features, 0), np.where(known[:, None], targets - mean, 0)
    kept = (folds != np.arange(SETTINGS.folds + 1)[:, None])[:, None] * inputs.T  # the last fit leaves out nothing
    inverses = np.linalg.inv(kept @ inputs + np.diag(known.sum() * SETTINGS.ridge * travel))
    predicted = features @ (inverses @ (kept @ outputs)) + mean
    correction, error = trials.bridged(targets - predicted[-1], targets - predicted[folds, np.arange(len(folds))])

    # Poses in the gap that are unlike those around it have a high leverage, and are predicted less well.
    leverage, inside = ((features @ inverses[-1]) * features).sum(1) + 1 / known.sum(), trials.inside
    novelty = max(leverage[inside].mean() / leverage[known].mean(), 1) ** 0.25
    return centres[inside] + rotate(axes[inside], predicted[-1, inside] + correction), error * novelty


def _steadiest_triple(donors: Array, path: Array, trials: Trials) -> Array:
    """The three in whose frame the marker moves least, and which do not come apart inside the gap."""
    rows, triples = np.r_[trials.edges, trials.pretended[::2, 2]], _TRIPLES[_TRIPLES[:, 2] < donors.shape[1]]
    corners, inside = donors[rows][:, triples], donors[trials.inside]
    offsets = unrotate(_axes(corners), path[rows, None] - corners.mean(2))
    inside = inside[spread_evenly(len(inside), SETTINGS.context_samples // 2)][:, triples]
    strain = np.abs(_sides(inside) - _mean(_sides(corners))).mean((0, 2))
    shown = np.isfinite(donors[trials.pretended, :, 0].sum(1)[:, triples].sum(2)).mean(0) + 0.01
    return triples[np.argmin((_mean(length(offsets - _mean(offsets))) + strain) / shown**2)]


def _axes(corners: Array) -> Array:
    return frame_from(corners[..., 1, :] - corners[..., 0, :], corners[..., 2, :] - corners[..., 0, :])


def _sides(corners: Array) -> Array:
    return length(corners - corners[..., [1, 2, 0], :])


def _mean(values: Array) -> Array:
    """Over the first axis, without the NaNs. The first row, a gap's edge, has none."""
    known = np.isfinite(values)
    return np.where(known, values, 0).sum(0) / known.sum(0)
