"""What a reader keeps of a file as it goes: blocks of frames, each with only the columns that hold something there."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, as_items, spread_evenly
from takewright.extras import ComputedPoints
from takewright.formats.computed_points import SAMPLE_FRAMES, marker_columns
from takewright.formats.recording import is_gap
from takewright.runtime.threads import in_parallel
from takewright.source_columns import SourceColumns
from takewright.storage import limits


@dataclass(frozen=True, eq=False)
class Block:
    start: int  # its first frame
    columns: Array  # of the file
    points: Array  # (frames, columns, 3). Where they are not seen, a computed point may still be zero
    seen: Array  # (frames, columns)
    words: Array | None = None  # (frames, columns) C3D's residual words

    def only(self, kept: Array) -> "Block":
        """With the columns of a mask."""
        if kept.all():
            return self
        words = None if self.words is None else self.words.compress(kept, 1)
        return Block(self.start, self.columns[kept], self.points.compress(kept, 1), self.seen.compress(kept, 1), words)


class SparseTable:
    """A file's blocks, from which the arrays of a recording are put together."""

    def __init__(self, blocks: Iterable[Block], count: int) -> None:
        """`count` is the number of columns that the header names. A block may have further ones."""
        self.blocks: list[Block] = []
        self.frames = held = 0
        for block in blocks:
            self.blocks.append(block)
            self.frames += len(block.seen)
            held += block.seen.size
            limits.check_samples(held)
            count = max(count, int(block.columns.max(initial=-1)) + 1)
        # Of each column: the first frame in which it is seen, and the frame after the last. Both are 0 if it never is.
        self.starts, self.stops = np.zeros((2, count), int)
        for block in self.blocks:
            is_seen = block.seen.any(0)
            is_new = is_seen & (self.stops[block.columns] == 0)
            self.starts[block.columns[is_new]] = block.start + block.seen[:, is_new].argmax(0)
            self.stops[block.columns[is_seen]] = block.start + len(block.seen) - block.seen[::-1].argmax(0)[is_seen]

    @property
    def count(self) -> int:
        return len(self.stops)

    def find_markers(
        self,
        names: Sequence[str],
        descriptions: Sequence[str] = (),
        declared: Collection[str] = (),
        quantities: Collection[str] = (),
    ) -> list[int]:
        """The columns to solve from. The arguments are those of `kinds_of`."""
        frames = spread_evenly(self.frames, SAMPLE_FRAMES)
        sample = np.full((len(frames), self.count, 3), np.nan)
        firsts = [block.start for block in self.blocks]
        for row, frame in zip(sample, frames, strict=True):
            block = self.blocks[np.searchsorted(firsts, frame, "right") - 1]
            row[block.columns] = block.points[frame - block.start]
        return marker_columns(names, descriptions, declared, quantities, (self.stops > 0).tolist(), sample)

    def place(self, names: Sequence[str], markers: list[int]) -> tuple[Array, tuple[str, ...], SourceColumns | None]:
        """Each of the file's columns' place in the cloud or -1, the cloud's names, and its shared columns if any."""
        own_names = tuple(names[column] for column in markers)
        shared = SourceColumns.share(own_names, self.starts[markers], self.stops[markers], self.frames)
        places = np.full(self.count, -1)
        places[markers] = shared.columns if shared else np.arange(len(markers))
        return places, shared.cloud_names if shared else own_names, shared

    def gather_points(self, places: Array) -> Array:
        """(frames, places, 3), NaN where unseen."""
        return self._gather(places, "points", np.full(3, np.nan))

    def gather_words(self, places: Array) -> Array:
        """(frames, places), 0 where unseen."""
        return self._gather(places, "words", np.zeros((), np.uint16))

    def gather_computed(self, names: Sequence[str], markers: Sequence[int]) -> ComputedPoints | None:
        """The named columns that are not among `markers`. Zero is a value there."""
        columns = sorted({column for column, name in enumerate(names) if name} - set(markers))
        if not columns:
            return None
        places = np.full(self.count, -1)
        places[columns] = np.arange(len(columns))
        limits.check_shape(self.frames, len(columns))
        values = np.full((self.frames, len(columns), 3), np.nan)
        for block in self.blocks:
            own = block.only(places[block.columns] >= 0)
            values[own.start : own.start + len(own.points), places[own.columns]] = own.points
        values[is_gap(values) & (values != 0).any(-1)] = np.nan
        return ComputedPoints(tuple(names[column] for column in columns), values)

    def _gather(self, places: Array, field: str, blank: Array) -> Array:
        width = int(places.max(initial=-1)) + 1
        limits.check_shape(self.frames, width)
        whole = np.empty((self.frames, width, *blank.shape), blank.dtype)

        def store(block: Block) -> None:
            rows = whole[block.start : block.start + len(block.seen)]
            rows.fill(blank.flat[0])
            targets = places[block.columns]
            is_stored = block.seen & (targets >= 0)
            cells = targets + width * np.arange(len(rows))[:, None]
            samples = as_items(np.ascontiguousarray(getattr(block, field), whole.dtype), 2)
            as_items(rows, 2).ravel()[cells[is_stored]] = samples[is_stored]

        list(in_parallel(store, self.blocks))
        return whole
