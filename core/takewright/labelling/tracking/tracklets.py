"""Tracklets, which are unbroken runs of linked points, and which of them carry on which across a gap."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from takewright.arrays import Array, length, take_rows
from takewright.labelling.settings import SHARED, TRACKING
from takewright.labelling.tracking.linking import invert_links
from takewright.labelling.tracking.points import Points, count_within, pack
from takewright.maths.series import frames_in
from takewright.runtime.threads import in_parallel, spans


@dataclass(frozen=True)
class Tracklets:
    """The K tracklets of a take. Every seen point is in exactly one."""

    points: Points
    ahead: Array  # (frames, width) each point's index in the next frame, or -1
    ids: Array  # (frames, width) each point's tracklet; -1 in the padding
    starts: Array  # (K,) first frame, in rising order
    lengths: Array  # (K,) frames

    @classmethod
    def from_links(cls, points: Points, ahead: Array) -> "Tracklets":
        # In most frames every point just carries on from the same index, so only the others need to be traced.
        seen = points.seen
        straight_ahead = np.where(seen, np.arange(ahead.shape[1], dtype=ahead.dtype), -1)
        is_carried = (ahead == straight_ahead)[:-1] & (seen[:-1] == seen[1:])
        frames = np.flatnonzero(np.r_[True, ~is_carried.all(1)])
        repeats = np.diff(frames, append=len(ahead))
        behind = invert_links(ahead[frames - 1])
        seen = seen[frames]

        is_first = seen & (behind < 0)
        cells = np.arange(behind.size).reshape(behind.shape)
        origin = np.where(behind < 0, cells, behind + cells[:, :1] - behind.shape[1]).ravel()
        further = origin[origin]
        while not np.array_equal(further, origin):  # each pass doubles the way back
            origin = further
            further = origin[origin]
        numbers = (np.cumsum(is_first) - 1)[origin].reshape(behind.shape)
        ids = np.where(seen, numbers, -1).astype(np.int32)
        lengths = np.bincount(ids[seen], np.repeat(repeats, seen.sum(1))).astype(int)
        return cls(points, ahead, np.repeat(ids, repeats, axis=0), frames[np.nonzero(is_first)[0]], lengths)

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def stops(self) -> Array:
        return self.starts + self.lengths

    @property
    def middles(self) -> Array:
        return self.starts + self.lengths // 2

    @property
    def seconds(self) -> Array:
        return self.lengths / self.points.rate

    @cached_property
    def _members(self) -> Array:
        """Each point's index in its frame, one tracklet after another."""
        members = np.empty(self.lengths.sum() + len(self.ids), np.int32)
        offsets = np.r_[self._firsts - self.starts, self.lengths.sum()]  # the padding goes at the end

        def place(span: slice) -> None:
            frames = np.arange(span.start, span.stop)[:, None]
            members[offsets[self.ids[span]] + frames] = np.arange(self.ids.shape[1], dtype=np.int32)

        list(in_parallel(place, spans(len(self.ids), 2048)))
        return members

    @cached_property
    def _firsts(self) -> Array:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def first_columns(self) -> Array:
        """(K,) the cloud's column in which each tracklet starts."""
        return self.points.columns[self.starts, self._members[self._firsts]]

    @property
    def first_source_columns(self) -> Array:
        """(K,) the file's column in which each tracklet starts."""
        shared = self.points.shared
        return shared.at(self.starts, self.first_columns) if shared else self.first_columns

    def index_at(self, tracklets: Array, frames: Array) -> Array:
        """Where in those frames the tracklets' points are."""
        return self._members[self._firsts[tracklets] + frames - self.starts[tracklets]]

    def position(self, tracklets: Array, frames: Array) -> Array:
        return self.points.xyz[frames, self.index_at(tracklets, frames)]

    def sample(self, tracklets: Array, spacing: float, most: int = 12) -> tuple[Array, Array]:
        """The tracklets and frames of points about `spacing` seconds apart, but three to `most` for each."""
        lengths = self.lengths[tracklets]
        wanted = np.ceil(lengths / (spacing * self.points.rate)).astype(int)
        counts = np.clip(wanted, np.minimum(3, lengths), lengths.clip(max=most))
        owners = np.repeat(tracklets, counts)
        along = (count_within(counts) + 0.5) / np.repeat(counts, counts)
        frames = self.starts[owners] + (along * self.lengths[owners]).astype(int)
        # Long tracklets share their frames, which leaves far fewer frames to look at.
        step = frames_in(spacing, self.points.rate)
        is_long = self.lengths[owners] > 2 * most * step
        return owners, np.where(is_long, frames - frames % step, frames)

    def count_frames_among(self, frames: Array) -> Array:
        """(K,) in how many of the sorted `frames` each tracklet appears."""
        return np.searchsorted(frames, self.stops) - np.searchsorted(frames, self.starts)

    def cover(self, tracklets: Array, given: Array) -> Array:
        """The frames `given`, and as few more as it takes for each of the tracklets to appear in one."""
        missed = tracklets[self.count_frames_among(given)[tracklets] == 0]
        added = [-1]
        for stop, start in sorted(zip(self.stops[missed].tolist(), self.starts[missed].tolist(), strict=True)):
            if start > added[-1]:
                added.append(stop - 1)
        return np.union1d(given, added[1:]).astype(int)

    def only(self, kept: Array) -> "Tracklets":
        """The tracklets of the mask `kept`, in the same order, with the other points left out."""
        return self.without(~kept[self.ids])

    def without(self, dropped: Array) -> "Tracklets":
        """Without the points of the mask `dropped` (frames, width)."""
        mask = self.points.seen & ~dropped
        old_indices = pack(mask)
        new_indices = np.where(mask, np.cumsum(mask, axis=1, dtype=np.int32) - 1, -1)
        xyz = take_rows(self.points.xyz, old_indices)
        columns = take_rows(self.points.columns, old_indices, -1)
        ahead = take_rows(np.roll(new_indices, -1, axis=0), take_rows(self.ahead, old_indices, -1), -1)
        return Tracklets.from_links(replace(self.points, xyz=xyz, columns=columns), ahead)

    def cut_where_changed(self, values: Array) -> "Tracklets":
        """Breaks every link between points whose `values` (frames, columns of the cloud) differ."""
        packed = take_rows(values, self.points.columns, -1)
        is_same = take_rows(np.roll(packed, -1, axis=0), self.ahead, -1) == packed
        return Tracklets.from_links(self.points, np.where(is_same, self.ahead, -1))


