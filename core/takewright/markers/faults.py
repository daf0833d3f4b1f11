"""Finds markers that are on the wrong point: swapped with another, popping, slipped or fallen off.

A wrong point stays wrong until its path breaks. So each marker's path is cut into runs at its jumps and gaps, and
each suspect run is classed by its length and by its strain among its rigid neighbours.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from takewright.arrays import Array, length, runs, spread_evenly
from takewright.findings import Finding, Grade
from takewright.markers.jumps import Jumps, find_drop, find_jumps
from takewright.markers.rigidity import Rigidity
from takewright.markers.settings import FAULTS
from takewright.maths.series import frames_in
from takewright.maths.statistics import known_median
from takewright.names import split_name
from takewright.spans import Stretch

MISFIT = FAULTS.misfit

_Pair: TypeAlias = tuple[int, int]  # of markers, the lower first


def find_faults(
    points: Array, rate: float, names: Sequence[str], residuals: Array | None = None, rigidity: Rigidity | None = None
) -> list[Finding]:
    """One finding for each faulty run of a marker or of a swapped pair, in order of time.

    The kinds are "swap", "pop" (up to three samples), "slip" (longer), "fall", and "step" for a jump after which
    the marker fits as well as before. Swaps, falls and slips beyond `MISFIT` are graded "check", the rest "good".

    Args:
        points: (frames, markers, 3) in metres, with NaN where a marker was not measured.
        rate: Frames a second.
        names: As in `LabelledTake.names`.
        residuals: (frames, markers) in metres from a solve, or NaN. They show faults that begin and end in gaps.
        rigidity: Of these markers. By default it is learned from `points`, if a suspect needs it.
    """
    if not points.size:
        return []
    paths = _Paths(points.astype(np.float32, copy=False), rate, names, residuals, rigidity)
    suspects = _Suspects(paths)
    for index in range(len(paths.jumps.frames)):
        suspects.class_jump(index)
    for run, residual in paths.find_misfit_runs():
        suspects.class_misfit(run, residual)
    return sorted(suspects.report(), key=lambda finding: (finding.start, finding.markers))


class _Paths:
    """The markers' paths cut into runs, and the measures by which a run is judged."""

    def __init__(
        self, points: Array, rate: float, names: Sequence[str], residuals: Array | None, rigidity: Rigidity | None
    ) -> None:
        self.points = points
        self.rate = rate
        self.names = names
        self.seen = np.isfinite(points[..., 0])
        self.jumps = find_jumps(points, rate)
        self._residuals = residuals
        self._given_rigidity = rigidity
        self._breaks: dict[int, Array] = {}

    @cached_property
    def rigidity(self) -> Rigidity:
        if self._given_rigidity is not None:
            return self._given_rigidity
        shown = np.flatnonzero(self.seen.any(1))
        owners = [split_name(name)[0] for name in self.names]
        return Rigidity.learn(self.points[shown[0] : shown[-1] + 1], owners)

    def run_at(self, frame: int, marker: int) -> Stretch:
        """The marker's run that holds the frame, or its gap if it is unseen there."""
        breaks = self._find_breaks(marker)
        index = int(breaks.searchsorted(frame, "right"))
        return Stretch(int(breaks[index - 1]), int(breaks[index]), marker)

    def shared_span(self, frame: int, pair: _Pair) -> slice:
        """The frames around this one in which neither marker's path breaks."""
        one, other = (self.run_at(frame, marker) for marker in pair)
        return slice(max(one.start, other.start), min(one.stop, other.stop))

    def sample(self, span: slice) -> Array:
        """A copy of all the points in a few frames of the span."""
        return self.points[span.start + spread_evenly(span.stop - span.start, FAULTS.judged_from)]

    def measure_strain(self, run: Stretch) -> float:
        return self.rigidity.total_strain([run.column], self.sample(run.span))

    def measure_residual(self, run: Stretch) -> float:
        """The run's median residual, or 0 if it was not solved."""
        if self._residuals is None:
            return 0.0
        return float(np.fmax(known_median(self._residuals[run.span, run.column]), 0))

    def measure_swap_gain(self, pair: _Pair, span: slice) -> float:
        """The strain that exchanging the pair's labels would take away."""
        sample = self.sample(span)
        as_labelled = self.rigidity.total_strain(pair, sample)
        sample[:, pair] = sample[:, pair[::-1]]
        return as_labelled - self.rigidity.total_strain(pair, sample)

    def is_followed(self, run: Stretch, jump: float) -> bool:
        """Whether the body and the neighbours went with a jump of this size, as in a stroke or an impact."""
        limit = FAULTS.minor_share * jump
        return self.measure_residual(run) < limit and self.measure_strain(run) < limit

    def is_excursion(self, run: Stretch) -> bool:
        """Whether the run is brief and has a jump at both ends."""
        if run.start == 0 or run.stop == len(self.points) or run.length >= FAULTS.lasting * self.rate:
            return False
        return bool(self.seen[[run.start - 1, run.stop], run.column].all())

    def jumps_back_alone(self, run: Stretch) -> bool:
        """Whether an excursion's second jump undoes its first, and no neighbour jumps with it.

        This shows a slip that hardly strains, as when a hand's only marker moves sideways.
        """
        is_at_ends = np.isin(self.jumps.frames, [run.start, run.stop])
        jumping = self.jumps.markers[is_at_ends]
        there, back = self.jumps.offsets[is_at_ends][jumping == run.column]
        is_undone = length(there + back) < min(length(there), length(back))
        return bool(is_undone) and not np.isin(jumping, self.rigidity.neighbours()[run.column]).any()

    def find_misfit_runs(self) -> Iterator[tuple[Stretch, float]]:
        """The runs that are mostly off the solved body, each with its median residual."""
        if self._residuals is None:
            return
        is_off = (self._residuals > MISFIT) & self.seen
        for marker in np.flatnonzero(is_off.any(0)).tolist():
            breaks = self._find_breaks(marker)
            counts = np.add.reduceat(is_off[:, marker], breaks[:-1], dtype=int)
            for start in breaks[:-1][2 * counts > np.diff(breaks)].tolist():
                run = self.run_at(start, marker)
                yield run, self.measure_residual(run)

    def find_falls(self) -> Iterator[tuple[Stretch, float]]:
        """The frames from each fall on, with the metres by which the nearest markers have left the marker behind."""
        for marker in np.flatnonzero(self.seen.any(0)).tolist():
            stop = len(self.seen) - int(self.seen[::-1, marker].argmax())
            start = find_drop(self.points[:stop, marker], self.rate)
            if start is None:
                continue
            ends = self.points[[max(start - 1, 0), stop - 1]]
            before, after = length(ends - ends[:, marker, None])
            nearest = np.argsort(before)[1:4]
            parted = np.min(after[nearest] - before[nearest]) if len(nearest) else 0.0
            if parted > FAULTS.off_body:
                yield Stretch(start, stop, marker), float(parted)

    def _find_breaks(self, marker: int) -> Array:
        """The first frame of each of the marker's runs and gaps, and then the take's length."""
        if marker not in self._breaks:
            seen = self.seen[:, marker]
            gap_edges = np.flatnonzero(seen[1:] != seen[:-1]) + 1
            jumps = self.jumps.frames[self.jumps.markers == marker]
            self._breaks[marker] = np.unique(np.r_[0, gap_edges, jumps, len(seen)])
        return self._breaks[marker]


