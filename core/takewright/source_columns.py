"""Where the columns of a marker file lie in a cloud.

Capture software may give each unlabelled tracklet a column of its own, so that the table grows with the square of the
take's length. Such columns take turns in the columns of a cloud, which then grows only with the samples that were seen.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from takewright.arrays import Array, take_rows
from takewright.names import is_anonymous

LEAST_SAVING = 1_000_000  # frames times columns; for less, a file's columns stay as they are


@dataclass(frozen=True, eq=False)
class SourceColumns:
    """A file's columns in their order. In each frame, a column of the cloud belongs to exactly one of them."""

    names: tuple[str, ...]
    columns: Array  # (names,) the cloud's column that holds each, or -1 for an empty one that was left out
    starts: Array  # (names,) the first frame of its turn there
    stops: Array  # (names,) the frame after the last

    @classmethod
    def one_to_one(cls, names: Sequence[str], frames: int) -> "SourceColumns":
        count = len(names)
        return cls(tuple(names), np.arange(count), np.zeros(count, int), np.full(count, frames))

    @classmethod
    def from_turns(cls, names: Sequence[str], columns: Array, starts: Array, frames: int) -> "SourceColumns":
        """A turn lasts until the next one in its column starts, and a column's first turn starts with the take."""
        order = np.lexsort((starts, columns))
        is_first = np.diff(columns[order], prepend=-2) != 0
        starts = starts.clip(0, frames)
        starts[order[is_first]] = 0
        stops = np.empty_like(starts)
        stops[order] = np.roll(np.where(is_first, frames, starts[order]), -1)
        return cls(tuple(names), columns, starts, stops)

    @classmethod
    def share(cls, names: Sequence[str], starts: Array, stops: Array, frames: int) -> "SourceColumns | None":
        """Lets anonymous columns share, if they last under half of the take. None if that saves little.

        Each column is seen only from its start up to its stop. The others keep their order, and come first.
        """
        is_short = 2 * (stops - starts) < frames
        is_short[is_short] = [is_anonymous(names[source]) for source in np.flatnonzero(is_short).tolist()]
        columns = np.where(is_short, -1, np.cumsum(~is_short) - 1)
        width = int((~is_short).sum())
        tracklets = np.flatnonzero(is_short & (starts < stops))
        last_stops: list[tuple[int, int]] = []  # a heap, with each shared column
        for source in tracklets[np.argsort(starts[tracklets], kind="stable")]:
            # An empty frame stays between two turns, so that nothing links the one point to the other.
            if last_stops and last_stops[0][0] < starts[source]:
                _, column = heapq.heappop(last_stops)
            else:
                column = width
                width += 1
            heapq.heappush(last_stops, (stops[source], column))
            columns[source] = column
        if frames * (len(names) - width) < LEAST_SAVING:
            return None
        return cls.from_turns(names, columns, starts, frames)

    @property
    def frames(self) -> int:
        return int(self.stops.max(initial=0))

    @cached_property
    def is_shared(self) -> Array:
        """(names,) whether each takes turns with another."""
        return (self.columns >= 0) & (np.bincount(self.columns + 1)[self.columns + 1] > 1)

    @cached_property
    def cloud_names(self) -> tuple[str, ...]:
        """Of the cloud's columns. One that is not shared keeps its name."""
        names = {}
        for name, column, is_shared in zip(self.names, self.columns.tolist(), self.is_shared, strict=True):
            names[column] = f"*Shared {column}" if is_shared else name
        return tuple(names[column] for column in range(self.columns.max(initial=-1) + 1))

    def turns(self) -> Iterator[tuple[str, int, slice]]:
        """Each name, with its column of the cloud and its frames there."""
        spans = map(slice, self.starts.tolist(), self.stops.tolist())
        return zip(self.names, self.columns.tolist(), spans, strict=True)

    def at(self, frames: Array | int, columns: Array) -> Array:
        """Which of the file's columns these samples of the cloud came from."""
        order, keys = self._sorted_turns
        if len(self.names) == len(self.cloud_names):
            return order[columns]
        return order[np.searchsorted(keys, _sort_key(columns, frames), "right") - 1]

    @cached_property
    def _sorted_turns(self) -> tuple[Array, Array]:
        order = np.lexsort((self.stops, self.starts, self.columns))
        return order, _sort_key(self.columns, self.starts)[order]

    def spread(self, values: Array, start: int = 0, blank: ArrayLike = np.nan) -> Array:
        """From the cloud's columns to the file's, for `values` (frames, columns, ...) of the frames from `start` on."""
        frames = start + np.arange(len(values))[:, None]
        return take_rows(values, np.where((self.starts <= frames) & (frames < self.stops), self.columns, -1), blank)

    def followed_by(self, names: tuple[str, ...]) -> "SourceColumns":
        """With further columns, which are not shared."""
        added = self.one_to_one(names, self.frames)
        columns = np.r_[self.columns, len(self.cloud_names) + added.columns]
        starts, stops = np.r_[self.starts, added.starts], np.r_[self.stops, added.stops]
        return SourceColumns(self.names + names, columns, starts, stops)

    def of_frames(self, frames: Array) -> "SourceColumns":
        """For a take that is made of these frames, which do not go back."""
        return replace(self, starts=np.searchsorted(frames, self.starts), stops=np.searchsorted(frames, self.stops))


class Piece(NamedTuple):
    """The part of a column from its first sample to its last."""

    start: int
    values: Array  # (frames, ...)

    @classmethod
    def of(cls, values: Array, seen: Array, start: int = 0) -> "Piece":
        """From a column, or from its frames that begin at `start`."""
        rows = np.flatnonzero(seen)
        first, stop = (int(rows[0]), int(rows[-1]) + 1) if len(rows) else (0, 0)
        return cls(start + first, values[first:stop].copy())


def lay_out(
    names: Sequence[str], pieces: Sequence[Piece], frames: int, blank: Array
) -> tuple[Array, tuple[str, ...], SourceColumns | None]:
    """The pieces as one array (frames, columns, ...), the names of its columns, and the table if some are shared."""
    starts = np.array([piece.start for piece in pieces], int)
    stops = starts + np.array([len(piece.values) for piece in pieces], int)
    shared = SourceColumns.share(names, starts, stops, frames)
    table = shared or SourceColumns.one_to_one(names, frames)
    values = np.full((len(table.cloud_names), frames, *blank.shape), blank)
    for piece, column, stop in zip(pieces, table.columns, stops, strict=True):
        values[column, piece.start : stop] = piece.values
    return values.swapaxes(0, 1), table.cloud_names, shared


def _sort_key(columns: Array, frames: Array | int) -> Array:
    return columns.astype(np.int64) * 2**32 + frames
