"""What became of the names that a take came with."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from takewright.arrays import Array, runs
from takewright.findings import Finding
from takewright.labelling.naming.columns import Columns, flat, sources_of
from takewright.labelling.naming.settings import NAMING
from takewright.names import join_name
from takewright.takes import LabelledTake, Mend


def with_names_accounted_for(take: LabelledTake, named: dict[str, Columns], fallen: Sequence[Finding]) -> LabelledTake:
    """The take with its mends listed, and with each named point that got no label back under its name, as doubtful.

    `named` is by actor. The `fallen` markers stay unlabelled from their fall on.
    """
    given = {join_name(actor, name): same for actor, columns in named.items() for name, same in columns.items()}
    given = {name: same for name, same in given.items() if name in take.names}
    if not given:
        return take
    markers, sources = [take.names.index(name) for name in given], sources_of(take.cloud, given)
    is_spare = np.take_along_axis(take.unlabelled, sources, axis=1) & (sources >= 0)
    for finding in fallen:
        is_spare[finding.start :, np.array(list(given)) == finding.marker] = False
    columns, is_free = take.columns.copy(), take.columns[:, markers] < 0
    columns[:, markers] = np.where(is_spare & is_free, sources, columns[:, markers])
    take = replace(take, columns=columns)
    mends = tuple(sorted(_mends(take, given), key=lambda mend: mend.start))
    doubts = (*_displaced(list(given), is_spare & ~is_free), *_unsure(take, mends))
    return replace(take, mends=mends, findings=take.findings + doubts)


def _mends(take: LabelledTake, given: Columns) -> Iterator[Mend]:
    uses = Counter(flat(given))
    names = {column: name for name, same in given.items() for column in same if uses[column] == 1}
    for name, sources in zip(take.names, take.columns.T, strict=True):
        frames = np.flatnonzero(sources >= 0)
        for column in np.unique(sources).tolist():
            if names.get(column, name) != name:
                for start, stop in runs(sources[frames] == column):
                    yield Mend(names[column], name, int(frames[start]), int(frames[stop - 1]) + 1)


def _displaced(names: list[str], is_displaced: Array) -> Iterator[Finding]:
    for name, mask in zip(names, is_displaced.T, strict=True):
        if len(frames := np.flatnonzero(mask)):
            text = f"the point called {name} was a ghost, and another was given its name"
            yield Finding("renamed", "check", text, int(frames[0]), int(frames[-1]) + 1, (name,))


def _unsure(take: LabelledTake, mends: Sequence[Mend]) -> Iterator[Finding]:
    """A clear swap is two names that trade. A name that only moves, or moves with little confidence, needs a look."""
    traded, told = {(mend.was, mend.now) for mend in mends}, set()
    for mend in mends:
        confidence = take.confidence[mend.start : mend.stop, take.names.index(mend.now)].max()
        if mend.was not in told and ((mend.now, mend.was) not in traded or confidence < NAMING.sure_posterior):
            told.add(mend.was)
            yield Finding("renamed", "check", f"{mend.was} seems to be {mend.now}", mend.start, mend.stop, (mend.now,))
