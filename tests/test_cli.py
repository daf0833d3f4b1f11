import json
import re
from pathlib import Path

import numpy as np
import pytest

import takewright
from takewright import MarkerCloud
from takewright.arrays import length
from takewright.cli import main
from takewright.demo.ego import write_take
from takewright.demo.performance import perform
from takewright.demo.take import wear
from takewright.storage.ledger import LEDGER_NAME


@pytest.fixture(scope="module")
def short():
    return takewright.demo_take(3, 40)


@pytest.fixture(autouse=True)
def in_a_folder_with_a_take(tmp_path, monkeypatch, short):
    monkeypatch.chdir(tmp_path)
    takewright.write_markers("raw.c3d", short.cloud)


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_the_demo_scores_itself_and_never_reuses_a_folder(capsys):
    Path("takewright-demo").mkdir()
    assert main(["demo"]) == 0
    assert float(re.search(r"([\d.]+)% of the markers labelled right", capsys.readouterr().out)[1]) > 99.5
    written = {path.name for path in Path("takewright-demo-2").iterdir()}
    ego = {"ego-poses.npz", "ego-camera.txt", "ego-solved.bvh"}
    assert written == {"raw.c3d", "labelled.c3d", "solved.bvh", LEDGER_NAME} | ego
    Path("takewright-demo-2/ego-solved.bvh").write_text("edited")
    assert main(["demo", "-o", "takewright-demo-2"]) == 1
    assert "ego-solved.bvh is kept, as it has been changed" in capsys.readouterr().err


@pytest.mark.parametrize("extra", [[], ["--lock-feet"]])
def test_solve_writes_a_skeleton_in_the_takes_place(short, extra):
    assert main(["solve", "raw.c3d", "-o", "a.bvh", "--labelled", "a.c3d", "--report", "a.json", *extra]) == 0
    motion = takewright.read_bvh("a.bvh")
    order = [motion.skeleton.names.index(name) for name in ("Hips", "LeftHand", "RightFoot")]
    assert length(motion.joints[:, order] - short.joints[:, [0, 9, 20]]).mean() < 0.03
    assert takewright.read_markers("a.c3d").names[:41] == short.layout.names
    assert json.loads(Path("a.json").read_text())["layout"] == "cmu-41"


def test_label_learn_calibrate_and_solve_feed_each_other(capsys):
    assert main(["label", "raw.c3d", "--layout", "CMU 41", "-o", "a.c3d"]) == 0
    assert main(["layout", "learn", "a.c3d", "-o", "mine.json"]) == 0
    assert main(["calibrate", "a.c3d", "-o", "Ada.json"]) == 0
    assert main(["solve", "raw.c3d", "--layout", "mine.json", "--actor", "Ada.json", "-o", "a.bvh"]) == 0
    assert "Layout mine: 41 of 41" in (said := capsys.readouterr().out)
    assert "Ada fits" in said


def test_ego_takes_a_device_and_names_the_one_that_ran(capsys):
    write_take(takewright.demo_ego(2).track, Path("poses.npz"), Path("camera.txt"))
    assert main(["ego", "poses.npz", "--camera", "camera.txt", "-o", "a.bvh", "--device", "cpu"]) == 0
    assert "Device: CPU\n" in capsys.readouterr().out


