"""The columns of a labelled file, which is the source file with better labels."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from takewright.arrays import Array
from takewright.names import is_anonymous
from takewright.takes import LabelledTake

_LONGEST_SPARE_NAME = 100  # bytes, which leaves room for a star and a number in C3D's 128


@dataclass(frozen=True, eq=False)
class Relabelling:
    names: tuple[str, ...]  # of the new columns, all different
    sources: Array  # (frames, names) the cloud's column, or -1

    @classmethod
    def of(cls, take: LabelledTake, markers: Collection[str] | None = None) -> "Relabelling":
        """The `markers`, by default those that are ever seen, and then every point that got no label.

        Such a point keeps the name that the user gave it. If it had none, or a marker has it, its name starts with *.
        The user's names stay in their order.
        """
        spare = take.unlabelled
        old_names = take.cloud.names or ("",) * spare.shape[1]
        users_order = {name: column for column, name in enumerate(old_names) if not is_anonymous(name)}
        sources = {}
        for name, columns in zip(take.names, take.columns.T, strict=True):
            is_wanted = columns.max() >= 0 if markers is None else name in markers
            if is_wanted:
                sources[name] = columns
        worn = set(sources)
        has_spare = np.array(spare.any(0))
        is_seen = np.array(take.cloud.seen.any(0))
        for column, name in enumerate(old_names):
            keeps_name = name in users_order and name not in worn
            was_empty = keeps_name and not is_seen[column] and name not in sources  # the user's column stays as it is
            if has_spare[column] or was_empty:
                free = _free_name(name if keeps_name else _starred(name), column, sources)
                sources[free] = np.where(spare[:, column], np.int16(column), np.int16(-1))
        if not sources:
            return cls((), take.columns[:, :0])
        names = sorted(sources, key=lambda name: users_order.get(name, len(old_names)))
        return cls(tuple(names), np.stack([sources[name] for name in names], 1))

    def renamed(self, old: tuple[str, ...]) -> dict[str, str]:
        """From the cloud's names to the new ones, for each column that gave most of its samples to another name."""
        # (new, old): how many samples each new column took from each old one. The first bin counts the gaps.
        bins = max(len(old), self.sources.max() + 1) + 1
        counts = np.array([np.bincount(column + 1, minlength=bins)[1:] for column in self.sources.T])
        renamed = {}
        for name, given in zip(old, counts.T, strict=False):
            heir = self.names[given.argmax()]
            if heir != name and 2 * given.max() > given.sum():
                renamed[name] = heir
        return renamed


def _starred(name: str) -> str:
    return "*" + name.lstrip("*").encode()[:_LONGEST_SPARE_NAME].decode(errors="ignore")


def _free_name(stem: str, column: int, taken: Collection[str]) -> str:
    numbered = (f"{stem}#{number}" for number in count(column))
    return next(name for name in chain([stem], numbered) if name not in taken and name != "*")
