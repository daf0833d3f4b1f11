"""Tells the bodies in a take apart. Every point says where its body's chest is, and the estimates gather by body."""

from dataclasses import dataclass, field

import numpy as np

from takewright.arrays import Array, length, spread_evenly, squared_distances
from takewright.labelling.perception.anchors import concentration
from takewright.labelling.perception.evidence import Evidence
from takewright.labelling.segmentation.settings import SEGMENTATION
from takewright.labelling.tracking.tracklets import Tracklets, averaging
from takewright.maths.assignment import best_assignment


@dataclass
class _Body:
    frames: list[int] = field(default_factory=list)
    chests: list[Array] = field(default_factory=list)
    rows: list[Array] = field(default_factory=list)
    shares: list[Array] = field(default_factory=list)
    latest: dict[int, float] = field(default_factory=dict)  # its share of each tracklet, lately

    def members(self) -> tuple[Array, Array]:
        """Rows of the evidence, and the body's share of each."""
        return np.concatenate(self.rows), np.concatenate(self.shares)


@dataclass(frozen=True)
class Appearance:
    """One body, from when it enters until it leaves."""

    start: int
    stop: int
    claims: Array  # (K,) from 0 to 1 for each tracklet
    candidates: Array  # (K,) the tracklets that may be its markers
    reachable: Array  # (K,) and all those that are near enough to be
    out_of_reach: Array  # (K,) those that are too far from it for most of the time that they share

    @property
    def weight(self) -> float:
        return float(self.claims.sum() * (self.stop - self.start))


def find_appearances(tracklets: Tracklets, evidence: Evidence, named: bool) -> list[Appearance]:
    """Points that came `named` as markers get more benefit of the doubt."""
    owners, rate = tracklets.ids[evidence.frames, evidence.indices], tracklets.points.rate
    bodies = _real_bodies(_follow(evidence, owners, rate), tracklets, evidence, named)
    pooling = averaging(owners, len(tracklets))
    claims = [pooling @ np.bincount(*body.members(), len(owners)) for body in bodies]
    bodies, claims = _with_markers_of_their_own(bodies, claims, tracklets)
    # A tracklet that the network hardly saw may go to anyone near it.
    contested_below = np.where(
        np.bincount(owners, minlength=len(tracklets)) >= SEGMENTATION.well_seen,
        SEGMENTATION.claim,
        SEGMENTATION.rival_claim,
    )
    middles = tracklets.middles
    positions, appearances = tracklets.position(np.arange(len(tracklets)), middles), []
    for body, own in zip(bodies, claims, strict=True):
        first, last, others = body.frames[0], body.frames[-1], np.sum(claims, axis=0) - own
        chests = np.stack([np.interp(middles, body.frames, axis) for axis in np.transpose(body.chests)], axis=1)
        near = (length(positions - chests) < SEGMENTATION.reach) & (np.abs(middles.clip(first, last) - middles) < rate)
        candidates = ((own > SEGMENTATION.claim) & (own > SEGMENTATION.rival_claim * others)) | (
            near & (others < contested_below)
        )
        far = _out_of_reach(body, tracklets) & (own < SEGMENTATION.claim)
        appearances.append(Appearance(first, last + 1, own, candidates & ~far, near | (own > SEGMENTATION.claim), far))
    return appearances


def _out_of_reach(body: _Body, tracklets: Tracklets) -> Array:
    ids, apart = tracklets.ids[body.frames], length(tracklets.points.xyz[body.frames] - np.array(body.chests)[:, None])
    return averaging(ids.ravel(), len(tracklets)) @ (apart > SEGMENTATION.out_of_reach).ravel() > 0.5


def _real_bodies(bodies: list[_Body], tracklets: Tracklets, evidence: Evidence, named: bool) -> list[_Body]:
    """Shown anything at all, the network finds a chest. Only on a real body is it focus where the points are."""
    focus, weighed = concentration(evidence.posteriors), []
    for body in bodies:
        rows, shares = body.members()
        mean = focus[rows] @ shares / shares.sum()
        if mean > (SEGMENTATION.named_concentration if named else SEGMENTATION.concentration) or (
            mean > SEGMENTATION.bending_concentration and _bends(tracklets, evidence.rows(rows[shares > 0.5]))
        ):
            weighed.append((shares.sum(), body))
    main = max(weighed, key=lambda pair: pair[0])[1] if weighed else _Body()
    return [body for _, body in weighed if body is main or not _is_phantom(body, main, tracklets, evidence)]


