"""Markers that are on the wrong point: swapped with another, popping, slipped, or just far from the body.

A wrong label holds for a whole tracklet, so each suspect is a run of one marker between two jumps or gaps.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from takewright.arrays import Array, length, runs, spread_evenly
from takewright.editing.review.evidence import Evidence
from takewright.editing.review.jumps import find_jumps
from takewright.editing.review.rigidity import known_median
from takewright.editing.review.stretches import Stretch, chained, extent, grouped, stretches
from takewright.editing.solved import LARGEST_RESIDUAL
from takewright.findings import Finding, Fix
from takewright.review.settings import SETTINGS
from takewright.spans import overlap, widened

Pair = tuple[int, int]


def wrong_points(evidence: Evidence) -> list[Finding]:
    judge = _Judge(evidence)
    misfits = stretches(evidence.residuals_mm > 1000 * SETTINGS.misfit, evidence.pause)
    judge.weigh_jumps()
    for misfit in misfits:
        judge.weigh_misfit(misfit)
    found = list(judge.problems())
    return found + list(_other_misfits(evidence, misfits, found))


class _Judge:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._points = evidence, evidence.points
        self._jumps = find_jumps(evidence.points, evidence.rate)
        self._breaks = cache(self._breaks_of)
        self._judged: set[Stretch] = set()
        self._swaps: dict[Pair, list[slice]] = defaultdict(list)
        self._strays: dict[Stretch, float] = {}  # with the metres by which each is off
        self._steps: dict[Stretch, float] = {}  # jumps after which the marker fits as well as before

    def weigh_jumps(self) -> None:
        frames, markers, offsets = self._jumps
        for index, (frame, marker) in enumerate(zip(frames.tolist(), markers.tolist(), strict=True)):
            before, after, size = (
                self._tracklet(frame - 1, marker),
                self._tracklet(frame, marker),
                length(offsets[index]),
            )
            if (other := self._exchanged_with(index)) is None:
                self._weigh_jump(before, after, float(size))
            elif marker < other:
                sides = [
                    overlap(one.span, self._tracklet(at, other).span)
                    for one, at in ((before, frame - 1), (after, frame))
                ]
                gains = [self._gain((marker, other), side) for side in sides]
                is_clear = abs(gains[0] - gains[1]) > SETTINGS.telling_strain
                wrong = np.argmax(gains) if is_clear else np.argmin([side.stop - side.start for side in sides])
                self._swaps[marker, other].append(sides[wrong])

    def weigh_misfit(self, misfit: Stretch) -> None:
        residuals = self._evidence.residuals_mm[:, misfit.column]
        tracklet = self._tracklet(misfit.start + int(residuals[misfit.span].argmax()), misfit.column)
        if tracklet not in self._judged and (typical := np.median(residuals[tracklet.span]) / 1000) > SETTINGS.misfit:
            self._judged.add(tracklet)
            if not self._try_swaps(tracklet) and self._strain(tracklet) > SETTINGS.wrong_strain:
                self._strays[tracklet] = typical

    def problems(self) -> Iterator[Finding]:
        evidence, swapped = self._evidence, np.zeros_like(self._evidence.measured)
        for pair, spans in self._swaps.items():
            for span in self._whole_swaps(pair, spans):
                swapped[span, pair] = True
                apart = known_median(length(np.diff(self._sample(span)[:, pair], axis=1)[:, 0]))
                error = float(np.fmin(apart, SETTINGS.largest))
                frame = _nearest_middle(span, evidence.measured[span][:, pair].sum(1))
                yield evidence.problem("SWAP", pair, span, "swapped", error, "SWAP", frame)
        strays = [one for one in self._strays if not swapped[one.span, one.column].all()]
        pops = chained(
            (one for one in strays if one.length <= SETTINGS.widest_pop), evidence.share_part, evidence.pause
        )
        slips = grouped((one for one in strays if one.length > SETTINGS.widest_pop), evidence.share_part)
        steps = chained((one for one in self._steps if not swapped[one.span, one.column].all()), evidence.share_part, 0)
        for kind, verb, groups in (("POP", "pops", pops), ("SLIP", "slipped", slips), ("POP", "jumps", steps)):
            sizes, share = (
                (self._steps, SETTINGS.skin_share) if groups is steps else (self._strays, SETTINGS.slip_share)
            )
            for group in groups:
                (span, markers), worst = extent(group), max(group, key=sizes.__getitem__)
                text, error = f"{verb} {1000 * sizes[worst]:.0f} mm", share * min(sizes[worst], SETTINGS.largest)
                fix: Fix = "SMOOTH" if groups is steps else "REPLACE"
                yield evidence.problem(kind, markers, span, text, error, fix, (worst.start + worst.stop) // 2)

    def _weigh_jump(self, before: Stretch, after: Stretch, size: float) -> None:
        shorter = min(before, after, key=lambda one: one.length)
        if shorter.length <= SETTINGS.widest_pop:
            if self._is_followed(shorter, size):
                return
            wrong, is_sure = shorter, True
        else:
            strains = self._strain(before), self._strain(after)
            is_clear = abs(strains[0] - strains[1]) > SETTINGS.telling_strain
            wrong = (before, after)[np.argmax(strains)] if is_clear else shorter
            is_sure = (is_clear and max(strains) > SETTINGS.wrong_strain) or (
                self._jumps_back(wrong) and not self._is_followed(wrong, size)
            )
        if not is_sure:
            around = widened(slice(after.start, after.start), self._evidence.pause, slice(before.start, after.stop))
            self._steps[Stretch(around.start, around.stop, after.column)] = size
        elif wrong not in self._judged:
            self._judged.add(wrong)
            if not self._try_swaps(wrong):
                self._strays[wrong] = size

    def _is_followed(self, tracklet: Stretch, jump: float) -> bool:
        """Whether the body and the neighbours went with it, as in a stroke or an impact."""
        residual = np.median(self._evidence.residuals_mm[tracklet.span, tracklet.column]) / 1000
        return bool(max(residual, self._strain(tracklet)) < SETTINGS.unfollowed * jump)

    def _jumps_back(self, tracklet: Stretch) -> bool:
        seen = self._evidence.measured[:, tracklet.column]
        is_inside = tracklet.start > 0 and tracklet.stop < len(seen)
        return bool(
            is_inside
            and tracklet.length < SETTINGS.longest_slip * self._evidence.rate
            and seen[tracklet.start - 1]
            and seen[tracklet.stop]
        )

    def _exchanged_with(self, index: int) -> int | None:
        """The marker that in the same frame jumped to where this one was, while this one jumped to its place."""
        frames, markers, offsets = self._jumps
        same = slice(*np.searchsorted(frames, [frames[index], frames[index] + 1]))
        apart = self._points[frames[index], markers[index]] - self._points[frames[index], markers[same]]
        errors = length(offsets[same] + offsets[index]) + length(apart - offsets[index])
        return int(markers[same][errors.argmin()]) if errors.min() < length(offsets[index]) / 2 else None

    def _try_swaps(self, tracklet: Stretch) -> bool:
        marker, sample = tracklet.column, self._sample(tracklet.span)
        strains = known_median(
            self._evidence.rigidity.strain(np.arange(sample.shape[1]), sample[:, [marker]], sample).T
        )
        for other in np.argsort(strains)[: SETTINGS.swap_tries].tolist():
            if other != marker and strains[other] < min(strains[marker] / 2, SETTINGS.wrong_strain):
                pair, middle = (min(marker, other), max(marker, other)), (tracklet.start + tracklet.stop) // 2
                span = overlap(tracklet.span, self._tracklet(middle, other).span)
                if self._gain(pair, span) > max(
                    SETTINGS.wrong_strain, self._evidence.rigidity.total_strain(list(pair), sample) / 2
                ):
                    self._swaps[pair].append(span)
                    return True
        return False

    def _whole_swaps(self, pair: Pair, spans: list[slice]) -> list[slice]:
        """Gaps cut a swap into several tracklets, of which only some may have been suspected."""
        swapped = np.zeros(len(self._points), bool)
        for span in spans:
            if not swapped[span].all():
                swapped[self._swap_end(pair, span.start, -1) : self._swap_end(pair, span.stop, 1)] = True
        return [slice(*ends) for ends in runs(swapped)]

    def _swap_end(self, pair: Pair, end: int, direction: int) -> int:
        edge = end
        while 0 <= (frame := edge + min(direction, 0)) < len(self._points):
            span = overlap(*(self._tracklet(frame, marker).span for marker in pair))
            edge = span.stop if direction > 0 else span.start
            if self._evidence.measured[frame, pair].any():
                if self._gain(pair, span) <= SETTINGS.telling_strain:
                    break
                end = edge
        return end

    def _gain(self, pair: Pair, span: slice) -> float:
        """The strain that exchanging the pair's labels would take away."""
        sample, rigidity = self._sample(span), self._evidence.rigidity
        as_it_is = rigidity.total_strain(list(pair), sample)
        sample[:, pair] = sample[:, pair[::-1]]
        return as_it_is - rigidity.total_strain(list(pair), sample)

    def _strain(self, tracklet: Stretch) -> float:
        return self._evidence.rigidity.total_strain([tracklet.column], self._sample(tracklet.span))

    def _sample(self, span: slice) -> Array:
        return self._points[span.start + spread_evenly(span.stop - span.start, SETTINGS.judged_from)]

    def _tracklet(self, frame: int, marker: int) -> Stretch:
        """Or the gap, if the marker is unseen in that frame."""
        breaks = self._breaks(marker)
        index = int(np.searchsorted(breaks, frame, "right"))
        return Stretch(int(breaks[index - 1]), int(breaks[index]), marker)

    def _breaks_of(self, marker: int) -> Array:
        seen = self._evidence.measured[:, marker]
        gaps = np.flatnonzero(seen[1:] != seen[:-1]) + 1
        return np.unique(np.r_[0, gaps, self._jumps.frames[self._jumps.markers == marker], len(seen)])


