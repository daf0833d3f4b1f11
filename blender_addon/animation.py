"""Registers what turns a solve into animation: actors, contacts, keys, and egocentric takes."""

import bpy
from bpy.types import Context, Menu

from .operators import actors, contacts, egocentric, keys
from .panels import actors as actor_panels
from .panels import contacts as contact_panels
from .panels import egocentric as ego_panels
from .panels import output
from .properties import animation

PROPERTIES = animation.CLASSES  # which the take's and the scene's own groups point to
_MODULES = (actors, contacts, egocentric, keys, contact_panels, output, actor_panels, ego_panels)
CLASSES = tuple(one for module in _MODULES for one in module.CLASSES)


def _draw_export(menu: Menu, context: Context) -> None:
    menu.layout.operator("takewright.export_bvh", text="Takewright Motion (.bvh)")


def register() -> None:
    bpy.types.TOPBAR_MT_file_export.append(_draw_export)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(_draw_export)
