"""The automatic fill's rigid method, for a batch of gaps.

It follows three donors. Skin and joints move a marker off such a rigid body in step with its other neighbours, so that
is corrected by a ridge regression on where those are in the three's frame.
"""

import numpy as np

from takewright.arrays import Array, rotate, spread_evenly, unrotate
from takewright.markers.rigidity import rank_neighbours, triangle_axes
from takewright.markers.settings import FAULTS
from takewright.repair.rigid_fills import list_triads, rate_triads
from takewright.repair.settings import SETTINGS
from takewright.repair.trials import EDGES, INSIDE, MIDDLES, TRIALS, GapTrials, mean_where


def find_donors(points: Array, present: Array, paths: Array, trials: GapTrials) -> Array:
    """The paths (gaps, rows, D, 3) of each gap's best few donors, the most rigid first; NaN where it has fewer.

    Args:
        points: (frames, markers, 3) of all that may be donors, and NaN for the rest.
        present: (frames, markers) where those are known.
        paths: (gaps, rows, 3) of the hidden markers.
        trials: Of the gaps.
    """
    shown, is_used = present.take(trials.frames, axis=0), trials.is_used
    is_candidate = shown[:, INSIDE].all(1) & shown[:, EDGES].all(1)
    share_seen = (is_used[:, None].astype(np.float32) @ shown)[:, 0] / is_used.sum(1, keepdims=True)
    rows = np.r_[EDGES, MIDDLES]
    samples = np.where(is_used[:, rows, None], paths[:, rows], np.nan).swapaxes(0, 1)
    order, _ = rank_neighbours(samples, points.take(trials.frames[:, rows].T, axis=0), share_seen * is_candidate)
    best = order[:, : SETTINGS.regressors]
    donors = trials.read(points, best)
    donors.swapaxes(1, 2)[~np.take_along_axis(is_candidate, best, 1)] = np.nan
    return donors


def fill_by_regression(donors: Array, paths: Array, trials: GapTrials) -> tuple[Array, Array]:
    """The markers' paths in their gaps and the expected errors, from three or more of `find_donors` for each."""
    is_present = np.isfinite(donors[:, TRIALS, :, 0]).reshape(len(donors), 5, SETTINGS.trials, -1)
    is_shown = is_present.all(1) & trials.is_trial[..., None]  # (gaps, trials, D)
    triads = _choose_triads(donors, paths, is_shown, trials)
    corners = donors[np.arange(len(donors))[:, None], :, triads].swapaxes(1, 2)
    axes = triangle_axes(corners)
    centres = (corners[:, :, 0] + corners[:, :, 1] + corners[:, :, 2]) / 3
    targets = unrotate(axes, paths - centres)
    features = (donors - centres[:, :, None]) @ axes

    # Each further donor costs the trials in which it is hidden, and enough of them must be left.
    is_kept = np.logical_and.accumulate(is_shown, axis=2).sum(1) >= 2 * SETTINGS.fewest_trials
    np.put_along_axis(is_kept, triads, True, 1)
    features.swapaxes(1, 2)[~is_kept] = 0

    # Neighbouring frames are alike, so they stay in one fold for as long as the gap lasts.
    folds = trials.frames // trials.counts[:, None] % SETTINGS.folds
    predicted, held_out, leverage = _regress(features.reshape(*folds.shape, -1), targets, folds, trials.is_used)
    corrections, errors = trials.bridge(targets - predicted, targets - held_out)

    # Poses in the gap that are unlike those around it have a high leverage, and are predicted less well.
    novelty = np.maximum(mean_where(leverage[:, INSIDE], trials.is_inside), 1) ** 0.25
    return centres[:, INSIDE] + rotate(axes[:, INSIDE], predicted[:, INSIDE] + corrections), errors * novelty


def _choose_triads(donors: Array, paths: Array, is_shown: Array, trials: GapTrials) -> Array:
    """(gaps, 3): the donors that hold each marker best, and are seen in most of its trials."""
    triads = list_triads(donors.shape[2])
    rows = np.r_[EDGES, MIDDLES.start : MIDDLES.stop : 2]
    samples = np.where(trials.is_used[:, rows, None], paths[:, rows], np.nan)
    inside = donors[:, INSIDE][:, spread_evenly(trials.is_inside.shape[1], FAULTS.judged_from)]
    errors = rate_triads(triads, *(values.swapaxes(0, 1) for values in (samples, donors[:, rows], inside)))
    share_shown = (is_shown[..., triads].all(3).sum(1) + 1) / (trials.is_trial.sum(1, keepdims=True) + 1)
    return triads[np.nanargmin(errors / share_shown**2, axis=1)]


def _regress(features: Array, targets: Array, folds: Array, is_used: Array) -> tuple[Array, Array, Array]:
    """A ridge regression of `targets` (gaps, rows, 3) on `features` (gaps, rows, 3 D), in the rows that have both.

    Returns:
        For each row: the prediction; that of a fit without the row's fold; and its leverage over the mean one.
    """
    gaps, _, width = features.shape
    table = np.concatenate([features, targets], axis=2)
    is_known = is_used & np.isfinite(np.einsum("grc->gr", table))
    counts = is_known.sum(1, keepdims=True)
    shares = (is_known / counts).astype(table.dtype)
    means = shares[:, None] @ np.where(is_known[..., None], table, 0)
    table -= means
    features = table[..., :width]

    known = np.where(is_known[..., None], table, 0)
    by_fold = [(known * (folds == fold)[..., None]).swapaxes(1, 2) @ known for fold in range(SETTINGS.folds)]
    left_out = np.stack(by_fold, axis=1)[:, :, :width].astype(float)
    products = left_out.sum(1)
    variances = products.diagonal(axis1=1, axis2=2) / counts
    travel = np.sqrt(variances.reshape(gaps, -1, 3).sum(2)) + SETTINGS.least_error
    products[:, range(width), range(width)] += counts * SETTINGS.ridge * travel.repeat(3, axis=1)

    inverse = np.linalg.inv(products[..., :width])
    predicted = features @ (inverse @ products[..., width:]).astype(table.dtype)
    without = products[:, None] - left_out
    slopes = np.linalg.solve(without[..., :width], without[..., width:]).astype(table.dtype)
    held_out = (features[:, None] @ slopes)[np.arange(gaps)[:, None], folds, np.arange(folds.shape[1])]
    leverage = np.einsum("grc,grc->gr", features @ inverse.astype(table.dtype), features) + 1 / counts
    offsets = means[..., width:]
    return predicted + offsets, held_out + offsets, leverage / mean_where(leverage, is_known)[:, None]