def _other_misfits(evidence: Evidence, misfits: list[Stretch], causes: list[Finding]) -> Iterator[Finding]:
    """Without those that lie within a wrong point's frames, on the same body: it has pulled the solve."""
    explained = {owner: np.zeros(len(evidence.points), bool) for owner in evidence.owners}
    for cause in (one for one in causes if one.fix != "SMOOTH"):
        for name in cause.markers:
            owner = evidence.owners[evidence.names.index(name)]
            explained[owner][widened(cause.span, 2 * evidence.pause, evidence.session.span)] = True
    others = (one for one in misfits if not explained[evidence.owners[one.column]][one.span].all())
    for group in grouped(others, evidence.share_part):
        span, markers = extent(group)
        worst = evidence.residuals_mm[span][:, markers].max(1)
        error, frame = SETTINGS.skin_share * min(worst.mean() / 1000, SETTINGS.largest), span.start + worst.argmax()
        text = f"{worst.max()}{'+' * int(worst.max() == LARGEST_RESIDUAL)} mm off"
        yield evidence.problem("MISFIT", markers, span, text, error, "REPLACE", frame)


def _nearest_middle(span: slice, scores: Array) -> int:
    """Of the frames with the highest score."""
    best = np.flatnonzero(scores == scores.max())
    return span.start + int(best[len(best) // 2])
