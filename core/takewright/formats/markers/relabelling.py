"""The columns of a labelled file, which is the source file with better labels."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from takewright.arrays import Array
from takewright.names import is_anonymous
from takewright.source_columns import Piece, SourceColumns, lay_out
from takewright.takes import LabelledTake, MarkerCloud

_LONGEST_SPARE_NAME = 100  # bytes, which leaves room for a star and a number in C3D's 128


@dataclass(frozen=True, eq=False)
class Relabelling:
    cloud: MarkerCloud
    names: tuple[str, ...]  # of the new columns
    sources: Array  # (frames, names) the cloud's column, or -1
    shared: SourceColumns | None = None  # the unlabelled tracklets' own names, if they take turns in the new columns

    @classmethod
    def of(cls, take: LabelledTake, markers: Collection[str] | None = None) -> "Relabelling":
        """The `markers`, by default those that are ever seen, and then every point that got no label.

        Such a point keeps the name that the user gave it. If it had none, or a marker has it, its name starts with *.
        The user's names stay in their order.
        """
        cloud = take.cloud
        frames = len(take.columns)
        old = cloud.source_columns
        users_order = {name: source for source, name in enumerate(old.names) if not is_anonymous(name)}
        pieces: dict[str, Piece] = {}  # of the cloud's column in each frame
        for name, columns in zip(take.names, take.columns.T, strict=True):
            is_wanted = columns.max() >= 0 if markers is None else name in markers
            if is_wanted:
                pieces[name] = Piece(0, columns)
        worn = set(pieces)
        spare = take.unlabelled.T.copy()
        for source, (name, column, turn) in enumerate(old.turns()):
            keeps_name = name in users_order and name not in worn
            is_spare = spare[column, turn] & (column >= 0)
            was_empty = keeps_name and name not in pieces and not cloud.seen[:, column].any()  # it stays as it is
            if is_spare.any() or was_empty:
                free = _free_name(name if keeps_name else _starred(name), source, pieces)
                pieces[free] = Piece.of(np.where(is_spare, np.int16(column), np.int16(-1)), is_spare, turn.start)
        names = sorted(pieces, key=lambda name: users_order.get(name, len(old.names)))
        sources, new_names, shared = lay_out(names, [pieces[name] for name in names], frames, np.array(-1, np.int16))
        return cls(cloud, new_names, sources, shared)

    def renamed(self) -> dict[str, str]:
        """From the source's names to the new ones, for each column that gave most of its samples to another name."""
        old = self.cloud.source_columns
        new = self.shared or SourceColumns.one_to_one(self.names, len(self.sources))
        # Of each old column: how many samples it gave, and the most that one name took.
        given, most = np.zeros((2, len(old.names)), int)
        heirs = np.zeros(len(old.names), int)
        for heir, (_, column, turn) in enumerate(new.turns()):
            frames = turn.start + np.flatnonzero(self.sources[turn, column] >= 0)
            taken = np.bincount(old.at(frames, self.sources[frames, column]), minlength=len(given))
            heirs[taken > most] = heir
            np.maximum(most, taken, out=most)
            given += taken
        pairs = ((old.names[source], new.names[heirs[source]]) for source in np.flatnonzero(2 * most > given))
        return {name: heir for name, heir in pairs if self.cloud.names and heir != name}


def _starred(name: str) -> str:
    return "*" + name.lstrip("*").encode()[:_LONGEST_SPARE_NAME].decode(errors="ignore")


def _free_name(stem: str, column: int, taken: Collection[str]) -> str:
    numbered = (f"{stem}#{number}" for number in count(column))
    return next(name for name in chain([stem], numbered) if name not in taken and name != "*")
