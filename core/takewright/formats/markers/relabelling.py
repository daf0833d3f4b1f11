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
        cloud, spare = take.cloud, take.unlabelled
        old = cloud.names or ("",) * spare.shape[1]
        old_order = {name: column for column, name in enumerate(old) if not is_anonymous(name)}
        pairs = zip(take.names, take.columns.T, strict=True)
        new = {name: column for name, column in pairs if (column.max() >= 0 if markers is None else name in markers)}
        worn, has_spare, is_seen = set(new), np.array(spare.any(0)), np.array(cloud.seen.any(0))
        for column, name in enumerate(old):
            is_own = name in old_order and name not in worn
            if not has_spare[column] and (is_seen[column] or not is_own or name in new):
                continue
            stem = name if is_own else "*" + name.lstrip("*").encode()[:_LONGEST_SPARE_NAME].decode(errors="ignore")
            numbered = (f"{stem}#{number}" for number in count(column))
            free = next(one for one in chain([stem], numbered) if one not in new and one != "*")
            new[free] = np.where(spare[:, column], np.int16(column), np.int16(-1))
        names = sorted(new, key=lambda name: old_order.get(name, len(old)))
        return cls(tuple(names), np.stack([new[name] for name in names], 1) if new else take.columns[:, :0])

    def renamed(self, old: tuple[str, ...]) -> dict[str, str]:
        """From the cloud's names to the new ones, for each column that gave most of its samples to another name."""
        shares = np.array([np.bincount(column + 1, minlength=len(old) + 1)[1:] for column in self.sources.T])
        return {
            name: self.names[share.argmax()]
            for name, share in zip(old, shares.T, strict=False)
            if 2 * share.max() > share.sum() and self.names[share.argmax()] != name
        }