class _Suspects:
    """Collects the runs that are wrong, by their kind."""

    def __init__(self, paths: _Paths) -> None:
        self._paths = paths
        self._judged: set[Stretch] = set()
        self._swaps: dict[_Pair, list[slice]] = defaultdict(list)
        self._strays: dict[Stretch, float] = {}  # pops and slips, with the metres by which each is off
        self._steps: dict[Stretch, float] = {}  # the frames around each, with its size

    def class_jump(self, index: int) -> None:
        """Decides which side of one of the paths' jumps is wrong, if either is."""
        paths = self._paths
        frame = int(paths.jumps.frames[index])
        marker = int(paths.jumps.markers[index])
        partner = _find_exchange(paths.points, paths.jumps, index)
        if partner is not None:
            if marker < partner:
                self._add_exchange(frame, (marker, partner))
            return

        size = float(length(paths.jumps.offsets[index]))
        before, after = paths.run_at(frame - 1, marker), paths.run_at(frame, marker)
        shorter = min(before, after, key=lambda run: run.length)
        if shorter.length <= FAULTS.widest_pop:
            if shorter not in self._judged and not paths.is_followed(shorter, size):
                self._add_stray(shorter, size)
        elif wrong := self._choose_wrong_side(before, after, size):
            self._add_stray(wrong, size)
        else:
            pause = frames_in(FAULTS.pause, paths.rate)
            self._steps[Stretch(max(frame - pause, before.start), min(frame + pause, after.stop), marker)] = size

    def class_misfit(self, run: Stretch, residual: float) -> None:
        """A run that is off the body but keeps its distances is no fault of the marker's."""
        if run in self._judged:
            return
        self._judged.add(run)
        if not self._add_swap(run) and self._paths.measure_strain(run) > FAULTS.wrong_strain:
            self._strays[run] = residual

    def report(self) -> Iterator[Finding]:
        """A swap or a fall explains whatever else its markers do in its frames."""
        explained = np.zeros_like(self._paths.seen)
        for pair, spans in self._swaps.items():
            for span in self._join_swaps(pair, spans):
                explained[span, pair] = True
                yield self._describe_swap(pair, span)
        for run, size in self._paths.find_falls():
            explained[run.span, run.column] = True
            yield self._describe("fall", "check", "fell off", run, size)
        for run, size in self._strays.items():
            if explained[run.span, run.column].all():
                continue
            if run.length <= FAULTS.widest_pop:
                yield self._describe("pop", "good", f"pops {1000 * size:.0f} mm", run, size)
            else:
                grade: Grade = "check" if size > MISFIT else "good"
                yield self._describe("slip", grade, f"slipped {1000 * size:.0f} mm", run, size)
        for run, size in self._steps.items():
            if not explained[run.span, run.column].all():
                yield self._describe("step", "good", f"jumps {1000 * size:.0f} mm", run, size)

    def _choose_wrong_side(self, before: Stretch, after: Stretch, size: float) -> Stretch | None:
        """The run with more strain, or else the shorter. It is None unless the strain or a jump back confirms it."""
        paths = self._paths
        strain_before, strain_after = paths.measure_strain(before), paths.measure_strain(after)
        if abs(strain_before - strain_after) > FAULTS.telling_strain:
            wrong = before if strain_before > strain_after else after
            if max(strain_before, strain_after) > FAULTS.wrong_strain:
                return wrong
        else:
            wrong = min(before, after, key=lambda run: run.length)
        if not paths.is_excursion(wrong):
            return None
        is_plain = size > MISFIT and paths.jumps_back_alone(wrong)
        return wrong if is_plain or not paths.is_followed(wrong, size) else None

    def _add_stray(self, run: Stretch, size: float) -> None:
        if run not in self._judged:
            self._judged.add(run)
            if not self._add_swap(run):
                self._strays[run] = size

    def _add_exchange(self, frame: int, pair: _Pair) -> None:
        """Two markers change places in this frame. The swapped side has more to gain, or else is the shorter."""
        sides = [self._paths.shared_span(frame - 1, pair), self._paths.shared_span(frame, pair)]
        gains = [self._paths.measure_swap_gain(pair, side) for side in sides]
        if abs(gains[0] - gains[1]) > FAULTS.telling_strain:
            self._swaps[pair].append(sides[np.argmax(gains)])
        else:
            self._swaps[pair].append(min(sides, key=lambda side: side.stop - side.start))

    def _add_swap(self, run: Stretch) -> bool:
        """Tries the run as each other marker, and says whether a swap with one takes most of the strain away."""
        paths = self._paths
        sample = paths.sample(run.span)
        as_each_marker = paths.rigidity.strain(np.arange(len(paths.names)), sample[:, [run.column]], sample)
        strains = known_median(as_each_marker.T)
        better = np.flatnonzero(strains < min(strains[run.column] / 2, FAULTS.wrong_strain))
        for other in better[np.argsort(strains[better])].tolist():
            pair = (min(run.column, other), max(run.column, other))
            span = paths.shared_span((run.start + run.stop) // 2, pair)
            needed = max(FAULTS.wrong_strain, paths.rigidity.total_strain(pair, sample) / 2)
            if paths.measure_swap_gain(pair, span) > needed:
                self._swaps[pair].append(span)
                return True
        return False

    def _join_swaps(self, pair: _Pair, spans: list[slice]) -> list[slice]:
        """Gaps cut a swap into several runs, of which only some may have been suspected."""
        swapped = np.zeros(len(self._paths.points), bool)
        for span in spans:
            if not swapped[span].all():
                start = self._follow_swap(pair, span.start, forwards=False)
                stop = self._follow_swap(pair, span.stop, forwards=True)
                swapped[start:stop] = True
        return [slice(start, stop) for start, stop in runs(swapped)]

    def _follow_swap(self, pair: _Pair, end: int, forwards: bool) -> int:
        """Moves one end of a swap outwards, over gaps and over each run that is swapped too."""
        paths = self._paths
        frame = end if forwards else end - 1
        while 0 <= frame < len(paths.points):
            span = paths.shared_span(frame, pair)
            if paths.seen[frame, pair].any():
                if paths.measure_swap_gain(pair, span) <= FAULTS.telling_strain:
                    break
                end = span.stop if forwards else span.start
            frame = span.stop if forwards else span.start - 1
        return end

    def _describe_swap(self, pair: _Pair, span: slice) -> Finding:
        paths = self._paths
        sample = paths.sample(span)
        apart = float(known_median(length(sample[:, pair[0]] - sample[:, pair[1]])))
        if np.isnan(apart):  # one of the two is hidden
            apart = paths.measure_swap_gain(pair, span)
        shown = paths.seen[span, pair].sum(1)
        best_shown = np.flatnonzero(shown == shown.max())
        frame = span.start + int(best_shown[len(best_shown) // 2])
        names = tuple(paths.names[marker] for marker in pair)
        return Finding("swap", "check", "swapped", span.start, span.stop, names, frame, max(apart, 0.0))

    def _describe(self, kind: str, grade: Grade, text: str, run: Stretch, size: float) -> Finding:
        names = (self._paths.names[run.column],)
        return Finding(kind, grade, text, run.start, run.stop, names, (run.start + run.stop) // 2, size)


def _find_exchange(points: Array, jumps: Jumps, index: int) -> int | None:
    """The marker that jumped to where this jump's marker was, in the frame in which that one jumped to its place."""
    frame, offset = jumps.frames[index], jumps.offsets[index]
    first, stop = jumps.frames.searchsorted([frame, frame + 1])
    others = jumps.markers[first:stop]
    apart = points[frame, jumps.markers[index]] - points[frame, others]
    errors = length(jumps.offsets[first:stop] + offset) + length(apart - offset)
    return int(others[errors.argmin()]) if errors.min() < length(offset) / 2 else None
