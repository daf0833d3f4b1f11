"""Cross-validation for a batch of gaps: gaps of the same length are pretended nearby, where the marker was seen."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from takewright.arrays import Array, spread_evenly
from takewright.maths.series import smoothstep
from takewright.repair.fills import choose_knot_step
from takewright.repair.settings import SETTINGS

# A gap's rows are its four knots, then five for each trial, and then its own frames.
KNOTS, EDGES = slice(0, 4), slice(1, 3)
TRIALS = slice(KNOTS.stop, KNOTS.stop + 5 * SETTINGS.trials)
INSIDE = slice(TRIALS.stop, None)
MIDDLES = slice(TRIALS.start + 2 * SETTINGS.trials, TRIALS.start + 3 * SETTINGS.trials)  # which the trials predict


@dataclass(frozen=True, eq=False)
class GapTrials:
    """The few frames from which each gap is filled and tested. The first axis of every array is the gap.

    All gaps have as many rows. A row that one has no use for repeats an edge, or the last of its own frames.
    """

    markers: Array
    counts: Array  # of each gap's frames
    frames: Array  # (gaps, rows)
    is_trial: Array  # (gaps, trials): the marker is seen in all five frames of this pretended gap
    has_both_edges: Array  # or else it is at an end of the take, and its one edge stands for both
    has_knots: Array  # the marker is seen in all four
    steps: Array  # frames between the two knots on each side
    reaches: Array  # frames from the middle of a pretended gap to its edges
    stretches: Array  # how much longer the gap is than the pretended ones, where the take has no room for those

    @classmethod
    def around(cls, gaps: Array, seen: Array, rate: float) -> Self:
        """`gaps` (N, 3) has a start, a stop and a marker for each, and `seen` (frames, markers) are the samples."""
        starts, stops, markers = gaps.T
        counts, total = stops - starts, len(seen)
        steps = choose_knot_step(counts, rate)
        has_both_edges = (starts > 0) & (stops < total)
        furthest = np.where(has_both_edges, (counts + 1) // 2, counts)  # that a frame is from an edge
        pretended, is_trial, reaches = _pretend_gaps(gaps, seen, furthest, steps, round(SETTINGS.trial_context * rate))

        knots = np.c_[starts - 1 - steps, starts - 1, stops, stops + steps]
        has_knots: Array = np.all(_are_seen(knots, markers, seen), axis=1)
        before = np.where(starts > 0, starts - 1, stops)
        after = np.where(stops < total, stops, starts - 1)
        knots = np.where(has_knots[:, None], knots, np.c_[before, before, after, after])
        pretended = np.where(is_trial[:, None], pretended, before[:, None, None])
        inside = np.minimum(starts[:, None] + np.arange(counts.max()), stops[:, None] - 1)
        frames = np.c_[knots, pretended.reshape(len(gaps), -1), inside]
        return cls(markers, counts, frames, is_trial, has_both_edges, has_knots, steps, reaches, furthest / reaches)

    def __getitem__(self, gaps: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[gaps] for field in fields(self)))

    @property
    def is_inside(self) -> Array:
        """(gaps, rows of `INSIDE`): those that are no repeats."""
        return np.arange(self.frames.shape[1] - INSIDE.start) < self.counts[:, None]

    @property
    def is_used(self) -> Array:
        """(gaps, rows): those that are no repeats."""
        is_knot = np.c_[self.has_knots, np.ones_like(self.has_knots), self.has_both_edges, self.has_knots]
        return np.c_[is_knot, np.tile(self.is_trial, 5), self.is_inside]

    def read(self, points: Array, markers: Array, rows: slice | Array = slice(None)) -> Array:
        """(gaps, rows, ..., 3): each gap's `markers` (gaps, ...) in `points` (frames, markers, 3)."""
        frames = self.frames[:, rows]
        cells = frames.reshape(*frames.shape, *[1] * (markers.ndim - 1)) * points.shape[1] + markers[:, None]
        return points.reshape(-1, 3).take(cells, axis=0)

    def rms_inside(self, vectors: Array) -> Array:
        """The root mean square length of `vectors` (gaps, rows of `INSIDE`, 3)."""
        return _rms(vectors, self.is_inside)

    def bridge(self, values: Array, held_out: Array | None = None) -> tuple[Array, Array]:
        """`values` (gaps, rows, 3) carried across each gap by a cubic or a crossfade, whichever does better.

        Returns:
            The paths (gaps, rows of `INSIDE`, 3), and their errors, which are infinite where they cannot be measured.
            They are measured on `held_out`, if that is given.
        """
        tried = (values if held_out is None else held_out)[:, TRIALS].reshape(len(values), 5, -1, 3)
        far_before, before, truth, after, far_after = tried.swapaxes(0, 1)
        near, far = (before + after) / 2, (far_before + far_after) / 2
        is_tried = self.is_trial & np.isfinite((near + far + truth)[..., 0])
        faded = np.where(self.has_both_edges[:, None, None], near, before)
        fade_errors = _rms(faded - truth, is_tried) * self.stretches

        # In the middle of four even knots, a cubic is their parabola.
        inner, outer = self.reaches**2, (self.reaches + self.steps) ** 2
        bulges = (inner / (outer - inner)).astype(values.dtype)[:, None, None]
        cubic_errors = _rms(near + bulges * (near - far) - truth, is_tried)
        is_known = np.isfinite(values[:, KNOTS, 0])
        is_cubic = self.has_knots & (self.stretches == 1) & is_known.all(1) & (cubic_errors < fade_errors)

        paths = self._weigh_knots(is_cubic) @ np.where(is_known[..., None], values[:, KNOTS], 0)
        is_measured = (is_tried.sum(1) >= SETTINGS.fewest_trials) & is_known[:, EDGES].all(1)
        return paths, np.where(is_measured, np.where(is_cubic, cubic_errors, fade_errors), np.inf)

    def _weigh_knots(self, is_cubic: Array) -> Array:
        """(gaps, rows of `INSIDE`, 4): the knots' weights in Lagrange's cubic, or else in a crossfade."""
        width, step = self.counts[:, None] + 1.0, self.steps[:, None]
        since = self.frames[:, INSIDE] - self.frames[:, INSIDE][:, :1] + 1  # the first edge
        until = width - since
        inner = (since + step) * (until + step) / (width * step * (width + step))
        outer = -since * until / (step * (width + step) * (width + 2 * step))
        cubic = np.stack([outer * (until + step), inner * until, inner * since, outer * (since + step)], axis=-1)
        share = smoothstep(since / width)
        crossfade = np.stack([0 * share, 1 - share, share, 0 * share], axis=-1)
        return np.where(is_cubic[:, None, None], cubic, crossfade)


