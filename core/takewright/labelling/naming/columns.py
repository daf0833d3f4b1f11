"""The names that a take's columns came with, and what became of them."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from takewright.arrays import Array, runs, spread_evenly, take_rows
from takewright.findings import Finding
from takewright.labelling.naming.settings import NAMING
from takewright.labelling.settings import SHARED
from takewright.names import is_anonymous, join_name, split_name
from takewright.takes import LabelledTake, MarkerCloud, Mend

NamedColumns: TypeAlias = dict[str, list[int]]  # one subject's columns of the cloud, by marker name


def find_named_columns(cloud: MarkerCloud) -> dict[str, NamedColumns]:
    """The columns that hold points under real names, by subject, the largest first. A name may have two columns."""
    subjects: dict[str, NamedColumns] = defaultdict(dict)
    for column, full_name in enumerate(cloud.names):
        if not is_anonymous(full_name) and cloud.seen[:, column].any():
            subject, name = map(str.strip, split_name(full_name))
            subjects[subject].setdefault(name, []).append(column)
    largest_first = sorted(subjects, key=lambda subject: -len(subjects[subject]))
    return {subject: subjects[subject] for subject in largest_first if not _are_fragments(cloud, subjects[subject])}


def _are_fragments(cloud: MarkerCloud, columns: NamedColumns) -> bool:
    """Far more names than points in view name pieces of tracks, not markers."""
    most_in_view = cloud.seen[:, list_columns(columns)].sum(1).max()
    return bool(len(columns) > NAMING.fragment_ratio * most_in_view)


def list_columns(columns: NamedColumns) -> list[int]:
    return list(itertools.chain.from_iterable(columns.values()))


def split_repeated(cloud: MarkerCloud, columns: NamedColumns) -> NamedColumns:
    """Two columns of one name are one marker if they take turns. If they are seen together, the second is NAME_2."""
    markers: NamedColumns = {}
    for name, same in columns.items():
        for column in same:
            for number in itertools.count(1):
                spelling = name if number == 1 else f"{name}_{number}"
                is_another_name = number > 1 and spelling in columns
                overlaps = cloud.seen[:, markers.get(spelling, [])] & cloud.seen[:, column, None]
                if not is_another_name and not overlaps.any():
                    markers.setdefault(spelling, []).append(column)
                    break
    return markers


def tabulate_sources(cloud: MarkerCloud, columns: NamedColumns) -> Array:
    """(frames, names): the column that holds each name's point, or -1."""
    sources = []
    for same in columns.values():
        sources.append(np.where(cloud.seen[:, same], np.array(same, np.int32), np.int32(-1)).max(1))
    return np.stack(sources, axis=1)


def sample_tracks(cloud: MarkerCloud, columns: NamedColumns) -> Array:
    """(frames, names, 3) in some frames from all over the take, with each name in at least one."""
    sources = tabulate_sources(cloud, columns)
    counts = (sources >= 0).sum(1)
    full = np.flatnonzero(counts >= counts.max() / 2)
    fullest_with_each = np.where(sources >= 0, counts[:, None], 0).argmax(0)
    frames = np.union1d(full[spread_evenly(len(full), SHARED.sample_frames)], fullest_with_each)
    return take_rows(cloud.points[frames], sources[frames])


def account_for_names(take: LabelledTake, named: dict[str, NamedColumns], falls: Sequence[Finding]) -> LabelledTake:
    """Lists what was relabelled, and puts each named point that got no label back under its name, with no confidence.

    Args:
        take: As it was labelled.
        named: The given names, by actor.
        falls: Markers that fell off, which stay unlabelled from then on.
    """
    given: NamedColumns = {}
    for actor, columns in named.items():
        given |= {join_name(actor, name): same for name, same in columns.items()}
    given = {name: same for name, same in given.items() if name in take.names}
    if not given:
        return take
    markers = [take.names.index(name) for name in given]
    sources = tabulate_sources(take.cloud, given)
    is_spare = np.take_along_axis(take.unlabelled, sources, axis=1) & (sources >= 0)
    for fall in falls:
        is_spare[fall.start :, np.array(list(given)) == fall.marker] = False
    is_free = take.columns[:, markers] < 0
    restored = take.columns.copy()
    restored[:, markers] = np.where(is_spare & is_free, sources, restored[:, markers])
    take = replace(take, columns=restored)

    relabelled = sorted(_list_relabelled(take, given), key=lambda run: run.start)
    findings = (*_report_displaced(list(given), is_spare & ~is_free), *_report_unclear(take, relabelled))
    return replace(take, mends=tuple(relabelled), findings=take.findings + findings)


def _list_relabelled(take: LabelledTake, given: NamedColumns) -> Iterator[Mend]:
    uses = Counter(list_columns(given))
    old_names = {column: name for name, same in given.items() for column in same if uses[column] == 1}
    for name, sources in zip(take.names, take.columns.T, strict=True):
        frames = np.flatnonzero(sources >= 0)
        for column in np.unique(sources).tolist():
            if old_names.get(column, name) != name:
                for start, stop in runs(sources[frames] == column):
                    yield Mend(old_names[column], name, int(frames[start]), int(frames[stop - 1]) + 1)


def _report_displaced(names: list[str], is_displaced: Array) -> Iterator[Finding]:
    for name, mask in zip(names, is_displaced.T, strict=True):
        frames = np.flatnonzero(mask)
        if len(frames):
            text = f"the point called {name} was a ghost, and another was given its name"
            yield Finding("renamed", "check", text, int(frames[0]), int(frames[-1]) + 1, (name,))


def _report_unclear(take: LabelledTake, relabelled: Sequence[Mend]) -> Iterator[Finding]:
    """A clear swap is two names that trade. A name that only moves, or moves with little confidence, needs a look."""
    moves = {(run.was, run.now) for run in relabelled}
    reported = set()
    for run in relabelled:
        confidence = take.confidence[run.start : run.stop, take.names.index(run.now)].max()
        is_clear = (run.now, run.was) in moves and confidence >= 0.5
        if not is_clear and run.was not in reported:
            reported.add(run.was)
            yield Finding("renamed", "check", f"{run.was} seems to be {run.now}", run.start, run.stop, (run.now,))
