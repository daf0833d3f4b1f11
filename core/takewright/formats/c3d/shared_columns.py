"""The parameters in which a C3D of ours keeps the names of the tracklets that take turns in its shared columns."""

import numpy as np

from takewright.extras import Value
from takewright.formats.c3d.parameters import WORD_MAX, Parameters, split_list
from takewright.source_columns import SourceColumns

SHARED_GROUP = "SHARED_COLUMNS"
_LABELS = f"{SHARED_GROUP}:LABELS"
_TURNS = f"{SHARED_GROUP}:TURNS"  # for each label: its column from 0, and the two words of its first frame's number


def shared_values(shared: SourceColumns, first_frame: int) -> dict[str, Value]:
    in_time = np.lexsort((shared.stops, shared.starts))
    listed = in_time[shared.is_shared[in_time]]
    numbers = first_frame + shared.starts[listed]
    turns = np.stack([shared.columns[listed], numbers & WORD_MAX, numbers >> 16], 1).tolist()
    labels = [shared.names[source] for source in listed]
    return split_list(_LABELS, labels, Value.of_texts) | split_list(_TURNS, turns, Value.of_words)


def read_shared_columns(
    parameters: Parameters, names: tuple[str, ...], first_frame: int, frames: int
) -> SourceColumns | None:
    """None if the file has no such list, or another program has since changed its columns, which are `names`."""
    labels = parameters.texts(_LABELS)
    words = parameters.all_numbers(_TURNS)
    if not labels or len(words) != 3 * len(labels) or not all(0 <= word <= WORD_MAX for word in words):
        return None
    columns, low, high = np.array(words, np.int64).reshape(-1, 3).T
    if columns.max() >= len(names):
        return None
    others = np.setdiff1d(np.arange(len(names)), columns)
    starts = np.r_[np.zeros_like(others), low + (high << 16) - first_frame]
    file_names = [*(names[column] for column in others), *labels]
    shared = SourceColumns.from_turns(file_names, np.r_[others, columns], starts, frames)
    return shared if shared.cloud_names == names else None
