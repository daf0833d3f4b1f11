"""What the sidebar's panels share."""

import textwrap
from typing import Any, ClassVar

from bpy.types import Context, Panel, PropertyGroup, UILayout, UIList

from ..operators.base import Status
from ..scene import store

_LETTER = 6.6  # pixels
_MARGINS = 55  # pixels of the sidebar's width that hold no text


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Takewright"


class ClosedPanel(SidebarPanel):
    bl_options: ClassVar[set[str]] = {"DEFAULT_CLOSED"}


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


def draw_main_button(layout: UILayout, operator: str) -> None:
    """It gives way to a progress bar while the worker is busy."""
    row = layout.row()
    row.scale_y = 1.5
    if Status.job:
        row.progress(factor=Status.done, text=Status.stage)
    else:
        row.operator(operator, icon="OUTLINER_OB_ARMATURE")


def add_form(layout: UILayout) -> UILayout:
    """A column with the names on the left, as in Blender's own panels."""
    column = layout.column()
    column.use_property_split = True
    column.use_property_decorate = False
    return column


def draw_paragraph(layout: UILayout, context: Context, text: str, indent: int = 0) -> None:
    column = layout.column(align=True)
    column.scale_y = 0.8
    pixels = context.region.width / context.preferences.system.ui_scale - _MARGINS - indent
    for line in textwrap.wrap(text, max(int(pixels / _LETTER), 12)):
        column.label(text=line, translate=False)


def draw_actor_choice(layout: UILayout, settings: PropertyGroup) -> None:
    if len(settings.actors) > 1 or settings.actor:
        add_form(layout).prop(settings, "actor", placeholder=settings.actors[0].name)


class RowList(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, owner: Any, item: Any, icon: int, active_owner: Any, active: str
    ) -> None:
        self.draw_row(layout, owner, item)

    def draw_row(self, layout: UILayout, owner: PropertyGroup, item: PropertyGroup) -> None:
        raise NotImplementedError


def get_shown_actor(settings: PropertyGroup) -> tuple[int, PropertyGroup]:
    """The index and the settings of the take's chosen actor, or of its first."""
    index = max(settings.actors.find(settings.actor), 0)
    return index, settings.actors[index]
