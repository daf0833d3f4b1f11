"""What each stage of labelling adds: the share of markers labelled right, and of labels wrong, in per cent.

TAKEWRIGHT_DATA=FOLDER python benchmarks/labelling_stages.py
"""

from collections import defaultdict
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
from real_data import data_folder, labelled_takes, spoiled_take
from tables import print_head, print_row

import takewright
from takewright.arrays import Array, take_rows
from takewright.demo.take import DemoTake
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.voting import sinkhorn, tally
from takewright.labelling.perception.alignment import align
from takewright.labelling.perception.anchors import predict_signatures
from takewright.labelling.perception.evidence import infer_at_frames, with_hands
from takewright.labelling.perception.views import choose_keyframes
from takewright.labelling.tracking.linking import link_frames
from takewright.labelling.tracking.points import Points
from takewright.labelling.tracking.tracklets import Tracklets

COLUMNS = (("body", 0.03), ("body", 0.25), ("fingers", 0.03))


def only_centred(points: Array, seen: Array) -> tuple[Array, Array]:
    aligned, heading = align(points, seen)
    return aligned @ heading.swapaxes(1, 2), np.broadcast_to(np.eye(3), heading.shape)


def scored(labels: Array, truth: Array) -> tuple[float, float]:
    right = ((labels == truth) & (truth >= 0)).sum()
    return right / (truth >= 0).sum(), 1 - right / (labels >= 0).sum()


def stages(made: DemoTake) -> Iterator[tuple[str, tuple[float, float]]]:
    """Stages before the tracklets are scored on the frames that the network saw; the others on all."""
    points, layout = Points.from_cloud(made.cloud), made.layout
    tracklets, truth = Tracklets.from_links(points, link_frames(points)), take_rows(made.truth, points.columns, -1)
    frames = choose_keyframes(tracklets)
    expected = predict_signatures(layout.places, np.array([marker.tolerance for marker in layout.markers]))

    def frame_scores(fit: TrackletFit) -> Array:
        scores = np.full((len(frames), points.seen.shape[1], len(expected)), -np.inf)
        scores[np.searchsorted(frames, fit.evidence.frames), fit.evidence.indices] = fit.evidence.score(expected)
        return scores

    def best(scores: Array, least: float) -> tuple[float, float]:
        return scored(np.where(scores.max(2) > least, scores.argmax(2), -1), truth[frames])

    with patch("takewright.labelling.perception.evidence.align", only_centred):
        yield (
            "Network, heading left in",
            best(frame_scores(TrackletFit(tracklets, infer_at_frames(points.xyz, frames))), 0),
        )
    evidence = infer_at_frames(points.xyz, frames)
    yield "With alignment", best(frame_scores(TrackletFit(tracklets, evidence)), 0)
    fit = TrackletFit(tracklets, with_hands(evidence, points.xyz))
    yield "With the hands segmented", best(frame_scores(fit), 0)
    chances = sinkhorn(frame_scores(fit))
    yield "With Sinkhorn", best(chances, 0.3)
    for q in (0, 1, 2):
        flat = chances.reshape(-1, len(expected))
        labels, _ = tally(tracklets, tracklets.ids[frames].ravel(), flat, q, np.ones((len(tracklets), len(expected))))
        yield f"With tracklets, q = {q}", scored(np.r_[labels, -1][tracklets.ids], truth)
    yield "With tracklets joined", scored(np.r_[fit.guess(expected).votes.labels, -1][tracklets.ids], truth)
    with patch("takewright.labelling.assignment.predictions.SkeletonCheck.calibrate", return_value=None):
        yield "With the actor's distances", made.score(takewright.label(made.cloud, layout))
    yield "With the skeleton and the regression", made.score(takewright.label(made.cloud, layout))


def main() -> None:
    data = data_folder()
    table: dict[str, list[str]] = defaultdict(list)
    for group, missing in COLUMNS:
        scores = defaultdict(list)
        for row in labelled_takes(data, group):
            for stage, score in stages(spoiled_take(data, row, missing)[0]):
                scores[stage].append(score)
        for stage, found in scores.items():
            table[stage].append("{:.2f} / {:.2f}".format(*100 * np.mean(found, axis=0)))
    print_head("Stage", *(f"{group.title()}, {missing:.0%} missing" for group, missing in COLUMNS))
    for stage, cells in table.items():
        print_row(stage, *cells)


if __name__ == "__main__":
    main()
