"""Tells which calibrated actor a take shows, by the distances between markers that share a bone."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from takewright.arrays import length, spread_evenly
from takewright.solving.actor import Actor
from takewright.solving.settings import SOLVE
from takewright.takes import LabelledTake
from takewright.tracks import Labelled, MarkerTracks


def match_actors(takes: Sequence[Labelled], actors: Sequence[Actor]) -> list[Actor | None]:
    """For each one-actor take, the actor who wears those markers, if any does. The closest pairs go first."""
    misfits = np.array([[_misfit(take, actor) for actor in actors] for take in takes])
    matched: list[Actor | None] = [None] * len(takes)
    for row, column in zip(*np.unravel_index(np.argsort(misfits, axis=None), misfits.shape), strict=True):
        if misfits[row, column] < SOLVE.same_actor and matched[row] is None and actors[column] not in matched:
            matched[row] = actors[column]
    return matched


def name_actors(take: LabelledTake, actors: Sequence[Actor]) -> LabelledTake:
    """The take with `Actor1`, `Actor2` and so on renamed after the calibrated `actors` who wear those markers.

    Subjects that the take's own file names stay as they are. Markers that an actor's set-up renames get those names.
    """
    matched = match_actors([take.only(subject) for subject in take.actors], actors)
    renamed: dict[str, str] = {}
    for subject, actor in zip(take.actors, matched, strict=True):
        name = actor.name.replace(":", "_").lstrip("* ") if actor else ""
        if name and re.fullmatch(r"Actor\d+", subject) and name not in (*take.actors, *renamed.values()):
            renamed[subject] = name
    markers = list(take.markers)
    for subject, actor in zip(take.actors, matched, strict=True):
        own = {markers[index].name: index for index, owner in enumerate(take.owners) if owner == subject}
        for old, edit in actor.set_up.markers.items() if actor else ():
            if edit.name and old in own and edit.name not in own:
                markers[own[old]] = replace(markers[own[old]], name=edit.name)
    return replace(take, markers=tuple(markers)).with_actor_names(renamed)


def _misfit(take: Labelled, actor: Actor) -> float:
    columns = [index for index, marker in enumerate(take.markers) if marker.name in actor.rows]
    model = actor.model.of_markers([actor.rows[take.markers[index].name] for index in columns])
    bones, rest_markers, frames = model.bones, model.rest_markers, spread_evenly(len(take.points), 200)
    points = take.points[frames]
    if isinstance(take, MarkerTracks):
        points[take.filled[frames]] = np.nan
    points = points[:, columns]
    one, other = np.nonzero(np.triu(bones[:, None] == bones, 1))
    errors = length(points[:, one] - points[:, other]) - length(rest_markers[one] - rest_markers[other])
    errors = errors[:, np.isfinite(errors).any(0)]
    return float(np.median(np.abs(np.nanmedian(errors, axis=0)))) if errors.shape[1] >= 3 else np.inf
