"""Tells which calibrated actor a take shows, by the distances between markers that share a bone."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from takewright.arrays import length, spread_evenly
from takewright.solving.actor import Actor
from takewright.takes import LabelledTake

_SAME_WITHIN = 0.009  # metres


def match_actors(takes: Sequence[LabelledTake], actors: Sequence[Actor]) -> list[Actor | None]:
    """For each one-actor take, the actor who wears those markers, if any does. No actor is used twice."""
    misfits = np.array([[_misfit(take, actor) for actor in actors] for take in takes])
    matched: list[Actor | None] = [None] * len(takes)
    for row, column in zip(*linear_sum_assignment(np.minimum(misfits, _SAME_WITHIN)), strict=True):
        if misfits[row, column] < _SAME_WITHIN:
            matched[row] = actors[column]
    return matched


def _misfit(take: LabelledTake, actor: Actor) -> float:
    columns = {marker.name: index for index, marker in enumerate(take.markers)}
    shared = np.array([name in columns for name in actor.markers])
    bones, spots = actor.model.bones[shared], actor.model.spots[shared]
    points = take.points[spread_evenly(len(take.points), 200)][
        :, [columns[name] for name in actor.markers if name in columns]
    ]
    one, other = np.nonzero(np.triu(bones[:, None] == bones, 1))
    misses = length(points[:, one] - points[:, other]) - length(spots[one] - spots[other])
    misses = misses[:, np.isfinite(misses).any(0)]
    return float(np.median(np.abs(np.nanmedian(misses, axis=0)))) if misses.shape[1] >= 3 else np.inf
