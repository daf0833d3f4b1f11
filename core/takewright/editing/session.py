"""Everything that is known about one take. An edit makes a new session, which shares whatever did not change."""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array
from takewright.editing.solved import Solved
from takewright.errors import TakewrightError
from takewright.takes import LabelledTake, MarkerCloud


@dataclass(frozen=True, eq=False)
class Labels:
    take: LabelledTake
    pinned: Array  # (frames, markers): the artist gave this label
    ghosts: Array  # (frames, columns): the artist said that this point is no marker


@dataclass(frozen=True, eq=False)
class PropPath:
    name: str
    start: int
    places: Array  # (frames, 3)
    turns: Array  # (frames, 4) quaternions


@dataclass(frozen=True, eq=False)
class Refined:
    before: Array  # (frames, 15, 3) an egocentric take's raw joints, carried into the solve's world
    after: Array
    free: Solved  # with no foot locked, for an unlock to go back to


@dataclass(frozen=True, eq=False)
class Session:
    cloud: MarkerCloud  # never altered
    labels: Labels | None = None
    repairs: Array | None = None  # (frames, markers, 3) filled or smoothed samples; NaN where the raw one stands
    solves: tuple[Solved, ...] = ()
    props: tuple[PropPath, ...] = ()
    ego: dict[str, Array] | None = None  # the rest of an egocentric track, whose joints are the cloud's points
    refined: Refined | None = None

    @property
    def span(self) -> slice:
        return slice(0, len(self.cloud.points))

    @property
    def labelled(self) -> Labels:
        if self.labels is None:
            raise TakewrightError("the take has no labels yet: run Label & Solve first")
        return self.labels

    @property
    def take(self) -> LabelledTake:
        return self.labelled.take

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

    def body_spots(self, frame: int) -> Array:
        """(markers, 3): where the solved bodies put the markers. NaN in a frame that is not solved."""
        spots = np.full((len(self.take.markers), 3), np.nan)
        for solved in self.solves:
            if solved.span.start <= frame < solved.span.stop:
                spots[self.markers_of(solved.owner)] = solved.markers(slice(frame, frame + 1))[0]
        return spots

    def with_solved(self, solved: Solved) -> "Session":
        return replace(self, solves=tuple(solved if one.owner == solved.owner else one for one in self.solves))

    def excerpt(self, span: slice) -> LabelledTake:
        """Some frames of the take as it was captured."""
        take, cloud = self.take, self.cloud.excerpt(span)
        columns = take.columns[span].astype(int)
        return replace(take, cloud=cloud, columns=columns, confidence=take.confidence[span], mends=())

    def repaired(self, span: slice) -> LabelledTake:
        """Some frames of the take with the repairs in place. They join the cloud as further columns."""
        take = self.excerpt(span)
        if self.repairs is None:
            return take
        cloud, repairs = take.cloud, self.repairs[span]
        names = (*cloud.names, *[""] * repairs.shape[1]) if cloud.names else ()
        joined = replace(cloud, points=np.concatenate([cloud.points, repairs], axis=1), names=names)
        mended, added = np.isfinite(repairs[..., 0]), cloud.points.shape[1] + np.arange(repairs.shape[1])
        return replace(take, cloud=joined, columns=np.where(mended, added, take.columns))
