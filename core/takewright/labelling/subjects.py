"""Shares a take's tracklets out among its actors, and has each actor labelled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.body.layout import Layout
from takewright.errors import TakewrightError
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.slots import lasting
from takewright.labelling.assignment.voting import labelled_positions
from takewright.labelling.naming.constraints import Constraints
from takewright.labelling.naming.given_names import layout_for_names
from takewright.labelling.naming.hints import Columns, Pinned, column_shares
from takewright.labelling.perception.evidence import Evidence
from takewright.labelling.perception.hands import with_hands
from takewright.labelling.perception.keyframes import infer_at_keyframes
from takewright.labelling.segmentation.appearances import Appearance
from takewright.labelling.segmentation.identity import group_appearances, together_at_once
from takewright.labelling.subject import ActorLabels, label_actor
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.takes import MarkerCloud

_REMATCHES = 2
_FIRMLY_HELD = 5.0  # log odds


@dataclass(frozen=True)
class Subject:
    name: str
    offered: Array  # (K,) which of the take's tracklets were this actor's to choose from
    columns: Columns  # that came with this actor's marker names
    result: ActorLabels


@dataclass(frozen=True)
class SubjectLabeller:
    cloud: MarkerCloud
    layout: Layout | None
    tracklets: Tracklets
    evidence: Evidence
    named: dict[str, Columns]
    pinned: Sequence[Pinned]

    def cast(self, appearances: list[Appearance], count: int | None) -> list[Subject]:
        groups = [[appearances[index] for index in group] for group in self._identities(appearances, count)]
        if count is not None and len(groups) < count:
            raise TakewrightError(f"{count} actors were asked for, but only {len(groups)} found")
        cast: list[Subject] = []
        for number, group in enumerate(groups, 1):
            given, columns = self._came_as(group)
            if not given or given in [member.name for member in cast]:
                given = f"Actor{number}" * (len(groups) > 1)
            offered = np.any([appearance.candidates | (len(appearances) == 1) for appearance in group], axis=0)
            cast.append(self._label(given, offered, columns))
        for _ in range(_REMATCHES if len(cast) > 1 else 0):
            for index, member in enumerate(cast):
                if (second := self._second_offer(cast, index, groups[index])) is not None:
                    cast[index] = self._label(member.name, second, member.columns)
        return cast

    def _identities(self, appearances: list[Appearance], count: int | None) -> list[list[int]]:
        if len(appearances) == 1 or (
            together_at_once(appearances, self.cloud.rate) and count in (None, len(appearances))
        ):
            return [[index] for index in range(len(appearances))]
        layout, distances = self.layout, []
        for appearance in appearances:
            fit = self._fit(appearance.candidates)
            result = label_actor(fit, layout, Constraints())
            layout = result.layout
            markers = labelled_positions(fit.tracklets, result.labels, len(layout.markers))
            distances.append(Distances.learn(markers[fit.keyframes], layout.places))
        return group_appearances(appearances, distances, count, self.cloud.rate)

    def _came_as(self, appearances: list[Appearance]) -> tuple[str, Columns]:
        """The named actor, if any, whose columns this body's points are in."""
        if self.named:
            columns = [[column for same in markers.values() for column in same] for markers in self.named.values()]
            claimed = sum(appearance.claims for appearance in appearances) * self.tracklets.lengths
            shares = claimed @ column_shares(self.tracklets, columns)
            if shares.max() > 0.2 * claimed.sum():
                return list(self.named.items())[shares.argmax()]
        return "", {}

    def _second_offer(self, cast: list[Subject], index: int, appearances: list[Appearance]) -> Array | None:
        """Where bodies touch, a marker may have gone to one who had no use for it. Offer it to this one."""
        held = np.zeros((len(cast), len(self.tracklets)))
        for row, member in zip(held, cast, strict=True):
            row[member.offered] = np.where(member.result.labels >= 0, member.result.scores.clip(0.1), 0)
        offered = np.any([appearance.reachable for appearance in appearances], axis=0)
        offered &= np.delete(held, index, axis=0).max(0) <= np.maximum(held[index], _FIRMLY_HELD)
        long = lasting(self.tracklets)
        unplaced = long & ~held.any(0) & (sum(appearance.claims for appearance in appearances) > 0.02)
        return offered if (offered & unplaced).any() and (long & (offered != cast[index].offered)).any() else None

    def _fit(self, offered: Array) -> TrackletFit:
        """Among several actors, the network looks again, at one's points alone."""
        tracklets = self.tracklets if offered.all() else self.tracklets.only(offered)
        evidence = self.evidence if offered.all() else infer_at_keyframes(tracklets)
        return TrackletFit(tracklets, with_hands(evidence, tracklets.points.xyz))

    def _label(self, name: str, offered: Array, columns: Columns) -> Subject:
        layout = layout_for_names(self.cloud, columns, self.layout) if columns else self.layout
        pins, offered = [pin.as_seen_by(name) for pin in self.pinned], offered.copy()
        for pin in pins:
            offered[np.r_[pin.tracklets, pin.continued]] |= pin.name is not None
        usable = columns if layout and columns.keys() & set(layout.names) else {}
        known = Constraints(usable, [pin.among(offered) for pin in pins])
        return Subject(name, offered, columns, label_actor(self._fit(offered), layout, known))
