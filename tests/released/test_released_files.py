"""The layouts, actors, props and reports that each release wrote open whole, and can be worked on."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from example_inputs import make_demo, write_take_with_swapped_knees
from numpy.testing import assert_allclose
from releases import FOLDER, RELEASES, SHOOT, find_differences, load_json

import takewright
from takewright.cli import main

LOADERS = {"layout": takewright.load_layout, "actor": takewright.load_actor, "prop": takewright.load_prop}
WITH_BATCH_FILES = [release for release in RELEASES if (FOLDER / release / "solved").is_dir()]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def take(release):
    return takewright.label(make_demo().cloud, takewright.load_layout(FOLDER / release / "layout.json"))


def assert_kept(old, new):
    without_version = {key: value for key, value in old.items() if key != "version"}
    assert list(find_differences(without_version, new, tolerance=1e-6)) == []


def read_batch_entries():
    return {entry["name"]: entry for entry in json.loads(Path("solved/batch-report.json").read_bytes())["takes"]}


@pytest.mark.parametrize("kind", LOADERS)
def test_a_file_that_is_renamed_and_saved_keeps_all_else(release, kind):
    replace(LOADERS[kind](FOLDER / release / f"{kind}.json"), name="Renamed").save("again.json")
    assert_kept(load_json(release, f"{kind}.json") | {"name": "Renamed"}, json.loads(Path("again.json").read_bytes()))
    assert LOADERS[kind]("again.json").name == "Renamed"


def test_the_layout_labels_a_take(release, take):
    assert list(take.names) == [marker["name"] for marker in load_json(release, "layout.json")["markers"]]
    assert take.layout.name == "studio" and np.isfinite(take.points).mean() > 0.9


def test_the_actor_gives_a_solve_its_bones_with_their_nudges(release, take):
    stored = load_json(release, "actor.json")
    nudges = stored.get("set_up", {}).get("nudges", {})
    skeleton = takewright.solve(take, takewright.load_actor(FOLDER / release / "actor.json")).skeleton
    # The release that wrote the actor with a set-up solves its left arm 2.2 mm from the stored joints, too.
    tolerance = 0.003 if nudges else 0.001
    for joint in stored["joints"]:
        expected = np.add(joint["rest"], nudges.get(joint["name"], 0))
        assert_allclose(skeleton.heads[skeleton.names.index(joint["name"])], expected, atol=tolerance)


def test_the_prop_is_tracked_by_the_places_that_were_stored(release):
    places = np.array([marker["place"] for marker in load_json(release, "prop.json")["markers"]])
    path = np.linspace([0, 0, 1], [1, 0, 1.2], 60)
    cloud = takewright.MarkerCloud((places + path[:, None])[:, ::-1].copy(), 60)
    track = takewright.track_prop(takewright.load_prop(FOLDER / release / "prop.json"), cloud)
    assert track.seen.all()
    assert np.abs(track.places - path).max() < 1e-4


def test_a_batch_adds_to_the_stored_report(release):
    earlier = load_json(release, "batch-report.json")["takes"]
    Path("solved").mkdir()
    shutil.copy(FOLDER / release / "batch-report.json", "solved")
    results = [Path("solved", name) for entry in earlier for name in entry["files"]]
    for path in results:
        path.write_text("solved earlier")
    takewright.write_markers("third.c3d", make_demo().cloud)
    takewright.solve_batch(["third.c3d"], "solved")
    entries = read_batch_entries()
    for entry in earlier:
        assert_kept(entry, entries[entry["name"]])
    assert entries["third"].keys() >= earlier[0].keys()
    assert [path.read_text() for path in results] == ["solved earlier"] * 2


@pytest.mark.parametrize("version", WITH_BATCH_FILES)
def test_a_batch_tells_its_earlier_results_from_those_that_were_edited(version):
    shutil.copytree(FOLDER / version / "solved", "solved")
    report = (FOLDER / version / "batch-report.json").read_text("utf-8")
    Path("solved/batch-report.json").write_text(report.replace(SHOOT, Path.cwd().as_posix()), "utf-8")
    edited = Path("solved/swapped.bvh").read_bytes().replace(b"Hips", b"Pelvis")
    Path("solved/swapped.bvh").write_bytes(edited)
    longer = make_demo(seconds=3).cloud
    for name in ("demo.c3d", "swapped.c3d"):
        takewright.write_markers(name, longer)
    takewright.solve_batch(["demo.c3d", "swapped.c3d"], "solved")
    assert len(takewright.read_bvh("solved/demo.bvh").root) == len(longer.points)
    assert Path("solved/swapped.bvh").read_bytes() == edited


def test_a_new_report_has_every_field_of_the_stored_one(release):
    write_take_with_swapped_knees("take.c3d")
    options = load_json(release, "expected.json").get("report_options", [])
    assert not main(["solve", "take.c3d", "-o", "take.bvh", "--report", "report.json", *options])
    old = load_json(release, "report.json")
    new = json.loads(Path("report.json").read_bytes())
    assert {key: type(new.get(key)) for key in old} == {key: type(value) for key, value in old.items()}
    assert new["format"] == old["format"] and new["fit_mm"].keys() == old["fit_mm"].keys()
    assert new["mended"]
    for key, rows in old.items():
        if isinstance(rows, list) and rows and new[key]:
            assert new[key][0].keys() >= rows[0].keys(), key
