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
class PinnedTracklets:
    """A pin, in terms of tracklets."""

    name: str | None
    tracklets: Array
    continued: Array  # those that ran on from these until they were cut at the pin

    def as_seen_by(self, actor: str) -> "PinnedTracklets":
        """To one actor, another's marker is no marker."""
        owner, marker = split_name(self.name or "")
        return replace(self, name=marker if self.name is not None and owner == actor else None)

    def among(self, kept: Array) -> "PinnedTracklets":
        """The pin for `tracklets.only(kept)`."""
        new_ids = np.cumsum(kept) - 1
        tracklets = self.tracklets[kept[self.tracklets]]
        continued = self.continued[kept[self.continued]]
        return PinnedTracklets(self.name, new_ids[tracklets], new_ids[continued])


def tabulate_pins(cloud: MarkerCloud, pins: Sequence[Pin]) -> Array:
    """(frames, columns): the index of the pin on each point, or -1. Impossible pins are refused."""
    table: Array = np.full(cloud.seen.shape, -1, np.int32)
    frame_count, column_count = table.shape
    for index, pin in enumerate(pins):
        if not (0 <= pin.column < column_count and 0 <= pin.start < pin.frames.stop <= frame_count):
            raise TakewrightError(f"{pin} lies outside the take's {frame_count} frames and {column_count} columns")
        seen = cloud.seen[pin.frames, pin.column]
        if not seen.any():
            raise TakewrightError(f"{pin} holds no point")
        rows = table[pin.frames]
        on_same_points = set(rows[:, pin.column].tolist()) - {-1}
        on_other_points = set(np.unique(np.delete(rows[seen], pin.column, axis=1)).tolist()) - {-1}
        rivals = {other for other in on_same_points if pins[other].name != pin.name}
        rivals |= {other for other in on_other_points if pin.name and pins[other].name == pin.name}
        if rivals:
            raise TakewrightError(f"{pin} contradicts {pins[min(rivals)]}")
        rows[seen, pin.column] = index
    return table


def find_pinned_tracklets(
    pins: Sequence[Pin], table: Array, tracklets: Tracklets, uncut: Tracklets
) -> list[PinnedTracklets]:
    """`table` is from `tabulate_pins`. `tracklets` are cut where a pin begins or ends, and `uncut` are not."""
    if not pins:
        return []
    first_points = tracklets.starts, tracklets.index_at(np.arange(len(tracklets)), tracklets.starts)
    pin_of = take_rows(table, tracklets.points.columns, -1)[first_points]
    whole_of = uncut.ids[first_points]
    pinned = []
    for index, pin in enumerate(pins):
        is_pinned = pin_of == index
        is_continued = np.isin(whole_of, whole_of[is_pinned]) & ~is_pinned
        pinned.append(PinnedTracklets(pin.name, np.flatnonzero(is_pinned), np.flatnonzero(is_continued)))
    return pinned


def with_pins(take: LabelledTake, pins: Sequence[Pin]) -> LabelledTake:
    """The take, changed in place so that every pin holds with full confidence."""
    for pin in pins:
        if pin.name is not None and pin.name not in take.names:
            raise TakewrightError(f"cannot pin {pin.name!r}: the actors are {', '.join(map(repr, take.actors))}")
        columns, confidence = take.columns[pin.frames], take.confidence[pin.frames]
        had_point = columns == pin.column
        columns[had_point] = -1
        confidence[had_point] = 0
        if pin.name is not None:
            cells = take.cloud.seen[pin.frames, pin.column], take.names.index(pin.name)
            columns[cells] = pin.column
            confidence[cells] = 1
    return take
