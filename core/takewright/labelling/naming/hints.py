"""The labels that the user pins, and the tracklets that they fall on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, take_rows
from takewright.errors import TakewrightError
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.names import split_name
from takewright.takes import LabelledTake, MarkerCloud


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


@dataclass(frozen=True)
class Pinned:
    """A pin, in terms of tracklets."""

    name: str | None
    tracklets: Array
    continued: Array  # those that ran on from these until they were cut at the pin

    def as_seen_by(self, actor: str) -> "Pinned":
        """To one actor, another's marker is no marker."""
        owner, marker = split_name(self.name or "")
        return replace(self, name=marker if self.name is not None and owner == actor else None)

    def among(self, kept: Array) -> "Pinned":
        renumbered = np.cumsum(kept) - 1
        return Pinned(self.name, *(renumbered[ids[kept[ids]]] for ids in (self.tracklets, self.continued)))


def pinned_tracklets(pins: Sequence[Pin], table: Array, tracklets: Tracklets, uncut: Tracklets) -> list[Pinned]:
    packed = take_rows(table, tracklets.points.columns, -1) if pins else table
    firsts = (tracklets.starts, tracklets.index_at(np.arange(len(tracklets)), tracklets.starts))
    pinned = []
    for index, pin in enumerate(pins):
        own, wholes = packed[firsts] == index, uncut.ids[firsts]
        pinned.append(Pinned(pin.name, np.flatnonzero(own), np.flatnonzero(np.isin(wholes, wholes[own]) & ~own)))
    return pinned


def pin_table(cloud: MarkerCloud, pins: Sequence[Pin]) -> Array:
    """(frames, columns): the index of the pin on each point, or -1."""
    table: Array = np.full(cloud.seen.shape, -1, np.int32)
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


def with_pins(take: LabelledTake, pins: Sequence[Pin]) -> LabelledTake:
    """The take, changed in place so that every pin holds with full confidence."""
    for pin in pins:
        if pin.name is not None and pin.name not in take.names:
            raise TakewrightError(f"cannot pin {pin.name!r}: the actors are {', '.join(map(repr, take.actors))}")
        columns, confidence = take.columns[pin.frames], take.confidence[pin.frames]
        confidence[columns == pin.column], columns[columns == pin.column] = 0, -1
        if pin.name is not None:
            at = take.cloud.seen[pin.frames, pin.column], take.names.index(pin.name)
            columns[at], confidence[at] = pin.column, 1
    return take


def cut_where_changed(tracklets: Tracklets, values: Array) -> Tracklets:
    """Break every link between points whose `values` (frames, columns of the cloud) differ."""
    packed = take_rows(values, tracklets.points.columns, -1)
    same = take_rows(np.roll(packed, -1, axis=0), tracklets.ahead, -1) == packed
    return Tracklets.from_links(tracklets.points, np.where(same, tracklets.ahead, -1))
