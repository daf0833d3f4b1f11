"""Runs of marked frames, and grouping those that belong together."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from takewright.arrays import Array
from takewright.review.settings import SETTINGS


class Stretch(NamedTuple):
    start: int
    stop: int
    column: int

    @property
    def span(self) -> slice:
        return slice(self.start, self.stop)

    @property
    def length(self) -> int:
        return self.stop - self.start


def edges_of(mask: Array, pause: int = 0) -> tuple[Array, Array, Array]:
    """The starts, stops and columns of the runs in a mask (frames, columns), joined over breaks of up to `pause`."""
    frames, columns = np.divmod(np.flatnonzero(np.diff(mask, axis=0, prepend=False, append=False)), mask.shape[1])
    order = np.argsort(columns, kind="stable")
    starts, stops, columns = frames[order][::2], frames[order][1::2], columns[order][::2]
    apart = (columns[1:] != columns[:-1]) | (starts[1:] - stops[:-1] > pause)
    first, last = np.r_[True, apart][: len(starts)], np.r_[apart, True][: len(starts)]
    return starts[first], stops[last], columns[first]


def stretches(mask: Array, pause: int = 0) -> list[Stretch]:
    return [Stretch(*row) for row in np.column_stack(edges_of(mask, pause)).tolist()]


def grouped(found: Iterable[Stretch], are_related: Callable[[int, int], bool]) -> list[list[Stretch]]:
    """Stretches of related columns that cover much the same frames."""
    groups: list[list[Stretch]] = []
    running: list[list[Stretch]] = []
    for one in sorted(found):
        running = [group for group in running if group[0].stop > one.start]
        for group in running:
            first = group[0]
            shared, joint = min(first.stop, one.stop) - one.start, max(first.stop, one.stop) - first.start
            if shared >= SETTINGS.together * joint and are_related(first.column, one.column):
                group.append(one)
                break
        else:
            groups.append([one])
            running.append(groups[-1])
    return groups


def chained(found: Iterable[Stretch], are_related: Callable[[int, int], bool], pause: int) -> list[list[Stretch]]:
    """Stretches of related columns that follow one another within `pause` frames."""
    chains: list[list[Stretch]] = []
    running: list[list[Stretch]] = []
    for one in sorted(found):
        running = [chain for chain in running if chain[-1].stop + pause >= one.start]
        if chain := next((chain for chain in running if are_related(chain[0].column, one.column)), None):
            chain.append(one)
        else:
            chains.append([one])
            running.append(chains[-1])
    return chains


def extent(group: Sequence[Stretch]) -> tuple[slice, list[int]]:
    """The frames and the columns of a group."""
    span = slice(min(one.start for one in group), max(one.stop for one in group))
    return span, sorted({one.column for one in group})