def _bends(tracklets: Tracklets, evidence: Evidence) -> bool:
    """Whether the points, at some time, change their distances as limbs do and no rigid thing can."""
    owners, ahead = (
        tracklets.ids[evidence.frames, evidence.indices],
        max(round(SEGMENTATION.bend_time * tracklets.points.rate), 1),
    )
    frames = np.unique(evidence.frames)
    for frame in frames[spread_evenly(len(frames), 30)]:
        ids = owners[(evidence.frames == frame) & (tracklets.stops[owners] > frame + ahead)]
        if len(ids) >= SEGMENTATION.min_votes:
            now, later = (tracklets.position(ids, np.full(len(ids), at)) for at in (frame, frame + ahead))
            changes = length(later[:, None] - later) - length(now[:, None] - now)
            if np.median(np.abs(changes[np.triu_indices(len(ids), 1)])) > SEGMENTATION.bend:
                return True
    return False


def _with_markers_of_their_own(
    bodies: list[_Body], claims: list[Array], tracklets: Tracklets
) -> tuple[list[_Body], list[Array]]:
    """In a crowd the network may see a body made of its neighbours' points, but those tracklets stay with them."""
    if len(bodies) < 2:
        return bodies, claims
    owner = np.where(np.max(claims, axis=0) > SEGMENTATION.claim, np.argmax(claims, axis=0), -1)
    held = [np.median((np.r_[owner, -1][tracklets.ids[body.frames]] == at).sum(1)) for at, body in enumerate(bodies)]
    kept = [index for index, count in enumerate(held) if count >= _fewest_points(max(held))]
    return [bodies[index] for index in kept], [claims[index] for index in kept]


def _follow(evidence: Evidence, owners: Array, rate: float) -> list[_Body]:
    """Chests, chained from keyframe to keyframe by the tracklets that they share and by nearness."""
    bodies: list[_Body] = []
    on_body = evidence.on_body
    frames, firsts = np.unique(evidence.frames, return_index=True)
    for frame, rows in zip(frames.tolist(), np.split(np.arange(len(owners)), firsts[1:]), strict=False):
        chests, shares = _chests(evidence.centres[rows], on_body[rows])
        present = [body for body in bodies if frame - body.frames[-1] <= SEGMENTATION.forget * rate]
        ids, affinity = owners[rows].tolist(), np.zeros((len(chests), len(present)))
        for column, body in enumerate(present):
            reach = SEGMENTATION.step + SEGMENTATION.speed * (frame - body.frames[-1]) / rate
            affinity[:, column] = shares @ [body.latest.get(one, 0) for one in ids]
            if frame - body.frames[-1] < SEGMENTATION.absence * rate:
                nearness = np.maximum(1 - length(chests - body.chests[-1]) / reach, 0)
                affinity[:, column] += SEGMENTATION.nearness_weight * nearness
        matched = {
            row: present[column]
            for row, column in zip(*best_assignment(affinity), strict=True)
            if affinity[row, column] > SEGMENTATION.claim
        }
        for row, (chest, share) in enumerate(zip(chests, shares, strict=True)):
            if (found := matched.get(row)) is None:
                bodies.append(found := _Body())
            found.frames.append(frame)
            found.chests.append(chest)
            found.rows.append(rows)
            found.shares.append(share)
            found.latest = {
                one: now + SEGMENTATION.memory * (found.latest.get(one, now) - now)
                for one, now in zip(ids, share.tolist(), strict=True)
            }
    return bodies


def _chests(estimates: Array, weights: Array) -> tuple[Array, Array]:
    """The chests (bodies, 3) in one frame, and each one's share of each point."""
    apart = squared_distances(estimates, estimates)
    agreement, left, chests = np.exp(-apart / (2 * SEGMENTATION.agreement**2)), weights.copy(), []
    while (support := agreement @ left).max() >= SEGMENTATION.min_votes:
        best = support.argmax()
        chests.append(agreement[best] * left @ estimates / support[best])
        left[apart[best] < SEGMENTATION.chest_radius**2] = 0
    centres = np.reshape(chests, (-1, 3))
    nearness = (1 + squared_distances(centres, estimates) / SEGMENTATION.agreement**2) ** -2
    return centres, weights * nearness / (nearness.sum(0) + SEGMENTATION.stray_share)


def _fewest_points(first: float) -> float:
    return min(SEGMENTATION.min_points, SEGMENTATION.min_share * first)


def _is_phantom(body: _Body, main: _Body, tracklets: Tracklets, evidence: Evidence) -> bool:
    """Too brief, too fitful or too slight to be an actor."""
    first, last = body.frames[0], body.frames[-1]
    looked = np.unique(evidence.frames[(evidence.frames >= first) & (evidence.frames <= last)])
    brief = last - first < min(SEGMENTATION.min_time * tracklets.points.rate, len(tracklets.ids) / 2)
    points, usual = (float(np.median([share.sum() for share in one.shares])) for one in (body, main))
    return brief or len(body.frames) < len(looked) / 2 or points < _fewest_points(usual)
