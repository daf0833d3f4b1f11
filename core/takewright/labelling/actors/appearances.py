"""Tells the bodies in a take apart. Every point says where its body's chest is, and the estimates gather by body."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from takewright.arrays import Array, length, squared_distances
from takewright.labelling.perception.anchors import measure_concentration
from takewright.labelling.perception.evidence import PointEvidence
from takewright.labelling.settings import APPEARANCE, PERCEPTION, SHARED
from takewright.labelling.tracking.tracklets import Tracklets, averaging_matrix
from takewright.markers.rigidity import Rigidity
from takewright.markers.settings import RIGIDITY
from takewright.maths.assignment import best_assignment

_LONGEST_MISS = 2.1 / PERCEPTION.steady_keyframe_rate


@dataclass(frozen=True)
class Appearance:
    """One body, from when it enters until it leaves. The arrays have an entry for each of the K tracklets."""

    start: int
    stop: int
    claims: Array  # the body's share of each, from 0 to 1
    may_own: Array  # those that may be its markers
    is_reachable: Array  # and all those that are near enough to be
    is_out_of_reach: Array  # those that are too far from it for most of the time that they share

    @property
    def weight(self) -> float:
        return float(self.claims.sum() * (self.stop - self.start))


@dataclass
class _ChestTrack:
    """A chest that is followed through the keyframes. The lists have an entry for each one that shows it."""

    frames: list[int] = field(default_factory=list)
    chests: list[Array] = field(default_factory=list)
    rows: list[Array] = field(default_factory=list)  # of the evidence
    shares: list[Array] = field(default_factory=list)  # the body's share of each of those
    latest: dict[int, float] = field(default_factory=dict)  # its share of each tracklet in the last of them

    @property
    def members(self) -> tuple[Array, Array]:
        return np.concatenate(self.rows), np.concatenate(self.shares)

    @property
    def usual_points(self) -> float:
        return float(np.median([shares.sum() for shares in self.shares]))


def find_appearances(tracklets: Tracklets, evidence: PointEvidence) -> list[Appearance]:
    rate = tracklets.points.rate
    owners = tracklets.ids[evidence.frames, evidence.indices]
    bodies = _keep_real_bodies(_follow_chests(evidence, owners, rate), tracklets, evidence)
    by_tracklet = averaging_matrix(owners, len(tracklets))
    claims = [by_tracklet @ np.bincount(*body.members, len(owners)) for body in bodies]
    keyframes = np.unique(evidence.frames)
    middles = tracklets.middles
    positions = tracklets.position(np.arange(len(tracklets)), middles)

    appearances = []
    for body, own in zip(bodies, claims, strict=True):
        first, last = body.frames[0], body.frames[-1]
        chests = np.stack([np.interp(middles, body.frames, axis) for axis in np.transpose(body.chests)], axis=1)
        is_there = np.abs(middles.clip(first, last) - middles) < APPEARANCE.stay * rate
        is_claimed = own > APPEARANCE.claim
        is_near = is_there & (length(positions - chests) < APPEARANCE.reach)
        # Between distant keyframes a runner is not where the chests put them, but their own points go along.
        unseen = np.flatnonzero(~is_near & (tracklets.count_frames_among(keyframes) == 0))
        apart = length(tracklets.points.xyz[middles[unseen]] - positions[unseen, None])
        is_beside = (apart < PERCEPTION.context_radius) & is_claimed[tracklets.ids[middles[unseen]]]
        is_near[unseen] = is_beside.any(1)
        is_out_of_reach = _is_mostly_far(body, tracklets) & ~is_claimed
        others = np.sum(claims, axis=0) - own
        is_won = is_claimed & (own > APPEARANCE.rival_claim * others)
        is_uncontested = is_near & (others < APPEARANCE.claim)
        may_own = (is_won | is_uncontested) & ~is_out_of_reach
        appearances.append(Appearance(first, last + 1, own, may_own, is_near | is_claimed, is_out_of_reach))
    return appearances


def _is_mostly_far(body: _ChestTrack, tracklets: Tracklets) -> Array:
    is_far = length(tracklets.points.xyz[body.frames] - np.array(body.chests)[:, None]) > APPEARANCE.reach
    return averaging_matrix(tracklets.ids[body.frames].ravel(), len(tracklets)) @ is_far.ravel() > 0.5


def _follow_chests(evidence: PointEvidence, owners: Array, rate: float) -> list[_ChestTrack]:
    """Chains chests from keyframe to keyframe, by the tracklets that they share and by nearness."""
    bodies: list[_ChestTrack] = []
    on_body = evidence.on_body
    frames, first_rows = np.unique(evidence.frames, return_index=True)
    # A body may be missed in one keyframe, however far apart they are.
    patience = (frames - np.pad(frames, (2, 0), "edge")[:-2]).clip(APPEARANCE.stay * rate, _LONGEST_MISS * rate)
    rows_by_frame = np.split(np.arange(len(owners)), first_rows[1:])
    for frame, rows, longest in zip(frames.tolist(), rows_by_frame, patience, strict=False):
        chests, shares = find_chests(evidence.chests[rows], on_body[rows])
        ids = owners[rows].tolist()
        present = [body for body in bodies if frame - body.frames[-1] <= longest]
        affinity = np.zeros((len(chests), len(present)))
        for column, body in enumerate(present):
            affinity[:, column] = shares @ [body.latest.get(tracklet, 0) for tracklet in ids]
            elapsed = (frame - body.frames[-1]) / rate
            if elapsed < APPEARANCE.moment:
                reach = 2 * PERCEPTION.trunk_radius + SHARED.fast * elapsed  # either estimate may be off
                nearness = np.maximum(1 - length(chests - body.chests[-1]) / reach, 0)
                affinity[:, column] += APPEARANCE.nearness_weight * nearness

        matches = dict(zip(*best_assignment(affinity), strict=True))
        for row, chest in enumerate(chests):
            if row in matches and affinity[row, matches[row]] > APPEARANCE.claim:
                body = present[matches[row]]
            else:
                body = _ChestTrack()
                bodies.append(body)
            body.frames.append(frame)
            body.chests.append(chest)
            body.rows.append(rows)
            body.shares.append(shares[row])
            body.latest = dict(zip(ids, shares[row].tolist(), strict=True))
    return bodies


def find_chests(estimates: Array, weights: Array) -> tuple[Array, Array]:
    """The chests (bodies, 3) in one frame, and each one's share of each point."""
    squares = squared_distances(estimates, estimates)
    agreement = np.exp(-squares / (2 * APPEARANCE.agreement**2))
    votes_left = weights.copy()
    found = []
    while True:
        support = agreement @ votes_left
        best = support.argmax()
        if support[best] < APPEARANCE.least_votes:
            break
        found.append(agreement[best] * votes_left @ estimates / support[best])
        votes_left[squares[best] < PERCEPTION.trunk_radius**2] = 0
    chests = np.reshape(found, (-1, 3))
    nearness = (1 + squared_distances(chests, estimates) / APPEARANCE.agreement**2) ** -2
    return chests, weights * nearness / (nearness.sum(0) + APPEARANCE.stray_share)


