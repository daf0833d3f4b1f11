"""The tutorial, by mouse alone: from a raw take to exported clips in at most 15 clicks, with no scrolling."""

import json
import runpy
from pathlib import Path

import bpy
import numpy as np
import stage
import window as ui
from bpy_extras.view3d_utils import location_3d_to_region_2d
from window_steps import click, empty_the_scene, finished, session, take, unfold, viewport_and_timeline

MOST_CLICKS = 15
_TAB = 182  # pixels from the sidebar's top to our tab, which comes after Blender's own
_FIRST_FILE = 150, 38  # pixels from the top left of the file browser's list
_ACCEPT = 70  # pixels from the right of its bottom bar


def note_step(name):
    yield from ui.picture(f"tutorial-{name}", viewport_and_timeline())
    assert not ui.can_scroll(), f"the sidebar does not fit after {name}"
    print(f"  {name}: {ui.Mouse.clicks} clicks", flush=True)


def is_framed(points):
    """In the part of the viewport that the sidebar leaves, and filling a third of its height."""
    region, view = ui.region(), ui.area().spaces.active.region_3d
    pixels = np.array([location_3d_to_region_2d(region, view, one) for one in points if np.isfinite(one).all()])
    is_inside = (pixels > 0).all() and (pixels < (region.width - ui.region("UI").width, region.height)).all()
    return is_inside and np.ptp(pixels[:, 1]) > region.height / 3


def use_file_browser(name, picks_a_file):
    browser = yield from ui.wait_for_file_browser()
    regions = {one.type: one for one in browser.screen.areas[0].regions}
    files, bar = regions["WINDOW"], regions["EXECUTE"]
    if picks_a_file:
        left, down = ui.scale() * np.array(_FIRST_FILE)
        yield from ui.press("LEFTMOUSE", files.x + left, files.y + files.height - down, target=browser)
    yield from ui.picture(name)
    yield from ui.press("LEFTMOUSE", bar.x + bar.width - _ACCEPT * ui.scale(), bar.y + bar.height / 2, target=browser)
    yield from ui.until(lambda: len(bpy.context.window_manager.windows) == 1, 20)
    yield from finished()


def prepare_the_scene():
    """What the artist has beforehand: a saved scene with a character, and a take in the same folder."""
    empty_the_scene()
    Path("tutorial").mkdir()
    with ui.inside():
        bpy.ops.wm.save_as_mainfile(filepath=stage.path("tutorial/game.blend"))
        runpy.run_path(str(Path(__file__).with_name("tutorial_scene.py")), run_name="__main__")
    ui.area().spaces.active.overlay.show_cursor = False
    ui.look_at((0, 0, 0), 18, tilt=78, turn=25)
    yield from ui.pause()
    ui.Mouse.clicks = 0


def import_and_solve():
    yield from ui.press("N")
    yield from ui.pause(1)
    sidebar = ui.region("UI")
    tab = sidebar.x + sidebar.width - 10 * ui.scale(), sidebar.y + sidebar.height - _TAB * ui.scale()
    yield from ui.press("LEFTMOUSE", *tab)
    yield from note_step("start")
    yield from click("import_markers")
    yield from use_file_browser("choose-take", picks_a_file=True)
    yield from note_step("raw")
    assert take().name == "dirty" and not session().labels
    assert is_framed(stage.named_points(stage.demo(10))[0][0]), "Import frames the actor"
    yield from click("label_and_solve")
    yield from note_step("solved")


def clean_up():
    settings = take().takewright
    yield from click("next_problem", 0.65)
    yield from note_step("problem")
    sample = settings.problems[settings.problem_index].sample
    assert 796 <= sample < 816 and is_framed(session().take.points[sample]), "Next frames the problem"
    yield from click("fix_problem", 0.65)
    yield from note_step("fixed")
    assert np.isfinite(session().points([sample])[0, session().marker("RWRA")]).all()
    yield from click("auto_clean")
    yield from note_step("cleaned")
    assert session().verdict.grade == "good"


def key_the_character():
    yield from unfold("Character")
    yield from note_step("no-character")
    yield from click("use_rig")
    yield from note_step("character")
    assert take().takewright.actors[0].rig.action


def export_clips():
    yield from unfold("Clips and Export")
    yield from note_step("no-clips")
    yield from click(r"add_clip\((?!.*best_cycle=True)", 0.25)
    yield from click(r"add_clip\(.*best_cycle=True", 0.7)
    yield from note_step("clips")
    yield from click("export_character")
    yield from use_file_browser("choose-export", picks_a_file=False)
    yield from note_step("exported")
    [exported] = Path("tutorial").glob("*.glb")
    data = exported.read_bytes()
    contents = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
    assert len(contents["animations"]) == 2 and contents["skins"]
    assert ui.Mouse.clicks <= MOST_CLICKS


PARTS = (prepare_the_scene, import_and_solve, clean_up, key_the_character, export_clips)
