"""The panels for finding and mending faults, and for the overlays."""

from bpy.types import Context, PropertyGroup, UILayout, UIList

from ..scene import store
from .base import ClosedPanel, SidebarPanel, WhenLabelled, WhenSolved, form, paragraph

_ICONS = {
    "MISFIT": "ERROR",
    "DOUBT": "QUESTION",
    "GAP": "GHOST_DISABLED",
    "SLIDING": "FORWARD",
    "PENETRATION": "SORT_ASC",
}


class TAKEWRIGHT_UL_problems(UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        take: PropertyGroup,
        problem: PropertyGroup,
        icon: int,
        owner: object,
        active: str,
    ) -> None:
        layout.label(text=f"{problem.name} {problem.text}", icon=_ICONS.get(problem.kind, "DOT"), translate=False)


class TAKEWRIGHT_PT_cleanup(WhenSolved, SidebarPanel):
    bl_label, bl_order = "Clean Up", 10

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, store.current_settings(context)
        if settings.problems:
            layout.template_list(
                "TAKEWRIGHT_UL_problems", "", settings, "problems", settings, "problem_index", rows=4, maxrows=4
            )
        else:
            layout.label(text="No problems found", icon="CHECKMARK")
        row = layout.row(align=True)
        row.operator("takewright.previous_problem", icon="TRIA_UP")
        row.operator("takewright.next_problem", icon="TRIA_DOWN")
        row = layout.row(align=True)
        row.prop(settings, "use_range")
        row.operator("takewright.step_samples", text="", icon="FRAME_PREV").count = -1
        row.operator("takewright.step_samples", text="", icon="FRAME_NEXT").count = 1
        column = layout.column(align=True)
        column.active = settings.use_range
        for name in ("range_start", "range_end"):
            row = column.row(align=True)
            row.prop(settings, name)
            row.operator("takewright.set_range", text="", icon="TIME").end = name == "range_end"


class TAKEWRIGHT_PT_labels(WhenLabelled, SidebarPanel):
    bl_label, bl_parent_id = "Labels", "TAKEWRIGHT_PT_cleanup"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, store.current_settings(context)
        column = form(layout)
        column.prop(settings, "marker", placeholder="Click a point" if settings.point < 0 else "No label")
        column.prop(settings, "other", placeholder="Shift-click")
        column.prop(settings, "scope")
        row = layout.row(align=True)
        for name in ("assign_label", "swap_labels", "mark_ghost"):
            row.operator(f"takewright.{name}")
        row = layout.row(align=True)
        row.operator("takewright.resolve")
        row.operator("takewright.clear_pins")


class TAKEWRIGHT_PT_repairs(WhenLabelled, ClosedPanel):
    bl_label, bl_parent_id = "Gaps & Noise", "TAKEWRIGHT_PT_cleanup"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, store.current_settings(context)
        layout.prop(settings, "only_picked")
        for operator, setting in (("fill_gaps", "fill_method"), ("despike", "spike_size"), ("smooth", "cutoff")):
            row = layout.row(align=True)
            row.operator(f"takewright.{operator}")
            row.prop(settings, setting, text="" if setting == "fill_method" else None)
        layout.operator("takewright.revert_repairs", icon="LOOP_BACK")


class TAKEWRIGHT_PT_overlays(ClosedPanel):
    bl_label, bl_order = "Overlays", 50

    def draw(self, context: Context) -> None:
        layout, shown = self.layout, context.scene.takewright.overlays
        layout.prop(shown, "colouring", expand=True)
        grid = layout.grid_flow(columns=2, even_columns=True, align=True)
        for toggle in shown.bl_rna.properties:
            if toggle.type == "BOOLEAN":
                grid.prop(shown, toggle.identifier)
        if not context.space_data.overlay.show_overlays:
            paragraph(layout, context, "This viewport's overlays are turned off.")


CLASSES = (
    TAKEWRIGHT_UL_problems,
    TAKEWRIGHT_PT_cleanup,
    TAKEWRIGHT_PT_labels,
    TAKEWRIGHT_PT_repairs,
    TAKEWRIGHT_PT_overlays,
)
