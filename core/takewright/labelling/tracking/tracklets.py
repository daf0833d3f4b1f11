"""Unbroken runs of linked points, and the samples by which each is judged."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from takewright.arrays import Array, take_rows
from takewright.labelling.tracking.linking import inverted
from takewright.labelling.tracking.points import Points, pack


@dataclass(frozen=True)
class Tracklets:
    points: Points
    ahead: Array  # (frames, width) each point's index in the next frame, or -1
    ids: Array  # (frames, width) each point's tracklet; -1 in the padding
    starts: Array  # (K,) first frame, in rising order
    lengths: Array  # (K,)

    @classmethod
    def from_links(cls, points: Points, ahead: Array) -> "Tracklets":
        frames, width = ahead.shape
        behind = np.roll(inverted(ahead), 1, axis=0)
        first = points.seen & (behind < 0)
        own = np.arange(frames * width).reshape(frames, width)
        origin = np.where(behind < 0, own, behind + own[:, :1] - width).ravel()
        while not np.array_equal(further := origin[origin], origin):  # each pass doubles the way back
            origin = further
        ids = np.where(points.seen, (np.cumsum(first) - 1)[origin].reshape(frames, width), -1).astype(np.int32)
        return cls(points, ahead, ids, np.nonzero(first)[0], np.bincount(ids[points.seen]))

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def stops(self) -> Array:
        return self.starts + self.lengths

    @property
    def middles(self) -> Array:
        return self.starts + self.lengths // 2

    @cached_property
    def _members(self) -> Array:
        frames, indices = np.nonzero(self.points.seen)
        ids = self.ids[frames, indices]
        members = np.empty(len(ids), np.int32)
        members[self._firsts[ids] + frames - self.starts[ids]] = indices
        return members

    @cached_property
    def _firsts(self) -> Array:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def first_columns(self) -> Array:
        """(K,) the cloud's column in which each tracklet starts."""
        return self.points.columns[self.starts, self._members[self._firsts]]

    def index_at(self, tracklets: Array, frames: Array) -> Array:
        """Where in those frames the tracklets' points are."""
        return self._members[self._firsts[tracklets] + frames - self.starts[tracklets]]

    def position(self, tracklets: Array, frames: Array) -> Array:
        return self.points.xyz[frames, self.index_at(tracklets, frames)]

    def samples(self, tracklets: Array, spacing: float, most: int = 12) -> tuple[Array, Array]:
        """Tracklets and frames of points about `spacing` seconds apart, but three to `most` for each."""
        lengths = self.lengths[tracklets]
        counts = np.clip(
            np.ceil(lengths / (spacing * self.points.rate)).astype(int), np.minimum(3, lengths), lengths.clip(max=most)
        )
        owners = np.repeat(np.arange(len(tracklets)), counts)
        along = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners] + 0.5) / counts[owners]
        return tracklets[owners], self.starts[tracklets[owners]] + (along * lengths[owners]).astype(int)

    def meeting_frames(self, tracklets: Array, given: Array) -> Array:
        """The frames `given`, and as few more as it takes for each of the tracklets to appear in one."""
        starts, stops = self.starts[tracklets], self.stops[tracklets]
        missed = np.searchsorted(given, starts) == np.searchsorted(given, stops)
        added = [-1]
        for stop, start in sorted(zip(stops[missed].tolist(), starts[missed].tolist(), strict=True)):
            if start > added[-1]:
                added.append(stop - 1)
        return np.union1d(given, added[1:]).astype(int)

    def only(self, kept: Array) -> "Tracklets":
        """The tracklets of the mask `kept`, in the same order, with the other points left out."""
        return self.without(~kept[self.ids])

    def without(self, dropped: Array) -> "Tracklets":
        """Without the points of the mask `dropped` (frames, width)."""
        mask = self.points.seen & ~dropped
        packed, renumbered = pack(mask), np.where(mask, np.cumsum(mask, axis=1, dtype=np.int32) - 1, -1)
        points = Points(
            take_rows(self.points.xyz, packed), take_rows(self.points.columns, packed, -1), self.points.rate
        )
        ahead = take_rows(np.roll(renumbered, -1, axis=0), take_rows(self.ahead, packed, -1), -1)
        return Tracklets.from_links(points, ahead)


def averaging(groups: Array, count: int, weights: Array | None = None) -> sparse.csr_array:
    """The matrix that averages rows by their group. Rows of group -1 are left out."""
    rows = np.flatnonzero(groups >= 0)
    share = np.ones(len(rows)) if weights is None else weights[rows]
    share = share / (np.bincount(groups[rows], share, count)[groups[rows]] + 1e-12)
    return sparse.csr_array((share.astype(np.float32), (groups[rows], rows)), shape=(count, len(groups)))
