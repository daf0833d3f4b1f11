"""Everything that is known about one take. An edit makes a new session, which shares whatever did not change."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from takewright.arrays import Array, fill_where, take_rows
from takewright.editing.ego_refined import Refined
from takewright.editing.props import PropPath
from takewright.editing.solved import Solved
from takewright.errors import TakewrightError
from takewright.review.verdict import Review, Verdict
from takewright.runtime.threads import by_pieces
from takewright.takes import LabelledTake, MarkerCloud
from takewright.tracks import MarkerTracks, as_tracks

if TYPE_CHECKING:  # it brings in SciPy, which Blender should not wait for as it starts
    from takewright.egocentric.track import EgoTrack


@dataclass(frozen=True, eq=False)
class Labels:
    take: LabelledTake
    pinned: Array  # (frames, markers): the artist gave this label
    ghosts: Array  # (frames, columns): the artist said that this point is no marker
    aliases: dict[str, str] = field(default_factory=dict)  # the labeller's name for each subject who bears another


@dataclass(frozen=True, eq=False)
class Repairs:
    """What lies over the raw samples of the labelled markers."""

    points: Array  # (frames, markers, 3) filled or smoothed; NaN where the raw sample stands
    filled: Array  # (frames, markers): the raw sample, if there is one, does not count. With no point, it is a gap
    weights: Array  # (frames, markers) float16: of the filled samples in the solve

    @classmethod
    def none(cls, shape: tuple[int, ...]) -> "Repairs":
        """No repair at all, for a take of this shape (frames, markers)."""
        points = np.full((*shape, 3), np.nan, np.float32)
        return cls(points, np.zeros(shape, bool), np.zeros(shape, np.float16))

    @property
    def touched(self) -> Array:
        """The mask (frames, markers) of the samples that a repair has changed."""
        return self.filled | np.isfinite(self.points[..., 0])

    def without(self, samples: Array) -> "Repairs | None":
        """With the raw data back in the mask `samples` (frames, markers). None if no repair is left."""
        touched = self.touched
        if not (touched & ~samples).any():
            return None
        if not (touched & samples).any():
            return self
        points = self.points.copy()
        fill_where(points, samples, np.nan)
        return Repairs(points, self.filled & ~samples, self.weights)


@dataclass(frozen=True, eq=False)
class Proposal:
    """The samples that a repair would change, for a preview."""

    span: slice
    points: Array  # (frames of `span`, markers, 3); NaN for those that it would leave
    summary: str


@dataclass(frozen=True, eq=False)
class Trim:
    """The frames that are kept, and the solves and props from before any trim."""

    span: slice
    solves: tuple[Solved, ...]  # which hold the artist's contacts and locks in the other frames
    props: tuple[PropPath, ...]


@dataclass(frozen=True, eq=False)
class Session:
    source: "MarkerCloud | EgoTrack"  # never altered
    labels: Labels | None = None
    repairs: Repairs | None = None
    solves: tuple[Solved, ...] = ()
    props: tuple[PropPath, ...] = ()
    refined: Refined | None = None
    review: Review | None = None  # as of the last edit; None until there is a solve, and if release 0.1 saved it
    trim: Trim | None = None  # the solves and the props cover no more than its frames

    @property
    def cloud(self) -> MarkerCloud:
        if not isinstance(self.source, MarkerCloud):
            raise TakewrightError("the take is egocentric, and has no markers")
        return self.source

    @property
    def ego(self) -> "EgoTrack | None":
        return None if isinstance(self.source, MarkerCloud) else self.source

    @property
    def rate(self) -> float:
        return self.source.rate

    @property
    def span(self) -> slice:
        samples = self.source.points if isinstance(self.source, MarkerCloud) else self.source.times
        return slice(0, len(samples))

    @property
    def kept(self) -> slice:
        """The frames that are not trimmed off."""
        return self.trim.span if self.trim else self.span

    @property
    def labelled(self) -> Labels:
        if self.labels is None:
            raise TakewrightError("the take has no labels yet: run Label & Solve first")
        return self.labels

    @property
    def take(self) -> LabelledTake:
        return self.labelled.take

    @property
    def verdict(self) -> Verdict | None:
        return self.review.verdict if self.review else None

    def marker(self, name: str) -> int:
        if name not in self.take.names:
            raise TakewrightError(f"unknown marker {name!r}: choose from {', '.join(self.take.names)}")
        return self.take.names.index(name)

    def markers_of(self, owner: str) -> Array:
        return np.flatnonzero([one == owner for one in self.take.owners])

    def solved(self, actor: str = "") -> Solved:
        """The solve of the actor of that name, or the first."""
        for solved in self.solves:
            if actor in ("", solved.owner, solved.name):
                return solved
        known = ", ".join(repr(solved.name) for solved in self.solves) or "none, as the take is not solved"
        raise TakewrightError(f"unknown actor {actor!r}: choose from {known}")

    def model_markers(self, frame: int) -> Array:
        """(markers, 3): where the solved bodies put the markers. NaN in a frame that is not solved."""
        positions = np.full((len(self.take.markers), 3), np.nan)
        for solved in self.solves:
            if solved.span.start <= frame < solved.span.stop:
                positions[self.markers_of(solved.owner)] = solved.markers(slice(frame, frame + 1))[0]
        return positions

    def with_solved(self, solved: Solved) -> "Session":
        return replace(self, solves=tuple(solved if one.owner == solved.owner else one for one in self.solves))

    def excerpt(self, span: slice) -> LabelledTake:
        """Some frames of the take as it was captured."""
        columns, confidence = self.take.columns[span], self.take.confidence[span]
        return replace(self.take, cloud=self.cloud.excerpt(span), columns=columns, confidence=confidence, mends=())

    def points(self, frames: Array | slice, markers: Array | slice = slice(None), dtype: DTypeLike = float) -> Array:
        """(frames, markers, 3) with the repairs in place; NaN in the gaps."""
        cloud, columns = self.cloud.points[frames], self.take.columns[frames][:, markers]
        repairs = self.repairs and (self.repairs.points[frames][:, markers], self.repairs.filled[frames][:, markers])

        def gather(span: slice) -> list[Array]:
            points = take_rows(cloud[span], columns[span]).astype(dtype, copy=False)
            if repairs:
                repaired, filled = (values[span] for values in repairs)
                is_repaired = filled | np.isfinite(repaired[..., 0])
                np.copyto(points, repaired, where=is_repaired[..., None])
            return [points]

        return by_pieces(gather, len(columns))[0]

    def tracks(self, span: slice) -> MarkerTracks:
        """Some frames of the labelled markers, with the repairs in place, as they are written to a file."""
        raw = as_tracks(self.excerpt(span))
        if self.repairs is None:
            return raw
        working = self.working_tracks(span)
        return replace(raw, points=self.points(span), filled=working.filled, fill_weights=working.fill_weights)

    def working_tracks(self, span: slice) -> MarkerTracks:
        """The `tracks` in single precision and without their source, which is all that a repair or a solve needs."""
        take, points = self.take, self.points(span, dtype=np.float32)
        filled, weights = np.zeros(points.shape[:2], bool), None
        if self.repairs:
            filled = np.isfinite(points[..., 0]) & (self.repairs.filled[span] | (take.columns[span] < 0))
            weights = self.repairs.weights[span].astype(np.float32)
        return MarkerTracks(take.names, points, self.rate, filled, markers=take.markers, fill_weights=weights)

    def changed_since(self, earlier: "Session", to_the_solver: bool = True) -> Array:
        """(frames, markers): where the label or the repair differs. The solver does not see a fill with no weight."""
        changed = self.take.columns != earlier.take.columns
        if self.repairs is earlier.repairs:
            return changed
        blank = Repairs.none((1, changed.shape[1]))  # one frame, which stands for all
        after, before = self.repairs or blank, earlier.repairs or blank
        moved = after.points != before.points
        repaired = moved[..., 0] | moved[..., 1] | moved[..., 2]
        repaired &= np.isfinite(after.points[..., 0]) | np.isfinite(before.points[..., 0])
        repaired |= after.filled != before.filled
        if to_the_solver:
            repaired &= self._has_weight(after) | earlier._has_weight(before)
        return changed | repaired

    def _has_weight(self, repairs: Repairs) -> Array:
        """The mask (frames, markers) of the samples that pull on the solve."""
        is_measured = ~repairs.filled & (self.take.columns >= 0)
        is_weighted_fill = np.isfinite(repairs.points[..., 0]) & (repairs.weights != 0)
        return is_measured | is_weighted_fill


def split_summary(result: Session | tuple[Session, str]) -> tuple[Session, str]:
    """An edit returns the new session, with or without a line that tells the artist what it did."""
    return (result, "") if isinstance(result, Session) else result
