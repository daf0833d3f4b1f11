"""Marker data, before and after labelling. Metres, seconds, Z up, and NaN for an unseen sample."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from takewright.arrays import Array, take_rows
from takewright.body.layout import Layout, Marker
from takewright.errors import TakewrightError
from takewright.extras import Extras
from takewright.findings import Finding
from takewright.names import join_name, split_name
from takewright.runtime.threads import by_pieces
from takewright.source_columns import SourceColumns
from takewright.unworn import Unworn

METRES = {"mm": 0.001, "cm": 0.01, "dm": 0.1, "m": 1.0, "in": 0.0254, "ft": 0.3048}

# The rotation from a file's axes to ours, for each axis that may point up.
TO_Z_UP = {
    "Z": np.eye(3),
    "Y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "X": np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]]),
    "-Z": np.array([[1.0, 0, 0], [0, -1, 0], [0, 0, -1]]),
    "-Y": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "-X": np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]]),
}


@dataclass(frozen=True)
class Convention:
    """How the source held its points, so that they can be written back as they came."""

    units: str = "mm"
    up: str = "Z"
    first_frame: int = 1
    mirrored: bool = False  # whether its axes are left-handed; what becomes our X is then reversed

    def __post_init__(self) -> None:
        for what, value, valid in (("units", self.units, METRES), ("up axis", self.up, TO_Z_UP)):
            if value not in valid:
                raise TakewrightError(f"unknown {what} {value!r}: choose from {', '.join(valid)}")

    def inward(self, points: Array) -> Array:
        """From the source's units and axes to metres with Z up. `points` is (..., 3)."""
        return points @ (METRES[self.units] * self._axes().T)

    def outward(self, points: Array) -> Array:
        """The inverse of `inward`."""
        return points @ (self._axes() / METRES[self.units])

    def _axes(self) -> Array:
        x_sign = -1 if self.mirrored else 1
        return TO_Z_UP[self.up] * [[x_sign], [1], [1]]


@dataclass(frozen=True, eq=False)
class MarkerCloud:
    """Points as the capture system gave them. A column need not follow one marker."""

    points: Array  # (frames, columns, 3)
    rate: float  # frames a second
    names: tuple[str, ...] = ()  # of the columns, if they have any
    convention: Convention = field(default_factory=Convention)
    extras: Extras = field(default_factory=Extras)  # the source's timecode, events and analog data
    findings: tuple[Finding, ...] = ()  # about its file, and its units and axes
    shared: SourceColumns | None = None  # the file's own columns, if its tracklets take turns in these

    def __post_init__(self) -> None:
        if self.points.ndim != 3 or self.points.shape[2] != 3:
            raise TakewrightError(f"points must have the shape (frames, columns, 3), not {self.points.shape}")
        if self.names and len(self.names) != self.points.shape[1]:
            raise TakewrightError(f"{len(self.names)} names were given for {self.points.shape[1]} columns")
        if not 0 < self.rate < np.inf:
            raise TakewrightError(f"the frame rate must be above zero, not {self.rate}")
        is_reversed = self.points.strides[0] < 0
        if self.extras.frames != len(self.points) or is_reversed:
            # These are other frames than the extras belong to, and nothing says which. `excerpt` keeps them in step.
            object.__setattr__(self, "extras", Extras(len(self.points)))
        shared = self.shared
        if shared and (is_reversed or shared.frames != len(self.points) or shared.cloud_names != self.names):
            object.__setattr__(self, "shared", None)

    def excerpt(self, span: slice) -> "MarkerCloud":
        """A run of frames, with their own frame numbers, events and analog data."""
        start, stop, step = span.indices(len(self.points))
        if step != 1:
            raise TakewrightError(f"an excerpt is a run of frames, so its step must be 1, not {step}")
        convention = replace(self.convention, first_frame=self.convention.first_frame + start)
        timecode = self.extras.timecode_at(start, self.rate)
        extras = replace(self.extras.excerpt(start, max(start, stop)), timecode=timecode)
        shared = self.shared and self.shared.of_frames(np.arange(start, stop))
        return replace(self, points=self.points[span], convention=convention, extras=extras, shared=shared)

    def unshared(self) -> "MarkerCloud":
        """With a column for each of the file's. For a long raw take, that can take far more memory."""
        shared = self.shared
        if not shared:
            return self
        (points,) = by_pieces(lambda span: [shared.spread(self.points[span], span.start)], len(self.points))
        residuals = self.extras.residuals
        if residuals:
            computed = self.extras.computed.names if self.extras.computed else ()
            words = residuals.of(self.names + computed)
            words = shared.followed_by(computed).spread(words, blank=0)
            residuals = replace(residuals, names=shared.names + computed, words=words)
        return replace(self, points=points, names=shared.names, extras=replace(self.extras, residuals=residuals))

    @cached_property
    def source_columns(self) -> SourceColumns:
        """The file's columns, whether or not any are shared."""
        return self.shared or SourceColumns.one_to_one(self.names or [""] * self.points.shape[1], len(self.points))

    def names_at(self, frame: int) -> list[str]:
        """What the file calls each column's point in this frame."""
        source = self.source_columns
        return [source.names[index] for index in source.at(frame, np.arange(self.points.shape[1]))]

    @cached_property
    def seen(self) -> Array:
        """(frames, columns)"""
        return np.isfinite(self.points[..., 0] + self.points[..., 1] + self.points[..., 2])


