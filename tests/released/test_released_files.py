"""What release 0.1.0 wrote opens whole and can be worked on, and programs that follow its manual still run."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from manual import RELEASED, run_examples, stored, write_take_with_stick
from numpy.testing import assert_allclose

import takewright
from takewright.cli import main

LOADERS = {"layout": takewright.load_layout, "actor": takewright.load_actor, "prop": takewright.load_prop}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    takewright.use_device("auto")


@pytest.fixture(scope="module")
def take():
    return takewright.label(takewright.demo_take(seconds=2).cloud, takewright.load_layout(RELEASED / "layout.json"))


def assert_kept(old, new, where="the file"):
    """Every value of `old` is in `new`, which may hold more fields."""
    if isinstance(old, dict):
        for key in old.keys() - {"version"}:
            assert key in new, f"{where} has lost {key}"
            assert_kept(old[key], new[key], f"{where}: {key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_kept(*pair, f"{where}[{index}]")
    else:
        assert new == pytest.approx(old, abs=1e-6), where


@pytest.mark.parametrize("kind", LOADERS)
def test_a_file_that_is_renamed_and_saved_keeps_all_else(kind):
    replace(LOADERS[kind](RELEASED / f"{kind}.json"), name="Renamed").save("again.json")
    assert_kept(stored(f"{kind}.json") | {"name": "Renamed"}, json.loads(Path("again.json").read_bytes()))
    assert LOADERS[kind]("again.json").name == "Renamed"


def test_the_layout_labels_a_take(take):
    assert list(take.names) == [marker["name"] for marker in stored("layout.json")["markers"]]
    assert take.layout.name == "studio" and np.isfinite(take.points).mean() > 0.9


def test_the_actor_gives_a_solve_its_bones(take):
    skeleton = takewright.solve(take, takewright.load_actor(RELEASED / "actor.json")).skeleton
    rest = {joint["name"]: joint["rest"] for joint in stored("actor.json")["joints"]}
    assert_allclose(skeleton.heads[[skeleton.names.index(name) for name in rest]], list(rest.values()), atol=1e-3)


def test_the_prop_is_tracked_by_the_places_that_were_stored():
    places = np.array([marker["place"] for marker in stored("prop.json")["markers"]])
    path = np.linspace([0, 0, 1], [1, 0, 1.2], 60)
    cloud = takewright.MarkerCloud((places + path[:, None])[:, ::-1].copy(), 60)
    track = takewright.track_prop(takewright.load_prop(RELEASED / "prop.json"), cloud)
    assert track.seen.all()
    assert np.abs(track.places - path).max() < 1e-4


def test_a_batch_adds_to_the_stored_report(take):
    earlier = stored("batch-report.json")["takes"]
    Path("solved").mkdir()
    shutil.copy(RELEASED / "batch-report.json", "solved")
    results = [Path("solved", name) for entry in earlier for name in entry["files"]]
    for path in results:
        path.write_text("solved by 0.1.0")
    takewright.write_markers("third.c3d", take.cloud)
    takewright.solve_batch(["third.c3d"], "solved")
    entries = {entry["name"]: entry for entry in json.loads(Path("solved/batch-report.json").read_bytes())["takes"]}
    for entry in earlier:
        assert_kept(entry, entries[entry["name"]], entry["name"])
    assert entries["third"].keys() >= earlier[0].keys()
    assert [path.read_text() for path in results] == ["solved by 0.1.0"] * 2


def test_a_new_report_has_every_field_of_the_stored_one(take):
    takewright.write_markers("take.c3d", take.cloud)
    assert not main(["solve", "take.c3d", "-o", "take.bvh", "--report", "report.json"])
    old, new = stored("report.json"), json.loads(Path("report.json").read_bytes())
    assert {key: type(new.get(key)) for key in old} == {key: type(value) for key, value in old.items()}
    assert new["format"] == old["format"] and new["fit_mm"].keys() == old["fit_mm"].keys()


def test_the_examples_of_python_md():
    names = run_examples("python.md")
    assert [entry.get("error") for entry in names["report"].takes] == [None]
    assert len(takewright.read_bvh("solved/take.bvh").root) == len(names["motion"].root) == 360


def test_the_examples_of_cleanup_md(take):
    write_take_with_stick("take.c3d")
    takewright.write_bvh("character.bvh", takewright.solve(take))
    names = run_examples("cleanup.md")
    assert len(names["film"].root) == pytest.approx(4 * 24, abs=1) and names["track"].seen.all()
    assert np.nanmax(names["errors"].drift) < 0.003
