"""Carries a path across one gap, by a spline or by the solved body."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from takewright.arrays import Array
from takewright.maths.series import smoothstep
from takewright.repair.settings import SETTINGS
from takewright.tracks import MarkerTracks


@dataclass(frozen=True)
class GapFill:
    method: str
    path: Array  # (frames of the gap, 3)
    error: float = np.nan  # expected, in metres


def fill_by_spline(tracks: MarkerTracks, marker: int, gap: slice) -> Array | None:
    """The marker's path in the gap (frames, 3), or None if the gap is at an end of the take."""
    count = len(tracks.points)
    if len(find_edges(gap, count)) < 2:
        return None
    away = np.arange(SETTINGS.knots) * choose_knot_step(gap.stop - gap.start, tracks.rate)
    knots = np.r_[gap.start - 1 - away[::-1], gap.stop + away]
    knots = knots[(knots >= 0) & (knots < count)]
    knots = knots[tracks.present[knots, marker]]
    weights = _weigh_knots(tuple((knots - gap.start).tolist()), gap.stop - gap.start)
    return weights @ tracks.points[knots, marker]


def fill_by_skeleton(tracks: MarkerTracks, on_body: Array, marker: int, gap: slice) -> Array:
    """The marker's path in `on_body` (frames, markers, 3), shifted to meet the edges of the gap."""
    edges = find_edges(gap, len(on_body))
    if not edges:
        return on_body[gap, marker]
    return on_body[gap, marker] + crossfade(tracks.points[edges, marker] - on_body[edges, marker], gap)


def crossfade(at_edges: Array, gap: slice) -> Array:
    """One value for each frame of the gap, from those at its one or two edges, so that it meets both."""
    share = smoothstep(np.linspace(0, 1, gap.stop - gap.start + 2)[1:-1, None])
    return (1 - share) * at_edges[0] + share * at_edges[-1]


def find_edges(gap: slice, count: int) -> list[int]:
    """The frames just before and just after a gap, where the take has them."""
    return [frame for frame in (gap.start - 1, gap.stop) if 0 <= frame < count]


def choose_knot_step(counts: Array | int, rate: float) -> Array:
    """The frames between the knots beside gaps of so many frames."""
    return np.maximum(np.minimum(counts // SETTINGS.gap_per_knot_step, int(rate / SETTINGS.knot_rate)), 1)


@lru_cache(maxsize=256)
def _weigh_knots(knots: tuple[int, ...], count: int) -> Array:
    """(count, knots): gives a not-a-knot cubic spline at frames 0 to `count` from its values at the knots.

    It is one polynomial in the gap, and each inner knot adds a cube on its far side. scipy.interpolate would give the
    same, but importing it takes longer than all the fills of a take.
    """
    places = np.array(knots) / count
    inner = places[2:-2]
    terms = min(len(places), 4)
    cubes = np.maximum((places[:, None] - inner) * np.sign(inner), 0) ** 3
    coefficients = np.linalg.inv(np.c_[np.vander(places, terms), cubes])
    return np.vander(np.arange(count) / count, terms) @ coefficients[:terms]
