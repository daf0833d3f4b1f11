"""Tells which calibrated actor a take shows, by the distances between markers that share a bone."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from takewright.arrays import length, spread_evenly
from takewright.solving.actor import Actor
from takewright.solving.settings import SOLVE
from takewright.takes import LabelledTake
from takewright.tracks import Labelled


def match_actors(takes: Sequence[Labelled], actors: Sequence[Actor]) -> list[Actor | None]:
    """For each one-actor take, the actor who wears those markers, if any does. No actor is used twice."""
    misfits = np.array([[_misfit(take, actor) for actor in actors] for take in takes])
    matched: list[Actor | None] = [None] * len(takes)
    for row, column in zip(*linear_sum_assignment(np.minimum(misfits, SOLVE.same_actor)), strict=True):
        if misfits[row, column] < SOLVE.same_actor:
            matched[row] = actors[column]
    return matched


def name_actors(take: LabelledTake, actors: Sequence[Actor]) -> LabelledTake:
    """The take with `Actor1`, `Actor2` and so on renamed after the calibrated `actors` who wear those markers.

    Subjects that the take's own file names stay as they are.
    """
    matched = match_actors([take.only(subject) for subject in take.actors], actors)
    renamed: dict[str, str] = {}
    for subject, actor in zip(take.actors, matched, strict=True):
        name = actor.name.replace(":", "_").lstrip("* ") if actor else ""
        if name and re.fullmatch(r"Actor\d+", subject) and name not in (*take.actors, *renamed.values()):
            renamed[subject] = name
    return take.with_actor_names(renamed)


def _misfit(take: Labelled, actor: Actor) -> float:
    columns = {marker.name: index for index, marker in enumerate(take.markers)}
    shared = np.array([name in columns for name in actor.markers])
    bones, rest_markers = actor.model.bones[shared], actor.model.rest_markers[shared]
    points = take.points[spread_evenly(len(take.points), 200)][
        :, [columns[name] for name in actor.markers if name in columns]
    ]
    one, other = np.nonzero(np.triu(bones[:, None] == bones, 1))
    errors = length(points[:, one] - points[:, other]) - length(rest_markers[one] - rest_markers[other])
    errors = errors[:, np.isfinite(errors).any(0)]
    return float(np.median(np.abs(np.nanmedian(errors, axis=0)))) if errors.shape[1] >= 3 else np.inf
