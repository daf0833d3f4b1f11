"""Carries a path across one gap, by a spline or by the solved body, and tries that out on the frames around it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from takewright.arrays import Array, spread_evenly
from takewright.maths.series import smoothstep
from takewright.repair.settings import SETTINGS
from takewright.tracks import MarkerTracks


def fill_by_spline(tracks: MarkerTracks, marker: int, gap: slice) -> Array | None:
    """The marker's path in the gap (frames, 3), or None if the gap is at an end of the take."""
    count = len(tracks.points)
    if len(find_edges(gap, count)) < 2:
        return None
    away = np.arange(SETTINGS.knots) * _choose_knot_step(gap, tracks.rate)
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


def rms(vectors: Array) -> float:
    """Root mean square length of (N, 3)."""
    return float(np.sqrt((vectors**2).sum() / len(vectors)))


@dataclass(frozen=True)
class GapTrials:
    """Cross-validation for one gap: gaps of the same length are pretended nearby, where the marker was seen.

    `frames` are the few that the gap is filled and tested from. The other indices point into `frames`.
    """

    gap: slice
    frames: Array
    inside: slice
    edges: Array  # the one or two frames beside the gap
    knots: Array  # two on each side, for a cubic; empty if the marker is not seen in all four
    pretended: Array  # (N, 5) the knots of each pretended gap, with the frame to be predicted in the middle
    cubic: Array  # (frames of the gap, 4) the knots' weights
    stretch: float  # how much longer the gap is than the pretended ones, where the take has no room for those

    @classmethod
    def around(cls, gap: slice, seen: Array, rate: float) -> "GapTrials":
        """`seen` (frames,) is where the marker was measured."""
        count = gap.stop - gap.start
        step = _choose_knot_step(gap, rate)
        edges = np.array(find_edges(gap, len(seen)), int)
        reach = (count + 1) // 2 if len(edges) == 2 else count  # the furthest that a frame is from an edge
        pretended, pretended_reach = _pretend_gaps(gap, seen, reach, step, round(SETTINGS.trial_context * rate))

        knot_offsets = (-1 - step, -1, count, count + step)
        knots = gap.start + np.array(knot_offsets)
        if knots[0] < 0 or knots[-1] >= len(seen) or not seen[knots].all():
            knots = knots[:0]
        frames = np.unique(np.r_[gap, edges, knots, pretended.ravel()])
        first = int(frames.searchsorted(gap.start))
        return cls(
            gap=gap,
            frames=frames,
            inside=slice(first, first + count),
            edges=frames.searchsorted(edges),
            knots=frames.searchsorted(knots),
            pretended=frames.searchsorted(pretended),
            cubic=_weigh_knots(knot_offsets, count),
            stretch=reach / pretended_reach,
        )

    def bridge(self, values: Array, held_out: Array | None = None) -> tuple[Array, float]:
        """`values` (frames, 3) carried across the gap by a cubic or a crossfade, whichever does better, and its error.

        The error is infinite if it cannot be measured. It is measured on `held_out`, if that is given.
        """
        tried = (values if held_out is None else held_out)[self.pretended]
        tried = tried[np.isfinite(tried.sum((1, 2)))]
        if len(tried) < SETTINGS.fewest_trials or not len(self.edges) or np.isnan(values[self.edges]).any():
            return values[self.inside], np.inf
        far_before, before, truth, after, far_after = tried.swapaxes(0, 1)
        near = (before + after) / 2
        faded = near if len(self.edges) == 2 else before
        error = rms(faded - truth) * self.stretch

        if len(self.knots) and self.stretch == 1 and np.isfinite(values[self.knots]).all():
            # In the middle of four even knots, a cubic is their parabola.
            far = (far_before + far_after) / 2
            middle, *later = self.frames[self.pretended[0, 2:]]
            inner, outer = (later - middle) ** 2
            cubic_error = rms(near + (near - far) * inner / (outer - inner) - truth)
            if cubic_error < error:
                return self.cubic @ values[self.knots], cubic_error
        return crossfade(values[self.edges], self.gap), error


def _pretend_gaps(gap: slice, seen: Array, reach: int, step: int, context: int) -> tuple[Array, int]:
    """The frames (N, 5) of pretended gaps within `context` frames, and their reach. It is halved until enough fit."""
    shares = np.linspace(-1, 1, SETTINGS.trials)
    offsets = np.sign(shares) * (gap.stop - gap.start + step + 1 + shares**2 * context)  # denser near the gap
    centres = np.unique(((gap.start + gap.stop) // 2 + offsets).astype(int))
    while True:
        pretended = centres[:, None] + [-reach - step, -reach, 0, reach, reach + step]
        pretended = pretended[(pretended[:, 0] >= 0) & (pretended[:, -1] < len(seen))]
        pretended = pretended[seen[pretended].all(1)]
        if len(pretended) >= 2 * SETTINGS.fewest_trials or reach == 1:
            return pretended, reach
        first = max(gap.start - context, 0)
        shown = first + np.flatnonzero(seen[first : gap.stop + context])
        centres = shown[spread_evenly(len(shown), SETTINGS.trials)]
        reach //= 2


def find_edges(gap: slice, count: int) -> list[int]:
    """The frames just before and just after a gap, where the take has them."""
    return [frame for frame in (gap.start - 1, gap.stop) if 0 <= frame < count]


def _choose_knot_step(gap: slice, rate: float) -> int:
    wanted = (gap.stop - gap.start) // SETTINGS.gap_per_knot_step
    return max(min(wanted, int(rate / SETTINGS.knot_rate)), 1)


@lru_cache(maxsize=256)
def _weigh_knots(knots: tuple[int, ...], count: int) -> Array:
    """(count, knots): gives a cubic spline at frames 0 to `count` from its values at the knots."""
    from scipy.interpolate import CubicSpline

    return CubicSpline(knots, np.eye(len(knots)))(np.arange(count))
