"""Every lasting point is either labelled, or accounted for."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import takewright
from takewright import MarkerCloud
from takewright.cli import main
from takewright.demo.performance import perform
from takewright.demo.take import spoil, wear
from takewright.editing.archive.markers import read_labels, write_labels
from takewright.editing.archive.packing import pack, unpack
from takewright.editing.session import Labels
from takewright.errors import NoBodyError
from takewright.labelling.actors.sharing import CastLabeller
from takewright.maths.rotations import kabsch

CMU = takewright.load_layout("cmu-41")
RATE = 30
THINGS = ("Thing_a", "Thing_b", "Thing_c", "Thing_d", "Near", "Far", "LKNI")


@pytest.fixture(scope="module")
def points():
    """A walker with a prop of four markers, two fixed markers, and a point that wanders about by itself."""
    markers = wear(CMU, perform(5, RATE)[-90:], np.random.default_rng(0))
    hand = markers[:, [CMU.names.index(name) for name in ("RWRA", "RWRB", "RFIN")]]
    rotations, shifts = kabsch(hand[0], hand, np.ones(3))
    shape = hand[0, 2] + [[-0.04, -0.1, -0.04], [0.05, -0.2, 0], [-0.05, -0.45, 0.03], [0.03, -0.6, -0.05]]
    held = shape @ rotations.swapaxes(1, 2) + shifts[:, None]
    fixed = np.broadcast_to(markers[45, CMU.names.index("LKNE")] + [[0.4, 0.4, 0], [4, 4, 0]], (90, 2, 3))
    wandering = markers[::-1, :1] + [-3, 3, 0]
    return np.hstack([markers, held, fixed, wandering])


def counts(take):
    return {
        kind: sum(group.count for group in take.unworn if group.kind == kind) for kind in ("prop", "room", "left out")
    }


def test_nameless_points_are_counted_once_though_their_columns_change(points, rng):
    cloud, _ = spoil(points, RATE, 0, rng)
    take = takewright.label(cloud)
    assert take.names == CMU.names
    assert counts(take) == {"prop": 4, "room": 3, "left out": 1}  # `spoil` adds something shiny on the floor
    (track,) = takewright.find_props(take)
    assert len(track.prop.markers) == 4


@pytest.mark.parametrize("trust_labels", [False, True])
def test_named_points_are_listed_and_a_dropped_body_marker_is_reported(points, trust_labels):
    take = takewright.label(MarkerCloud(points, RATE, CMU.names + THINGS), trust_labels=trust_labels)
    assert_array_equal(take.points, points[:, :41])
    names = {group.kind: group.names for group in take.unworn}
    assert names == {"prop": THINGS[:4], "room": THINGS[4:6], "left out": THINGS[6:]}
    assert [(finding.marker, finding.grade) for finding in take.findings] == [("LKNI", "check")]


def test_an_actor_is_not_lost_if_the_second_look_finds_no_body(points, monkeypatch):
    label_once, looks = CastLabeller._label_once, []

    def find_only_once(*arguments, **options):
        looks.append(options)
        if len(looks) > 1:
            raise NoBodyError
        first = label_once(*arguments, **options)
        return replace(first, result=replace(first.result, is_misled=True))

    monkeypatch.setattr(CastLabeller, "_label_once", find_only_once)
    assert takewright.label(MarkerCloud(points[:20], RATE), CMU).names == CMU.names
    assert len(looks) == 2


def test_the_summary_and_the_report_count_before_anything_is_dropped(points, tmp_path, capsys):
    source, report = tmp_path / "take.c3d", tmp_path / "report.json"
    takewright.write_markers(source, MarkerCloud(points, RATE))
    words = ["label", source, "--no-recognise", "-o", tmp_path / "out.c3d", "--report", report]
    assert main(list(map(str, words))) == 0
    summary = capsys.readouterr().out
    assert "41 of 48 points are worn" in summary
    assert "Not worn: 4 prop (on an object)" in summary
    assert sum(group["count"] for group in json.loads(report.read_text())["unworn"]) == 7


def test_the_account_is_stored_with_the_take(points):
    take = takewright.label(MarkerCloud(points[:20], RATE, CMU.names + THINGS), trust_labels=True)
    labels = Labels(take, np.zeros(take.columns.shape, bool), np.zeros(take.cloud.seen.shape, bool), {})
    assert take.unworn
    assert read_labels(*unpack(pack(*write_labels(labels))), take.cloud).take.unworn == take.unworn
