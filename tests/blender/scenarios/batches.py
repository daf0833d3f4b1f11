"""Many files at once."""

import json
from pathlib import Path

import bpy
import stage
from stage import ops

import takewright


def shoot(folder, count):
    Path(folder).mkdir()
    for seed in range(count):
        takewright.write_markers(f"{folder}/take{seed}.c3d", stage.demo(1.0, seed=seed).cloud)
    return stage.path(folder)


def check_a_folder_is_solved_past_a_bad_file_and_resumed():
    folder = shoot("day", 2)
    Path("day/bad.c3d").write_bytes(b"not a take" * 100)
    bpy.context.scene.takewright.layout = "cmu-41"
    said = stage.said(ops.solve_batch, directory=folder, labelled=True)
    assert "Solved 2 of 3 takes on the" in said and "was not solved" in said and not bpy.data.objects, said
    report = json.loads(Path("day/solved/batch-report.json").read_text())
    assert [entry["name"] for entry in report["takes"]][:1] == ["bad"]
    written = {path.name: path.stat().st_mtime_ns for path in Path("day/solved").glob("take*")}
    assert written.keys() == {"take0.bvh", "take1.bvh", "take0.c3d", "take1.c3d"}
    assert ops.solve_batch(directory=folder, files=[{"name": "take1.c3d"}], labelled=True) == {"FINISHED"}
    assert written == {path.name: path.stat().st_mtime_ns for path in Path("day/solved").glob("take*")}
    source = Path("day/take0.c3d").read_bytes()
    with stage.refused("take0.c3d"):
        ops.solve_batch(filepath=stage.path("day/take0.c3d"), output="", labelled=True)
    assert Path("day/take0.c3d").read_bytes() == source


def check_a_file_of_the_artists_is_replaced_only_with_overwrite():
    folder = shoot("kept", 1)
    Path("kept/solved").mkdir()
    Path("kept/solved/take0.bvh").write_text("mine")
    assert "tick Overwrite" in stage.said(ops.solve_batch, directory=folder)
    assert Path("kept/solved/take0.bvh").read_text() == "mine"
    assert ops.solve_batch(directory=folder, overwrite=True) == {"FINISHED"}
    assert Path("kept/solved/take0.bvh").read_text().startswith("HIERARCHY")
