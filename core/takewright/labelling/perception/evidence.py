"""Asks the body network where on a body each point of chosen frames sits."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from takewright.arrays import Array, rotate, take_rows
from takewright.labelling.perception.alignment import align
from takewright.labelling.perception.anchors import anchor_vertices, region_centres, region_weights
from takewright.labelling.perception.settings import PERCEPTION
from takewright.labelling.perception.views import LEAST_POINTS, choose_views
from takewright.labelling.tracking.points import frames_per_batch, pack
from takewright.labelling.tracking.tracklets import Tracklets, averaging
from takewright.runtime.networks import Network, batch_size
from takewright.runtime.progress import Progress, silent
from takewright.runtime.threads import in_parallel, spans

MOST_POINTS = 600  # in one frame


@dataclass(frozen=True)
class Evidence:
    """One row for each point that was looked at, in order of frame."""

    frames: Array
    indices: Array  # within the frame
    posteriors: sparse.csr_array  # (rows, anchors) probabilities; what a row lacks of 1 is the chance of a ghost
    centres: Array  # (rows, 3) where the chest of the point's body is
    clearance: Array  # (rows,) metres to the nearest other point

    @property
    def on_body(self) -> Array:
        return self.posteriors @ np.ones(self.posteriors.shape[1], np.float32)

    def pooled(self, groups: Array, count: int, region_odds: Array | float = 0) -> Array:
        """The mean posterior (count, anchors) for each group of rows, around the one region that suits all its rows.

        A thigh marker looks like a finger's for as long as the hand rests on it, so rows that stand clear count most.
        Legs alone may be read as facing either way, so frames that agree with the rest count most too.
        `region_odds` (count, regions) are log odds from elsewhere.
        """
        regions, clear = region_weights(), self.clearance.clip(*PERCEPTION.clearance_range) ** 2
        odds, weights = np.log(self.posteriors @ regions + 1e-3), np.ones(len(groups))
        agrees = averaging(np.where(groups >= 0, self.frames, -1), self.frames.max() + 1)
        for _ in range(PERCEPTION.pooling_rounds):
            best = _best_regions(averaging(groups, count, clear * weights) @ odds + region_odds)
            weights = np.exp(2 * (agrees @ odds[np.arange(len(groups)), best[groups]]))[self.frames]
        mean = (averaging(groups, count) @ self.posteriors).toarray()
        near = mean * np.minimum(8 * regions.T[best], 1)
        return near * (mean.sum(1) / (near.sum(1) + 1e-9))[:, None]

    def among(self, tracklets: Tracklets, kept: Array) -> "Evidence":
        """For `tracklets.only(kept)`."""
        if kept.all():
            return self
        mask = tracklets.points.seen & kept[tracklets.ids]
        indices = (np.cumsum(mask, axis=1, dtype=np.int32) - 1)[self.frames, self.indices]
        return replace(self, indices=indices).rows(mask[self.frames, self.indices])

    def rows(self, chosen: Array) -> "Evidence":
        return Evidence(
            self.frames[chosen],
            self.indices[chosen],
            self.posteriors[chosen],
            self.centres[chosen],
            self.clearance[chosen],
        )


def _best_regions(odds: Array) -> Array:
    """For each row of log odds (markers, regions). A hand is seldom marked when its arm is not."""
    best, outwards = odds.argmax(1), region_centres()[:, 0]
    for side in (1, -1):
        on_hand = side * outwards > PERCEPTION.elbow_reach[1]
        if not ((side * outwards > PERCEPTION.elbow_reach[0]) & ~on_hand)[best].any():
            odds = odds - PERCEPTION.lone_hand_penalty * on_hand
    return odds.argmax(1)


def infer_places(xyz: Array, frames: Array, shown: Array, progress: Progress = silent) -> Evidence:
    """Evidence on the points `shown` (len(frames), width) of `xyz` (all frames, width, 3)."""
    views, within, about, gaps = choose_views(xyz[frames], shown)
    members = pack(within)
    points, heading = align(take_rows(xyz[frames[views]], members), members >= 0)
    view_of, slot_of, posteriors, to_centre = run_network("body", points, members >= 0, progress)
    posteriors.resize((len(view_of), len(anchor_vertices())))
    at, indices = frames[views[view_of]], members[view_of, slot_of]
    clearance = gaps[views[view_of], indices]
    centres = xyz[at, indices] + rotate(heading[view_of], to_centre)
    order = np.lexsort((indices, at))
    return Evidence(at, indices, posteriors, centres, clearance).rows(order[about[view_of, indices][order]])


def run_network(
    name: str, points: Array, seen: Array, progress: Progress = silent
) -> tuple[Array, Array, sparse.csr_array, Array]:
    """Run a network on packed views. Gives each point's view, slot, anchor probabilities and way to the chest."""
    if not len(points):
        return np.zeros(0, int), np.zeros(0, int), sparse.csr_array((0, 1), dtype=np.float32), np.zeros((0, 3))
    network, counts = Network(name, len(points)), seen.sum(1)
    order = np.argsort(counts, kind="stable")

    def run(span: slice) -> tuple[Array, Array, sparse.csr_array, Array]:
        views = order[span]
        width = max(counts[views].max(), LEAST_POINTS)
        real = seen[views, :width]
        logits, to_centre = network(points=np.nan_to_num(points[views, :width]), seen=real)
        odds = logits[real]
        odds = np.exp(odds - odds.max(1, keepdims=True), out=odds)
        totals = odds.sum(1)
        rows, anchors = np.nonzero(odds[:, :-1] > PERCEPTION.negligible * totals[:, None])
        kept = odds[rows, anchors]
        kept *= ((1 - odds[:, -1] / totals) / (np.bincount(rows, kept, len(odds)) + 1e-9))[rows]
        view, slot = np.nonzero(real)
        posteriors = sparse.csr_array((kept, (rows, anchors)), shape=(len(odds), odds.shape[1] - 1))
        return views[view], slot, posteriors, to_centre[real]

    pieces, results = spans(len(order), frames_per_batch(batch_size(12, network), counts.max())), []
    for result in in_parallel(run, pieces):
        results.append(result)
        progress("Finding the body", len(results) / len(pieces))
    view_of, slot_of, posteriors, to_centre = zip(*results, strict=True)
    return np.concatenate(view_of), np.concatenate(slot_of), sparse.vstack(posteriors, "csr"), np.concatenate(to_centre)
