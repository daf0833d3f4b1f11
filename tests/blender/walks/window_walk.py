"""From a file to mended labels in the real window, with screenshots on the way."""

from pathlib import Path

import bpy
import numpy as np
import stage
import window as ui
from stage import ops
from window_steps import (
    STATUS,
    click,
    empty_the_scene,
    finished,
    fit_the_timeline,
    fold,
    follow,
    session,
    sidebar,
    take,
    unfold,
)

SWAPPED, SWAP_AT = ("LWRA", "LKNE"), (300, 380)


def import_from_the_file_browser():
    empty_the_scene()
    ui.area().spaces.active.overlay.show_cursor = False
    yield from ui.show_tab("Takewright")
    stage.takewright.write_markers("walk.c3d", stage.demo(8).cloud)
    ui.look_at((40, 0, 0), 4)
    for path in (None, stage.path("walk.c3d")):
        yield from click("import_markers")
        yield from ui.answer_file_browser(path)
        yield from finished()
        assert len(bpy.data.objects) == bool(path)
    assert ui.area().spaces.active.region_3d.view_location.length < 3, "the take is brought into view"
    yield from ui.press("Z", ctrl=True)
    yield from ui.pause()
    assert not bpy.data.objects


def drop_cancel_and_solve():
    with ui.inside():  # as dropping the file does
        assert ops.import_markers("INVOKE_DEFAULT", True, filepath=stage.path("walk.c3d")) == {"RUNNING_MODAL"}
    yield from finished()
    follow(330)
    yield from fit_the_timeline()
    button, before = (yield from ui.find_button("label_and_solve")), stage.stamps(take())
    yield from ui.press("LEFTMOUSE", *button)
    yield from ui.until(lambda: STATUS.job and STATUS.done > 0)
    yield from ui.press("ESC")
    yield from finished()
    assert stage.stamps(take()) == before and len(bpy.data.objects) == 1 and not bpy.data.actions
    yield from ui.pause(5)  # for the message of the cancel to fade
    yield from ui.press("LEFTMOUSE", *button)
    yield from ui.until(lambda: STATUS.job and STATUS.done > 0.3)
    yield from finished()
    yield from ui.press("Z", ctrl=True)
    yield from ui.pause()
    assert stage.stamps(take()) == before and len(bpy.data.objects) == 1, "solving is one undo step"
    yield from ui.press("Z", ctrl=True, shift=True)
    yield from ui.pause()
    assert stage.pose_error(take(), every=95) < 0.001


def mend_a_swap():
    right = session().take.columns
    with ui.inside():
        stage.swap(take(), *SWAPPED, *SWAP_AT)
    take().takewright.marker = take().takewright.other = ""
    ui.look_at((40, 0, 0), 3)
    yield from click("next_problem", 0.65)
    assert take().takewright.marker in SWAPPED and ui.area().spaces.active.region_3d.view_location.length < 5
    take().takewright.marker = ""
    stage.set_range(take(), *SWAP_AT)
    pair = [session().marker(name) for name in SWAPPED]
    sample = 325 + int((right[325:, pair] >= 0).all(1).argmax())
    follow(sample, turn=55)
    yield from ui.pause()
    yield from ui.click_point(session().take.points[sample, pair[0]])
    yield from ui.click_point(session().take.points[sample, pair[1]], shift=True)
    assert (take().takewright.marker, take().takewright.other) == SWAPPED
    sidebar().tool = "MARKERS"
    yield from ui.picture("swap", ui.area())
    yield from click("swap_labels", 0.47)
    assert np.array_equal(session().take.columns, right)
    yield from click("mark_ghost", 0.75)
    assert session().take.columns[sample, pair[0]] == -1
    yield from click("assign_label", 0.2)
    for letter in SWAPPED[0]:
        yield from ui.press(letter, unicode=letter)
    yield from ui.press("RET")
    yield from finished()
    assert session().take.columns[sample, pair[0]] == right[sample, pair[0]]


def look_around():
    shown = bpy.context.scene.takewright.overlays
    sidebar().tool = "PROBLEMS"
    with ui.inside():
        take().takewright.use_range, take().takewright.marker, take().takewright.other = False, "", ""
        assert ops.fill_gaps() == {"FINISHED"}
    shown.names, shown.trails, shown.footprints, shown.colouring = True, True, False, "CONFIDENCE"
    follow(770 + int((session().take.columns[770:880] < 0).sum(1).argmax()), 2.9, turn=35)
    panel = ui.region("UI")
    yield from ui.press("LEFTMOUSE", panel.x + 0.65 * panel.width, panel.y + panel.height - 16 * ui.scale())
    yield from ui.pause(1)
    yield from ui.picture("overlays", (0, ui.area().y, ui.area().width + 60, ui.area().height), wait=0)
    yield from ui.press("ESC")
    shown.names = shown.trails = False
    with ui.inside():
        ops.export_c3d("INVOKE_DEFAULT")
    yield from ui.answer_file_browser(stage.path("typed"))
    yield from finished()
    assert Path("typed.c3d").stat().st_size
    yield from unfold("Solve")
    yield from unfold("Marker Layouts")
    yield from click("show_layout")
    ui.look_at((0.25, 0, 0.92), 2.9, 88, 10)
    take().hide_set(True), stage.armature_of(take()).hide_set(True)
    yield from ui.picture("layout", ui.area())
    yield from fold("Marker Layouts")
    yield from ui.press("Z", ctrl=True)
    yield from ui.pause()


def read_a_verdict():
    take().hide_set(False), stage.armature_of(take()).hide_set(False)
    with ui.inside():
        stage.swap(take(), "LKNE", "RWRA", 200, 500)
    take().takewright.use_range, bpy.context.scene.takewright.overlays.colouring = False, "SIDE"
    sidebar().solve = True
    yield from unfold("Verdict")
    yield from click("show_finding", 0.1)
    assert take().takewright.marker in ("LKNE", "RWRA")
    yield from ui.picture("verdict", ui.area())
    yield from fold("Verdict")


def solo_a_take():
    with ui.inside():
        stage.imported(stage.demo(3).cloud, "idle")
        wave = stage.imported(stage.demo(8).cloud.excerpt(slice(720, 960)), "wave")
        ops.label_and_solve()
        stage.select(bpy.data.objects["walk"])
    yield from click(r'solo_take\(take="wave"', 0.79)
    assert [one.name for one in bpy.context.visible_objects if not one.parent] == ["wave"]
    yield from ui.picture("takes", ui.area())
    assert not ui.can_scroll()
    x, y = yield from ui.find_button(r'solo_take\(take="walk"', 0.79)
    yield from ui.press("LEFTMOUSE", x - 100 * ui.scale(), y)
    yield from ui.pause()
    assert bpy.context.view_layer.objects.active.name == "walk" and not wave.visible_get()


def save_and_reopen():
    before = stage.stamps(take())
    with ui.inside():
        stage.reopened()
    yield from ui.pause(1)
    assert stage.stamps(take()) == before and stage.pose_error(take(), every=95) < 0.001


PARTS = (
    import_from_the_file_browser,
    drop_cancel_and_solve,
    mend_a_swap,
    look_around,
    read_a_verdict,
    save_and_reopen,
    solo_a_take,
)
