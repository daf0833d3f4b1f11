"""The clean-up loop in the real window: twenty planted faults, the views, the previews and picking by box."""

from pathlib import Path

import bpy
import numpy as np
import stage
import window as ui
from bpy_extras.view3d_utils import location_3d_to_region_2d
from planted_faults import planted
from stage import ops
from window_steps import (
    STATUS,
    click,
    empty_the_scene,
    finished,
    fit_the_timeline,
    follow,
    session,
    sidebar,
    take,
    viewport_and_timeline,
)

from takewright.editing import archive
from takewright.worker.messages import new_stamp

MENDED = 0.02  # metres from the unspoiled take
known = {}


def picked():
    return stage.addon("scene.picks").picked(take().takewright)


def views():
    return bpy.context.scene.takewright.overlays.views


def plant_twenty_faults():
    """The raw points are spoiled as well as the labels, which no operator can do, so the take's parts are replaced."""
    empty_the_scene()
    ui.area().spaces.active.overlay.show_cursor = False
    ui.look_at((0, 0, 1), 5, turn=50)
    yield from ui.show_tab("Takewright")
    with ui.inside():
        if Path("recording.c3d").exists():
            ops.import_markers(filepath=stage.path("recording.c3d"))
        else:
            stage.imported(stage.demo(30, missing=0.0).cloud)
        assert ops.label_and_solve() == {"FINISHED"}
        spoiled, faults = planted(session())
        known.update(clean=session(), faults=faults)
        parts = archive.encode_changes(spoiled)
        parts = {name: parts[name] for name in ("cloud", "ego", "labels")}
        stage.addon("scene.store").put(take(), parts, {name: new_stamp() for name in parts})
        assert ops.resolve() == {"FINISHED"} and len(faults) == 20
    for row in take().takewright.problems[:20]:
        assert fault_of(row), f"{row.name} {row.text} was not planted"
    yield from fit_the_timeline()


def fault_of(row):
    problem = stage.addon("scene.problem_list")._read_row(row)
    return next(
        (one for one in known["faults"] if one.is_listed_as(row.kind, problem.markers, row.start, row.stop)), None
    )


