"""The first step: bringing takes in, and choosing among them."""

import bpy
from bpy.types import Context, Object, Scene, UILayout

from takewright.errors import TakewrightError

from ..operators.base import capitalise
from ..scene import playhead, solo, sources, store, targets
from .base import RowList, StepPanel, draw_paragraph

GRADE_ICONS = {"good": "CHECKMARK", "check": "ERROR", "bad": "CANCEL"}
_MOST_ROWS = 4


def describe_state(take: Object) -> tuple[str, str]:
    """A word for how far the take has come, which after a solve is its verdict, and an icon."""
    session = store.readable_session(take)
    if session is None:
        return "Unreadable", "CANCEL"
    if session.verdict:
        return session.verdict.grade.capitalize(), GRADE_ICONS[session.verdict.grade]
    return ("Solved", "DOT") if session.solves else ("Raw", "OUTLINER_DATA_POINTCLOUD")


class TAKEWRIGHT_UL_takes(RowList):
    def draw_row(self, layout: UILayout, scene: Scene, take: Object) -> None:
        word, icon = describe_state(take)
        row = layout.row(align=True)
        row.prop(take, "name", text="", emboss=False, icon=icon)
        verdict = row.row()
        verdict.alignment = "RIGHT"
        verdict.alert = icon == "CANCEL"
        verdict.label(text=word)
        is_solo = solo.find_soloed(scene) == take
        if is_solo or len(store.takes_in(scene.objects)) > 1:
            star = "SOLO_ON" if is_solo else "SOLO_OFF"
            row.operator("takewright.solo_take", text="", icon=star, emboss=False).take = take.name

    def filter_items(self, context: Context, scene: Scene, name: str) -> tuple[list[int], list[int]]:
        wanted = self.filter_name.casefold()
        takes = {take for take in store.takes_in(scene.objects) if wanted in take.name.casefold()}
        flags = [self.bitflag_filter_item if one in takes else 0 for one in scene.objects]
        return flags, bpy.types.UI_UL_list.sort_items_by_name(scene.objects)

    def draw_filter(self, context: Context, layout: UILayout) -> None:
        layout.prop(self, "filter_name", text="", icon="VIEWZOOM")


class TAKEWRIGHT_PT_takes(StepPanel):
    bl_label = "Takes"
    step = "TAKES"

    def summarise(self, context: Context) -> str:
        take = store.current_take(context)
        return take.name if take else ""

    def draw_step(self, layout: UILayout, context: Context) -> None:
        scene = context.scene
        count = len(store.takes_in(scene.objects))
        row = layout.split(factor=0.6, align=True)
        row.operator("takewright.import_markers", icon="IMPORT")
        row.operator("takewright.load_demo")
        if count:
            rows = min(count, _MOST_ROWS)
            active = (scene.takewright, "take_index")
            layout.template_list("TAKEWRIGHT_UL_takes", "", scene, "objects", *active, rows=rows, maxrows=rows)
        if sources.find_marker_objects(context):
            layout.operator("takewright.use_selection", icon="RESTRICT_SELECT_OFF")
        elif take := store.current_take(context):
            _draw_warnings(layout, context, take)
        elif count:
            draw_paragraph(layout, context, "Click the take to work on.")
        else:
            draw_paragraph(layout, context, "Import a marker file, or select animated markers.")


def _draw_warnings(layout: UILayout, context: Context, take: Object) -> None:
    try:
        session = store.session_of(take)
    except TakewrightError as error:
        draw_paragraph(layout, context, capitalise(error))
        return
    if session.verdict and session.verdict.reasons:
        reason = playhead.describe_finding(playhead.Clock.of(context.scene, take), session.verdict.reasons[0])
        draw_paragraph(layout, context, capitalise(reason), most_lines=3)
    if session.solves and targets.is_out_of_date(context.scene, take):
        layout.operator("takewright.update_keys", text="Update Outdated Keys", icon="ERROR")
