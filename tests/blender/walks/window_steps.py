"""What the parts of the walk through the real window share."""

import bpy
import numpy as np
import stage
import window as ui

STATUS = stage.addon("operators.base").Status
_copies = []


def take():
    return stage.addon("scene.store").takes_in(bpy.data.objects)[0]


def session():
    return take().takewright.session()


def finished():
    yield from ui.pause()
    yield from ui.until(lambda: STATUS.job is None)
    yield from ui.pause()


def click(operator, across=0.3):
    yield from ui.press("LEFTMOUSE", *(yield from ui.find_button(operator, across)))
    yield from finished()


def follow(sample, distance=3.1, height=0.9, **angles):
    with ui.inside():
        stage.go_to(sample)
    ui.look_at((*np.nanmedian(session().cloud.points[sample, :, :2], axis=0), height), distance, **angles)


def open_panels(tab, *names):
    """Open copies in a tab of their own, since a script cannot unfold a panel."""
    while _copies:
        bpy.utils.unregister_class(_copies.pop())
    for name in names:
        panel = getattr(bpy.types, f"TAKEWRIGHT_PT_{name}")
        fields = {key: getattr(panel, key) for key in ("bl_space_type", "bl_region_type", "bl_label", "draw")}
        fields |= {key: value for key, value in vars(panel).items() if key.startswith("_draw")}
        if hasattr(panel, "poll"):
            fields["poll"] = classmethod(panel.poll.__func__)
        _copies.append(type(f"COPY_PT_{name}", (bpy.types.Panel,), fields | {"bl_category": tab}))
        bpy.utils.register_class(_copies[-1])
    yield from ui.show_tab(tab)
    yield from ui.scroll_sidebar(0)


def empty_the_scene():
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
    bpy.context.scene.frame_end = 2
    with ui.inside():
        bpy.ops.ed.undo_push(message="Empty")


def fit_the_timeline():
    with ui.inside(editor="DOPESHEET_EDITOR"):
        bpy.ops.action.view_all()
    yield from ui.pause()