def in_timeline(view, sample=None, name=None):
    """The window's pixel of a sample in a view, in a marker's row or else half way up. With no sample, on the names."""
    region = ui.region(editor="DOPESHEET_EDITOR")
    with ui.inside(editor="DOPESHEET_EDITOR"):
        band = stage.addon("overlays.timeline").find_views(bpy.context, session())[view]
    rows = range(int(band.bottom), int(band.top))
    rows = [y for y in rows if not name or stage.addon("overlays.health").name_at(session(), "BODY", band, y) == name]
    x = 30 if sample is None else region.view2d.view_to_region(1 + stage.STEP * sample, 0, clip=False)[0]
    return region.x + x, region.y + rows[len(rows) // 2]


def read_the_health_view():
    settings = take().takewright
    settings.problem_index = next(index for index, row in enumerate(settings.problems) if row.kind == "SWAP")
    yield from ui.picture("problems", viewport_and_timeline())
    yield from click("show_view", 0.55)
    assert views() == {"HEALTH"} and ui.region(editor="DOPESHEET_EDITOR").height > 200
    yield from ui.picture("health", viewport_and_timeline())
    assert not ui.can_scroll(), "Next, Fix, Auto Clean and all else stay in view"
    scroll = stage.addon("overlays.health").Scroll
    yield from ui.press("WHEELDOWNMOUSE", *in_timeline("HEALTH"))
    assert scroll.first > 0
    for _ in range(scroll.first // 3 + 1):
        yield from ui.press("WHEELUPMOUSE", *in_timeline("HEALTH"))
    yield from ui.press("LEFTMOUSE", *in_timeline("HEALTH", 1500, "C7"))
    yield from ui.pause()
    assert picked() == ["C7"] and abs(bpy.context.scene.frame_current - 301) <= 1 and not settings.use_range
    yield from ui.press("LEFTMOUSE", *in_timeline("HEALTH", name="CLAV"), shift=True)
    yield from ui.drag(in_timeline("HEALTH", 1000, "C7"), in_timeline("HEALTH", 2000, "C7"))
    assert picked() == ["C7", "CLAV"] and settings.use_range
    np.testing.assert_allclose([settings.range_start, settings.range_end], [201, 401], atol=1.5)
    settings.use_range = False


def preview_a_fix():
    settings, preview = take().takewright, stage.addon("scene.picks").Preview
    with ui.inside():
        ops.show_view(view="CURVES")
        settings.problem_index = next(index for index, row in enumerate(settings.problems) if row.kind == "SLIP")
    before = stage.stamps(take())
    yield from click("preview_repair", 0.82)
    slip = preview.of(session()).span
    yield from ui.picture("curves", viewport_and_timeline())
    settings.problem_index = next(index for index, row in enumerate(settings.problems) if row.kind == "GAP")
    yield from ui.until(lambda: not STATUS.job and preview.of(session()).span != slip)
    yield from finished()
    yield from click("preview_repair", 0.82)
    assert not preview.kind and stage.stamps(take()) == before


def mend_each_from_the_keyboard():
    settings, clean, left = take().takewright, known["clean"], list(known["faults"])
    settings.problem_index, settings.next_index = -1, 0
    while left:
        yield from ui.press("J", alt=True)
        row = settings.problems[settings.problem_index]
        fault = fault_of(row)
        assert fault in left, f"Next went to {row.name} {row.text}"
        left.remove(fault)
        markers, presses = np.array([clean.marker(name) for name in fault.names]), 1
        while settings.problem_index >= 0 and presses < 3:  # a gap that the default leaves needs Fill Anyway
            yield from ui.press("F", alt=True)
            yield from ui.until(lambda: STATUS.job is None)
            presses += 1
        mended = session().points(fault.span, markers)
        on_body = session().solves[0].markers(fault.span)[:, markers]  # a gap that no longer shows may be left
        away = np.linalg.norm(np.where(np.isnan(mended), on_body, mended) - clean.points(fault.span, markers), axis=2)
        print(f"  {fault.kind} {', '.join(fault.names)}: {presses} presses, {1000 * away.max():.0f} mm off", flush=True)
        assert away.max() < MENDED
    assert not any(map(fault_of, settings.problems)) and stage.pose_error(take(), every=395) < 0.001


def open_a_group():
    settings = take().takewright
    sidebar().tool, settings.problem_search = "PROBLEMS", "foot"
    count = len(settings.problems)
    yield from click("open_problem", 0.11)
    assert len(settings.problems) > count and any(row.is_part for row in settings.problems)
    settings.problem_search = ""


def use_the_pie_and_a_box():
    settings = take().takewright
    settings.problem_index = 0
    yield from ui.press("Y", alt=True)
    yield from ui.pause()
    yield from ui.picture("pie", ui.area(), wait=0)
    yield from ui.press("NUMPAD_6")
    yield from ui.pause()
    assert settings.problem_index == 1, "east is Next"
    follow(2000, 4.2, turn=50)
    yield from ui.pause()
    head = [session().marker(name) for name in ("LFHD", "RFHD", "LBHD", "RBHD")]
    view, region = ui.area().spaces.active.region_3d, ui.region()
    pixels = np.array([location_3d_to_region_2d(region, view, one) for one in session().take.points[2000, head]])
    with ui.inside():
        ops.pick_box("INVOKE_DEFAULT")
    yield from ui.drag(*(np.array([pixels.min(0) - 2, pixels.max(0) + 2]) + np.array([region.x, region.y])))
    assert set(picked()) == {"LFHD", "RFHD", "LBHD", "RBHD"}


def preview_a_filter():
    settings, preview = take().takewright, stage.addon("scene.picks").Preview
    gap = next(fault for fault in known["faults"] if fault.kind == "GAP")
    stage.addon("scene.picks").pick(settings, gap.names[:1])
    settings.only_picked, bpy.context.scene.takewright.overlays.curves = True, {"POSITION", "SPEED"}
    settings.problem_index = -1
    stage.set_range(take(), gap.span.start - 150, gap.span.start - 10)
    follow(gap.span.start - 80, 4.2, turn=50)
    frames = 1 + stage.STEP * (gap.span.start + np.array([-200, 80]))
    stage.addon("scene.editors").show_frames(ui.window(), ui.area("DOPESHEET_EDITOR"), *frames)
    sidebar().tool = "GAPS"
    with ui.inside():
        ops.preview_repair("INVOKE_DEFAULT", kind="SMOOTH")
    yield from finished()
    settings.cutoff = 1.5
    yield from ui.until(lambda: not STATUS.job and preview.made_for[1].args[-1] == 1.5)
    yield from ui.picture("preview", viewport_and_timeline())
    yield from click("smooth")
    assert not preview.kind and session().repairs.touched[gap.span.start - 80].sum() == 1


PARTS = (
    plant_twenty_faults,
    read_the_health_view,
    preview_a_fix,
    mend_each_from_the_keyboard,
    open_a_group,
    use_the_pie_and_a_box,
    preview_a_filter,
)
