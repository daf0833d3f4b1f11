from dataclasses import replace

import numpy as np
import pytest

import takewright
from takewright import LabelledTake, MarkerCloud
from takewright.demo.performance import perform
from takewright.demo.take import wear
from takewright.solving.matching import match_actors

LAYOUT = takewright.load_layout("cmu-41")
SIZES = {"Ann": 1.0, "Twin": 1.005, "Bo": 1.06, "Cy": 0.85}


@pytest.fixture(scope="module")
def markers():
    return wear(LAYOUT, perform(2, 30), np.random.default_rng(0))


@pytest.fixture(scope="module")
def actors(markers):
    return {name: takewright.calibrate(take_of(markers, {"": name}), name) for name in ("Ann", "Twin", "Bo")}


def take_of(markers, people):
    """`people` maps the take's subjects to who they really are."""
    cloud = MarkerCloud(np.concatenate([SIZES[name] * markers for name in people.values()], axis=1), 30)
    columns = np.where(cloud.seen, np.arange(cloud.seen.shape[1]), -1)
    owners = tuple(np.repeat(list(people), len(LAYOUT.markers)).tolist())
    return LabelledTake(cloud, LAYOUT, len(people) * LAYOUT.markers, owners, columns, cloud.seen * 1.0)


@pytest.mark.parametrize(
    ("people", "given", "words"),
    [
        ({"Actor1": "Ann", "Actor2": "Twin"}, ["Ann"], "could as well be Actor"),
        ({"": "Ann"}, ["Ann", "Twin"], "about as well"),
        ({"Actor1": "Ann", "Actor2": "Twin"}, ["Ann", "Twin"], "may have been matched to the other person"),
    ],
)
def test_a_match_that_could_be_the_other_person_is_reported(markers, actors, people, given, words):
    named = takewright.name_actors(take_of(markers, people), [actors[name] for name in given])
    [finding] = named.findings
    assert (finding.kind, finding.grade) == ("actor", "check")
    assert words in finding.text and all(repr(name) in finding.text for name in given)
    assert finding in takewright.assess(named).reasons


@pytest.mark.parametrize("given", [["Ann"], ["Bo"], ["Bo", "Ann"]])
def test_people_who_differ_by_a_few_per_cent_are_matched_without_a_word(markers, actors, given):
    take = take_of(markers, {"Actor1": "Ann", "Actor2": "Bo", "Actor3": "Cy"})
    named = takewright.name_actors(take, [actors[name] for name in given])
    assert not named.findings
    assert named.actors == ("Ann" if "Ann" in given else "Actor1", "Bo" if "Bo" in given else "Actor2", "Actor3")


def test_the_names_in_the_take_decide_between_look_alikes(markers, actors):
    take = take_of(markers, {"Twin": "Ann", "Ann": "Twin"})
    known = [actors["Ann"], actors["Twin"]]
    assert [actor.name for actor in match_actors([take.only(name) for name in take.actors], known)] == ["Twin", "Ann"]
    assert not takewright.name_actors(take, known).findings


def test_an_actor_with_other_markers_matches_no_one(markers, actors):
    take = take_of(markers, {"": "Ann"})
    renamed = tuple(replace(marker, name=f"x{marker.name}") for marker in take.markers)
    assert match_actors([replace(take, markers=renamed)], [actors["Ann"]]) == [None]
