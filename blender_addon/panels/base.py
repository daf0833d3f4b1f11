"""What the sidebar's panels share."""

import textwrap
from typing import Any, ClassVar

from bpy.types import Context, Panel, PropertyGroup, UILayout, UIList

from ..operators.base import Status
from ..scene import store

_LETTER = 6.6  # pixels
_MARGINS = 55  # pixels of the sidebar's width that hold no text
_STEP_ICONS = {
    "LIVE": "CAMERA_DATA",
    "TAKES": "SEQUENCE",
    "SOLVE": "OUTLINER_OB_ARMATURE",
    "CLEAN_UP": "BRUSH_DATA",
    "CHARACTER": "USER",
    "CLIPS": "EXPORT",
}


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Takewright"


class StepPanel(SidebarPanel):
    """A step of the work. It draws its own header, since a script cannot fold or unfold one of Blender's."""

    bl_parent_id = "TAKEWRIGHT_PT_sidebar"
    bl_options: ClassVar[set[str]] = {"HIDE_HEADER"}
    step = ""  # in lower case, its toggle in `TakewrightSidebar`

    def draw(self, context: Context) -> None:
        header, body = self.layout.panel_prop(context.window_manager.takewright, self.step.lower())
        header.label(text=self.bl_label, icon=_STEP_ICONS[self.step])
        if body:
            self.draw_step(body, context)
        else:
            draw_aside(header, self.summarise(context))

    def summarise(self, context: Context) -> str:
        """A few words for the header, while the step is folded."""
        return ""

    def draw_step(self, layout: UILayout, context: Context) -> None:
        raise NotImplementedError


class WhenSolved:
    @classmethod
    def poll(cls, context: Context) -> bool:
        session = store.readable_session(store.current_take(context))
        return bool(session and session.solves)


class WhenLabelled:
    @classmethod
    def poll(cls, context: Context) -> bool:
        session = store.readable_session(store.current_take(context))
        return bool(session and session.labels)


def draw_main_button(layout: UILayout, operator: str, icon: str = "OUTLINER_OB_ARMATURE") -> None:
    """It gives way to a progress bar while the worker is busy."""
    row = layout.row()
    row.scale_y = 1.5
    if Status.job:
        row.progress(factor=Status.done, text=Status.stage)
    else:
        row.operator(operator, icon=icon)


def add_section(layout: UILayout, name: str, label: str) -> UILayout | None:
    """A part of a step, which starts folded. Returns its body, or None while it is folded."""
    header, body = layout.panel(f"takewright_{name}", default_closed=True)
    header.label(text=label)
    return body


def draw_aside(row: UILayout, text: str, icon: str = "NONE") -> None:
    """Dimmed, at the right end of the row."""
    right = row.row()
    right.alignment = "RIGHT"
    right.active = False
    right.label(text=text, icon=icon, translate=False)


def add_form(layout: UILayout) -> UILayout:
    """A column with the names on the left, as in Blender's own panels."""
    column = layout.column()
    column.use_property_split = True
    column.use_property_decorate = False
    return column


def draw_paragraph(
    layout: UILayout, context: Context, text: str, indent: int = 0, most_lines: int | None = None
) -> None:
    column = layout.column(align=True)
    column.scale_y = 0.8
    pixels = context.region.width / context.preferences.system.ui_scale - _MARGINS - indent
    for line in textwrap.wrap(text, max(int(pixels / _LETTER), 12), max_lines=most_lines, placeholder=" …"):
        column.label(text=line, translate=False)


def draw_range(layout: UILayout, settings: PropertyGroup) -> None:
    """The frames that the tools are limited to."""
    row = layout.row(align=True)
    row.prop(settings, "use_range")
    row.operator("takewright.step_samples", text="", icon="FRAME_PREV").count = -1
    row.operator("takewright.step_samples", text="", icon="FRAME_NEXT").count = 1
    if settings.use_range:
        column = layout.column(align=True)
        for name, label in (("range_start", "From Scene Frame"), ("range_end", "To Scene Frame")):
            row = column.row(align=True)
            row.prop(settings, name, text=label)
            row.operator("takewright.set_range", text="", icon="TIME").end = name == "range_end"


def draw_actor_choice(layout: UILayout, settings: PropertyGroup) -> None:
    if len(settings.actors) > 1 or settings.actor:
        add_form(layout).prop(settings, "actor", placeholder=settings.actors[0].name)


class RowList(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, owner: Any, item: Any, icon: int, holder: Any, active: str, index: int
    ) -> None:
        self.row_index = index
        self.draw_row(layout, owner, item)

    def draw_row(self, layout: UILayout, owner: PropertyGroup, item: PropertyGroup) -> None:
        raise NotImplementedError


def get_shown_actor(settings: PropertyGroup) -> tuple[int, PropertyGroup]:
    """The index and the settings of the take's chosen actor, or of its first."""
    index = max(settings.actors.find(settings.actor), 0)
    return index, settings.actors[index]
