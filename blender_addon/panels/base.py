"""What the sidebar's panels share."""

import textwrap
from typing import ClassVar

from bpy.types import Context, Panel, PropertyGroup, UILayout

from ..operators.base import Status
from ..scene import store

_LETTER = 6.6  # pixels


class SidebarPanel(Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Takewright"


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


def main_button(layout: UILayout, operator: str) -> None:
    """It gives way to a progress bar while the worker is busy."""
    row = layout.row()
    row.scale_y = 1.5
    if Status.job:
        row.progress(factor=Status.done, text=Status.stage)
    else:
        row.operator(operator, icon="OUTLINER_OB_ARMATURE")


def form(layout: UILayout) -> UILayout:
    """A column with the names on the left, as in Blender's own panels."""
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    return column


def paragraph(layout: UILayout, context: Context, text: str, indent: int = 0) -> None:
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(
        text, max(int((context.region.width / context.preferences.system.ui_scale - 55 - indent) / _LETTER), 12)
    ):
        column.label(text=line, translate=False)


def draw_actor_choice(layout: UILayout, settings: PropertyGroup) -> None:
    if len(settings.actors) > 1 or settings.actor:
        form(layout).prop(settings, "actor", placeholder=settings.actors[0].name)
