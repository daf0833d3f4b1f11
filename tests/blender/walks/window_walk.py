"""From a file to mended labels in the real window, with screenshots on the way."""

from pathlib import Path

import bpy
import numpy as np
import stage
import window as ui
from stage import ops
from window_steps import STATUS, click, empty_the_scene, finished, fit_the_timeline, follow, open_panels, session, take

SWAPPED, SWAP_AT = ("LWRA", "LKNE"), (300, 380)


def try_the_demo():
    empty_the_scene()
    overlay, shown = ui.area().spaces.active.overlay, bpy.context.scene.takewright.overlays
    overlay.show_cursor = False
    yield from ui.raise_timeline(55)
    yield from ui.show_tab("Takewright")
    sidebar = ui.region("UI")
    yield from ui.picture("start", (sidebar.x, sidebar.y + sidebar.height - 270, sidebar.width, 270))
    yield from click("load_demo", 0.75)
    yield from click("label_and_solve")
    planted, soles = session().solves[0].planted, session().solves[0].soles
    strides = np.linalg.norm(soles[:, 0] - soles[:, 2], axis=1) * (planted[:, :2].any(1) & planted[:, 2:].any(1))
    shown.footprints = True
    follow(300 + int(strides[300:480].argmax()), 3.0, 0.8, tilt=74, turn=78)
    yield from fit_the_timeline()
    yield from ui.picture("label-and-solve", (0, 22, ui.area().width + 2, ui.area().y + ui.area().height - 22))
    shown.footprints = False
    empty_the_scene()


def import_from_the_file_browser():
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
    assert stage.pose_error(take(), every=97) < 0.001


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
    yield from ui.scroll_sidebar(330)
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
    yield from open_panels("Out", "overlays", "layouts", "options")
    with ui.inside():
        take().takewright.use_range, take().takewright.marker, take().takewright.other = False, "", ""
        assert ops.fill_gaps() == {"FINISHED"}
    shown.names, shown.trails, shown.footprints, shown.colouring = True, True, False, "CONFIDENCE"
    follow(770 + int((session().take.columns[770:880] < 0).sum(1).argmax()), 2.9, turn=35)
    yield from ui.picture("overlays", ui.area())
    shown.names = shown.trails = False
    with ui.inside():
        ops.export_c3d("INVOKE_DEFAULT")
    yield from ui.answer_file_browser(stage.path("typed"))
    yield from finished()
    assert Path("typed.c3d").stat().st_size
    yield from click("show_layout")
    ui.look_at((0.25, 0, 0.92), 2.9, 88, 10)
    take().hide_set(True), stage.armature_of(take()).hide_set(True)
    yield from ui.picture("layout", ui.area())
    yield from ui.press("Z", ctrl=True)
    yield from ui.pause()


def read_a_verdict():
    take().hide_set(False), stage.armature_of(take()).hide_set(False)
    with ui.inside():
        stage.swap(take(), "LKNE", "RWRA", 200, 500)
    take().takewright.use_range, bpy.context.scene.takewright.overlays.colouring = False, "SIDE"
    yield from open_panels("Check", "take", "verdict", "options")
    yield from click("show_finding", 0.1)
    assert take().takewright.marker in ("LKNE", "RWRA")
    follow(330, turn=55)
    yield from ui.picture("verdict", ui.area())


def save_and_reopen():
    before = stage.stamps(take())
    with ui.inside():
        stage.reopened()
    yield from ui.pause(1)
    assert stage.stamps(take()) == before and stage.pose_error(take(), every=97) < 0.001


PARTS = (
    try_the_demo,
    import_from_the_file_browser,
    drop_cancel_and_solve,
    mend_a_swap,
    look_around,
    read_a_verdict,
    save_and_reopen,
)
