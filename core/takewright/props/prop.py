"""A prop is three or more markers that move as one rigid body. It is stored as versioned JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from takewright.arrays import Array, length, spread_evenly, unrotate
from takewright.errors import TakewrightError
from takewright.maths.rotations import kabsch
from takewright.selection import chosen
from takewright.storage.documents import read_document, write_document
from takewright.takes import MarkerCloud

FORMAT, VERSION = "takewright-prop", 1
MOST_MARKERS = 40
TOLERANCE = 0.008  # metres that a marker may be from its place on a prop

_THINNEST = 0.005  # metres that some marker must stand out of the line through the others


@dataclass(frozen=True, eq=False)
class Prop:
    name: str
    markers: tuple[str, ...]
    places: Array  # (markers, 3) in the prop's own frame, in metres

    def __post_init__(self) -> None:
        count = len(self.markers)
        if not self.name.strip():
            raise TakewrightError("a prop needs a name")
        if not 3 <= count <= MOST_MARKERS:
            raise TakewrightError(f"a prop has 3 to {MOST_MARKERS} markers, not {count}")
        if self.places.shape != (count, 3) or not np.abs(self.places).max() < 100:
            raise TakewrightError(f"each marker of {self.name!r} needs a place of three numbers, in metres")
        if in_a_line(self.places):
            raise TakewrightError(f"the markers of {self.name!r} are in a line, so its roll cannot be seen")

    def save(self, path: str | Path) -> None:
        pairs = zip(self.markers, self.places.round(5).tolist(), strict=True)
        markers = [{"name": name, "place": place} for name, place in pairs]
        write_document(path, FORMAT, VERSION, {"name": self.name, "markers": markers})


def load_prop(path: str | Path) -> Prop:
    return read_document(path, FORMAT, VERSION, _parse)


def _parse(data: dict[str, Any]) -> Prop:
    rows = data["markers"]
    places = np.array([row["place"] for row in rows], float)
    return Prop(str(data["name"]), tuple(str(row["name"]) for row in rows), places)


def define_prop(name: str, cloud: MarkerCloud, columns: Sequence[str | int], frame: int | None = None) -> Prop:
    """A prop from columns of the cloud, by name or index. Its origin is their centre.

    Its rotation is zero in the first frame that shows them all. Where columns do not follow one marker each, give
    the `frame` in which they were picked: only that one is used.
    """
    picked = [_column(cloud, column) for column in columns]
    if len(set(picked)) < max(len(picked), 3):
        raise TakewrightError(f"a prop needs three or more different columns, not {list(columns)}")
    if frame is not None and not 0 <= frame < len(cloud.points):
        raise TakewrightError(f"the frame must be from 0 to {len(cloud.points) - 1}, not {frame}")
    whole = np.flatnonzero(cloud.seen[:, picked].all(1))
    whole = whole if frame is None else whole[whole == frame]
    if not len(whole):
        raise TakewrightError(f"the markers of {name!r} are not all seen in {'any' if frame is None else 'that'} frame")
    places, misfit = mean_shape(cloud.points[whole[spread_evenly(len(whole), 200)]][:, picked])
    if misfit > TOLERANCE:
        raise TakewrightError(f"the markers of {name!r} do not move rigidly: one strays by {1000 * misfit:.0f} mm")
    names = tuple(cloud.names[column] if cloud.names else f"M{number}" for number, column in enumerate(picked, 1))
    return Prop(name, names, places)


def mean_shape(samples: Array) -> tuple[Array, float]:
    """The shape in (frames, markers, 3), centred and turned as in the first, and its worst marker's usual error."""
    samples = samples.astype(float)
    turns, shifts = kabsch(samples[0], samples, np.ones(samples.shape[1]))
    aligned = unrotate(turns[:, None], samples - shifts[:, None])
    shape = np.median(aligned, axis=0)
    return shape - shape.mean(0), float(np.median(length(aligned - shape), axis=0).max())


def in_a_line(places: Array) -> bool:
    centred = places - places.mean(0)
    return bool(length(centred @ np.linalg.svd(centred)[2][1:].T).max() < _THINNEST)


def _column(cloud: MarkerCloud, column: str | int) -> int:
    if isinstance(column, str):
        return chosen(column, cloud.names, "column")[0]
    if not 0 <= column < cloud.points.shape[1]:
        raise TakewrightError(f"unknown column {column}: choose from 0 to {cloud.points.shape[1] - 1}")
    return column
