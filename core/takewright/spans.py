"""Arithmetic on ranges of frames, which are slices with both ends given."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from takewright.arrays import Array
from takewright.findings import Finding


class Stretch(NamedTuple):
    """A run of frames in one column of an array, such as a marker's."""

    start: int
    stop: int
    column: int

    @property
    def span(self) -> slice:
        return slice(self.start, self.stop)

    @property
    def length(self) -> int:
        return self.stop - self.start


def find_edges(mask: Array, pause: int = 0) -> tuple[Array, Array, Array]:
    """The starts, stops and columns of the runs in a mask (frames, columns), joined over breaks of up to `pause`."""
    changes = np.diff(mask, axis=0, prepend=False, append=False)
    frames, columns = np.divmod(np.flatnonzero(changes), mask.shape[1])
    by_column = np.argsort(columns, kind="stable")
    starts, stops = frames[by_column].reshape(-1, 2).T
    columns = columns[by_column][::2]

    is_apart = (columns[1:] != columns[:-1]) | (starts[1:] - stops[:-1] > pause)
    is_first = np.r_[True, is_apart][: len(starts)]
    is_last = np.r_[is_apart, True][: len(starts)]
    return starts[is_first], stops[is_last], columns[is_first]


def find_stretches(mask: Array, pause: int = 0) -> list[Stretch]:
    return [Stretch(*row) for row in np.column_stack(find_edges(mask, pause)).tolist()]


def with_whole_runs(span: slice, mask: Array, limits: slice) -> slice:
    """The span, with each run of a mask (frames, columns) that reaches into it, as far as the `limits`.

    A column that is set all through them does not count.
    """
    starts, stops, _ = find_edges(mask[limits])
    inner = within(span, limits)
    is_met = (starts < inner.stop) & (stops > inner.start) & (stops - starts < count_frames(limits))
    start, stop = starts[is_met].min(initial=inner.start), stops[is_met].max(initial=inner.stop)
    return slice(limits.start + int(start), limits.start + int(stop))


def overlap(one: slice, other: slice) -> slice:
    start = max(one.start, other.start)
    return slice(start, max(start, min(one.stop, other.stop)))


def widened(span: slice, frames: int, limits: slice) -> slice:
    return overlap(slice(span.start - frames, span.stop + frames), limits)


def within(span: slice, outer: slice) -> slice:
    """The same frames, counted from the start of `outer`."""
    return slice(span.start - outer.start, span.stop - outer.start)


def count_frames(span: slice) -> int:
    return int(span.stop - span.start)


def is_empty(span: slice) -> bool:
    return span.stop <= span.start


def covering(mask: Array, start: int = 0) -> slice:
    """From the first to the last frame in which anything is True. The mask's first row is frame `start`."""
    frames = np.flatnonzero(mask.reshape(len(mask), -1).any(1))
    return slice(start + int(frames[0]), start + int(frames[-1]) + 1) if len(frames) else slice(start, start)


def shifted(findings: tuple[Finding, ...], frames: int) -> tuple[Finding, ...]:
    """The findings of an excerpt that starts at `frames`, with the whole take's frames."""
    return tuple(one.shifted(frames) for one in findings) if frames else findings


def cut_findings(findings: tuple[Finding, ...], span: slice) -> tuple[Finding, ...]:
    """Those that concern the frames `span`, each within those frames."""
    kept = []
    for finding in findings:
        if finding.start is None:
            kept.append(finding)
        elif not is_empty(part := overlap(finding.span, span)):
            frame = finding.frame if finding.frame in range(part.start, part.stop) else None
            kept.append(replace(finding, start=part.start, stop=part.stop, frame=frame))
    return tuple(kept)