def _keep_real_bodies(bodies: list[_ChestTrack], tracklets: Tracklets, evidence: PointEvidence) -> list[_ChestTrack]:
    """Shown anything at all, the network finds a chest. A skeleton will judge whatever is vaguely a body."""
    concentration = measure_concentration(evidence.posteriors)
    sureness = [np.average(concentration[body.members[0]], weights=body.members[1]) for body in bodies]
    beside_best = min(APPEARANCE.least_share * max(sureness, default=0), SHARED.sure_concentration)
    needed = max(APPEARANCE.least_concentration, beside_best)
    real = list(compress(bodies, np.greater(sureness, needed)))
    if not real:
        return []
    main = max(real, key=lambda body: body.members[1].sum())
    return [body for body in real if body is main or not _is_phantom(body, main, tracklets, evidence)]


def _is_phantom(body: _ChestTrack, main: _ChestTrack, tracklets: Tracklets, evidence: PointEvidence) -> bool:
    """Whether a further body is too brief, too fitful or too slight to be an actor."""
    first, last = body.frames[0], body.frames[-1]
    keyframes = np.unique(evidence.frames[(evidence.frames >= first) & (evidence.frames <= last)])
    is_brief = last - first < min(APPEARANCE.stay * tracklets.points.rate, len(tracklets.ids) / 2)
    is_fitful = len(body.frames) < len(keyframes) / 2
    is_slight = body.usual_points < min(APPEARANCE.least_points, APPEARANCE.least_share * main.usual_points)
    return is_brief or is_fitful or is_slight


def are_all_at_once(appearances: Sequence[Appearance], rate: float) -> bool:
    last_entry = max(appearance.start for appearance in appearances)
    first_exit = min(appearance.stop for appearance in appearances)
    return last_entry + APPEARANCE.moment * rate < first_exit


def group_by_actor(
    appearances: Sequence[Appearance], rigidities: Mapping[int, Rigidity], most: int | None, rate: float
) -> list[list[Appearance]]:
    """The appearances of each actor, in order of first appearance. Someone who returns is known by their distances.

    Args:
        appearances: In order of entry.
        rigidities: Of their markers, by index. Those that could not be labelled have none.
        most: A limit on the number of actors.
        rate: Frames a second.
    """
    groups: list[list[int]] = []
    for index, appearance in enumerate(appearances):
        gone_by = appearance.start + APPEARANCE.moment * rate
        absent = [group for group in groups if all(appearances[other].stop <= gone_by for other in group)]
        differences = [_measure_difference(rigidities, index, group) for group in absent]
        is_full = most is not None and len(groups) >= most
        if absent and (min(differences) <= RIGIDITY.same_person or is_full):
            absent[np.argmin(differences)].append(index)
        else:
            groups.append([index])
    actors = [[appearances[index] for index in group] for group in groups]
    weights = [sum(appearance.weight for appearance in actor) for actor in actors]
    return [actors[index] for index in sorted(np.argsort(weights)[::-1][:most])]


def _measure_difference(rigidities: Mapping[int, Rigidity], index: int, group: list[int]) -> float:
    """In metres, from the most alike of the group. With too little to tell by, they only just pass as the same."""
    differences = np.full(len(group), np.nan)
    for row, other in enumerate(group):
        if index in rigidities and other in rigidities:
            differences[row] = rigidities[index].difference(rigidities[other], loosest=SHARED.rigid_spread)
    return float(np.nan_to_num(differences, nan=RIGIDITY.same_person).min())
