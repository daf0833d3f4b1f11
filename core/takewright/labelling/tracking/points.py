"""A cloud packed for work: each frame's seen points come first, so that empty columns cost nothing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from takewright.arrays import Array, take_rows
from takewright.runtime.threads import by_pieces
from takewright.source_columns import SourceColumns
from takewright.takes import MarkerCloud

LEAST_WIDTH = 8
_USUAL_WIDTH = 80


@dataclass(frozen=True)
class Points:
    """The seen points of each frame, about an origin in their midst."""

    xyz: Array  # (frames, width, 3) float32, NaN in the padding
    columns: Array  # (frames, width) where each point is in the cloud; -1 in the padding
    rate: float
    shared: SourceColumns | None = None  # of the cloud

    @classmethod
    def from_cloud(cls, cloud: MarkerCloud, kept: Array | bool = True) -> "Points":
        """Packs the points that are seen, and in the mask `kept` (frames, columns)."""
        columns = pack(cloud.seen & kept)
        # Far from the origin, float32 could not tell neighbours apart.
        frames = np.flatnonzero(cloud.seen.any(1))[::97]
        middle = np.median(cloud.points[frames][cloud.seen[frames]], axis=0) if len(frames) else 0

        def centre(span: slice) -> list[Array]:
            packed = take_rows(cloud.points[span], columns[span])
            return [(packed - middle).astype(np.float32)]

        (xyz,) = by_pieces(centre, len(columns))
        return cls(xyz, columns, cloud.rate, cloud.shared)

    @cached_property
    def seen(self) -> Array:
        return self.columns >= 0


def frames_per_batch(usual: int, width: int) -> int:
    """For work that compares all pairs of a frame's points: fewer than `usual` if the frames are crowded."""
    return max(min(usual, usual * _USUAL_WIDTH**2 // width**2), 1)


def pack(mask: Array) -> Array:
    """For each row, the indices at which it is True, padded with -1."""
    counts = mask.sum(1)
    width = max(counts.max(initial=0), LEAST_WIDTH)
    packed = np.full((len(mask), width), -1, np.int32)
    indices = np.broadcast_to(np.arange(mask.shape[1], dtype=np.int32), mask.shape)
    packed[np.arange(width) < counts[:, None]] = indices[mask]
    return packed


def count_within(counts: Array) -> Array:
    """Counts from 0 within each of some runs: lengths [2, 3] give [0, 1, 0, 1, 2]."""
    firsts = np.cumsum(counts) - counts
    return np.arange(counts.sum()) - np.repeat(firsts, counts)
