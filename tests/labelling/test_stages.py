"""The stages that the whole pipeline rarely needs, each on a case that it alone can decide."""

from dataclasses import replace

import numpy as np
import pytest

import takewright
from takewright import MarkerCloud
from takewright.demo.performance import perform
from takewright.demo.take import wear
from takewright.labelling.assignment.distances import find_rigid_pairs, score_plates
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.predictions import SkeletonCheck, score_by_regression
from takewright.labelling.assignment.voting import sinkhorn
from takewright.labelling.perception.anchors import predict_signatures
from takewright.labelling.perception.evidence import infer_at_keyframes
from takewright.labelling.tracking.linking import link_frames
from takewright.labelling.tracking.points import Points
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.maths.rotations import from_rotvec

CMU = takewright.load_layout("cmu-41")


def tracked(points):
    packed = Points.from_cloud(MarkerCloud(points, 40))
    return Tracklets.from_links(packed, link_frames(packed))


def test_the_markers_of_a_plate_are_told_apart_by_their_distances_alone(rng):
    plate = np.array([[0, 0, 0], [0.06, 0, 0], [0.01, 0.09, 0], [0.11, 0.13, 0]])
    moving = plate @ from_rotvec(np.outer(np.linspace(0, 1, 40), [0.3, 1, 0.2])) + rng.normal(0, 0.0002, (40, 4, 3))
    pairs = find_rigid_pairs(moving, list(CMU.names[:4]))
    layout = replace(CMU, markers=CMU.markers[:4], rigid=tuple((*pair, metres) for pair, metres in pairs.items()))
    order, indifferent = [2, 0, 3, 1], np.zeros((4, 4), np.float32)
    assert len(pairs) == 6
    assert score_plates(tracked(moving[:, order]), layout, indifferent).argmax(1).tolist() == order
    assert score_plates(tracked(1.7 * moving), layout, indifferent).max() < 1  # another plate says next to nothing


@pytest.mark.parametrize("check", ["skeleton", "regression"])
def test_a_prediction_tells_a_returning_marker_from_a_ghost_beside_its_place(rng, check):
    markers, marker = wear(CMU, perform(6, 40), rng), CMU.names.index("LFWT")
    points = np.concatenate([markers, np.full((240, 2, 3), np.nan)], axis=1)
    points[100:180, marker] = np.nan
    points[110:125, 41], points[150:165, 42] = markers[110:125, marker], markers[150:165, marker] + [0, 0, 0.05]
    tracklets = tracked(points)
    fit = TrackletFit(tracklets, infer_at_keyframes(tracklets))
    candidates = fit.guess(predict_signatures(CMU.places, np.full(41, 0.02)))
    candidates = fit.improve(fit.improve(candidates))
    uncertain = np.flatnonzero(tracklets.first_columns > 40)
    candidates.votes.shares[uncertain, marker], candidates.votes.scores[uncertain] = 0.5, 0
    certain = tracklets.first_columns <= 40
    skeleton, labels = (
        SkeletonCheck.calibrate(fit, candidates, certain),
        np.where(certain, candidates.votes.labels, marker),
    )
    scores = (
        skeleton.score(labels, uncertain) if check == "skeleton" else score_by_regression(fit, candidates, uncertain)
    )
    returning, ghost = scores[uncertain, marker]
    assert returning > 3
    assert ghost < 0
    assert (skeleton.measure_residuals(labels, uncertain)[uncertain] > 0.02).tolist() == [False, True]


def test_a_long_wait_before_the_action_hardly_moves_the_template_positions(rng):
    action = wear(CMU, perform(10, 10), rng)[65:]

    def positions_after(frames):
        wait = action[0] + rng.normal(0, 0.0002, (frames, *action.shape[1:]))
        take = takewright.label(MarkerCloud(np.concatenate([wait, action]), 10), CMU)
        return np.array([marker.place for marker in take.markers])

    moved = np.linalg.norm(positions_after(600) - positions_after(10), axis=1).mean()
    assert moved < 0.001


def test_of_two_labels_that_both_fit_very_well_each_point_gets_the_better():
    (chances,) = sinkhorn(np.array([[[60.0, 45], [40, 55]]]))
    assert np.diag(chances).min() > 0.999
