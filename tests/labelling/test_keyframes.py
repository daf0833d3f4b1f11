"""The network looks less where the answer is known, and nobody is lost for it."""

import numpy as np
import pytest

import takewright
from takewright import MarkerCloud
from takewright.demo.performance import perform
from takewright.demo.take import wear
from takewright.labelling.actors.appearances import find_appearances
from takewright.labelling.assignment.distances import learn_distances, score_partners
from takewright.labelling.perception import evidence
from takewright.labelling.perception.views import choose_keyframes
from takewright.labelling.tracking.linking import link_frames
from takewright.labelling.tracking.points import Points
from takewright.labelling.tracking.tracklets import Tracklets

CMU = takewright.load_layout("cmu-41")
RATE = 30


@pytest.fixture(scope="module")
def long_walk():
    return wear(CMU, perform(80, RATE), np.random.default_rng(0))


def tracked(points):
    packed = Points.from_cloud(MarkerCloud(points, RATE))
    return Tracklets.from_links(packed, link_frames(packed))


def test_a_long_steady_take_is_looked_at_every_two_seconds_and_a_short_one_as_often_as_ever(long_walk):
    assert len(choose_keyframes(tracked(long_walk))) <= 42
    assert len(choose_keyframes(tracked(long_walk[: 20 * RATE]))) == 40


def test_someone_who_is_there_between_two_looks_is_found(long_walk):
    visitor = np.full_like(long_walk, np.nan)
    visit = slice(40 * RATE + 18, 42 * RATE + 10)
    visitor[visit] = long_walk[visit] + [3, 0, 0]
    take = takewright.label(MarkerCloud(np.hstack([long_walk, visitor]), RATE), CMU)
    assert len(take.actors) == 2
    assert (take.only("Actor1").columns == np.arange(41)).mean() > 0.999
    assert (take.only("Actor2").columns[visit] == 41 + np.arange(41)).mean() > 0.99


def test_a_runner_keeps_the_short_tracklets_between_distant_looks(long_walk):
    seconds = np.arange(len(long_walk)) / RATE
    runner = (
        long_walk + np.outer(3 * np.sin(np.pi * seconds / 2) ** 2, [1, 0, 0])[:, None]
    )  # out and back between looks
    runner[[RATE - 5, RATE + 5], 0] = np.nan
    tracklets = tracked(runner)
    (appearance,) = find_appearances(tracklets, evidence.infer_at_keyframes(tracklets))
    assert appearance.may_own[tracklets.starts == RATE - 4].tolist() == [True]


@pytest.mark.parametrize(("apart", "is_asked_again"), [(3, False), (0.8, True)])
def test_only_actors_who_were_seen_together_are_looked_at_again(long_walk, monkeypatch, apart, is_asked_again):
    passes = []
    infer = evidence.infer_at_frames
    monkeypatch.setattr(evidence, "infer_at_frames", lambda *given: passes.append(given) or infer(*given))
    walk = long_walk[: 3 * RATE]
    take = takewright.label(MarkerCloud(np.hstack([walk, walk + np.array([apart, 0, 0])]), RATE), CMU)
    assert (take.columns >= 0).all()
    assert (len(passes) > 1) == is_asked_again


def test_a_candidate_that_has_no_samples_yet_is_not_scored_down_for_its_partners(long_walk):
    walk = long_walk[:RATE]
    labelled = np.where(np.arange(41)[:, None] == 7, np.nan, walk)
    indifferent = np.zeros((41, 41), np.float32)
    scores = score_partners(tracked(walk), np.arange(41), learn_distances(labelled), indifferent, least=-1)
    assert (scores[:, 7] == 0).all()
    assert scores.min() < -2
