"""Asks the networks where on a body each point of chosen frames sits: first the body's, then the hands'."""

from dataclasses import dataclass, fields, replace

import numpy as np
from scipy import sparse

from takewright.arrays import Array, rotate, take_rows
from takewright.body import rig
from takewright.body.surface import surface
from takewright.errors import NoBodyError
from takewright.labelling.perception.alignment import WRIST, align, align_hand, near_hand
from takewright.labelling.perception.anchors import anchor_positions, anchor_vertices, region_centres, region_weights
from takewright.labelling.perception.views import LEAST_POINTS, choose_keyframes, choose_views, weigh_keyframes
from takewright.labelling.settings import ASSIGNMENT, PERCEPTION
from takewright.labelling.tracking.points import frames_per_batch, pack
from takewright.labelling.tracking.tracklets import Tracklets, averaging_matrix
from takewright.runtime.networks import Network, batch_size
from takewright.runtime.progress import Progress, silent
from takewright.runtime.threads import in_parallel, spans

MOST_POINTS = 600  # in one frame


@dataclass(frozen=True)
class PointEvidence:
    """What the networks said. It has one row for each point that was looked at, in order of frame."""

    frames: Array
    indices: Array  # within the frame
    posteriors: sparse.csr_array  # (rows, anchors) probabilities; what a row lacks of 1 is the chance of a ghost
    chests: Array  # (rows, 3) where the chest of the point's body is
    clearance: Array  # (rows,) metres to the nearest other point
    weights: Array  # (rows,) less than 1 in a pose that is held for long
    view_sizes: Array  # (rows,) how many points the network was shown, this one among them

    @property
    def on_body(self) -> Array:
        return self.posteriors @ np.ones(self.posteriors.shape[1], np.float32)

    def score(self, signatures: Array) -> Array:
        """The log odds (rows, candidates) of each point as each candidate marker, against its being a ghost."""
        sharing = (signatures.sum(0) + 0.02) ** 0.5  # an anchor that many candidates expect says less about each
        as_marker = self.posteriors @ (signatures / sharing).T + ASSIGNMENT.likelihood_floor
        as_ghost = ASSIGNMENT.ghost_density * (1.05 - self.on_body)
        return np.log(as_marker / as_ghost[:, None])

    def pool(self, groups: Array, count: int, region_scores: Array | float = 0) -> Array:
        """The mean posterior (count, anchors) for each group of rows, around the one region that suits all its rows.

        Args:
            groups: (rows,) each row's group, or -1.
            count: The number of groups.
            region_scores: (count, regions) log odds from elsewhere.
        """
        regions = region_weights()
        scores = np.log(self.posteriors @ regions + 1e-3)
        # A thigh marker looks like a finger's for as long as the hand rests on it, so rows that stand clear count most.
        clearness = self.clearance.clip(*PERCEPTION.clearance_range) ** 2
        by_frame = averaging_matrix(np.where(groups >= 0, self.frames, -1), self.frames.max() + 1)
        agreement = np.ones(len(groups))
        for _ in range(PERCEPTION.pooling_rounds):
            best = _choose_regions(
                averaging_matrix(groups, count, self.weights * clearness * agreement) @ scores + region_scores
            )
            # Legs alone may be read as facing either way, so frames that agree with the rest count most too.
            frame_scores = by_frame @ scores[np.arange(len(groups)), best[groups]]
            agreement = np.exp(2 * frame_scores)[self.frames]
        mean = (averaging_matrix(groups, count, self.weights) @ self.posteriors).toarray()
        within = mean * np.minimum(8 * regions.T[best], 1)
        return within * (mean.sum(1) / (within.sum(1) + 1e-9))[:, None]

    def among(self, tracklets: Tracklets, kept: Array) -> "PointEvidence":
        """The evidence for `tracklets.only(kept)`."""
        if kept.all():
            return self
        mask = tracklets.points.seen & kept[tracklets.ids]
        new_indices = np.cumsum(mask, axis=1, dtype=np.int32) - 1
        cells = self.frames, self.indices
        return replace(self, indices=new_indices[cells]).select(mask[cells])

    def apart_from_others(self) -> "PointEvidence":
        """The frames in which the network was shown these points together, and no others."""
        is_in_company = self.view_sizes != np.bincount(self.frames)[self.frames]
        return self.select(~np.isin(self.frames, self.frames[is_in_company]))

    def merge(self, other: "PointEvidence") -> "PointEvidence":
        """With the evidence on other frames of the same points."""
        pairs = [(getattr(self, field.name), getattr(other, field.name)) for field in fields(self)]
        both = PointEvidence(
            *(sparse.vstack(pair) if sparse.issparse(pair[0]) else np.concatenate(pair) for pair in pairs)
        )
        return both.select(np.argsort(both.frames, kind="stable"))

    def select(self, rows: Array) -> "PointEvidence":
        return PointEvidence(*(getattr(self, field.name)[rows] for field in fields(self)))


