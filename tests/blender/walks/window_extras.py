"""The rest of the walk through the real window: an egocentric take, a batch, and the preferences."""

import json
import os
from pathlib import Path

import bpy
import numpy as np
import stage
import window as ui
from batches import shoot
from window_steps import (
    STATUS,
    click,
    empty_the_scene,
    finished,
    fit_the_timeline,
    session,
    sidebar,
    take,
    unfold,
    viewport_and_timeline,
)

from takewright.demo.ego import demo_ego, write_take


def refine_and_solve():
    empty_the_scene()
    sidebar().solve = True
    yield from ui.show_tab("Takewright")
    yield from unfold("Headset or Head Camera")
    write_take(demo_ego().track, Path("poses.npz"), Path("camera.txt"))
    ego = bpy.context.scene.takewright.ego
    ego.poses_file, ego.camera_file = "poses.npz", "camera.txt"
    yield from click("refine_and_solve")
    assert {child.type for child in take().children} == {"ARMATURE", "CAMERA"}
    with ui.inside():
        stage.go_to(4 * 97)
    ui.look_at((*np.mean(session().refined.after[97, :, :2], axis=0), 0.85), 3.0, tilt=78, turn=60)
    yield from fit_the_timeline()
    sidebar().solve = True
    yield from ui.picture("egocentric", viewport_and_timeline())
    yield from ui.press("Z", ctrl=True)
    yield from ui.pause()
    assert not bpy.data.objects, "refining is one undo step"
    yield from click(r"load_demo\(.*egocentric=True")
    yield from click("refine_take")
    assert session().refined


def cancel_and_resume_a_batch():
    count = 4 * os.cpu_count()  # so that most are still to do when the first is done
    folder, report = shoot("day", count), Path("day/solved/batch-report.json")
    sidebar().clips = True
    yield from unfold("Batch")
    yield from click("solve_batch")
    yield from ui.answer_file_browser(folder + "/")
    yield from ui.until(lambda: STATUS.job and STATUS.done > 0)
    yield from ui.press("ESC")
    yield from finished()
    yield from ui.until(lambda: not any(b"loky" in command for command in commands()), 20)
    assert 0 < len(json.loads(report.read_text())["takes"]) < count
    yield from click("solve_batch")
    yield from ui.answer_file_browser(folder + "/")
    yield from finished()
    assert len(list(report.parent.glob("*.bvh"))) == count


def commands():
    """Of the processes that work in the walk's folder."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").resolve() == Path.cwd():
                yield (process / "cmdline").read_bytes()
        except OSError:
            continue


def open_the_preferences():
    ui.area().type = "PREFERENCES"
    yield from ui.pause()
    bpy.context.preferences.active_section, bpy.context.window_manager.addon_search = "ADDONS", "Takewright"
    bpy.ops.preferences.addon_expand(module=stage.PACKAGE)
    yield from ui.pause()
    yield from ui.picture("preferences", (0, ui.window().height - 400, 1056, 370), wait=0)  # no viewport to point at


PARTS = (refine_and_solve, cancel_and_resume_a_batch, open_the_preferences)
