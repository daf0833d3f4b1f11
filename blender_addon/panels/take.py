"""The panels that lead from markers or egocentric poses to a solve."""

from bpy.types import Context, PropertyGroup

from takewright.editing.figure import describe_layout
from takewright.errors import TakewrightError
from takewright.findings import Finding

from ..operators.base import capitalise
from ..scene import playhead, sources, store, targets
from .base import ClosedPanel, SidebarPanel, add_form, draw_main_button, draw_paragraph

_GRADES = {"good": ("Good", "CHECKMARK"), "check": ("Check this result", "ERROR"), "bad": ("Bad result", "CANCEL")}
_MOST_FINDINGS = 30


class TAKEWRIGHT_PT_take(SidebarPanel):
    bl_label = "Take"

    def draw(self, context: Context) -> None:
        layout = self.layout
        take = store.current_take(context)
        row = layout.split(factor=0.6, align=True)
        row.operator("takewright.import_markers", icon="IMPORT")
        row.operator("takewright.load_demo")
        if selected := sources.find_marker_objects(context):
            layout.operator("takewright.use_selection", icon="RESTRICT_SELECT_OFF")
        elif take:
            self._draw_summary(context, take)
        if not take and not selected:
            draw_paragraph(layout, context, "Import a marker file, or select a take or animated markers.")
        session = store.readable_session(take)
        is_ego = session and session.ego and not selected
        draw_main_button(layout, "takewright.refine_take" if is_ego else "takewright.label_and_solve")
        if session and session.solves and targets.is_out_of_date(context.scene, take):
            layout.operator("takewright.update_keys", text="Update Outdated Keys", icon="ERROR")

    def _draw_summary(self, context: Context, take: PropertyGroup) -> None:
        column = self.layout.box().column(align=True)
        try:
            session = store.session_of(take)
        except TakewrightError as error:
            draw_paragraph(column, context, capitalise(error))
            return
        seconds = session.span.stop / session.rate
        column.label(text=f"{take.name}: {seconds:.1f} s at {session.rate:g} Hz", translate=False)
        if session.labels:
            actors = len(session.take.actors)
            who = f"{actors} actors" if actors > 1 else "1 actor"
            draw_paragraph(column, context, f"{who}, {describe_layout(session.take.layout)}")
        elif session.ego:
            column.label(text="Egocentric, refined" if session.refined else "Egocentric, not refined yet")
        else:
            column.label(text="Not labelled yet")
        if verdict := session.verdict:
            label, icon = _GRADES[verdict.grade]
            row = column.row()
            row.alert = verdict.grade == "bad"
            row.label(text=label, icon=icon)
            if verdict.reasons:
                clock = playhead.Clock.of(context.scene, take)
                draw_paragraph(column, context, capitalise(playhead.describe_finding(clock, verdict.reasons[0])))


class TAKEWRIGHT_PT_verdict(ClosedPanel):
    bl_label = "Verdict"
    bl_parent_id = "TAKEWRIGHT_PT_take"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(_list_findings(context))

    def draw(self, context: Context) -> None:
        findings = _list_findings(context)
        clock = playhead.Clock.of(context.scene, store.current_settings(context).id_data)
        for index, finding in enumerate(findings[:_MOST_FINDINGS]):
            row = self.layout.row()
            row.operator("takewright.show_finding", text="", icon=_GRADES[finding.grade][1]).index = index
            draw_paragraph(row, context, capitalise(playhead.describe_finding(clock, finding)), indent=25)
        if len(findings) > _MOST_FINDINGS:
            self.layout.label(text=f"and {len(findings) - _MOST_FINDINGS} more")


def _list_findings(context: Context) -> tuple[Finding, ...]:
    session = store.readable_session(store.current_take(context))
    return session.verdict.findings if session and session.verdict else ()


class TAKEWRIGHT_PT_options(ClosedPanel):
    bl_label = "Options"
    bl_parent_id = "TAKEWRIGHT_PT_take"

    def draw(self, context: Context) -> None:
        settings = context.scene.takewright
        column = add_form(self.layout)
        column.prop(settings, "layout", placeholder="Automatic")
        column.prop(settings, "actor_count")
        self.layout.prop(settings, "trust_labels")
        self.layout.prop(settings, "recognise")
        self.layout.prop(settings, "scene_range")
        self.layout.prop(settings, "find_props")
        self.layout.operator("takewright.label_and_solve", text="Recalibrate & Solve").recalibrate = True


class TAKEWRIGHT_PT_batch(ClosedPanel):
    bl_label = "Batch"
    bl_order = 70

    def draw(self, context: Context) -> None:
        draw_paragraph(self.layout, context, "Marker files to BVH files, with the Options and the loaded actors.")
        draw_main_button(self.layout, "takewright.solve_batch")


class TAKEWRIGHT_PT_layouts(ClosedPanel):
    bl_label = "Layouts"
    bl_order = 40

    def draw(self, context: Context) -> None:
        add_form(self.layout).prop(context.scene.takewright, "layout", placeholder="Automatic")
        column = self.layout.column(align=True)
        column.operator("takewright.learn_layout")
        column.operator("takewright.show_layout")
        row = column.row(align=True)
        row.operator("takewright.load_layout")
        row.operator("takewright.save_layout")


class TAKEWRIGHT_PT_egocentric(ClosedPanel):
    bl_label = "Egocentric"
    bl_order = 60

    def draw(self, context: Context) -> None:
        layout = self.layout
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
                layout.prop(settings, "camera_file", text="", placeholder="TUM, COLMAP or Aria")
            else:
                layout.prop(settings, "camera", text="")
        draw_main_button(layout, "takewright.refine_and_solve")
        layout.operator("takewright.load_demo", text="Load Egocentric Demo").egocentric = True
        session = store.readable_session(store.current_take(context))
        if session and session.refined:
            row = layout.row(align=True)
            for toggle in ("before", "after"):
                row.prop(context.scene.takewright.overlays, toggle, toggle=True)


class TAKEWRIGHT_PT_ego_reading(ClosedPanel):
    bl_label = "Reading"
    bl_parent_id = "TAKEWRIGHT_PT_egocentric"

    def draw(self, context: Context) -> None:
        settings = context.scene.takewright.ego
        column = add_form(self.layout)
        column.prop(settings, "space")
        if settings.poses_from == "FILE":
            for name in ("joint_set", "units", "rate", "calibration_file"):
                column.prop(settings, name)
        if settings.camera_from == "FILE":
            column.prop(settings, "camera_rate")


class TAKEWRIGHT_PT_ego_known(ClosedPanel):
    bl_label = "Known Values"
    bl_parent_id = "TAKEWRIGHT_PT_egocentric"

    def draw(self, context: Context) -> None:
        draw_paragraph(self.layout, context, "Estimated unless you give them.")
        settings = context.scene.takewright.ego
        column = add_form(self.layout)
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
