"""The panels for finding and mending faults, and for the overlays."""

from bpy.types import Context, PropertyGroup, UILayout, UIList

from ..operators.base import sentence
from ..operators.cleanup.problems import FIXES
from ..scene import picks, playhead, problem_list, store
from ..scene.preview import Preview
from .base import ClosedPanel, SidebarPanel, WhenLabelled, WhenSolved, form, paragraph

_ICONS = {
    "SWAP": "ARROW_LEFTRIGHT",
    "UNLABELLED": "X",
    "GAP": "GHOST_DISABLED",
    "POP": "SHARPCURVE",
    "SLIP": "IPO_CONSTANT",
    "MISFIT": "ERROR",
    "DOUBT": "QUESTION",
    "RENAMED": "SORTALPHA",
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
        frames = f"{playhead.Clock.of(context.scene, take.id_data).frame(problem.start):.0f}"
        row = layout.split(factor=0.95 - 0.035 * max(len(frames), 3))
        row.active = not problem.is_ignored
        row.label(text=f"{problem.name} {problem.text}", icon=_ICONS.get(problem.kind, "DOT"), translate=False)
        right = row.row()
        right.alignment, right.active = "RIGHT", False
        right.label(text=frames)

    def draw_filter(self, context: Context, layout: UILayout) -> None:
        settings, row = store.current_settings(context), layout.row(align=True)
        row.prop(settings, "problem_search", text="", icon="VIEWZOOM")
        row.prop(settings, "show_ignored", text="Ignored", toggle=True)


def draw_fix(layout: UILayout, settings: PropertyGroup) -> None:
    problem = problem_list.current(settings)
    layout.operator(
        "takewright.fix_problem", text=FIXES[problem.fix][0] if problem and problem.fix else "Fix", icon="CHECKMARK"
    )


def draw_views(layout: UILayout, context: Context) -> None:
    for view, icon in (("HEALTH", "NLA"), ("CURVES", "GRAPH")):
        is_shown = view in context.scene.takewright.overlays.views
        layout.operator("takewright.show_view", text=view.title(), icon=icon, depress=is_shown).view = view


def _draw_preview(row: UILayout, kind: str) -> None:
    is_on = Preview.kind == kind
    eye = row.operator("takewright.preview_repair", text="", icon="HIDE_OFF" if is_on else "HIDE_ON", depress=is_on)
    eye.kind = "NONE" if is_on else kind


def _draw_preview_summary(layout: UILayout, context: Context, kinds: tuple[str, ...]) -> None:
    if Preview.kind in kinds and Preview.summary:
        paragraph(layout, context, f"Preview: {sentence(Preview.summary)}")


class TAKEWRIGHT_PT_cleanup(WhenSolved, SidebarPanel):
    bl_label, bl_order = "Clean Up", 10

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, store.current_settings(context)
        count, hidden = len(settings.problems), max(settings.problem_count - len(settings.problems), 0)
        place = (
            f"{settings.problem_index + 1} of {count:,}"
            if settings.problem_index >= 0
            else f"{count:,} problem{'s' * (count != 1)}"
        )
        row = layout.row()
        row.label(text=place + f", {hidden:,} hidden" * bool(hidden))
        row.row(align=True).prop(settings, "problem_filter", expand=True, icon_only=True)
        layout.template_list("TAKEWRIGHT_UL_problems", "", settings, "problems", settings, "problem_index", rows=6)
        if problem := problem_list.current(settings):
            frames = playhead.describe_frames(playhead.Clock.of(context.scene, settings.id_data), problem.span)
            paragraph(layout, context, f"{problem.title} {problem.text}, at {frames}")
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("takewright.previous_problem", icon="TRIA_UP")
        row.operator("takewright.next_problem", icon="TRIA_DOWN")
        row = column.split(factor=0.5, align=True)
        row.operator("takewright.ignore_problem")
        row = row.row(align=True)
        draw_fix(row, settings)
        _draw_preview(row, "FIX")
        _draw_preview_summary(layout, context, ("FIX",))
        draw_views(layout.row(align=True), context)
        layout.operator("takewright.auto_clean", icon="SHADERFX")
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
    bl_label, bl_parent_id = "Markers", "TAKEWRIGHT_PT_cleanup"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, store.current_settings(context)
        row = layout.row(align=True)
        row.operator("takewright.pick_box", text="Box", icon="SELECT_SET")
        row.operator_menu_enum("takewright.pick_markers", "part", text="Body Part")
        column = form(layout)
        column.prop(settings, "marker", placeholder="Click a point" if settings.point < 0 else "No label")
        column.prop(settings, "other", placeholder="Shift-click")
        if settings.also_picked:
            paragraph(column, context, f"and {_listed(settings.also_picked.keys())}")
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
        markers = _listed(picks.picked(settings)) if settings.only_picked else "all markers"
        frames = (
            f"frames {settings.range_start:.0f}-{settings.range_end:.0f}" if settings.use_range else "the whole take"
        )
        paragraph(layout, context, f"On {markers}, in {frames}.")
        for operator, setting, kind in (
            ("fill_gaps", "fill_method", "FILL"),
            ("despike", "spike_size", "DESPIKE"),
            ("smooth", "cutoff", "SMOOTH"),
        ):
            row = layout.row(align=True)
            row.operator(f"takewright.{operator}")
            row.prop(settings, setting, text="" if kind == "FILL" else None)
            _draw_preview(row, kind)
        _draw_preview_summary(layout, context, ("FILL", "DESPIKE", "SMOOTH"))
        layout.prop(settings, "longest_gap", text="Longest Gap (s)")
        row = layout.row(align=True)
        row.operator("takewright.set_donors")
        if settings.donors:
            row.operator("takewright.set_donors", text="", icon="X").clear = True
            paragraph(layout, context, f"Donors: {_listed(settings.donors.keys())}")
        layout.operator("takewright.revert_repairs", icon="LOOP_BACK")


def _listed(names: list[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most) or "no marker"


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
