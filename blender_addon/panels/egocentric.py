"""The panel that makes a take from a head camera's poses and its path."""

from bpy.types import Context

from ..scene import store
from .base import ClosedPanel, form, main_button, paragraph


class TAKEWRIGHT_PT_egocentric(ClosedPanel):
    bl_label, bl_order = "Egocentric", 60

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.takewright.ego
        layout.row().prop(settings, "poses_from", expand=True)
        if settings.poses_from == "FILE":
            layout.prop(settings, "poses_file", text="", placeholder="npz, CSV or JSON")
        if settings.poses_from == "HEADSET":
            column = form(layout)
            for name in ("head", "left_hand", "right_hand"):
                column.prop(settings, name)
        else:
            form(layout).row().prop(settings, "camera_from", expand=True)
            if settings.camera_from == "FILE":
                layout.prop(settings, "camera_file", text="", placeholder="TUM, COLMAP or Aria")
            else:
                layout.prop(settings, "camera", text="")
        main_button(layout, "takewright.refine_and_solve")
        layout.operator("takewright.load_demo", text="Load Egocentric Demo").egocentric = True
        if (session := store.readable_session(store.current_take(context))) and session.refined:
            row = layout.row(align=True)
            for toggle in ("before", "after"):
                row.prop(context.scene.takewright.overlays, toggle, toggle=True)


class TAKEWRIGHT_PT_ego_reading(ClosedPanel):
    bl_label, bl_parent_id = "Reading", "TAKEWRIGHT_PT_egocentric"

    def draw(self, context: Context) -> None:
        settings, column = context.scene.takewright.ego, form(self.layout)
        column.prop(settings, "space")
        for name in ("joint_set", "units", "rate", "calibration_file") if settings.poses_from == "FILE" else ():
            column.prop(settings, name)
        if settings.camera_from == "FILE":
            column.prop(settings, "camera_rate")


class TAKEWRIGHT_PT_ego_known(ClosedPanel):
    bl_label, bl_parent_id = "Known Values", "TAKEWRIGHT_PT_egocentric"

    def draw(self, context: Context) -> None:
        paragraph(self.layout, context, "Estimated unless you give them.")
        settings, column = context.scene.takewright.ego, form(self.layout)
        column.prop(settings, "scale")
        column.prop(settings, "up")
        for name, heading in (("floor", "Floor"), ("time_offset", "Time Offset")):
            row = column.row(heading=heading, align=True)
            row.prop(settings, f"use_{name}", text="")
            value = row.row()
            value.active = getattr(settings, f"use_{name}")
            value.prop(settings, name, text="")
        column.prop(settings, "mount_location")
        column.prop(settings, "mount_rotation")


CLASSES = (TAKEWRIGHT_PT_egocentric, TAKEWRIGHT_PT_ego_reading, TAKEWRIGHT_PT_ego_known)
