"""Faults of the recording itself, which no marker shows alone: a whole body that freezes, or jumps."""

from collections.abc import Iterator

import numpy as np

from takewright.arrays import Array, length, runs, take_rows
from takewright.findings import Finding, Grade
from takewright.markers.faults import MISFIT
from takewright.markers.settings import FAULTS
from takewright.maths.series import frames_in
from takewright.maths.statistics import known_median
from takewright.review.evidence import MarkerEvidence
from takewright.review.settings import REVIEW
from takewright.runtime.threads import by_pieces
from takewright.spans import count_frames
from takewright.takes import LabelledTake

_LEAST_MARKERS = 3  # that show where a body is
_REACH = 3  # steps on each side, which show how fast it was going
_GRAVITY = 9.81  # m/s^2, which bounds how far an unseen body can stray


def find_capture_faults(evidence: MarkerEvidence) -> Iterator[Finding]:
    """From the points as they were captured, since smoothing would hide a freeze."""
    for actor in evidence.take.actors:
        own = evidence.markers_of(actor)
        seen = evidence.take.columns[:, own] >= 0
        frames = np.flatnonzero(np.count_nonzero(seen, axis=1) >= _LEAST_MARKERS)
        if len(frames) < 2:
            continue
        steps, is_still = _measure_steps(evidence.take, frames, own)
        markers = own[seen.any(0)].tolist()

        thaws = set()
        for first, last in _find_freezes(steps, is_still, evidence.rate):
            thaws.add(last)
            span = slice(frames[first], frames[last] + 1)
            text = f"frozen for {(frames[last] - frames[first]) / evidence.rate:.2f} s"
            grade: Grade = "bad" if 2 * count_frames(span) > len(seen) else "check"
            yield evidence.describe("frozen", text, markers, span, error=REVIEW.worst_error, grade=grade)
        for index in _find_body_jumps(steps, np.diff(frames), evidence.rate):
            if index not in thaws:
                span = slice(frames[index], frames[index + 1] + 1)
                size = steps[index]
                text = f"whole body jumps {100 * size:.0f} cm"
                yield evidence.describe("jump", text, markers, span, error=size, grade="check", size=size)


def _measure_steps(take: LabelledTake, frames: Array, markers: Array) -> list[Array]:
    """From each of the frames to the next: the usual marker's step in metres, and whether nearly none moves at all."""

    def measure(span: slice) -> tuple[Array, Array]:
        rows = frames[span.start : span.stop + 1]
        paths = take_rows(take.cloud.points.take(rows, axis=0), take.columns[rows].take(markers, axis=1))
        steps = length(np.diff(paths, axis=0).astype(np.float32))
        moving = np.count_nonzero(steps > 0, axis=1)
        still = np.count_nonzero(steps == 0, axis=1)
        return known_median(steps, _LEAST_MARKERS), (still >= _LEAST_MARKERS) & (moving < _LEAST_MARKERS)

    return by_pieces(measure, len(frames) - 1)


def _find_freezes(steps: Array, is_still: Array, rate: float) -> Iterator[tuple[int, int]]:
    """Real markers are never quite still. Made-up ones can be, but they come to rest and set off gently."""
    for start, stop in runs(is_still):
        steps_beside = np.r_[steps[max(start - 1, 0) : start], steps[stop : stop + 1]]
        is_abrupt = (steps_beside > FAULTS.telling_strain).any()
        if is_abrupt and stop - start >= frames_in(REVIEW.noticed_after, rate):
            yield start, stop


def _find_body_jumps(steps: Array, frames_apart: Array, rate: float) -> list[int]:
    """The steps that are far longer than those around them allow."""
    suspects = np.flatnonzero(steps > MISFIT)
    around = suspects[:, None] + np.r_[-_REACH:0, 1 : _REACH + 1]
    speeds = np.pad(steps / frames_apart, _REACH, constant_values=np.nan)  # metres a frame
    usual_steps = known_median(speeds[around + _REACH]) * frames_apart[suspects]
    seconds = frames_apart[suspects] / rate
    limits = MISFIT + REVIEW.jump_steps * usual_steps + _GRAVITY * seconds**2
    return suspects[steps[suspects] > limits].tolist()
