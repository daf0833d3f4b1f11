"""Fills a gap from three donors: markers that are present all through it, and move rigidly with the hidden one."""

from itertools import combinations

import numpy as np

from takewright.arrays import Array, length, rotate, spread_evenly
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
from takewright.repair.fills import crossfade, find_edges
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
    triads = donors[list_triads(len(donors))]
    triads = triads[~is_collinear(tracks.points[edges[0], triads])]
    if not len(triads):
        return None
    judged = tracks.points[gap.start + spread_evenly(gap.stop - gap.start, FAULTS.judged_from)]
    triad = triads[rate_triads(triads, path, samples, judged).argmin()]

    offsets = locate_in_triad(tracks.points[edges, marker], tracks.points[edges][:, triad])
    inside = tracks.points[gap, triad]
    return inside.mean(1) + rotate(triangle_axes(inside), crossfade(offsets, gap))


def list_triads(donors: int) -> Array:
    """(N, 3): each choice of three among the best few of this many ranked donors."""
    return _TRIADS[_TRIADS[:, 2] < donors]


def rate_triads(triads: Array, path: Array, around: Array, inside: Array) -> Array:
    """(..., N) metres by which the marker wanders in each triad's frame, plus those by which it comes apart in the gap.

    Args:
        triads: (N, 3) columns of `around` and `inside`.
        path: (frames, ..., 3) of the marker, in some frames around the gap. The first is an edge of the gap.
        around: (frames, ..., markers, 3) in the same frames.
        inside: (frames, ..., markers, 3) in some frames of the gap.
    """
    corners = around.take(triads, axis=-2)
    offsets = locate_in_triad(path[..., None, :], corners)
    wander = mean_of_known(length(offsets - offsets[0]))
    strain = np.abs(measure_sides(inside.take(triads, axis=-2)) - measure_sides(corners[0])).mean(0).mean(-1)
    return wander + strain