def mean_where(values: Array, mask: Array) -> Array:
    """Along the second axis, over the values in the mask; 0 if there are none."""
    return np.where(mask, values, 0).sum(1) / np.maximum(mask.sum(1), 1)


def _rms(vectors: Array, mask: Array) -> Array:
    return np.sqrt(mean_where(np.einsum("gri,gri->gr", vectors, vectors), mask))


def _pretend_gaps(gaps: Array, seen: Array, furthest: Array, steps: Array, context: int) -> tuple[Array, Array, Array]:
    """Pretends gaps within `context` frames of each real one. Their reach is halved until enough of them fit.

    Returns:
        Their frames (gaps, 5, trials), which of them can be used (gaps, trials), and their reaches.
    """
    starts, stops, markers = gaps.T
    shares = np.linspace(-1, 1, SETTINGS.trials)
    offsets = np.sign(shares) * ((stops - starts + steps + 1)[:, None] + shares**2 * context)  # denser near the gap
    middles = np.floor((starts + stops)[:, None] // 2 + offsets).astype(int)
    reaches = furthest.copy()
    while True:
        from_middle = np.c_[-reaches - steps, -reaches, 0 * reaches, reaches, reaches + steps]
        frames = middles[:, None] + from_middle[..., None]
        is_trial = _are_seen(frames, markers[:, None], seen).all(1) & (np.diff(middles, prepend=-1) != 0)
        lacking = np.flatnonzero((is_trial.sum(1) < 2 * SETTINGS.fewest_trials) & (reaches > 1))
        if not len(lacking):
            return frames, is_trial, reaches
        for gap in lacking[reaches[lacking] == furthest[lacking]]:
            first = max(starts[gap] - context, 0)
            shown = first + np.flatnonzero(seen[first : stops[gap] + context, markers[gap]])
            chosen = shown[spread_evenly(len(shown), SETTINGS.trials)]
            middles[gap] = np.pad(chosen, (0, SETTINGS.trials - len(chosen)), constant_values=-1)
        reaches[lacking] //= 2


def _are_seen(frames: Array, markers: Array, seen: Array) -> Array:
    """For `frames` (..., N), which may lie beyond the take, of the `markers` (...)."""
    within = frames.clip(0, len(seen) - 1)
    return (within == frames) & seen[within, markers[..., None]]
