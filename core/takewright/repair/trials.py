"""Cross-validation for one gap: gaps of the same length are pretended nearby, where the marker was seen."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, spread_evenly
from takewright.repair.fills import crossfaded, edges_of, knot_step, spline_weights
from takewright.repair.settings import SETTINGS


@dataclass(frozen=True)
class Trials:
    """The few frames that a gap is filled and tested from. Its other arrays hold indices into `frames`."""

    gap: slice
    frames: Array
    inside: slice
    edges: Array  # the one or two frames beside the gap
    knots: Array  # two on each side, for a cubic; empty if the marker is not seen in all four
    pretended: Array  # (N, 5) the knots of each pretended gap, with the frame to be predicted in the middle
    cubic: Array  # (frames of the gap, 4) the knots' weights
    stretch: float  # how much longer the gap is than the pretended ones, where the take has no room for those

    @classmethod
    def around(cls, gap: slice, seen: Array, rate: float) -> "Trials":
        """`seen` (frames,) is where the marker was measured."""
        count, step, context = gap.stop - gap.start, knot_step(gap, rate), round(SETTINGS.trial_context * rate)
        edges = np.array([edge for edge in edges_of(gap, len(seen)) if seen[edge]], int)
        shares = np.linspace(-1, 1, SETTINGS.trials)
        offsets = np.sign(shares) * (count + step + 1 + shares**2 * context)  # denser near the gap
        centres = np.unique(((gap.start + gap.stop) // 2 + offsets).astype(int))
        full_reach = reach = (count + 1) // 2 if len(edges) == 2 else count
        while True:
            pretended = centres[:, None] + [-reach - step, -reach, 0, reach, reach + step]
            pretended = pretended[(pretended[:, 0] >= 0) & (pretended[:, -1] < len(seen))]
            pretended = pretended[seen[pretended].all(1)]
            if len(pretended) >= 2 * SETTINGS.fewest_trials or reach == 1:
                break
            first = max(gap.start - context, 0)
            centres = first + np.flatnonzero(seen[first : gap.stop + context])
            reach, centres = reach // 2, centres[spread_evenly(len(centres), SETTINGS.trials)]
        spline_knots = (-1 - step, -1, count, count + step)
        knots = gap.start + np.array(spline_knots)
        knots = knots if knots[0] >= 0 and knots[-1] < len(seen) and seen[knots].all() else knots[:0]
        frames = np.unique(np.r_[gap, edges, knots, pretended.ravel()])
        first = int(frames.searchsorted(gap.start))
        edges, knots, pretended = (frames.searchsorted(group) for group in (edges, knots, pretended))
        inside, cubic = slice(first, first + count), spline_weights(spline_knots, count)
        return cls(gap, frames, inside, edges, knots, pretended, cubic, full_reach / reach)

    def bridged(self, values: Array, held_out: Array | None = None) -> tuple[Array, float]:
        """`values` (frames, 3) carried across the gap by a cubic or a crossfade, whichever does better, and its error.

        The error is infinite if it cannot be measured. It is measured on `held_out`, if that is given.
        """
        tried = (values if held_out is None else held_out)[self.pretended]
        tried = tried[np.isfinite(tried.sum((1, 2)))]
        if len(tried) < SETTINGS.fewest_trials or not len(self.edges) or np.isnan(values[self.edges]).any():
            return values[self.inside], np.inf
        near, far = (tried[:, 1] + tried[:, 3]) / 2, (tried[:, 0] + tried[:, 4]) / 2
        error = rms((near if len(self.edges) == 2 else tried[:, 1]) - tried[:, 2]) * self.stretch
        if len(self.knots) and self.stretch == 1 and np.isfinite(values[self.knots]).all():
            _, _, middle, *after = self.frames[self.pretended[0]]
            inner, outer = (after - middle) ** 2
            cubic_error = rms(near + (near - far) * inner / (outer - inner) - tried[:, 2])
            if cubic_error < error:
                return self.cubic @ values[self.knots], cubic_error
        return crossfaded(values[self.edges], self.gap), error


def rms(vectors: Array) -> float:
    """Root mean square length of (N, 3)."""
    return float(np.sqrt((vectors**2).sum() / len(vectors)))
