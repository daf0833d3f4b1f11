"""The third step: finding and mending faults."""

import bpy
from bpy.types import Context, PropertyGroup, UILayout

from ..operators.base import capitalise
from ..operators.cleanup.problems import FIXES
from ..scene import picks, playhead, problem_list, store
from ..scene.picks import Preview
from .base import (
    RowList,
    StepPanel,
    WhenLabelled,
    WhenSolved,
    add_form,
    draw_actor_choice,
    draw_aside,
    draw_paragraph,
    draw_range,
)

_LOW = 600  # pixels of the sidebar's height, below which the list gives way
_ICONS = {
    "SWAP": "ARROW_LEFTRIGHT",
    "UNLABELLED": "X",
    "GAP": "GHOST_DISABLED",
    "POP": "SHARPCURVE",
    "SLIP": "IPO_CONSTANT",
    "SLIPPED": "IPO_CONSTANT",
    "FROZEN": "FREEZE",
    "MISFIT": "ERROR",
    "DOUBT": "QUESTION",
    "RENAMED": "SORTALPHA",
    "SLIDING": "FORWARD",
    "PENETRATION": "SORT_ASC",
    "ENTERING": "TRIA_RIGHT_BAR",
    "LEAVING": "TRIA_LEFT_BAR",
}


class TAKEWRIGHT_UL_problems(RowList):
    def draw_row(self, layout: UILayout, take: PropertyGroup, problem: PropertyGroup) -> None:
        frame = f"{playhead.Clock.of(bpy.context.scene, take.id_data).frame(problem.sample):.0f}"
        row = layout.row(align=True)
        row.active = not problem.is_ignored
        if problem.count:
            arrow = "DOWNARROW_HLT" if problem.is_open else "RIGHTARROW"
            row.operator("takewright.open_problem", text="", icon=arrow, emboss=False).index = self.row_index
        elif problem.is_part:
            row.separator(factor=1.5)
        row.label(text=problem.line, icon="NONE" if problem.count else _ICONS.get(problem.kind, "DOT"), translate=False)
        draw_aside(row, frame)

    def draw_filter(self, context: Context, layout: UILayout) -> None:
        settings = store.current_settings(context)
        layout.prop(settings, "problem_search", text="", icon="VIEWZOOM")
        row = layout.row()
        row.row(align=True).prop(settings, "problem_filter", expand=True, icon_only=True)
        row.prop(settings, "show_ignored", text="Ignored", toggle=True)


def draw_fix(layout: UILayout, settings: PropertyGroup) -> None:
    problem = problem_list.get_current(settings)
    label = FIXES[problem.fix][0] if problem and problem.fix else "Fix"
    layout.operator("takewright.fix_problem", text=label, icon="CHECKMARK")


def _count_problems(settings: PropertyGroup) -> str:
    count = sum(not row.is_part for row in settings.problems)
    text = "1 problem" if count == 1 else f"{count:,} problems" if count else "No problems"
    return f"{text}, {settings.hidden_count:,} not shown" if settings.hidden_count else text


def draw_views(layout: UILayout, context: Context, with_icons: bool = True) -> None:
    for view, icon in (("HEALTH", "NLA"), ("CURVES", "GRAPH")):
        is_shown = view in context.scene.takewright.overlays.views
        shown_icon = icon if with_icons else "NONE"
        layout.operator("takewright.show_view", text=view.title(), icon=shown_icon, depress=is_shown).view = view


def _draw_preview(row: UILayout, kind: str) -> None:
    is_on = Preview.kind == kind
    eye = row.operator("takewright.preview_repair", text="", icon="HIDE_OFF" if is_on else "HIDE_ON", depress=is_on)
    eye.kind = "NONE" if is_on else kind


def _draw_preview_summary(layout: UILayout, context: Context, kinds: tuple[str, ...]) -> None:
    if Preview.kind in kinds and Preview.summary:
        draw_paragraph(layout, context, f"Preview: {capitalise(Preview.summary)}")