def _choose_regions(scores: Array) -> Array:
    """The best for each row of log odds (markers, regions). A hand is seldom marked when its arm is not."""
    best = scores.argmax(1)
    shoulder, wrist = PERCEPTION.elbow_reach
    for side in (1, -1):
        outwards = side * region_centres()[:, 0]
        is_arm = (outwards > shoulder) & (outwards <= wrist)
        if not is_arm[best].any():
            scores = scores - PERCEPTION.lone_hand_penalty * (outwards > wrist)
    return scores.argmax(1)


def infer_at_keyframes(
    tracklets: Tracklets, progress: Progress = silent, known: PointEvidence | None = None
) -> PointEvidence:
    """The network is not asked again about the frames that are `known`."""
    frames = choose_keyframes(tracklets, np.unique(known.frames)) if known else choose_keyframes(tracklets)
    if not len(frames):
        raise NoBodyError(f"no frame has {LEAST_POINTS} points")
    new_frames = np.setdiff1d(frames, known.frames if known else [])
    if known and not len(new_frames):
        evidence = known
    else:
        evidence = infer_at_frames(tracklets.points.xyz, new_frames, progress)
        evidence = evidence.merge(known) if known else evidence
    if not len(evidence.frames):
        raise NoBodyError("the points are too far apart")
    weights = weigh_keyframes(tracklets, frames)
    return replace(evidence, weights=weights[np.searchsorted(frames, evidence.frames)])


def infer_at_frames(xyz: Array, frames: Array, progress: Progress = silent) -> PointEvidence:
    """The body network's evidence on some frames of `xyz` (all frames, width, 3), which is NaN where unseen."""
    views = choose_views(xyz[frames], np.isfinite(xyz[frames, :, 0]))
    members = pack(views.shown)
    aligned, heading = align(take_rows(xyz[frames[views.frames]], members), members >= 0)
    view, member, posteriors, to_chest = run_network("body", aligned, members >= 0, progress)
    posteriors.resize((len(view), len(anchor_vertices())))

    row_frames = frames[views.frames[view]]
    indices = members[view, member]
    chests = xyz[row_frames, indices] + rotate(heading[view], to_chest)
    clearance = views.clearance[views.frames[view], indices]
    view_sizes = views.shown.sum(1)[view]
    evidence = PointEvidence(row_frames, indices, posteriors, chests, clearance, np.ones(len(indices)), view_sizes)
    order = np.lexsort((indices, row_frames))
    return evidence.select(order[views.answered[view, indices][order]])


