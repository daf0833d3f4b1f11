"""Labels a whole take."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.body.layout import Layout, load_layout
from takewright.errors import NoBodyError, TakewrightError
from takewright.labelling.actor import ActorLabels, label_actor
from takewright.labelling.constraints import Known, Pinned
from takewright.labelling.distances import Distances
from takewright.labelling.evidence import MOST_POINTS, Evidence, look
from takewright.labelling.fitting import ActorFit
from takewright.labelling.given_names import layout_for_names
from takewright.labelling.hands import with_hands
from takewright.labelling.hints import Pin, column_shares, cut_where_changed, find_mends, pin_table
from takewright.labelling.identity import group_visits
from takewright.labelling.keyframes import choose_keyframes
from takewright.labelling.learning import named_columns
from takewright.labelling.linking import link_frames
from takewright.labelling.points import Points, take_rows
from takewright.labelling.reflections import mirror_height
from takewright.labelling.segmentation import Visit, find_visits
from takewright.labelling.slots import lasting
from takewright.labelling.tracklets import Tracklets
from takewright.labelling.voting import labelled_positions, wearers
from takewright.runtime.progress import Progress, part_of, silent
from takewright.runtime.threads import single_threaded_blas
from takewright.takes import LabelledTake, MarkerCloud

_REMATCHES = 2


@dataclass(frozen=True)
class _Actor:
    name: str
    kept: Array  # (K,) which of the take's tracklets are this actor's to choose from
    columns: dict[str, list[int]]  # of the cloud, that came with this actor's marker names
    result: ActorLabels


@single_threaded_blas()
def label(
    cloud: MarkerCloud,
    layout: Layout | str | Path | None = None,
    *,
    actors: int | None = None,
    pins: Sequence[Pin] = (),
    progress: Progress = silent,
) -> LabelledTake:
    """Say which marker each point is. The layout and the number of actors are worked out unless they are given."""
    chosen = layout if layout is None or isinstance(layout, Layout) else load_layout(layout)
    if actors is not None and actors < 1:
        raise TakewrightError(f"the number of actors must be at least 1, not {actors}")
    if (most := cloud.seen.sum(1).max(initial=0)) > MOST_POINTS:
        raise TakewrightError(f"a frame holds {most} points, and the limit is {MOST_POINTS}")
    pinned = pin_table(cloud, pins)
    progress("Tracking points", 0)
    points = Points.from_cloud(cloud, (cloud.points[..., 2] > mirror_height(cloud.points)) | (pinned >= 0))
    whole = Tracklets.from_links(points, link_frames(points))
    tracklets = cut_where_changed(whole, pinned) if pins else whole
    progress("Finding the body", 0.15)
    evidence = _look_at(tracklets, part_of(progress, 0.15, 0.6))
    progress("Fitting to the actor", 0.6)
    visits = find_visits(tracklets, evidence, bool(named_columns(cloud)))
    if not visits:
        raise NoBodyError
    job = _Job(cloud, chosen, whole, tracklets, evidence, pins, take_rows(pinned, points.columns, -1))
    take = _assemble(job, job.label_actors(visits, actors))
    progress("Fitting to the actor", 1)
    return take


def _look_at(tracklets: Tracklets, progress: Progress = silent) -> Evidence:
    frames = choose_keyframes(tracklets)
    if not len(frames):
        raise NoBodyError("no frame has enough points")
    evidence = look(tracklets.points.xyz, frames, tracklets.points.seen[frames], progress)
    if not len(evidence.frames):
        raise NoBodyError("the points are too far apart")
    return evidence


@dataclass(frozen=True)
class _Job:
    cloud: MarkerCloud
    layout: Layout | None
    whole: Tracklets  # before they were cut at the pins
    tracklets: Tracklets
    evidence: Evidence
    pins: Sequence[Pin]
    pinned: Array  # (frames, width)

    def label_actors(self, visits: list[Visit], most: int | None) -> list[_Actor]:
        everything = np.ones(len(self.tracklets), bool)
        groups = [[0]] if len(visits) == 1 else self._identities(visits, most)
        named = named_columns(self.cloud)
        shares = column_shares(self.tracklets, [sum(one.values(), []) for one in named.values()]) if named else None
        actors: list[_Actor] = []
        for number, group in enumerate(groups, 1):
            name, columns = f"Actor{number}" * (len(groups) > 1), {}
            if shares is not None:
                claimed = sum(visits[index].claims for index in group) * self.tracklets.lengths
                given = list(named)[(claimed @ shares).argmax()]
                if (claimed @ shares).max() > 0.2 * claimed.sum():
                    columns = named[given]
                    name = given if given and given not in [actor.name for actor in actors] else name
            kept = everything if len(visits) == len(group) == 1 else np.any([visits[i].candidates for i in group], 0)
            actors.append(self._label(name, kept, columns))
        for _ in range(_REMATCHES if len(actors) > 1 else 0):
            for index, actor in enumerate(actors):
                if (kept := self._second_choice(actors, index, [visits[i] for i in groups[index]])) is not None:
                    actors[index] = self._label(actor.name, kept, actor.columns)
        if most is not None and len(actors) < most:
            raise TakewrightError(f"{most} actors were asked for, but only {len(actors)} found")
        return actors

    def _second_choice(self, actors: list[_Actor], index: int, visits: list[Visit]) -> Array | None:
        """Where bodies touch, a marker may have gone to the wrong one, who had no use for it. Offer it to this one."""
        held = np.zeros((len(actors), len(self.tracklets)))
        for row, actor in zip(held, actors, strict=True):
            row[actor.kept] = np.where(actor.result.labels >= 0, actor.result.scores.clip(0.1), 0)
        kept = np.any([visit.reachable for visit in visits], 0) & (
            np.delete(held, index, 0).max(0) <= np.maximum(held[index], 5)
        )
        unplaced = ~held.any(0) & lasting(self.tracklets) & (sum(visit.claims for visit in visits) > 0.02)
        worth_it = (kept & unplaced).any() and ((kept != actors[index].kept) & lasting(self.tracklets)).any()
        return kept if worth_it else None

    def _identities(self, visits: list[Visit], most: int | None) -> list[list[int]]:
        rate = self.cloud.rate
        if max(visit.start for visit in visits) + 0.2 * rate < min(visit.stop for visit in visits) and most is None:
            return [[index] for index in range(len(visits))]  # all on stage at once
        layout, distances = self.layout, []
        for visit in visits:
            fit = self._fit(visit.candidates)
            result = label_actor(fit, layout, Known())
            layout = result.layout
            markers = labelled_positions(fit.tracklets, result.labels, len(layout.markers))
            distances.append(Distances.learn(markers[fit.keyframes], layout.places))
        return group_visits(visits, distances, most, rate)

    def _fit(self, kept: Array) -> ActorFit:
        """Among several actors, the network looks again, at one's points alone."""
        tracklets = self.tracklets if kept.all() else self.tracklets.only(kept)
        evidence = self.evidence if kept.all() else _look_at(tracklets)
        return ActorFit(tracklets, with_hands(evidence, tracklets.points.xyz))

    def _label(self, name: str, kept: Array, columns: dict[str, list[int]]) -> _Actor:
        layout = layout_for_names(self.cloud, columns, self.layout) if columns else self.layout
        kept, pinned = kept.copy(), []
        for index, pin in enumerate(self.pins):
            owner, _, marker = (pin.name or "").rpartition(":")
            at = self.pinned == index
            own = np.unique(self.tracklets.ids[at])
            continued = np.setdiff1d(self.tracklets.ids[np.isin(self.whole.ids, self.whole.ids[at])], own)
            if pin.name is not None and owner == name:
                kept[own] = kept[continued] = True
            pinned.append((marker if pin.name is not None and owner == name else None, own, continued))
        local = np.cumsum(kept) - 1
        pinned = [Pinned(marker, local[own[kept[own]]], local[more[kept[more]]]) for marker, own, more in pinned]
        columns = columns if layout and columns.keys() & set(layout.names) else {}
        return _Actor(name, kept, columns, label_actor(self._fit(kept), layout, Known(columns, pinned)))