@dataclass(frozen=True)
class Mend:
    """A stretch of frames in which a column that came with a name held another marker."""

    was: str
    now: str
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class LabelledTake:
    """A cloud, and which of its points each marker is in each frame. Nothing is moved or filled."""

    cloud: MarkerCloud
    layout: Layout
    markers: tuple[Marker, ...]
    owners: tuple[str, ...]  # each marker's actor; "" if the take has only one, with no name
    columns: Array  # (frames, markers) the cloud's column, or -1 where the marker is unseen
    confidence: Array  # (frames, markers) from 0 to 1, and 0 where unseen
    mends: tuple[Mend, ...] = ()
    findings: tuple[Finding, ...] = ()  # of the labelling
    unworn: tuple[Unworn, ...] = ()  # the lasting points that the labelling gave no label, by reason

    @property
    def rate(self) -> float:
        return self.cloud.rate

    @property
    def actors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.owners))

    @property
    def names(self) -> tuple[str, ...]:
        pairs = zip(self.owners, self.markers, strict=True)
        return tuple(join_name(owner, marker.name) for owner, marker in pairs)

    @cached_property
    def points(self) -> Array:
        """(frames, markers, 3)"""
        cloud = self.cloud.points
        (points,) = by_pieces(lambda span: [take_rows(cloud[span], self.columns[span])], len(self.columns))
        return points

    @cached_property
    def unlabelled(self) -> Array:
        """(frames, columns): the cloud's points that got no label."""
        spare = np.pad(self.cloud.seen, ((0, 0), (0, 1)))  # the last column takes the unseen markers
        np.put_along_axis(spare, self.columns, False, axis=1)
        return spare[:, :-1]

    def with_actor_names(self, names: Mapping[str, str]) -> "LabelledTake":
        """`names` maps old names of actors to new ones."""

        def renamed(label: str) -> str:
            owner, marker = split_name(label)
            return join_name(names.get(owner, owner), marker)

        mends = tuple(replace(mend, now=renamed(mend.now)) for mend in self.mends)
        findings = tuple(replace(one, markers=tuple(map(renamed, one.markers))) for one in self.findings)
        owners = tuple(names.get(owner, owner) for owner in self.owners)
        return replace(self, owners=owners, mends=mends, findings=findings)

    def only(self, actor: str) -> "LabelledTake":
        """The same take with one actor's markers."""
        if actor not in self.actors:
            raise TakewrightError(f"unknown actor {actor!r}: choose from {', '.join(map(repr, self.actors))}")
        if self.actors == (actor,):
            return self
        kept = [index for index, owner in enumerate(self.owners) if owner == actor]
        return replace(
            self,
            markers=tuple(self.markers[index] for index in kept),
            owners=(actor,) * len(kept),
            columns=self.columns[:, kept],
            confidence=self.confidence[:, kept],
        )
