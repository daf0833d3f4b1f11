"""Tells which calibrated actor a take shows, by the distances between markers that share a bone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from takewright.arrays import Array, spread_evenly
from takewright.findings import Finding
from takewright.markers.rigidity import Rigidity
from takewright.markers.settings import FAULTS, RIGIDITY
from takewright.names import is_stock_name
from takewright.solving.actor import Actor
from takewright.takes import LabelledTake
from takewright.tracks import Labelled, MarkerTracks


def match_actors(takes: Sequence[Labelled], actors: Sequence[Actor]) -> list[Actor | None]:
    """For each one-actor take, the actor who wears those markers, if any does."""
    matches = _pair_up(takes, actors, _measure_differences(takes, actors))
    return [actors[matches[row]] if row in matches else None for row in range(len(takes))]


def name_actors(take: LabelledTake, actors: Sequence[Actor]) -> LabelledTake:
    """The take with `Actor1`, `Actor2` and so on renamed after the calibrated `actors` who wear those markers.

    Subjects that the take's own file names stay as they are. Markers that an actor's set-up renames get those names.
    A match that could as well be another person adds a finding of the kind "actor" to the take's.
    """
    singles = [take.only(subject) for subject in take.actors]
    differences = _measure_differences(singles, actors)
    matches = _pair_up(singles, actors, differences)

    new_names: dict[str, str] = {}
    markers = list(take.markers)
    for row, column in sorted(matches.items()):
        subject, actor = take.actors[row], actors[column]
        name = _subject_name(actor)
        if name and subject and is_stock_name(subject) and name not in (*take.actors, *new_names.values()):
            new_names[subject] = name
        own = {markers[index].name: index for index, owner in enumerate(take.owners) if owner == subject}
        for old_name, edit in actor.set_up.markers.items():
            if edit.name and old_name in own and edit.name not in own:
                markers[own[old_name]] = replace(markers[own[old_name]], name=edit.name)

    named = replace(take, markers=tuple(markers)).with_actor_names(new_names)
    texts = _describe_ambiguities(take.actors, named.actors, actors, differences, matches)
    findings = [Finding("actor", "check", text) for text in texts]
    return replace(named, findings=tuple(dict.fromkeys([*named.findings, *findings])))


def _measure_differences(takes: Sequence[Labelled], actors: Sequence[Actor]) -> Array:
    """(takes, actors) in metres, and infinite where the two have too few markers in common."""
    differences = np.full((len(takes), len(actors)), np.inf)
    for row, take in enumerate(takes):
        for column, actor in enumerate(actors):
            differences[row, column] = np.fmin(_measure_difference(take, actor), np.inf)
    return differences


def _measure_difference(take: Labelled, actor: Actor) -> float:
    columns = [index for index, marker in enumerate(take.markers) if marker.name in actor.rows]
    model = actor.model.of_markers([actor.rows[take.markers[index].name] for index in columns])
    frames = spread_evenly(len(take.points), RIGIDITY.samples)
    points = take.points[frames]
    if isinstance(take, MarkerTracks):
        points[take.filled[frames]] = np.nan
    worn = Rigidity.learn(points[:, columns], model.bones)
    calibrated = Rigidity.learn(model.rest_markers[None], model.bones)
    return worn.difference(calibrated)


def _pair_up(takes: Sequence[Labelled], actors: Sequence[Actor], differences: Array) -> dict[int, int]:
    """Maps takes to actors by index. The closest pairs go first, and a shared name settles a near tie."""
    candidates = []
    for row, column in np.argwhere(differences < RIGIDITY.same_person).tolist():
        advantage = FAULTS.telling_strain if _is_namesake(takes[row].actors[0], actors[column]) else 0
        candidates.append((differences[row, column] - advantage, row, column))
    matches: dict[int, int] = {}
    for _, row, column in sorted(candidates):
        if row not in matches and column not in matches.values():
            matches[row] = column
    return matches


def _describe_ambiguities(
    subjects: Sequence[str], shown: Sequence[str], actors: Sequence[Actor], differences: Array, matches: dict[int, int]
) -> Iterator[str]:
    """A sentence for each way to match the people that is about as good as the chosen one.

    Args:
        subjects: The take's people as they were named before the match.
        shown: Their names after it.
        actors: The calibrated actors.
        differences: (subjects, actors) in metres.
        matches: Each matched subject's actor, by index.
    """
    for row, column in sorted(matches.items()):
        if _is_namesake(subjects[row], actors[column]):
            continue
        name = actors[column].name
        margins = differences - differences[row, column]
        for rival, other in enumerate(actors):
            is_free = rival not in matches.values() and other.name != name
            if is_free and margins[row, rival] < FAULTS.telling_strain:
                person = shown[row] or "the person in this take"
                yield f"{person} was matched to the actor {name!r}, but fits {other.name!r} about as well"
        for rival, person in enumerate(shown):
            if rival not in matches:
                if margins[rival, column] < FAULTS.telling_strain:
                    yield f"the actor {name!r} was matched to {shown[row]}, but could as well be {person}"
            elif rival > row:
                # If the two changed actors, each would fit worse by some amount. Their mean decides.
                rivals_actor = matches[rival]
                loss = margins[row, rivals_actor] + differences[rival, column] - differences[rival, rivals_actor]
                if loss / 2 < FAULTS.telling_strain:
                    pair = f"{name!r} and {actors[rivals_actor].name!r}"
                    yield f"the actors {pair} are so alike that each may have been matched to the other person"


def _subject_name(actor: Actor) -> str:
    """The actor's name as it can stand before the colon of a label."""
    return actor.name.replace(":", "_").lstrip("* ")


def _is_namesake(subject: str, actor: Actor) -> bool:
    """`Actor1` is another person in each take, so only a real name counts."""
    return not is_stock_name(subject) and subject == _subject_name(actor)