def averaging_matrix(groups: Array, count: int, weights: Array | None = None) -> sparse.csr_array:
    """(count, rows): the matrix that averages rows by their group. Rows of group -1 are left out."""
    rows = np.flatnonzero(groups >= 0)
    shares = np.ones(len(rows)) if weights is None else weights[rows]
    totals = np.bincount(groups[rows], shares, count)
    shares = shares / (totals[groups[rows]] + 1e-12)
    return sparse.csr_array((shares.astype(np.float32), (groups[rows], rows)), shape=(count, len(groups)))


def score_joins(tracklets: Tracklets, posteriors: sparse.csr_array) -> sparse.csr_array:
    """(K, K), symmetric: the log odds that two tracklets are one marker, where they are above even.

    `posteriors` has a row for each tracklet, which is empty where the network never saw it.
    """
    first_successors = np.searchsorted(tracklets.starts, tracklets.stops)
    latest_starts = tracklets.stops + TRACKING.longest_gap * tracklets.points.rate
    counts = np.minimum(np.searchsorted(tracklets.starts, latest_starts) - first_successors, TRACKING.max_successors)
    old = np.repeat(np.arange(len(tracklets)), counts)
    new = first_successors[old] + count_within(counts)
    scores = _score_coasting(tracklets, old, new)
    is_likely = scores > 0
    old, new = old[is_likely], new[is_likely]
    scores = scores[is_likely] * _compare_posteriors(posteriors, old, new)

    # A tracklet has one successor and one predecessor, so rivals share the odds.
    odds = np.exp(scores)
    scores *= odds / np.maximum(np.bincount(old, odds)[old], np.bincount(new, odds)[new])
    matrix = sparse.csr_array((scores.astype(np.float32), (old, new)), shape=(len(tracklets),) * 2)
    return matrix + matrix.T


def _score_coasting(tracklets: Tracklets, old: Array, new: Array) -> Array:
    """The log odds that each `old` tracklet, going on at its speed, arrives where the `new` one starts."""
    rate = tracklets.points.rate
    everyone = np.arange(len(tracklets))
    firsts, lasts = tracklets.starts, tracklets.stops - 1
    beginnings = tracklets.position(everyone, firsts)
    ends = tracklets.position(everyone, lasts)
    measured = np.minimum(tracklets.lengths - 1, frames_in(TRACKING.velocity_time, rate))
    per_second = (rate / np.maximum(measured, 1))[:, None]
    leaving = ((ends - tracklets.position(everyone, lasts - measured)) * per_second)[old]
    arriving = ((tracklets.position(everyone, firsts + measured) - beginnings) * per_second)[new]

    gap = (firsts[new] - lasts[old]) / rate
    known_speeds = (measured[old] > 0).astype(int) + (measured[new] > 0)
    velocity = (leaving + arriving) / np.maximum(known_speeds, 1)[:, None]
    residual = length(beginnings[new] - ends[old] - velocity * gap[:, None])
    swerve = np.where(known_speeds == 2, length(leaving - arriving), 0)
    drift = np.choose(known_speeds, TRACKING.scale_speeds) + TRACKING.scale_per_travel * length(velocity)
    drift += TRACKING.scale_per_swerve * swerve
    scale = SHARED.usual_error + gap * drift + TRACKING.scale_acceleration * gap**2
    best = np.minimum(2 * np.log(TRACKING.chance_scale / scale), TRACKING.max_join_score)
    return best - 0.5 * (residual / scale) ** 2


def _compare_posteriors(posteriors: sparse.csr_array, these: Array, those: Array) -> Array:
    """From a half to one, by the Bhattacharyya coefficient of the two posteriors."""
    roots = posteriors.sqrt()
    overlap = roots[these].multiply(roots[those]).sum(1)
    is_known = posteriors.sum(1) > 0
    return np.where(is_known[these] & is_known[those], 0.5 + 0.5 * np.minimum(2 * overlap, 1), 1)
