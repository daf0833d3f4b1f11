import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment

from takewright import MarkerCloud
from takewright.arrays import length
from takewright.labelling.assignment.voting import sinkhorn, tabulate_labels, tally, vote
from takewright.labelling.perception.alignment import align
from takewright.labelling.tracking.linking import link_frames
from takewright.labelling.tracking.points import Points
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.maths.rotations import about_z


def tracklets_of(points):
    packed = Points.from_cloud(MarkerCloud(points, 100.0))
    return Tracklets.from_links(packed, link_frames(packed))


def still_points(*spans):
    points = np.full((max(20, *(stop for _, stop in spans)), len(spans), 3), np.nan)
    for column, (start, stop) in enumerate(spans):
        points[start:stop, column] = column, 0, 0
    return tracklets_of(points)


def test_sinkhorn_gives_no_row_or_column_more_than_one(rng):
    chances = sinkhorn(rng.normal(0, 4, (30, 12, 9)))
    assert chances.min() >= 0
    assert chances.sum(2).max() < 1.001
    assert chances.sum(1).max() < 1.001


def test_sinkhorn_finds_the_best_assignment_and_rejects_what_fits_nothing(rng):
    scores = rng.normal(-4, 1.5, (10, 8))
    scores[rng.permutation(10)[:7], np.arange(7)] += 16
    rows, labels = linear_sum_assignment(np.maximum(scores, 0), maximize=True)
    expected = np.zeros_like(scores, bool)
    expected[rows, labels] = scores[rows, labels] > 0
    assert_array_equal(sinkhorn(scores[None])[0] > 0.5, expected)


def test_alignment_forgets_place_and_heading(rng):
    points, seen = rng.normal(size=(20, 30, 3)) * [0.4, 0.1, 0.5], rng.random((20, 30)) < 0.9
    moved = points @ about_z(rng.uniform(0, 6, 20)) + rng.normal(0, 0.2, (20, 1, 3))
    one, other = align(points, seen)[0], align(moved, seen)[0]
    half_turned = np.minimum(length(one - other).max(1), length(one * [-1, -1, 1] - other).max(1))
    assert_allclose(half_turned, 0, atol=2e-3)


@pytest.mark.parametrize("shuffled", [True, False])
def test_no_tracklet_holds_two_markers(demo, rng, shuffled):
    order = rng.random(demo.truth.shape).argsort(1) if shuffled else np.indices(demo.truth.shape)[1]
    points = Points.from_cloud(MarkerCloud(np.take_along_axis(demo.cloud.points, order[..., None], 1), demo.cloud.rate))
    tracklets = Tracklets.from_links(points, link_frames(points))
    truth = np.take_along_axis(np.take_along_axis(demo.truth, order, 1), points.columns, 1)[points.seen]
    assert len(set(zip(tracklets.ids[points.seen], truth, strict=True))) == len(tracklets)
    assert np.bincount(tracklets.ids[points.seen][truth >= 0]).astype(bool).sum() < 4 * 41


def test_markers_that_move_by_as_much_as_their_spacing_are_followed(rng):
    travel = np.cumsum(np.minimum(np.arange(80), 50) * 0.001)
    points = np.outer([0, 0.05, 0.13, 0.25], [1, 0, 0]) + travel[:, None, None] * [1, 0, 0]
    points = np.concatenate([points, np.tile(rng.normal(size=(6, 3)) + np.array([0, 3, 0]), (80, 1, 1))], axis=1)
    assert len(tracklets_of(np.array([frame[rng.permutation(10)] for frame in points]))) == 10


def test_a_label_serves_one_tracklet_at_a_time_but_may_be_handed_on():
    tracklets = still_points((0, 10), (5, 9), (12, 20))
    votes = vote(tracklets, np.array([[12.0], [4], [8]]), np.arange(20))
    assert votes.labels.tolist() == [0, -1, 0]


def test_two_long_tracklets_that_overlap_briefly_share_a_label_but_never_a_frame():
    tracklets = still_points((0, 100), (98, 200))
    labels = vote(tracklets, np.array([[12.0], [12]]), np.arange(0, 200, 10)).labels
    assert labels.tolist() == [0, 0]
    assert np.flatnonzero(tabulate_labels(tracklets, labels, 1) < 0).tolist() == [98, 99]


@pytest.mark.parametrize(("q", "winner"), [(0, 0), (2, 1)])
def test_the_q_norm_prefers_a_few_sure_frames_to_many_weak_ones(q, winner):
    chances = np.array([[0.55, 0.4]] * 7 + [[0.01, 0.99]] * 3)
    labels, _ = tally(still_points((0, 10)), np.zeros(10, int), chances, q, np.ones((1, 2)))
    assert labels.tolist() == [winner]
