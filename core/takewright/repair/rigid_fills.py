"""Fills a gap from donors: markers that are present all through it, and move rigidly with the hidden one.

The plain fill follows three donors. Skin and joints move a marker off such a rigid body in step with its other
neighbours, so the automatic fill corrects it by a ridge regression on where those are in the three's frame.
"""

from itertools import combinations

import numpy as np

from takewright.arrays import Array, length, rotate, spread_evenly, unrotate
from takewright.markers.rigidity import (
    is_collinear,
    locate_in_triad,
    mean_of_known,
    measure_sides,
    rank_neighbours,
    triangle_axes,
)
from takewright.markers.settings import FAULTS, RIGIDITY
from takewright.maths.series import frames_in
from takewright.repair.fills import GapTrials, crossfade, find_edges
from takewright.repair.settings import SETTINGS
from takewright.tracks import MarkerTracks

_TRIADS = np.array(list(combinations(range(RIGIDITY.neighbours), 3)))


def fill_rigidly(tracks: MarkerTracks, allowed: Array, marker: int, gap: slice) -> Array | None:
    """The marker's path in the gap (frames, 3), or None if no three of the `allowed` (markers,) can be its donors."""
    edges = find_edges(gap, len(tracks.points))
    if not edges:
        return None
    reach = frames_in(SETTINGS.rigid_context, tracks.rate)
    around = np.r_[max(gap.start - reach, 0) : gap.start, gap.stop : min(gap.stop + reach, len(tracks.points))]
    around = around[tracks.present[around, marker]]
    around = np.r_[edges, around[spread_evenly(len(around), 2 * FAULTS.judged_from)]]
    path = tracks.points[around, marker]

    candidates = np.flatnonzero(allowed & tracks.present[gap].all(0) & tracks.present[edges].all(0))
    samples = tracks.points[around]
    order, spreads = rank_neighbours(path, samples[:, candidates], np.isfinite(samples[:, candidates, 0]).mean(0))
    donors = candidates[order[spreads < SETTINGS.tolerance]]
    triads = donors[_list_triads(len(donors))]
    triads = triads[~is_collinear(tracks.points[edges[0], triads])]
    if not len(triads):
        return None
    triad = triads[_rate_triads(triads, path, samples, tracks.points[gap]).argmin()]

    offsets = locate_in_triad(tracks.points[edges, marker], tracks.points[edges][:, triad])
    inside = tracks.points[gap, triad]
    return inside.mean(1) + rotate(triangle_axes(inside), crossfade(offsets, gap))


def rank_donors(points: Array, path: Array, trials: GapTrials) -> Array:
    """The columns of the best few donors among `points` (frames, markers, 3), the most rigid with `path` first."""
    present = np.isfinite(points[..., 0])
    columns = np.flatnonzero(present[trials.inside].all(0) & present[trials.edges].all(0))
    rows = np.r_[trials.edges, trials.pretended[:, 2]]
    order, _ = rank_neighbours(path[rows], points[rows][:, columns], present[:, columns].mean(0))
    return columns[order[: SETTINGS.regressors]]


def fill_by_regression(donors: Array, path: Array, trials: GapTrials, rate: float) -> tuple[Array, float]:
    """The marker's path in the gap and its expected error, from three or more ranked `donors` (frames, D, 3)."""
    is_shown = np.all(np.isfinite(donors[trials.pretended, :, 0]), axis=1)  # (trials, D)
    triads = _list_triads(donors.shape[1])
    rows = np.r_[trials.edges, trials.pretended[::2, 2]]
    errors = _rate_triads(triads, path[rows], donors[rows], donors[trials.inside])
    share_shown = (is_shown[:, triads].all(2).sum(0) + 1) / (len(is_shown) + 1)
    triad = triads[np.argmin(errors / share_shown**2)]

    axes = triangle_axes(donors[:, triad])
    centres = donors[:, triad].mean(1)
    targets = unrotate(axes, path - centres)
    features = (donors - centres[:, None]) @ axes

    # Each further donor costs the trials in which it is hidden, and enough of them must be left.
    trials_left = np.logical_and.accumulate(is_shown, axis=1).sum(0)
    features = features[:, np.union1d(np.flatnonzero(trials_left >= 2 * SETTINGS.fewest_trials), triad)]

    # Neighbouring frames are alike, so they stay in one fold for as long as the gap lasts.
    folds = trials.frames // (trials.gap.stop - trials.gap.start) % SETTINGS.folds
    predicted, held_out, leverage = _regress(features, targets, folds)
    correction, error = trials.bridge(targets - predicted, targets - held_out)

    # Poses in the gap that are unlike those around it have a high leverage, and are predicted less well.
    inside = trials.inside
    novelty = max(leverage[inside].mean(), 1) ** 0.25
    return centres[inside] + rotate(axes[inside], predicted[inside] + correction), error * novelty


def _regress(features: Array, targets: Array, folds: Array) -> tuple[Array, Array, Array]:
    """A ridge regression of `targets` (frames, 3) on `features` (frames, D, 3), in the frames that have both.

    Returns:
        For each frame: the prediction; that of a fit without the frame's fold; and its leverage over the mean one.
    """
    known = np.isfinite(features.sum((1, 2)) + targets[:, 0])
    features = features - features[known].mean(0)
    mean = targets[known].mean(0)
    travel = np.sqrt((features[known] ** 2).sum(2).mean(0)) + SETTINGS.least_error
    penalty = np.diag(known.sum() * SETTINGS.ridge * travel.repeat(3))
    features = features.reshape(len(targets), -1)

    inputs = np.where(known[:, None], features, 0)
    outputs = np.where(known[:, None], targets - mean, 0)
    is_in_fit = folds != np.arange(SETTINGS.folds + 1)[:, None]  # the last fit leaves out nothing
    fitted = is_in_fit[:, None] * inputs.T
    inverses = np.linalg.inv(fitted @ inputs + penalty)
    predictions = features @ (inverses @ (fitted @ outputs)) + mean
    leverage = ((features @ inverses[-1]) * features).sum(1) + 1 / known.sum()
    return predictions[-1], predictions[folds, np.arange(len(folds))], leverage / leverage[known].mean()


def _list_triads(donors: int) -> Array:
    """(N, 3): each choice of three among the best few of this many ranked donors."""
    return _TRIADS[_TRIADS[:, 2] < donors]


def _rate_triads(triads: Array, path: Array, around: Array, inside: Array) -> Array:
    """(N,) in metres: how far the marker wanders in each triad's frame, plus how far the triad comes apart in the gap.

    Args:
        triads: (N, 3) columns of `around` and `inside`.
        path: (frames, 3) of the marker, in some frames around the gap. The first is an edge of the gap.
        around: (frames, markers, 3) in the same frames.
        inside: (frames of the gap, markers, 3).
    """
    corners = around[:, triads]
    offsets = locate_in_triad(path[:, None], corners)
    wander = mean_of_known(length(offsets - offsets[0]))
    corners_inside = inside[spread_evenly(len(inside), FAULTS.judged_from)][:, triads]
    strain = np.abs(measure_sides(corners_inside) - measure_sides(corners[0])).mean((0, 2))
    return wander + strain
