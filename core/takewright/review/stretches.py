"""Groups the runs of frames that belong together."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from takewright.review.settings import REVIEW
from takewright.spans import Stretch

Relation: TypeAlias = Callable[[int, int], bool]  # between two columns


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