def run_network(
    name: str, points: Array, seen: Array, progress: Progress = silent
) -> tuple[Array, Array, sparse.csr_array, Array]:
    """Runs a network on packed views (views, width, 3).

    Returns:
        For each seen point: its view, its index in that, its posterior, and the way from it to the chest.
    """
    if not len(points):
        return np.zeros(0, int), np.zeros(0, int), sparse.csr_array((0, 1), dtype=np.float32), np.zeros((0, 3))
    network = Network(name, len(points))
    counts = seen.sum(1)
    order = np.argsort(counts, kind="stable")  # so that a batch needs little padding

    def run(span: slice) -> tuple[Array, Array, sparse.csr_array, Array]:
        views = order[span]
        width = max(counts[views].max(), LEAST_POINTS)
        is_real = seen[views, :width]
        logits, to_chest = network(points=np.nan_to_num(points[views, :width]), seen=is_real)
        view, member = np.nonzero(is_real)
        return views[view], member, _sparse_softmax(logits[is_real]), to_chest[is_real]

    pieces = spans(len(order), frames_per_batch(batch_size(12, network), counts.max()))
    results = []
    for result in in_parallel(run, pieces):
        results.append(result)
        progress("Finding the body", len(results) / len(pieces))
    view, member, posteriors, to_chest = zip(*results, strict=True)
    return np.concatenate(view), np.concatenate(member), sparse.vstack(posteriors, "csr"), np.concatenate(to_chest)


def _sparse_softmax(logits: Array) -> sparse.csr_array:
    """Without the last class, which is "ghost". The likely anchors take over the share of the negligible ones."""
    odds = np.exp(logits - logits.max(1, keepdims=True), out=logits)
    totals = odds.sum(1)
    rows, anchors = np.nonzero(odds[:, :-1] > PERCEPTION.negligible * totals[:, None])
    kept = odds[rows, anchors]
    on_body = 1 - odds[:, -1] / totals
    kept *= (on_body / (np.bincount(rows, kept, len(odds)) + 1e-9))[rows]
    return sparse.csr_array((kept, (rows, anchors)), shape=(len(odds), odds.shape[1] - 1))


def with_hands(evidence: PointEvidence, xyz: Array) -> PointEvidence:
    """Where a hand has finger markers, its share of each point's probability moves to the hand network's anchors."""
    frames, frame_of_row = np.unique(evidence.frames, return_inverse=True)
    rows = np.full((len(frames), xyz.shape[1]), -1)
    rows[frame_of_row, evidence.indices] = np.arange(len(frame_of_row))
    posteriors = evidence.posteriors
    for side, to_left in enumerate((np.ones(3, np.float32), rig.MIRROR)):
        anchors = anchor_positions() * to_left
        is_hand = anchors[:, 0] > WRIST
        points_on_hand = np.bincount(frame_of_row, posteriors @ is_hand.astype(np.float32))
        if np.percentile(points_on_hand, 75) < PERCEPTION.finger_points:
            continue

        is_lower_arm = (anchors[:, 0] > PERCEPTION.forearm_start).astype(float)
        on_arm = posteriors @ is_lower_arm
        on_template = posteriors @ (anchors * is_lower_arm[:, None]) / (on_arm[:, None] + 1e-6)
        weights = np.where(rows >= 0, on_arm[rows], 0)
        aligned = align_hand(np.nan_to_num(xyz[frames]) * to_left, on_template[rows], weights**2)
        is_aligned = weights.sum(1, keepdims=True) > 2  # fewer points give no frame
        members = pack((rows >= 0) & near_hand(aligned) & is_aligned)
        views = np.flatnonzero(members[:, 0] >= 0)
        view, member, refined, _ = run_network("hand", take_rows(aligned, members)[views], members[views] >= 0)
        refined_rows = rows[views[view], members[views[view], member]]
        posteriors = _replace_hand(posteriors, refined_rows, refined, is_hand, side)
    return replace(evidence, posteriors=posteriors)


def _replace_hand(
    posteriors: sparse.csr_array, rows: Array, refined: sparse.csr_array, is_hand: Array, side: int
) -> sparse.csr_array:
    """In these rows, what lies on the anchors `is_hand` is spread as in the hand network's `refined` posteriors."""
    body = surface()
    share = (posteriors @ is_hand.astype(np.float32))[rows]
    old, new = posteriors.tocoo(), refined.tocoo()
    kept = ~(np.isin(old.row, rows) & is_hand[old.col])
    first_anchor = len(body.body_anchors) + side * len(body.hand_anchors)
    values = np.r_[old.data[kept], new.data * share[new.row]]
    cells = np.r_[old.row[kept], rows[new.row]], np.r_[old.col[kept], new.col + first_anchor]
    return sparse.csr_array((values, cells), posteriors.shape)
