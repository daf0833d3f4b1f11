"""Runs of marked frames, and grouping those that belong together."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np

from takewright.arrays import Array
from takewright.review.settings import REVIEW
from takewright.spans import Stretch

Relation: TypeAlias = Callable[[int, int], bool]  # between two columns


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


def group_simultaneous(stretches: Iterable[Stretch], are_related: Relation) -> list[list[Stretch]]:
    """Groups the stretches of related columns that cover much the same frames."""
    groups: list[list[Stretch]] = []
    running: list[list[Stretch]] = []
    for stretch in sorted(stretches):
        running = [group for group in running if group[0].stop > stretch.start]
        for group in running:
            first = group[0]
            shared = min(first.stop, stretch.stop) - stretch.start
            joint = max(first.stop, stretch.stop) - first.start
            if shared >= REVIEW.together * joint and are_related(first.column, stretch.column):
                group.append(stretch)
                break
        else:
            groups.append([stretch])
            running.append(groups[-1])
    return groups


def group_successive(stretches: Iterable[Stretch], are_related: Relation, pause: int) -> list[list[Stretch]]:
    """Groups the stretches of related columns that follow one another within `pause` frames."""
    groups: list[list[Stretch]] = []
    running: list[list[Stretch]] = []
    for stretch in sorted(stretches):
        running = [group for group in running if group[-1].stop + pause >= stretch.start]
        for group in running:
            if are_related(group[0].column, stretch.column):
                group.append(stretch)
                break
        else:
            groups.append([stretch])
            running.append(groups[-1])
    return groups


def extent_of(group: Sequence[Stretch]) -> tuple[slice, list[int]]:
    """The frames and the columns of a group."""
    start = min(stretch.start for stretch in group)
    stop = max(stretch.stop for stretch in group)
    return slice(start, stop), sorted({stretch.column for stretch in group})
