"""The Solve step's section for headsets and head cameras."""

from bpy.types import Context, UILayout

from ..scene import store
from .base import add_form, add_section, draw_main_button, draw_paragraph


def draw_sources(layout: UILayout, context: Context) -> None:
    settings = context.scene.takewright.ego
    layout.row().prop(settings, "poses_from", expand=True)
    if settings.poses_from == "FILE":
        layout.prop(settings, "poses_file", text="", placeholder="npz, CSV or JSON")
    if settings.poses_from == "HEADSET":
        column = add_form(layout)
        for name in ("head", "left_hand", "right_hand"):
            column.prop(settings, name)
    else:
        add_form(layout).row().prop(settings, "camera_from", expand=True)
        if settings.camera_from == "FILE":
            layout.prop(settings, "camera_file", text="", placeholder="None, for a headset")
        else:
            layout.prop(settings, "camera", text="")
    column = add_form(layout)
    column.prop(settings, "height")
    column.prop(settings, "seated")
    draw_main_button(layout, "takewright.refine_and_solve")
    layout.operator("takewright.load_demo", text="Load Head Camera Demo").egocentric = True
    session = store.readable_session(store.current_take(context))
    if session and session.refined:
        row = layout.row(align=True)
        for toggle in ("before", "after"):
            row.prop(context.scene.takewright.overlays, toggle, toggle=True)
    if section := add_section(layout, "ego_reading", "Space and Units"):
        _draw_reading(section, context)
    if section := add_section(layout, "ego_known", "Known Values"):
        _draw_known_values(section, context)


def _draw_reading(layout: UILayout, context: Context) -> None:
    settings = context.scene.takewright.ego
    column = add_form(layout)
    column.prop(settings, "space")
    if settings.poses_from == "FILE":
        for name in ("engine", "joint_set", "units", "rate", "calibration_file"):
            column.prop(settings, name)
    if settings.camera_from == "FILE":
        column.prop(settings, "camera_rate")


def _draw_known_values(layout: UILayout, context: Context) -> None:
    draw_paragraph(layout, context, "Estimated unless you give them.")
    settings = context.scene.takewright.ego
    column = add_form(layout)
    column.prop(settings, "scale")
    column.prop(settings, "is_scale_arbitrary")
    column.prop(settings, "up")
    for name, heading in (("floor", "Floor"), ("time_offset", "Time Offset")):
        row = column.row(heading=heading, align=True)
        row.prop(settings, f"use_{name}", text="")
        value = row.row()
        value.active = getattr(settings, f"use_{name}")
        value.prop(settings, name, text="")
    column.prop(settings, "mount_location")
    column.prop(settings, "mount_rotation")
