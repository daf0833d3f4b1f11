"""Labelled markers as curves that may be edited, which a labelled take's points may not."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from takewright.arrays import Array, fill_where
from takewright.body.layout import Marker
from takewright.errors import TakewrightError
from takewright.extras import Extras
from takewright.names import split_name
from takewright.selection import Frames, Names, check_positive, find_indices, frame_range
from takewright.takes import Convention, LabelledTake, MarkerCloud

FILL_WEIGHT = 0.25  # in the solve, of a filled sample whose error is not known


@dataclass(frozen=True)
class Gap:
    """What a fill did with one gap. Frames count from 0, and `stop` is the frame after the last."""

    marker: str
    start: int
    stop: int
    method: str = ""  # that filled it; empty if it was left
    error: float = np.nan  # the fill's expected error in metres, where the method was "auto"
    reason: str = ""  # why it was left


@dataclass(frozen=True, eq=False)
class MarkerTracks:
    """What the repairs return. It goes into `solve`, `calibrate` and the writers just as a `LabelledTake` does."""

    names: tuple[str, ...]
    points: Array  # (frames, markers, 3) in metres, NaN in the gaps
    rate: float  # frames a second
    filled: Array  # (frames, markers): samples that were made up, not measured
    convention: Convention = field(default_factory=Convention)
    extras: Extras = field(default_factory=Extras)  # the source's timecode, events and analog data
    markers: tuple[Marker, ...] = ()  # where each is worn; solving needs them
    fill_weights: Array | None = None  # (frames, markers), read where `filled`; None gives them all `FILL_WEIGHT`
    gaps: tuple[Gap, ...] = ()  # those that the last fill was asked about
    source: LabelledTake | None = None  # that they came from; the writers take its residuals and other points

    def __post_init__(self) -> None:
        check_positive(self.rate, "the frame rate")
        if self.points.shape[1:] != (len(self.names), 3) or self.filled.shape != self.points.shape[:2]:
            raise TakewrightError(
                f"{len(self.names)} markers need points of the shape (frames, {len(self.names)}, 3) and a mask of "
                f"(frames, {len(self.names)}), not {self.points.shape} and {self.filled.shape}"
            )

    @classmethod
    def from_take(cls, take: LabelledTake) -> "MarkerTracks":
        """A copy of the take's labelled points, which may be written to."""
        return replace(as_tracks(take), points=take.points.copy())

    @classmethod
    def from_cloud(cls, cloud: MarkerCloud) -> "MarkerTracks":
        """A cloud's columns as they are, for one in which each column follows one marker. They cannot be solved."""
        cloud = cloud.unshared()
        names = cloud.names or tuple(f"*{column}" for column in range(cloud.points.shape[1]))
        return cls(names, cloud.points, cloud.rate, np.zeros_like(cloud.seen), cloud.convention, cloud.extras)

    def to_cloud(self) -> MarkerCloud:
        """With a named column for each marker."""
        return MarkerCloud(self.points.copy(), self.rate, self.names, self.convention, self.extras)

    @property
    def actors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(split_name(name)[0] for name in self.names))

    def indices_of(self, actor: str) -> list[int]:
        find_indices(actor, self.actors, "actor")
        return [index for index, name in enumerate(self.names) if split_name(name)[0] == actor]

    def only(self, actor: str) -> "MarkerTracks":
        """The tracks of one actor's markers."""
        return self if self.actors == (actor,) else self.subset(self.indices_of(actor))

    def excerpt(self, span: slice) -> "MarkerTracks":
        """Some frames, with no more than it takes to solve them."""
        weights = None if self.fill_weights is None else self.fill_weights[span]
        points, filled = self.points[span], self.filled[span]
        return MarkerTracks(self.names, points, self.rate, filled, markers=self.markers, fill_weights=weights)

    def subset(self, indices: list[int]) -> "MarkerTracks":
        names = tuple(self.names[index] for index in indices)
        return replace(
            self,
            names=names,
            points=self.points[:, indices],
            filled=self.filled[:, indices],
            markers=tuple(self.markers[index] for index in indices) if self.markers else (),
            fill_weights=None if self.fill_weights is None else self.fill_weights[:, indices],
            gaps=tuple(gap for gap in self.gaps if gap.marker in names),
        )

    @cached_property
    def present(self) -> Array:
        """(frames, markers): measured or filled."""
        return np.isfinite(self.points[..., 0] + self.points[..., 1] + self.points[..., 2])

    @cached_property
    def weights(self) -> Array:
        """(frames, markers): each sample's weight in the solve. 1 if measured, 0 in a gap, and between if filled."""
        filled = FILL_WEIGHT if self.fill_weights is None else self.fill_weights
        return (np.where(self.filled, filled, 1) * self.present).astype(np.float32)

    @property
    def unfilled(self) -> tuple[Gap, ...]:
        """The gaps that the last fill left, each with the reason."""
        return tuple(gap for gap in self.gaps if not gap.method)

    def selected(self, frames: Frames, markers: Names) -> Array:
        """(frames, markers)"""
        mask = np.zeros_like(self.present)
        mask[frame_range(frames, len(mask)), find_indices(markers, self.names, "marker")] = True
        return mask

    def without(self, samples: Array) -> "MarkerTracks":
        """With gaps in place of the samples in the mask."""
        points = self.points.copy()
        fill_where(points, samples, np.nan)
        return replace(self, points=points, filled=self.filled & ~samples)


Labelled: TypeAlias = LabelledTake | MarkerTracks


def as_tracks(take: Labelled) -> MarkerTracks:
    """The points are shared, not copied."""
    if isinstance(take, MarkerTracks):
        return take
    cloud = take.cloud
    filled = np.zeros(take.columns.shape, bool)
    return MarkerTracks(
        take.names, take.points, take.rate, filled, cloud.convention, cloud.extras, take.markers, source=take
    )
