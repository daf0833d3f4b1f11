import json

import numpy as np
import pytest

import takewright
from takewright.cli import main


@pytest.fixture(scope="module")
def shoot(tmp_path_factory, demo_labelled):
    """Two labelled takes. In one, a head marker and a toe swap columns for a while, and later nothing is seen."""
    folder, cloud = tmp_path_factory.mktemp("named"), takewright.MarkerTracks.from_take(demo_labelled).to_cloud()
    cloud, pair = cloud.excerpt(slice(100, 340)), [cloud.names.index(name) for name in ("LFHD", "RTOE")]
    takewright.write_markers(folder / "right.c3d", cloud)
    cloud.points[40:70, pair] = cloud.points[40:70, pair[::-1]]
    cloud.points[100:200] = np.nan
    takewright.write_markers(folder / "swapped.c3d", cloud)
    return folder


def test_a_fault_is_warned_of_with_its_frames_and_trusted_labels_are_not_mended(shoot, tmp_path, capsys):
    words = ["solve", str(shoot / "swapped.c3d"), "-o", str(tmp_path / "a.bvh"), "--layout", "cmu-41"]
    assert main([*words, "--trust-labels", "--report", str(tmp_path / "a.json")]) == 0
    printed, report = capsys.readouterr(), json.loads((tmp_path / "a.json").read_bytes())
    assert report["verdict"] != "good" and f"Verdict: {report['verdict']}" in printed.out and not report["mended"]
    (held,) = (finding for finding in report["findings"] if finding["kind"] == "held")
    assert (held["start"], held["stop"]) == (100, 200)
    assert f"warning: {held['grade']}: {held['text']} (frames 201 to 300)" in printed.err
    assert main(words) == 0 and "Mended: " in capsys.readouterr().out


def test_a_batch_puts_the_worst_verdict_first_and_names_the_take_in_its_warnings(shoot, tmp_path, capsys):
    assert main(["solve", str(shoot), "-o", str(tmp_path), "--layout", "cmu-41", "--trust-labels", "--workers=1"]) == 0
    worst, best = json.loads((tmp_path / "batch-report.json").read_bytes())["takes"]
    assert (worst["name"], best["verdict"]) == ("swapped", "good")
    warnings = capsys.readouterr().err.splitlines()
    assert warnings and all(line.startswith("takewright: warning: swapped: ") for line in warnings)
    assert worst["findings"][0]["text"] in (tmp_path / "batch-report.html").read_text(encoding="utf-8")


def test_recognition_can_be_turned_off_and_the_handedness_given(demo, tmp_path, capsys):
    takewright.write_markers(raw := tmp_path / "raw.c3d", demo.cloud.excerpt(slice(120)))
    assert main(["label", str(raw), "-o", str(tmp_path / "a.c3d"), "--no-recognise"]) == 0
    assert "Layout invented" in capsys.readouterr().out
    sides = []
    for handed in ("right", "left"):
        assert main(["label", str(raw), "-o", str(tmp_path / "a.c3d"), "--layout", "cmu-41", "--handed", handed]) == 0
        cloud = takewright.read_markers(tmp_path / "a.c3d", units="mm", up="Z", mirrored=False)
        sides.append(cloud.points[:, cloud.names.index("LKNE" if handed == "right" else "RKNE")])
    assert sides[0] == pytest.approx(sides[1], abs=1e-5, nan_ok=True)
