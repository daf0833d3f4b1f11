"""A prop is three or more markers that move as one rigid body. It is stored as versioned JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from takewright.arrays import Array, length, spread_evenly, unrotate
from takewright.errors import TakewrightError
from takewright.markers.rigidity import is_collinear
from takewright.markers.settings import RIGIDITY
from takewright.maths.rotations import kabsch
from takewright.names import tidy_name
from takewright.props.settings import SETTINGS
from takewright.selection import find_indices
from takewright.storage.documents import DocumentFormat
from takewright.storage.files import write_whole
from takewright.takes import MarkerCloud

MOST_MARKERS = 40


@dataclass(frozen=True, eq=False)
class Prop:
    """A rigid body, known by where its markers sit on it. Its origin is its pivot."""

    name: str
    markers: tuple[str, ...]
    offsets: Array  # (markers, 3) from the pivot, along the prop's own axes, in metres

    def __post_init__(self) -> None:
        count = len(self.markers)
        if not self.name.strip():
            raise TakewrightError("a prop needs a name")
        if not 3 <= count <= MOST_MARKERS:
            raise TakewrightError(f"a prop has 3 to {MOST_MARKERS} markers, not {count}")
        if self.offsets.shape != (count, 3) or not np.abs(self.offsets).max() < 100:
            raise TakewrightError(f"each marker of {self.name!r} needs an offset of three numbers, in metres")
        if is_collinear(self.offsets):
            raise TakewrightError(f"the markers of {self.name!r} are in a line, so its roll cannot be seen")

    @property
    def places(self) -> Array:
        """Another name for `offsets`."""
        return self.offsets

    @property
    def pivot(self) -> Array:
        """(3,) where the origin is, from the markers' centre."""
        return -self.offsets.mean(0)

    def renamed(self, name: str) -> "Prop":
        return replace(self, name=tidy_name(name))

    def with_pivot(self, pivot: str | Sequence[float] | Array) -> "Prop":
        """With its origin at the marker of this name, or this many metres from the markers' centre along its axes."""
        if isinstance(pivot, str):
            return replace(self, offsets=self.offsets - self.offsets[find_indices(pivot, self.markers, "marker")])
        if np.shape(pivot) != (3,) or not np.isfinite(pivot).all():
            raise TakewrightError(f"a pivot is a marker's name or three numbers, in metres, not {pivot}")
        return replace(self, offsets=self.offsets + self.pivot - np.asarray(pivot))

    def save(self, path: str | Path) -> None:
        """Write it as JSON, for `load_prop`."""
        write_whole({Path(path): self.to_json().encode()})

    @staticmethod
    def from_json(text: str) -> "Prop":
        """From the text of its file."""
        return _FORMAT.decode(text)

    def to_json(self) -> str:
        """The text of its file."""
        pairs = zip(self.markers, self.offsets.round(5).tolist(), strict=True)
        markers = [{"name": name, "place": offset} for name, offset in pairs]
        return _FORMAT.encode({"name": self.name, "markers": markers})


def load_prop(path: str | Path) -> Prop:
    """The prop in a file that `Prop.save` wrote."""
    return _FORMAT.read(path)


def define_prop(name: str, cloud: MarkerCloud, columns: Sequence[str | int], frame: int | None = None) -> Prop:
    """A prop whose origin is its markers' centre, and whose rotation is zero in the first frame that shows them all.

    Args:
        name: Of the prop.
        cloud: A take in which it is seen.
        columns: Three or more of the cloud's, by name or index.
        frame: Where columns do not follow one marker each, the frame in which they were picked. Only it is used.
    """
    found = [_find_column(cloud, column) for column in columns]
    picked = [column for column, _ in found]
    if len(set(picked)) < max(len(picked), 3):
        raise TakewrightError(f"a prop needs three or more different columns, not {list(columns)}")
    if frame is not None and not 0 <= frame < len(cloud.points):
        raise TakewrightError(f"the frame must be from 0 to {len(cloud.points) - 1}, not {frame}")
    frames = np.flatnonzero(cloud.seen[:, picked].all(1))
    for _, turn in found:
        frames = frames[(turn.start <= frames) & (frames < turn.stop)]
    if frame is not None:
        frames = frames[frames == frame]
    if not len(frames):
        raise TakewrightError(f"the markers of {name!r} are not all seen in {'any' if frame is None else 'that'} frame")
    frames = frames[spread_evenly(len(frames), RIGIDITY.samples)]
    offsets, residual = fit_shape(cloud.points[frames][:, picked])
    if residual > SETTINGS.tolerance:
        raise TakewrightError(f"the markers of {name!r} do not move rigidly: one strays by {1000 * residual:.0f} mm")
    own_names = cloud.names_at(frames[0])
    names = tuple(own_names[column] for column in picked) if cloud.names else number_markers(len(picked))
    return Prop(name, names, offsets)


def number_markers(count: int) -> tuple[str, ...]:
    """Names for a prop's markers that have none."""
    return tuple(f"M{number}" for number in range(1, count + 1))


def fit_shape(samples: Array) -> tuple[Array, float]:
    """The shape of (frames, markers, 3), centred and posed as in the first, and the worst median residual."""
    samples = samples.astype(float)
    rotations, translations = kabsch(samples[0], samples, np.ones(samples.shape[1]))
    aligned = unrotate(rotations[:, None], samples - translations[:, None])
    shape = np.median(aligned, axis=0)
    return shape - shape.mean(0), float(np.median(length(aligned - shape), axis=0).max())


def _find_column(cloud: MarkerCloud, column: str | int) -> tuple[int, slice]:
    """The cloud's column, and the frames in which it is the one that was asked for."""
    if isinstance(column, str):
        source = cloud.source_columns
        index = find_indices(column, source.names if cloud.names else (), "column")[0]
        is_left_out = source.columns[index] < 0
        return int(source.columns[index]), slice(source.starts[index], 0 if is_left_out else source.stops[index])
    if not 0 <= column < cloud.points.shape[1]:
        raise TakewrightError(f"unknown column {column}: choose from 0 to {cloud.points.shape[1] - 1}")
    return column, slice(0, len(cloud.points))


def _parse(data: dict[str, Any]) -> Prop:
    rows = data["markers"]
    offsets = np.array([row["place"] for row in rows], float)
    return Prop(str(data["name"]), tuple(str(row["name"]) for row in rows), offsets)


_FORMAT = DocumentFormat("takewright-prop", 1, _parse)
