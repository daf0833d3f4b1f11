"""Fills the gaps in marker tracks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from takewright.arrays import Array, length, rotate, runs, spread_evenly, unrotate
from takewright.errors import TakewrightError
from takewright.maths.rotations import kabsch
from takewright.maths.series import frames_in, smoothstep
from takewright.motion import Motion
from takewright.repair.settings import SETTINGS
from takewright.selection import Frames, Names, chosen, positive
from takewright.tracks import Labelled, MarkerTracks, as_tracks

FILL_METHODS = ("spline", "rigid", "skeleton")


def fill_gaps(
    tracks: Labelled,
    method: str = "spline",
    frames: Frames = None,
    markers: Names = None,
    longest: float | None = None,
    motion: Motion | None = None,
) -> MarkerTracks:
    """The tracks with gaps of up to `longest` seconds filled, and marked in `filled`. What cannot be filled stays.

    "spline" continues the marker's own curve, "rigid" follows three markers that move with it, and "skeleton"
    follows its place on the body in `motion`, the solve of the same take.
    """
    tracks = as_tracks(tracks)
    chosen(method, FILL_METHODS, "fill method")
    if longest is not None:
        positive(longest, "the longest gap")
    wanted = tracks.selected(frames, markers) & ~tracks.present
    fill: Callable[[int, slice], Array | None] = partial(_by_spline if method == "spline" else _by_donors, tracks)
    if method == "skeleton":
        fill = partial(_by_guide, tracks, _body_markers(tracks, motion))
    points = tracks.points.copy()
    for marker in np.flatnonzero(wanted.any(0)).tolist():
        for start, stop in runs(~tracks.present[:, marker]):
            gap, short = slice(start, stop), longest is None or stop - start <= longest * tracks.rate + 1e-9
            if short and wanted[gap, marker].any() and (path := fill(marker, gap)) is not None:
                points[gap, marker] = np.where(wanted[gap, marker, None], path, np.nan)
    return replace(tracks, points=points, filled=tracks.filled | (wanted & np.isfinite(points.sum(-1))))


def _edges(gap: slice, count: int) -> list[int]:
    """The frames just before and just after a gap, where the take has them."""
    return [frame for frame in (gap.start - 1, gap.stop) if 0 <= frame < count]


def _crossfaded(at_edges: Array, gap: slice) -> Array:
    """One value for each frame of the gap, from those at its one or two edges, so that it meets both."""
    share = smoothstep(np.linspace(0, 1, gap.stop - gap.start + 2)[1:-1, None])
    return (1 - share) * at_edges[0] + share * at_edges[-1]


def _by_spline(tracks: MarkerTracks, marker: int, gap: slice) -> Array | None:
    from scipy.interpolate import CubicSpline

    if len(_edges(gap, len(tracks.points))) < 2:
        return None
    step = min((gap.stop - gap.start) // SETTINGS.gap_per_knot_step, int(tracks.rate / SETTINGS.knot_rate))
    away = np.arange(SETTINGS.knots) * max(step, 1)
    knots = np.r_[gap.start - 1 - away[::-1], gap.stop + away]
    knots = knots[(knots >= 0) & (knots < len(tracks.points))]
    knots = knots[tracks.present[knots, marker]]
    return CubicSpline(knots, tracks.points[knots, marker])(np.arange(gap.start, gap.stop))


def _by_donors(tracks: MarkerTracks, marker: int, gap: slice) -> Array | None:
    edges = _edges(gap, len(tracks.points))
    donors = _donors(tracks, marker, gap, edges) if edges else None
    if donors is None:
        return None
    shape = tracks.points[edges[0], donors].astype(float)
    edge_rotations, edge_translations = kabsch(shape, tracks.points[edges][:, donors], np.ones(3))
    rotations, translations = kabsch(shape, tracks.points[gap, donors], np.ones(3))
    return (
        rotate(rotations, _crossfaded(unrotate(edge_rotations, tracks.points[edges, marker] - edge_translations), gap))
        + translations
    )


def _donors(tracks: MarkerTracks, marker: int, gap: slice, edges: list[int]) -> Array | None:
    """The three markers, present all through the gap, that best predict this one in the frames around it."""
    reach = frames_in(SETTINGS.context, tracks.rate)
    others = np.flatnonzero(tracks.present[gap].all(0) & tracks.present[edges].all(0))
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


def _body_markers(tracks: MarkerTracks, motion: Motion | None) -> Array:
    """(frames, markers, 3); NaN for the markers of other actors."""
    if motion is None or motion.markers is None:
        raise TakewrightError("a fill from the skeleton needs `motion`, the solve of the same take")
    own = tracks.indices_of(motion.actor) if motion.actor in tracks.actors else list(range(len(tracks.names)))
    if motion.markers.shape[:2] != (len(tracks.points), len(own)):
        raise TakewrightError(
            f"the motion was solved from {motion.markers.shape[1]} markers in {len(motion.markers)} frames, "
            f"and the tracks have {len(own)} in {len(tracks.points)}"
        )
    guide = np.full(tracks.points.shape, np.nan)
    guide[:, own] = motion.markers
    return guide


def _by_guide(tracks: MarkerTracks, guide: Array, marker: int, gap: slice) -> Array:
    edges = _edges(gap, len(guide))
    return guide[gap, marker] + (_crossfaded(tracks.points[edges, marker] - guide[edges, marker], gap) if edges else 0)
