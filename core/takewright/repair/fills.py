"""The three classic fills of one gap. Each gives the marker's path in it, (frames, 3), or None if it cannot."""

from functools import lru_cache
from itertools import combinations

import numpy as np

from takewright.arrays import Array, length, rotate, spread_evenly, unrotate
from takewright.maths.rotations import kabsch
from takewright.maths.series import frames_in, smoothstep
from takewright.repair.settings import SETTINGS
from takewright.tracks import MarkerTracks


def edges_of(gap: slice, count: int) -> list[int]:
    """The frames just before and just after a gap, where the take has them."""
    return [frame for frame in (gap.start - 1, gap.stop) if 0 <= frame < count]


def crossfaded(at_edges: Array, gap: slice) -> Array:
    """One value for each frame of the gap, from those at its one or two edges, so that it meets both."""
    share = smoothstep(np.linspace(0, 1, gap.stop - gap.start + 2)[1:-1, None])
    return (1 - share) * at_edges[0] + share * at_edges[-1]


def knot_step(gap: slice, rate: float) -> int:
    return max(min((gap.stop - gap.start) // SETTINGS.gap_per_knot_step, int(rate / SETTINGS.knot_rate)), 1)


def spline_fill(tracks: MarkerTracks, marker: int, gap: slice) -> Array | None:
    if len(edges_of(gap, len(tracks.points))) < 2:
        return None
    away = np.arange(SETTINGS.knots) * knot_step(gap, tracks.rate)
    knots = np.r_[gap.start - 1 - away[::-1], gap.stop + away]
    knots = knots[(knots >= 0) & (knots < len(tracks.points))]
    knots = knots[tracks.present[knots, marker]]
    return spline_weights(tuple((knots - gap.start).tolist()), gap.stop - gap.start) @ tracks.points[knots, marker]


@lru_cache(maxsize=256)
def spline_weights(knots: tuple[int, ...], count: int) -> Array:
    """(count, knots): gives a cubic spline at frames 0 to `count` from its values at the knots."""
    from scipy.interpolate import CubicSpline

    return CubicSpline(knots, np.eye(len(knots)))(np.arange(count))


def rigid_fill(tracks: MarkerTracks, allowed: Array, marker: int, gap: slice) -> Array | None:
    edges = edges_of(gap, len(tracks.points))
    donors = _donors(tracks, allowed, marker, gap, edges) if edges else None
    if donors is None:
        return None
    shape = tracks.points[edges[0], donors].astype(float)
    edge_rotations, edge_translations = kabsch(shape, tracks.points[edges][:, donors], np.ones(3))
    rotations, translations = kabsch(shape, tracks.points[gap, donors], np.ones(3))
    return (
        rotate(rotations, crossfaded(unrotate(edge_rotations, tracks.points[edges, marker] - edge_translations), gap))
        + translations
    )


def _donors(tracks: MarkerTracks, allowed: Array, marker: int, gap: slice, edges: list[int]) -> Array | None:
    """The three `allowed` markers, present all through the gap, that best predict this one in the frames around it."""
    reach = frames_in(SETTINGS.context, tracks.rate)
    others = np.flatnonzero(allowed & tracks.present[gap].all(0) & tracks.present[edges].all(0))
    around = np.r_[max(gap.start - reach, 0) : gap.start, gap.stop : min(gap.stop + reach, len(tracks.points))]
    around = around[tracks.present[around, marker]]
    sample = tracks.points[np.union1d(around[spread_evenly(len(around), SETTINGS.context_samples)], edges)]
    distances = length(sample[:, others] - sample[:, marker, None])
    variation = np.nanstd(distances, axis=0)
    ranked = np.argsort(variation + SETTINGS.donor_distance_cost * np.nanmean(distances, axis=0))
    candidates = others[ranked[variation[ranked] < SETTINGS.donor_variation][: SETTINGS.donor_candidates]]
    triples = np.array(list(combinations(candidates, 3)), int).reshape(-1, 3)
    corners = tracks.points[edges[0], triples]
    sides = corners - np.roll(corners, 1, axis=1)
    wide = length(np.cross(sides[:, 0], sides[:, 1])) > SETTINGS.donor_spread * length(sides).max(1)
    if not wide.any():
        return None
    triples, corners = triples[wide], corners[wide]
    usable = np.isfinite(sample[:, triples]).all((2, 3))
    rotations, translations = kabsch(corners, np.nan_to_num(sample[:, triples]), np.ones(3))
    residuals = length(rotate(rotations, tracks.points[edges[0], marker]) + translations - sample[:, marker, None])
    # Donors that come apart inside the gap were not on one bone, however well they did outside it.
    inside = tracks.points[gap][spread_evenly(gap.stop - gap.start, SETTINGS.context_samples // 2)][:, triples]
    strain = np.abs(length(inside - np.roll(inside, 1, axis=2)) - length(sides[wide])).mean((0, 2))
    return triples[((residuals * usable).sum(0) / usable.sum(0) + strain).argmin()]


def skeleton_fill(tracks: MarkerTracks, guide: Array, marker: int, gap: slice) -> Array:
    edges = edges_of(gap, len(guide))
    return guide[gap, marker] + (crossfaded(tracks.points[edges, marker] - guide[edges, marker], gap) if edges else 0)
