"""Shares a take's tracklets out among its actors, and has each actor labelled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array
from takewright.body.layout import Layout
from takewright.errors import NoBodyError, TakewrightError
from takewright.labelling.actors.appearances import Appearance, are_all_at_once, group_by_actor
from takewright.labelling.actors.one_actor import ActorLabels, label_actor
from takewright.labelling.assignment.distances import learn_distances
from takewright.labelling.assignment.fitting import MOST_CANDIDATES, TrackletFit
from takewright.labelling.assignment.voting import gather_markers, is_lasting
from takewright.labelling.membership.vetting import THINGS
from takewright.labelling.naming.columns import NamedColumns, list_columns, split_repeated
from takewright.labelling.naming.constraints import Constraints
from takewright.labelling.naming.hints import PinnedTracklets
from takewright.labelling.naming.matching import shares_names
from takewright.labelling.perception.evidence import PointEvidence, infer_at_keyframes, with_hands
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.labelling.settings import APPEARANCE, SHARED
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.maths.assignment import best_assignment
from takewright.runtime.threads import in_parallel
from takewright.takes import MarkerCloud


@dataclass(frozen=True)
class FoundActor:
    """One person in the take, before their markers are labelled."""

    name: str
    appearances: list[Appearance]
    columns: NamedColumns  # that came with this actor's marker names

    @property
    def is_reachable(self) -> Array:
        return np.any([appearance.is_reachable for appearance in self.appearances], axis=0)


@dataclass(frozen=True)
class LabelledActor:
    actor: FoundActor
    offered: Array  # (K,) which of the take's tracklets were this actor's to choose from
    result: ActorLabels  # for those
    reasons: Array  # (K,) why the actor did not take each, or 0 if it was not judged

    def rename(self, name: str) -> "LabelledActor":
        return replace(self, actor=replace(self.actor, name=name))


@dataclass(frozen=True)
class CastLabeller:
    """What is known of a take and its K tracklets, before they are shared out."""

    cloud: MarkerCloud
    layout: Layout | None
    may_recognise: bool
    tracklets: Tracklets  # none of which passes from a named column into another
    evidence: PointEvidence
    named: dict[str, NamedColumns]
    pinned: Sequence[PinnedTracklets]

    def label(self, appearances: list[Appearance], count: int | None) -> list[LabelledActor]:
        """`count` is the number of actors, if the user gave it."""
        actors = self._match_given_names(self._group(appearances, count))
        is_barred = self._is_of_named_thing(actors)
        cast = self._label_side_by_side(actors, is_barred)
        if count is not None and len(cast) < count:
            raise TakewrightError(f"{count} actors were asked for, but only {len(cast)} found")
        if len(cast) == 1:
            return cast if cast[0].actor.name in self.named else [cast[0].rename("")]
        for _ in range(APPEARANCE.second_offers):
            for index, member in enumerate(cast):
                offered = self._offer_again(cast, index)
                if offered is not None:
                    cast[index] = self._label(member.actor, offered & ~is_barred)
        return cast

    def _group(self, appearances: list[Appearance], count: int | None) -> list[list[Appearance]]:
        """The appearances of each actor. Unless all are there at once, each is labelled to tell who it is."""
        rate = self.cloud.rate
        if len(appearances) == 1 or (are_all_at_once(appearances, rate) and count in (None, len(appearances))):
            return [[appearance] for appearance in appearances]
        layout = self.layout
        rigidities = {}
        for index in sorted(range(len(appearances)), key=lambda index: -appearances[index].weight):
            fit = self._prepare_fit(appearances[index].may_own, is_alone=True)
            try:
                result = label_actor(fit, layout, Constraints((), np.full(len(fit.tracklets), -1)))
            except TakewrightError:  # too little of them is seen to tell who they are
                continue
            layout = result.layout
            markers = gather_markers(fit.tracklets, result.labels, len(layout.markers), fit.keyframes)
            rigidities[index] = learn_distances(markers, layout.places)
        return group_by_actor(appearances, rigidities, count, rate)

    def _match_given_names(self, groups: list[list[Appearance]]) -> list[FoundActor]:
        """Gives each body the named subject, if any, whose columns most of its points are in."""
        samples = np.zeros((len(groups), self.cloud.points.shape[1]))  # that each body claims in each column
        for body, group in enumerate(groups):
            claims = sum(appearance.claims for appearance in group) * self.tracklets.lengths
            samples[body] = np.bincount(self.tracklets.first_columns, claims, samples.shape[1])
        by_subject = {name: samples[:, list_columns(columns)].sum(1) for name, columns in self.named.items()}

        actors = []
        for body, group in enumerate(groups):
            own = {name: claims[body] for name, claims in by_subject.items()}
            name = max(own, key=own.__getitem__, default="")
            if not own or own[name] <= 0.5 * sum(own.values()):
                actors.append(FoundActor("", group, {}))
                continue
            columns = self.named[name]
            if own[name] < 0.8 * by_subject[name].sum():  # two people share one subject's name, or have none
                columns = _take_own_columns(columns, samples, body)
            if self.layout and len(columns) >= LEAST_POINTS and not shares_names(self.layout, columns):
                columns = {}  # the user wants the take renamed
            markers = list(split_repeated(self.cloud, columns).items())
            actors.append(FoundActor(name, group, dict(markers[:MOST_CANDIDATES])))
        return actors

    def _is_of_named_thing(self, actors: list[FoundActor]) -> Array:
        """(K,) the points of a named subject that is no actor, such as a prop. They are nobody's to take."""
        people = {actor.name for actor in actors if actor.columns}
        things = self.named.keys() - people if people else ()
        columns = [column for name in things for column in list_columns(self.named[name])]
        return np.isin(self.tracklets.first_columns, columns)

    def _label_side_by_side(self, actors: list[FoundActor], is_barred: Array) -> list[LabelledActor]:
        """Labels the actors, and leaves out whatever only looked like a further person."""
        is_alone = len(actors) == 1

        def label_first(actor: FoundActor) -> LabelledActor:
            if is_alone:
                offered = ~np.any([appearance.is_out_of_reach for appearance in actor.appearances], axis=0)
            else:
                offered = np.any([appearance.may_own for appearance in actor.appearances], axis=0)
            return self._label(actor, offered & ~is_barred, is_alone)

        def attempt(actor: FoundActor) -> LabelledActor | NoBodyError:
            try:
                return label_first(actor)
            except NoBodyError as error:
                return error

        results = list(in_parallel(attempt, _with_unique_names(actors, is_alone)))
        kept = [actor for actor, result in zip(actors, results, strict=True) if isinstance(result, LabelledActor)]
        refusals = [result for result in results if isinstance(result, NoBodyError)]
        if not kept:
            raise refusals[-1]
        labelled = [result for result in results if isinstance(result, LabelledActor)]
        cast = []
        for actor, member in zip(_with_unique_names(kept, is_alone), labelled, strict=True):
            # A refusal renumbers those after it, which matters only to the pins that name an actor.
            is_stale = self.pinned and actor.name != member.actor.name
            cast.append(label_first(actor) if is_stale else member.rename(actor.name))
        return cast

    def _offer_again(self, cast: list[LabelledActor], index: int) -> Array | None:
        """Where bodies touch, a marker may have gone to one who had no use for it.

        Returns:
            (K,) what to offer one actor instead, or None if that would gain nothing.
        """
        held = np.zeros((len(cast), len(self.tracklets)))  # the score with which each holds each tracklet
        for row, other in zip(held, cast, strict=True):
            row[other.offered] = np.where(other.result.labels >= 0, other.result.scores.clip(0.1), 0)
        member = cast[index]
        by_others = np.delete(held, index, axis=0).max(0)
        offered = member.actor.is_reachable & (by_others <= np.maximum(held[index], SHARED.weak_score))

        claims = np.sum([appearance.claims for appearance in member.actor.appearances], axis=0)
        is_wanted = is_lasting(self.tracklets) & (claims > SHARED.faint)
        is_gained_or_lost = np.where(offered, ~member.offered, held[index] > 0)
        is_unused = offered & ~held.any(0)
        return offered if (is_wanted & is_gained_or_lost).any() and (is_wanted & is_unused).any() else None

    def _prepare_fit(self, offered: Array, is_alone: bool) -> TrackletFit:
        """Among several actors, the network looks again at one's points alone, wherever it saw them in company."""
        tracklets = self.tracklets if offered.all() else self.tracklets.only(offered)
        evidence = self.evidence.among(self.tracklets, offered)
        if not is_alone:
            evidence = infer_at_keyframes(tracklets, known=evidence.apart_from_others())
        return TrackletFit(tracklets, with_hands(evidence, tracklets.points.xyz))

    def _label(self, actor: FoundActor, offered: Array, is_alone: bool = False) -> LabelledActor:
        first = self._label_once(actor, offered, is_alone)
        return self._look_again(first) if first.result.is_misled else first

    def _look_again(self, first: LabelledActor) -> LabelledActor:
        """A thing that the body network took for markers has bent its other answers, so it is asked without that."""
        is_thing = np.isin(first.reasons, THINGS)
        try:
            second = self._label_once(first.actor, first.offered, is_alone=False, is_withheld=is_thing)
        except NoBodyError:  # too little is left, and a doubtful actor is better than none
            return first
        doubts = [finding for finding in first.result.findings if finding.kind == "unworn"]
        result = replace(second.result, findings=tuple(dict.fromkeys([*second.result.findings, *doubts])))
        return replace(second, result=result, reasons=np.where(is_thing, first.reasons, second.reasons))

    def _label_once(
        self, actor: FoundActor, offered: Array, is_alone: bool, is_withheld: Array | np.bool_ = np.False_
    ) -> LabelledActor:
        """Besides the `offered` tracklets, the actor gets those that are named or pinned as theirs."""
        name_of_column = np.full(self.cloud.points.shape[1], -1)
        for index, same in enumerate(actor.columns.values()):
            name_of_column[same] = index
        given = name_of_column[self.tracklets.first_columns]
        offered = (offered | ((given >= 0) & actor.is_reachable)) & ~is_withheld
        pins = [pin.as_seen_by(actor.name) for pin in self.pinned]
        for pin in pins:
            if pin.name is not None:
                offered[np.r_[pin.tracklets, pin.continued]] = True

        # Only the names that some offered tracklet has are kept. The -1 for no name stays first.
        used, given = np.unique(np.r_[-1, given[offered]], return_inverse=True)
        names = list(actor.columns)
        constraints = Constraints(
            names=tuple(names[index] for index in used[1:]),
            given=given[1:] - 1,
            pinned=[pin.among(offered) for pin in pins],
        )
        result = label_actor(self._prepare_fit(offered, is_alone), self.layout, constraints, self.may_recognise)
        reasons = np.zeros(len(offered), int)
        reasons[offered] = result.reasons
        return LabelledActor(actor, offered, result, reasons)


def _with_unique_names(actors: list[FoundActor], is_alone: bool) -> list[FoundActor]:
    """Each of several actors keeps their name if they have one that no earlier actor has, or else gets a number."""
    if is_alone:
        return actors
    names = [actor.name for actor in actors]
    return [
        actor if actor.name and actor.name not in names[:index] else replace(actor, name=f"Actor{index + 1}")
        for index, actor in enumerate(actors)
    ]


def _take_own_columns(columns: NamedColumns, samples: Array, body: int) -> NamedColumns:
    """A body's share of each name's columns, by `samples` (bodies, columns). None gets two while another has none."""
    own = {}
    for name, same in columns.items():
        claims = samples[:, same]
        owners = claims.argmax(0)
        bodies, matched = best_assignment(claims)
        owners[matched] = np.where(claims[bodies, matched] > 0, bodies, owners[matched])
        if body in owners:
            own[name] = np.array(same)[owners == body].tolist()
    return own
