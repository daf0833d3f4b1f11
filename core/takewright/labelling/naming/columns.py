"""The names that a take came with, by subject."""

import itertools
from collections import defaultdict

import numpy as np

from takewright.arrays import Array, spread_evenly, take_rows
from takewright.labelling.naming.settings import NAMING
from takewright.names import is_anonymous, split_name
from takewright.takes import MarkerCloud

Columns = dict[str, list[int]]  # one subject's columns of the cloud, by marker name


def named_columns(cloud: MarkerCloud) -> dict[str, Columns]:
    """The columns that hold points under real names, by subject. A name that is used twice has both columns."""
    subjects: dict[str, Columns] = defaultdict(lambda: defaultdict(list))
    for column, full in enumerate(cloud.names):
        if not is_anonymous(full) and cloud.seen[:, column].any():
            subject, name = map(str.strip, split_name(full))
            subjects[subject][name].append(column)
    return {
        subject: dict(columns)
        for subject, columns in sorted(subjects.items(), key=lambda item: -len(item[1]))
        if len(columns) <= NAMING.fragment_ratio * cloud.seen[:, flat(columns)].sum(1).max()
    }


def flat(columns: Columns) -> list[int]:
    return [column for same in columns.values() for column in same]


def distinct(cloud: MarkerCloud, columns: Columns) -> Columns:
    """Two columns of one name are one marker if they take turns. If they are seen together, the second is NAME_2."""
    markers: Columns = {}
    for name, same in columns.items():
        for column in same:
            numbered = (name + f"_{number}" * (number > 1) for number in itertools.count(1))
            shown = cloud.seen[:, column, None]
            free = (one for one in numbered if one == name or one not in columns)
            taken = next(one for one in free if not (cloud.seen[:, markers.get(one, [])] & shown).any())
            markers.setdefault(taken, []).append(column)
    return markers


def sources_of(cloud: MarkerCloud, columns: Columns) -> Array:
    """(frames, names): the column that holds each name's point, or -1."""
    tables = [np.where(cloud.seen[:, same], np.array(same, np.int32), np.int32(-1)).max(1) for same in columns.values()]
    return np.stack(tables, axis=1)


def tracks_of(cloud: MarkerCloud, columns: Columns, most: int = NAMING.learning_frames) -> Array:
    """(frames, names, 3) in about `most` frames from all over the take, with each name in at least one."""
    sources = sources_of(cloud, columns)
    counts = (sources >= 0).sum(1)
    full = np.flatnonzero(counts >= counts.max() / 2)
    frames = np.union1d(full[spread_evenly(len(full), most)], np.where(sources >= 0, counts[:, None], 0).argmax(0))
    return take_rows(cloud.points[frames], sources[frames])