def _assemble(job: _Job, actors: list[_Actor]) -> LabelledTake:
    tracklets, count = job.tracklets, len(job.tracklets)
    labels, confidence, best, offset = np.full(count, -1), np.zeros(count, np.float32), np.full(count, -np.inf), 0
    for actor in actors:
        result, ids = actor.result, np.flatnonzero(actor.kept)
        won = (result.labels >= 0) & (result.scores > best[ids])
        labels[ids[won]], confidence[ids[won]], best[ids[won]] = (
            result.labels[won] + offset,
            result.confidence[won],
            result.scores[won],
        )
        offset += len(result.layout.markers)
    table = wearers(tracklets, labels, offset)
    take = LabelledTake(
        job.cloud,
        actors[0].result.layout,
        tuple(marker for actor in actors for marker in actor.result.markers),
        tuple(actor.name for actor in actors for _ in actor.result.layout.markers),
        take_rows(tracklets.points.columns, table, -1),
        take_rows(confidence[tracklets.ids], table, 0),
    )
    for pin in job.pins:
        if pin.name is not None:
            if pin.name not in take.names:
                raise TakewrightError(f"cannot pin {pin.name!r}: the actors are {', '.join(map(repr, take.actors))}")
            take.confidence[pin.frames, take.names.index(pin.name)][job.cloud.seen[pin.frames, pin.column]] = 1
    given = {
        column: f"{actor}:{name}" if actor else name
        for actor, markers in named_columns(job.cloud).items()
        for name, same in markers.items()
        for column in same
    }
    mends = find_mends({column: name for column, name in given.items() if name in take.names}, take.names, take.columns)
    return LabelledTake(take.cloud, take.layout, take.markers, take.owners, take.columns, take.confidence, mends)