def test_layouts_are_listed(capsys):
    assert main(["layout", "list"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == takewright.layout_names()


def test_each_actor_gets_a_file_whose_name_cannot_steer_the_path(short, rng):
    one = wear(short.layout, perform(2, 40), rng)
    names = tuple(f"{actor}:{name}" for actor in ("../up", "B") for name in short.layout.names)
    takewright.write_markers(
        "two.c3d", MarkerCloud(np.concatenate([one, one + np.array([3, 0, 0])], axis=1), 40, names)
    )
    assert main(["solve", "two.c3d", "-o", "out.bvh"]) == 0
    assert {name for name in files() if name.endswith(".bvh")} == {"out.___up.bvh", "out.B.bvh"}


def test_known_people_give_their_names_to_files_labels_and_reports(short, rng):
    people = [wear(short.layout, perform(2, 40), rng) * size for size in (1, 0.85)]
    takewright.write_markers("two.c3d", MarkerCloud(np.concatenate([people[0], people[1] + [3, 0, 0]], axis=1), 40))
    takewright.write_markers("owt.c3d", MarkerCloud(np.concatenate([people[1], people[0] + [3, 0, 0]], axis=1), 40))
    assert main(["calibrate", "two.c3d", "owt.c3d", "-o", "cast.json"]) == 0
    Path("cast.Actor1.json").rename("Bob.json")
    Path("cast.Actor2.json").rename("Anna.json")
    Path("out.bvh").write_text("HIERARCHY of another program")
    words = ["--actor", "Anna.json", "--actor", "Bob.json", "--labelled", "out.c3d", "--report", "out.json"]
    assert main(["solve", "two.c3d", "-o", "out.bvh", *words]) == 0
    assert {name for name in files() if name.endswith(".bvh")} == {"out.Anna.bvh", "out.Bob.bvh", "out.bvh"}
    assert {"Anna:LFHD", "Bob:LFHD"} <= set(takewright.read_markers("out.c3d").names)
    report = json.loads(Path("out.json").read_text())
    assert report["fit_mm"].keys() == {"Anna", "Bob"} and report["markers"]["Anna:LFHD"]["residual_mm"] < 20


def test_the_outputs_range_rate_axes_units_and_first_pose_can_be_chosen(short):
    words = ["--frames", "21:101", "--out-rate", "20", "--out-up", "X", "--out-units", "m", "--t-pose"]
    assert main(["solve", "raw.c3d", "-o", "a.bvh", "--labelled", "a.trc", "--report", "a.json", *words]) == 0
    motion, markers = takewright.read_bvh("a.bvh", "m", "X"), takewright.read_markers("a.trc", up="X")
    assert (motion.rate, len(motion.root), markers.rate, len(markers.points)) == (20, 42, 20, 41)
    assert markers.convention.units == "m"
    assert np.allclose(motion.rotations[0], np.eye(3))
    hand = motion.joints[1:, motion.skeleton.names.index("LeftHand")]
    assert length(hand - short.joints[20:101:2, 9]).mean() < 0.04
    assert np.nanmean(length(hand - markers.points[:, markers.names.index("LWRA")])) < 0.1
    report = json.loads(Path("a.json").read_text())
    unseen = 81 * 41 - (short.truth[20:101] >= 0).sum()
    assert sum(gap["stop"] - gap["start"] for gap in report["gaps"]) == pytest.approx(unseen, rel=0.2)
    assert sum(marker["gaps"] for marker in report["markers"].values()) == len(report["gaps"])


@pytest.mark.parametrize(
    "words",
    [
        ["calibrate", "missing.c3d", "-o", "other.json"],
        ["layout", "learn", "missing.c3d", "-o", "other.json"],
        ["label", "missing.c3d", "-o", "raw.c3d"],
        ["ego", "--camera", "missing.txt", "-o", "a.bvh", "--joints", "other.npz"],
    ],
)
def test_every_command_keeps_a_file_of_another_kind_and_says_so_before_it_reads(words, capsys):
    Path("other.json").write_text('{"format": "takewright-report"}')
    np.savez("other.npz", joints=np.zeros((1, 15, 3)), fps=30)
    assert main(words) == 1 and "is kept" in capsys.readouterr().err
    assert main([*words, "--overwrite"]) == 1 and "no such file" in capsys.readouterr().err


@pytest.mark.filterwarnings("always")
@pytest.mark.parametrize("words", [["label", "cut.c3d", "-o", "a.c3d"], ["solve", "cut.c3d", "raw.c3d", "-o", "out"]])
def test_a_file_that_is_cut_short_is_not_good_and_that_is_said_once(words, capsys):
    Path("cut.c3d").write_bytes(Path("raw.c3d").read_bytes()[:-20_000])
    assert main(words) == 0
    assert re.findall(r"\S+ \S+ \S+ is cut short", said := capsys.readouterr().err) == ["check: the file is cut short"]
    assert said.count("cut short") == 1


def test_running_out_of_memory_ends_in_one_line(capsys, monkeypatch):
    monkeypatch.setattr("takewright.workflow.label", lambda *_, **__: np.empty(2**60, np.uint8))
    assert main(["solve", "raw.c3d", "-o", "a.bvh"]) == 1
    assert re.fullmatch("takewright: error: there is not enough memory.*\n", capsys.readouterr().err)


def test_a_bad_take_among_several_does_not_stop_the_others(capsys):
    Path("bad.c3d").write_bytes(b"nonsense")
    assert main(["solve", "bad.c3d", "raw.c3d", "-o", "solved"]) == 1
    assert {path.name for path in Path("solved").iterdir()} == {"raw.bvh", "batch-report.json", "batch-report.html"}
    assert "1 of 2 takes" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.c3d"], "missing.c3d"),
        (["empty.c3d"], "empty"),
        (["cut.c3d"], "cut.c3d"),
        (["noise.c3d"], "no human body"),
        (["raw.c3d", "--layout", "nope"], "unknown layout 'nope'"),
        (["raw.c3d", "--layout", "raw.c3d"], "not a usable layout"),
        (["raw.c3d", "--actor", "nope.json"], "nope.json"),
        (["raw.c3d", "--actors", "2"], "only 1 found"),
        (["raw.c3d", "--labelled", "raw.c3d"], "it is an input"),
        (["raw.c3d", "--labelled", "nowhere/a.c3d"], "no folder"),
        (["raw.c3d", "--labelled", "cut.c3d"], "may be a raw take"),
        (["out.c3d", "-o", ".", "--labelled", "a.c3d"], "out.bvh is kept"),
        (["raw.c3d", "--report", "anna.json"], "it is not a Takewright report file"),
        (["raw.c3d", "-o", "a.fbx"], r"must end in \.bvh"),
    ],
)
def test_a_fault_ends_in_one_line_and_changes_no_file(words, cause, capsys, rng):
    Path("empty.c3d").touch()
    Path("anna.json").write_text('{"format": "takewright-actor"}')
    Path("cut.c3d").write_bytes(Path("raw.c3d").read_bytes()[:700])
    Path("out.bvh").write_text("HIERARCHY of an earlier result")
    takewright.write_markers("noise.c3d", MarkerCloud(rng.random((50, 40, 3)), 50))
    before = files()
    assert main(["solve", "-o", "out.bvh", "--labelled", "out.c3d", *words]) == 1
    assert re.fullmatch(f"takewright: error: .*{cause}.*\n", capsys.readouterr().err)
    assert files() == before


def test_an_actor_is_calibrated_from_several_takes_and_keeps_their_set_up(short):
    points = short.cloud.points.copy()
    points[short.truth == short.layout.names.index("LFHD")] = np.nan
    takewright.write_markers("bare.c3d", MarkerCloud(points, short.cloud.rate))
    assert main(["calibrate", "bare.c3d", "-o", "a.json", "--layout", "cmu-41"]) == 0
    first = takewright.load_actor("a.json")
    first.with_marker("C7", weight=0.5).save("a.json")
    assert main(["calibrate", "bare.c3d", "raw.c3d", "-o", "a.json", "--layout", "cmu-41"]) == 0
    second = takewright.load_actor("a.json")
    assert set(second.markers) - set(first.markers) == {"LFHD"} and second.set_up.markers["C7"].weight == 0.5
