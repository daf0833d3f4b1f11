"""What the parts of the walk through the real window share."""

import bpy
import numpy as np
import panels
import stage
import window as ui

STATUS = stage.addon("operators.base").Status
_open_sections = {}  # where each one's header is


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


def unfold(label):
    """Clicks the header of a step or of a section."""
    yield from ui.move(*ui.middle())
    ui.region("UI").tag_redraw()
    yield from ui.pause()
    with ui.inside():
        labels = panels.list_folded_headers(_open_sections)
    places = ui.find_folded_headers()
    assert len(places) == len(labels) or ui.can_scroll(), (labels, places)
    yield from ui.press("LEFTMOUSE", *places[labels.index(label)])
    _open_sections[label] = places[labels.index(label)]
    yield from ui.pause()


def fold(label):
    """A section that was unfolded last, and has not moved since."""
    yield from ui.press("LEFTMOUSE", *_open_sections.pop(label))
    yield from ui.pause()


def sidebar():
    return bpy.context.window_manager.takewright


def viewport_and_timeline():
    return 0, 22, ui.area().width + 2, ui.area().y + ui.area().height - 22


def empty_the_scene():
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
    bpy.context.scene.frame_set(1)
    with ui.inside():
        bpy.ops.ed.undo_push(message="Empty")


def fit_the_timeline():
    with ui.inside(editor="DOPESHEET_EDITOR"):
        bpy.ops.action.view_all()
    yield from ui.pause()
