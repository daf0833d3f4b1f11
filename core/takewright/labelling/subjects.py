"""Shares a take's tracklets out among its actors, and has each actor labelled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array
from takewright.body.layout import MOST_MARKERS, Layout
from takewright.errors import NoBodyError, TakewrightError
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.slots import lasting
from takewright.labelling.assignment.voting import labelled_positions
from takewright.labelling.naming.columns import Columns, distinct, flat
from takewright.labelling.naming.constraints import Constraints
from takewright.labelling.naming.given_names import shares_names
from takewright.labelling.naming.hints import Pinned
from takewright.labelling.perception.evidence import Evidence
from takewright.labelling.perception.hands import with_hands
from takewright.labelling.perception.keyframes import infer_at_keyframes
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.segmentation.appearances import Appearance
from takewright.labelling.segmentation.identity import group_appearances, together_at_once
from takewright.labelling.segmentation.settings import SEGMENTATION
from takewright.labelling.subject import SubjectLabels, label_subject
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.maths.assignment import best_assignment
from takewright.runtime.threads import in_parallel
from takewright.takes import MarkerCloud


@dataclass(frozen=True)
class Subject:
    name: str
    appearances: list[Appearance]
    columns: Columns  # that came with this actor's marker names
    offered: Array  # (K,) which of the take's tracklets were this actor's to choose from
    result: SubjectLabels


@dataclass(frozen=True)
class SubjectLabeller:
    cloud: MarkerCloud
    layout: Layout | None
    may_recognise: bool
    tracklets: Tracklets  # none of which passes from a named column into another
    evidence: Evidence
    named: dict[str, Columns]
    pinned: Sequence[Pinned]

    def label(self, appearances: list[Appearance], count: int | None) -> list[Subject]:
        """`count` is the number of actors, if the user gave it."""
        groups = [[appearances[index] for index in group] for group in self._identities(appearances, count)]
        claims = np.array([sum(one.claims for one in group) * self.tracklets.lengths for group in groups])
        given = [self._came_as(claims, index) for index in range(len(groups))]
        # The points of a named thing that is no actor, such as a prop, are nobody's to take.
        actors = {name for name, columns in given if columns}
        barred = np.isin(
            self.tracklets.first_columns, [c for name in self.named.keys() - actors for c in flat(self.named[name])]
        )
        barred &= bool(actors)
        subjects = self._first_labels(groups, given, barred)
        if count is not None and len(subjects) < count:
            raise TakewrightError(f"{count} actors were asked for, but only {len(subjects)} found")
        if len(subjects) == 1 and subjects[0].name not in self.named:
            return [replace(subjects[0], name="")]
        for _ in range(SEGMENTATION.rematches if len(subjects) > 1 else 0):
            for index, subject in enumerate(subjects):
                if (second := self._second_offer(subjects, index)) is not None:
                    subjects[index] = self._label(subject.name, subject.appearances, subject.columns, second & ~barred)
        return subjects

    def _first_labels(
        self, groups: list[list[Appearance]], given: list[tuple[str, Columns]], barred: Array
    ) -> list[Subject]:
        """The actors do not depend on each other, so they are labelled side by side."""
        is_alone = len(groups) == 1

        def attempt(index: int, name: str) -> Subject | NoBodyError:
            offers = [~one.out_of_reach if is_alone else one.candidates for one in groups[index]]
            offered = (np.all if is_alone else np.any)(offers, axis=0) & ~barred
            try:
                return self._label(name, groups[index], given[index][1], offered, is_alone)
            except NoBodyError as error:  # something that only looked like a second person
                return error

        kept, results = list(range(len(groups))), dict[int, Subject]()
        while True:
            names = dict(zip(kept, _unique_names([given[index][0] for index in kept], is_alone), strict=True))
            # A refusal renumbers those after it, which matters only to the pins that name an actor.
            due = [i for i in kept if i not in results or (self.pinned and results[i].name != names[i])]
            if not due:
                return [replace(results[index], name=names[index]) for index in kept]
            for index, result in zip(
                due, in_parallel(lambda one: attempt(*one), [(i, names[i]) for i in due]), strict=True
            ):
                if isinstance(result, Subject):
                    results[index] = result
                elif kept == [index]:
                    raise result
                else:
                    kept.remove(index)

    def _identities(self, appearances: list[Appearance], count: int | None) -> list[list[int]]:
        rate = self.cloud.rate
        if len(appearances) == 1 or (together_at_once(appearances, rate) and count in (None, len(appearances))):
            return [[index] for index in range(len(appearances))]
        layout, distances = self.layout, {}
        for index in sorted(range(len(appearances)), key=lambda index: -appearances[index].weight):
            fit = self._fit(appearances[index].candidates, is_alone=True)
            try:
                result = label_subject(fit, layout, Constraints((), np.full(len(fit.tracklets), -1)))
            except TakewrightError:  # too little of them is seen to tell who they are
                continue
            layout = result.layout
            markers = labelled_positions(fit.tracklets, result.labels, len(layout.markers), fit.keyframes)
            distances[index] = Distances.learn(markers, layout.places)
        return group_appearances(appearances, distances, count, rate)

    def _came_as(self, claims: Array, index: int) -> tuple[str, Columns]:
        """The named subject, if any, whose columns this body's points are in; and those that are this body's.

        `claims` (bodies, K) is in samples. Two people may share one subject's name, or have none.
        """
        by_column = np.array(
            [np.bincount(self.tracklets.first_columns, row, self.cloud.points.shape[1]) for row in claims]
        )
        shares = {name: by_column[:, flat(columns)].sum(1) for name, columns in self.named.items()}
        name = max(shares, key=lambda name: shares[name][index], default="")
        if not shares or shares[name][index] <= 0.5 * sum(share[index] for share in shares.values()):
            return "", {}
        columns = self.named[name]
        if shares[name][index] < 0.8 * shares[name].sum():
            columns = {marker: own for marker, same in columns.items() if (own := _share(by_column, same, index))}
        if self.layout and len(columns) >= LEAST_POINTS and not shares_names(self.layout, columns):
            return name, {}  # the user wants the take renamed
        return name, dict(list(distinct(self.cloud, columns).items())[: 2 * MOST_MARKERS])

    def _second_offer(self, subjects: list[Subject], index: int) -> Array | None:
        """Where bodies touch, a marker may have gone to one who had no use for it. Offer it to this one."""
        held, subject = np.zeros((len(subjects), len(self.tracklets))), subjects[index]
        for row, other in zip(held, subjects, strict=True):
            row[other.offered] = np.where(other.result.labels >= 0, other.result.scores.clip(0.1), 0)
        offered = np.any([appearance.reachable for appearance in subject.appearances], axis=0)
        offered &= np.delete(held, index, axis=0).max(0) <= np.maximum(held[index], SEGMENTATION.firmly_held)
        claims = np.sum([appearance.claims for appearance in subject.appearances], axis=0)
        claimed = lasting(self.tracklets) & (claims > SEGMENTATION.faint_claim)
        has_changed = (claimed & np.where(offered, ~subject.offered, held[index] > 0)).any()
        return offered if has_changed and (claimed & offered & ~held.any(0)).any() else None

    def _fit(self, offered: Array, is_alone: bool) -> TrackletFit:
        """Among several actors, the network looks again, at one's points alone."""
        tracklets = self.tracklets if offered.all() else self.tracklets.only(offered)
        evidence = self.evidence.among(self.tracklets, offered) if is_alone else infer_at_keyframes(tracklets)
        return TrackletFit(tracklets, with_hands(evidence, tracklets.points.xyz))

    def _label(
        self, name: str, appearances: list[Appearance], columns: Columns, offered: Array, is_alone: bool = False
    ) -> Subject:
        given = np.full(self.cloud.points.shape[1], -1)
        for index, same in enumerate(columns.values()):
            given[same] = index
        given, pins = given[self.tracklets.first_columns], [pin.as_seen_by(name) for pin in self.pinned]
        offered = offered | ((given >= 0) & np.any([one.reachable for one in appearances], axis=0))
        for pin in pins:
            offered[np.r_[pin.tracklets, pin.continued]] |= pin.name is not None
        shown, given = np.unique(np.r_[-1, given[offered]], return_inverse=True)
        names = tuple(list(columns)[index] for index in shown[1:])
        constraints = Constraints(names, given[1:] - 1, [pin.among(offered) for pin in pins])
        result = label_subject(self._fit(offered, is_alone), self.layout, constraints, self.may_recognise)
        return Subject(name, appearances, columns, offered, result)


def _unique_names(given: list[str], is_alone: bool) -> list[str]:
    """Each actor's own name if it has one that no earlier actor has, or else a number."""
    return [
        name if name and name not in given[:index] else "" if is_alone else f"Actor{index + 1}"
        for index, name in enumerate(given)
    ]


def _share(claims: Array, same: list[int], body: int) -> list[int]:
    """A body's share of the columns of one name, by `claims` (bodies, columns). None gets two while one has none."""
    owners = claims[:, same].argmax(0)
    bodies, columns = best_assignment(claims[:, same])
    owners[columns] = np.where(claims[:, same][bodies, columns] > 0, bodies, owners[columns])
    return [column for column, owner in zip(same, owners, strict=True) if owner == body]
