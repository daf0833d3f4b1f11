"""Programs and commands that follow a release's manual still run. Those for Blender are in blend_checks.py."""

import shutil
from pathlib import Path

import example_inputs as inputs
import numpy as np
import pytest
from manual import list_pages, run_examples
from releases import RELEASES

import takewright

PAGES = [(release, page) for release in RELEASES for page in list_pages(release, in_blender=False)]


def write_demo(*paths):
    for path in paths:
        takewright.write_markers(path, inputs.make_demo().cloud)


def run_python_md(run):
    names = run()
    assert [entry.get("error") for entry in names["report"].takes] == [None]
    assert len(takewright.read_bvh("solved/take.bvh").root) == len(names["motion"].root) == 360


def run_cleanup_md(run):
    inputs.write_take_with_stick("take.c3d")
    takewright.write_bvh("character.bvh", inputs.solve_demo())
    names = run()
    assert len(names["film"].root) == pytest.approx(4 * 24, abs=1)
    assert names["tracks"].filled.any()


def run_contacts_md(run):
    inputs.write_take_with_stick("take.c3d")
    names = run()
    before = takewright.measure_feet(names["motion"])
    planted = names["motion"].contacts.planted
    assert names["errors"].sliding[planted].mean() < before.sliding[planted].mean()


def run_props_md(run):
    inputs.write_take_with_stick("take.c3d")
    names = run()
    assert names["track"].seen.all() and (names["owners"] == 0).any()
    assert takewright.load_prop("stick.json").name == "Hockey stick"


def run_retargeting_md(run):
    takewright.write_markers("take.c3d", inputs.make_demo(seconds=6).cloud)
    takewright.write_bvh("rig.bvh", inputs.solve_demo())
    names = run()
    assert len(takewright.read_bvh("out.bvh").root) == len(names["moved"].root)
    assert takewright.unmatched_bones(names["bone_map"]) == ["Head"]
    assert len(names["parts"].positions) == len(names["clip"].root) < len(names["moved"].root)


def run_solving_md(run):
    write_demo("range-of-motion.c3d", "walk.c3d", "take.c3d")
    names = run(takewright=takewright, take=takewright.label(inputs.make_demo().cloud))
    assert "Scapula" in [row.name for row in names["actor"].marker_rows()]


def run_command_line_md(run):
    inputs.write_pair("pair.c3d")
    shutil.copy("pair.c3d", "scene.c3d")
    Path("day1").mkdir()
    write_demo("day1/walk.c3d", "extra.c3d", "range-of-motion.c3d")
    run()
    for name in ("out.Anna.bvh", "out.Bob.bvh", "solved/walk.bvh", "solved/extra.bvh", "labelled/extra.c3d"):
        assert Path(name).stat().st_size


def run_formats_md(run):
    inputs.write_vicon_table("take.csv")
    cloud = inputs.make_demo(seconds=4, rate=120).cloud
    names = run(takewright=takewright, cloud=cloud, take=takewright.label(cloud))
    assert len(takewright.read_markers("take.c3d").points) == 60
    assert len(names["part"].points) == 300
    assert takewright.read_markers("out.trc").rate == 30


def run_egocentric_md(run):
    track = inputs.write_head_camera_files()
    inputs.write_headset_tables()
    inputs.write_aria_tables()
    times, rotations, positions, wrists = inputs.make_y_up_headset()
    count = len(track.joints)
    head = {"times": times[:count], "rotations": rotations[:count], "positions": positions[:count]}
    names = run(**head, wrists=wrists[:count], joints=track.joints, confidence=track.confidence)
    assert names["motion"].points.shape == (count, 15, 3)
    assert len(takewright.read_bvh("take.bvh").root) == len(np.load("joints.npz")["joints"]) == count


# Each writes what its page takes as given, runs the page, and checks what that leaves.
PAGE_RUNNERS = {
    "cleanup.md": run_cleanup_md,
    "command-line.md": run_command_line_md,
    "contacts.md": run_contacts_md,
    "egocentric.md": run_egocentric_md,
    "formats.md": run_formats_md,
    "props.md": run_props_md,
    "python.md": run_python_md,
    "retargeting.md": run_retargeting_md,
    "solving.md": run_solving_md,
}


@pytest.mark.parametrize(("release", "page"), PAGES)
def test_the_examples_run(release, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    try:
        PAGE_RUNNERS[page](lambda **given: run_examples(release, page, **given))
    finally:
        takewright.use_device("auto")