class TAKEWRIGHT_PT_cleanup(StepPanel):
    bl_label = "Clean Up"
    step = "CLEAN_UP"

    def summarise(self, context: Context) -> str:
        return _count_problems(store.current_settings(context)) if WhenSolved.poll(context) else ""

    def draw_step(self, layout: UILayout, context: Context) -> None:
        """The buttons come first, so that they stay in view and in place, whatever the list holds."""
        if not WhenSolved.poll(context):
            draw_paragraph(layout, context, "Solve a take first.")
            return
        settings = store.current_settings(context)
        row = layout.split(factor=0.5)
        row.operator("takewright.auto_clean", icon="SHADERFX")
        draw_views(row.row(align=True), context, with_icons=False)
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("takewright.previous_problem", icon="TRIA_UP")
        row.operator("takewright.next_problem", icon="TRIA_DOWN")
        row = column.split(factor=0.5, align=True)
        row.operator("takewright.ignore_problem")
        row = row.row(align=True)
        draw_fix(row, settings)
        _draw_preview(row, "FIX")

        sidebar = context.window_manager.takewright
        tools = {"PROBLEMS": _draw_problems, "MARKERS": _draw_markers, "GAPS": _draw_gaps, "CONTACTS": _draw_contacts}
        if not WhenLabelled.poll(context):
            del tools["MARKERS"], tools["GAPS"]
        row = layout.row(align=True)
        for tool in tools:
            row.prop_enum(sidebar, "tool", tool)
        draw_tool = tools.get(sidebar.tool, _draw_problems)
        draw_tool(layout, context, settings)
        if draw_tool is not _draw_problems:
            draw_range(layout, settings)
        if draw_tool is _draw_gaps:
            _draw_trim(layout, settings)


def _draw_problems(layout: UILayout, context: Context, settings: PropertyGroup) -> None:
    is_low = context.region.height < _LOW * context.preferences.system.ui_scale
    if not (is_low and settings.problems):
        row = layout.row()
        row.label(text=_count_problems(settings))
        draw_aside(row, "Scene frame" if settings.problems and not settings.hidden_count else "")
    rows = 3 if is_low else 5
    listed = (settings, "problems", settings, "problem_index")
    if settings.problems or settings.hidden_count:  # the filters are under the list
        layout.template_list("TAKEWRIGHT_UL_problems", "", *listed, rows=rows, maxrows=rows)
    if problem := problem_list.get_current(settings):
        described = playhead.describe_finding(playhead.Clock.of(context.scene, settings.id_data), problem)
        draw_paragraph(layout, context, capitalise(described), most_lines=2 if is_low else 3)
    elif settings.problem_totals:
        draw_paragraph(layout, context, settings.problem_totals, most_lines=2 if is_low else 3)
    _draw_preview_summary(layout, context, ("FIX",))
    if not is_low:
        _draw_trim(layout, settings)


def _draw_trim(layout: UILayout, settings: PropertyGroup) -> None:
    row = layout.row(align=True)
    if settings.use_range:
        row.operator("takewright.trim", text="Trim to the Range").cut = "OUTSIDE"
    else:
        row.operator("takewright.trim", text="Trim Before").cut = "BEFORE"
        row.operator("takewright.trim", text="Trim After").cut = "AFTER"
    if settings.session().trim:
        row.operator("takewright.untrim", text="", icon="LOOP_BACK")


def _draw_markers(layout: UILayout, context: Context, settings: PropertyGroup) -> None:
    row = layout.row(align=True)
    row.operator("takewright.pick_box", text="Box", icon="SELECT_SET")
    row.operator_menu_enum("takewright.pick_markers", "part", text="Body Part")
    column = add_form(layout)
    column.prop(settings, "marker", placeholder="Click a point" if settings.point < 0 else "No label")
    column.prop(settings, "other", placeholder="Shift-click")
    if settings.also_picked:
        draw_paragraph(column, context, f"and {_join_names(settings.also_picked.keys())}")
    column.prop(settings, "scope")
    row = layout.row(align=True)
    for name in ("assign_label", "swap_labels", "mark_ghost"):
        row.operator(f"takewright.{name}")
    row = layout.row(align=True)
    row.operator("takewright.resolve")
    row.operator("takewright.clear_pins")


def _draw_gaps(layout: UILayout, context: Context, settings: PropertyGroup) -> None:
    layout.prop(settings, "only_picked")
    markers = _join_names(picks.picked(settings)) if settings.only_picked else "all markers"
    frames = "the whole take"
    if settings.use_range:
        frames = f"scene frames {settings.range_start:.0f}-{settings.range_end:.0f}"
    draw_paragraph(layout, context, f"On {markers}, in {frames}.")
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
        draw_paragraph(layout, context, f"Donors: {_join_names(settings.donors.keys())}")
    layout.operator("takewright.revert_repairs", icon="LOOP_BACK")


def _join_names(names: list[str], most: int = 4) -> str:
    text = ", ".join(names[:most]) or "no marker"
    return f"{text} and {len(names) - most} more" if len(names) > most else text


def _draw_contacts(layout: UILayout, context: Context, settings: PropertyGroup) -> None:
    draw_actor_choice(layout, settings)
    layout.prop(settings, "feet", expand=True)
    row = layout.row(align=True)
    row.operator("takewright.lock_feet", icon="LOCKED")
    row.operator("takewright.unlock_feet", icon="UNLOCKED")
    add_form(layout).prop(settings, "sole_part")
    row = layout.row(align=True)
    row.operator("takewright.add_contact")
    row.operator("takewright.remove_contact")
