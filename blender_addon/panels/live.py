"""The step for live capture: connecting, and recording takes."""

import bpy
from bpy.types import Context, UILayout

from ..operators.base import Status, capitalise
from ..operators.live import OFFLINE
from ..scene.live import Connection, Live
from .base import StepPanel, add_form, draw_paragraph

_MOST_NOTES = 3


class TAKEWRIGHT_PT_live(StepPanel):
    bl_label = "Live"
    step = "LIVE"

    def summarise(self, context: Context) -> str:
        return _describe(Live.connection) if Live.connection else ""

    def draw_step(self, layout: UILayout, context: Context) -> None:
        settings = context.scene.takewright.live
        connection = Live.connection
        fixed = layout.column()
        fixed.enabled = connection is None
        fixed.prop(settings, "source", text="")
        add_form(fixed).prop(settings, "actor", placeholder="Anyone")
        column = add_form(layout)
        column.prop(settings, "character")
        column.prop(settings, "take_name")
        column.prop(settings, "folder", placeholder="recordings")
        row = layout.row(align=True)
        row.scale_y = 1.5
        if connection:
            _draw_connected(layout, row, context, connection)
        else:
            row.operator("takewright.live_connect", icon="LINKED")
            draw_paragraph(layout, context, Live.error if bpy.app.online_access else f"{OFFLINE}.")
        if Live.unsolved and Status.job:
            layout.progress(factor=Status.done, text=Status.stage)
        elif Live.unsolved and not (connection and connection.recording):
            more = f" and {len(Live.unsolved) - 1} More" if len(Live.unsolved) > 1 else ""
            layout.operator("takewright.live_stop", text=f"Solve {Live.unsolved[0].stem}{more}", translate=False)


def _draw_connected(layout: UILayout, row: UILayout, context: Context, connection: Connection) -> None:
    row.operator("takewright.live_disconnect")
    if connection.recording:
        row = row.row(align=True)
        row.alert = True
        row.operator("takewright.live_stop", icon="SNAP_FACE")
    else:
        row.operator("takewright.live_record", icon="REC")
    layout.label(text=_describe(connection))
    notes = [*(connection.view.notes[-_MOST_NOTES:] if connection.view else ()), connection.rig_fault]
    for note in filter(None, notes):
        draw_paragraph(layout, context, capitalise(note))


def _describe(connection: Connection) -> str:
    view = connection.view
    if view is None:
        return "Starting"
    if connection.recording:
        return "Recording {}:{:02}".format(*divmod(int(view.recorded), 60))
    if view.transforms is not None:
        return f"Following {sum(map(bool, view.labels))} markers"
    return f"{len(view.points)} points, no actor" if len(view.points) else "Waiting for markers"
