"""The panels that lead from a file to a solve."""

from bpy.types import Context, PropertyGroup

from takewright.editing.figure import layout_title
from takewright.editing.session import Session
from takewright.errors import TakewrightError
from takewright.review.verdict import Verdict

from ..operators.base import sentence
from ..scene import playhead, sources, store, targets
from .base import ClosedPanel, SidebarPanel, form, main_button, paragraph

_GRADES = {"good": ("Good", "CHECKMARK"), "check": ("Check this result", "ERROR"), "bad": ("Bad result", "CANCEL")}
_MOST_FINDINGS = 30


class TAKEWRIGHT_PT_take(SidebarPanel):
    bl_label = "Take"

    def draw(self, context: Context) -> None:
        layout, take = self.layout, store.current_take(context)
        row = layout.split(factor=0.6, align=True)
        row.operator("takewright.import_markers", icon="IMPORT")
        row.operator("takewright.load_demo")
        if selected := sources.selected_objects(context):
            layout.operator("takewright.use_selection", icon="RESTRICT_SELECT_OFF")
        elif take:
            self._draw_summary(context, take)
        if not take and not selected:
            paragraph(layout, context, "Import a marker file, or select a take or animated markers.")
        session = store.readable_session(take)
        is_ego = session and session.ego and not selected
        main_button(layout, "takewright.refine_take" if is_ego else "takewright.label_and_solve")
        if session and session.solves and targets.is_out_of_date(context.scene, take):
            layout.operator("takewright.update_keys", text="Update Outdated Keys", icon="ERROR")

    def _draw_summary(self, context: Context, take: PropertyGroup) -> None:
        column = self.layout.box().column(align=True)
        try:
            session = store.session_of(take)
        except TakewrightError as error:
            paragraph(column, context, sentence(error))
            return
        column.label(
            text=f"{take.name}: {session.span.stop / session.rate:.1f} s at {session.rate:g} Hz", translate=False
        )
        if session.labels:
            actors = len(session.take.actors)
            who = f"{actors} actors" if actors > 1 else "1 actor"
            paragraph(column, context, f"{who}, {layout_title(session.take.layout)}")
            if verdict := _verdict(session):
                row = column.row()
                row.alert = verdict.grade == "bad"
                row.label(text=_GRADES[verdict.grade][0], icon=_GRADES[verdict.grade][1])
                for finding in verdict.reasons[:1]:
                    clock = playhead.Clock.of(context.scene, take)
                    paragraph(column, context, sentence(playhead.describe_finding(clock, finding)))
        elif session.ego:
            column.label(text="Egocentric, refined" if session.refined else "Egocentric, not refined yet")
        else:
            column.label(text="Not labelled yet")


class TAKEWRIGHT_PT_verdict(ClosedPanel):
    bl_label, bl_parent_id = "Verdict", "TAKEWRIGHT_PT_take"

    @classmethod
    def poll(cls, context: Context) -> bool:
        verdict = _verdict(store.readable_session(store.current_take(context)))
        return bool(verdict and verdict.findings)

    def draw(self, context: Context) -> None:
        settings = store.current_settings(context)
        verdict, clock = _verdict(settings.session()), playhead.Clock.of(context.scene, settings.id_data)
        for index, finding in enumerate(verdict.findings[:_MOST_FINDINGS] if verdict else ()):
            row = self.layout.row()
            row.operator("takewright.show_finding", text="", icon=_GRADES[finding.grade][1]).index = index
            paragraph(row, context, sentence(playhead.describe_finding(clock, finding)), indent=25)
        if verdict and len(verdict.findings) > _MOST_FINDINGS:
            self.layout.label(text=f"and {len(verdict.findings) - _MOST_FINDINGS} more")


def _verdict(session: Session | None) -> Verdict | None:
    return session.review.verdict if session and session.review else None


class TAKEWRIGHT_PT_options(ClosedPanel):
    bl_label, bl_parent_id = "Options", "TAKEWRIGHT_PT_take"

    def draw(self, context: Context) -> None:
        settings, column = context.scene.takewright, form(self.layout)
        column.prop(settings, "layout", placeholder="Automatic")
        column.prop(settings, "actor_count")
        self.layout.prop(settings, "trust_labels")
        self.layout.prop(settings, "recognise")
        self.layout.prop(settings, "scene_range")
        self.layout.prop(settings, "find_props")
        self.layout.operator("takewright.label_and_solve", text="Recalibrate & Solve").recalibrate = True


class TAKEWRIGHT_PT_batch(ClosedPanel):
    bl_label, bl_order = "Batch", 70

    def draw(self, context: Context) -> None:
        paragraph(self.layout, context, "Marker files to BVH files, with the Options and the loaded actors.")
        main_button(self.layout, "takewright.solve_batch")


class TAKEWRIGHT_PT_layouts(ClosedPanel):
    bl_label, bl_order = "Layouts", 40

    def draw(self, context: Context) -> None:
        form(self.layout).prop(context.scene.takewright, "layout", placeholder="Automatic")
        column = self.layout.column(align=True)
        column.operator("takewright.learn_layout")
        column.operator("takewright.show_layout")
        row = column.row(align=True)
        row.operator("takewright.load_layout")
        row.operator("takewright.save_layout")


CLASSES = (TAKEWRIGHT_PT_take, TAKEWRIGHT_PT_verdict, TAKEWRIGHT_PT_options, TAKEWRIGHT_PT_layouts, TAKEWRIGHT_PT_batch)
