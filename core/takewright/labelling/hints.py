"""What is known before labelling starts: the names that a take came with, and the labels that the user pins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, runs
from takewright.errors import TakewrightError
from takewright.labelling.points import Points, take_rows
from takewright.labelling.tracklets import Tracklets
from takewright.takes import MarkerCloud, Mend


@dataclass(frozen=True)
class Pin:
    """The points of one column of the cloud, from frame `start` up to but not including `stop`, are marker `name`.

    `name` is as in `LabelledTake.names`, or None for points that are no marker. Without `stop`, one frame is pinned.
    """

    name: str | None
    column: int
    start: int
    stop: int | None = None

    @property
    def frames(self) -> slice:
        return slice(self.start, self.start + 1 if self.stop is None else self.stop)


def pin_table(cloud: MarkerCloud, pins: Sequence[Pin]) -> Array:
    """(frames, columns): the index of the pin on each point, or -1."""
    table = np.full(cloud.seen.shape, -1, np.int32)
    for index, pin in enumerate(pins):
        if not (0 <= pin.column < table.shape[1] and 0 <= pin.start < pin.frames.stop <= len(table)):
            raise TakewrightError(f"{pin} lies outside the take's {len(table)} frames and {table.shape[1]} columns")
        seen, pinned = cloud.seen[pin.frames, pin.column], table[pin.frames]
        if not seen.any():
            raise TakewrightError(f"{pin} holds no point")
        rivals = {other for other in pinned[:, pin.column].tolist() if other >= 0 and pins[other].name != pin.name}
        elsewhere = np.unique(np.delete(pinned[seen], pin.column, axis=1))
        rivals |= {other for other in elsewhere if other >= 0 and pin.name and pins[other].name == pin.name}
        if rivals:
            raise TakewrightError(f"{pin} contradicts {pins[min(rivals)]}")
        pinned[seen, pin.column] = index
    return table


def cut_where_changed(tracklets: Tracklets, values: Array) -> Tracklets:
    """Break every link between points whose `values` (frames, columns of the cloud) differ."""
    packed = take_rows(values, tracklets.points.columns, -1)
    same = take_rows(np.roll(packed, -1, axis=0), tracklets.ahead, -1) == packed
    return Tracklets.from_links(tracklets.points, np.where(same, tracklets.ahead, -1))


def column_shares(tracklets: Tracklets, columns: Sequence[Sequence[int]]) -> Array:
    """(K, len(columns)): how much of each tracklet lies in each group of the cloud's columns."""
    points: Points = tracklets.points
    group = np.full(max(points.columns.max(), *(max(one, default=0) for one in columns)) + 1, len(columns))
    for index, members in enumerate(columns):
        group[list(members)] = index
    cells = tracklets.ids[points.seen].astype(int) * (len(columns) + 1) + group[points.columns[points.seen]]
    counts = np.bincount(cells, minlength=len(tracklets) * (len(columns) + 1)).reshape(len(tracklets), -1)
    return counts[:, :-1] / tracklets.lengths[:, None]


def find_mends(given: dict[int, str], names: Sequence[str], columns: Array) -> tuple[Mend, ...]:
    """Where the columns that came with a name, `given`, ended up under another."""
    mends = []
    for marker, name in enumerate(names):
        frames = np.flatnonzero(columns[:, marker] >= 0)
        sources = columns[frames, marker]
        for column in np.unique(sources).tolist():
            if given.get(column, name) != name:
                mends += [
                    Mend(given[column], name, int(frames[a]), int(frames[b - 1]) + 1)
                    for a, b in runs(sources == column)
                ]
    return tuple(sorted(mends, key=lambda mend: mend.start))
