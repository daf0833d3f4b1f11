"""Registers what turns a solve into animation: actors, props, contacts, characters, clips and egocentric takes."""

import bpy
from bpy.types import Context, Menu

from .operators import actors, character_batch, characters, clips, contacts, egocentric, keys, props
from .panels import actors as actor_panels
from .panels import contacts as contact_panels
from .panels import egocentric as ego_panels
from .panels import output
from .panels import props as prop_panels
from .properties import animation

PROPERTIES = animation.CLASSES  # which the take's and the scene's own groups point to
_MODULES = (
    actors,
    characters,
    clips,
    contacts,
    egocentric,
    keys,
    props,
    character_batch,
    contact_panels,
    output,
    actor_panels,
    prop_panels,
    ego_panels,
)
CLASSES = tuple(one for module in _MODULES for one in module.CLASSES)


def _draw_export(menu: Menu, context: Context) -> None:
    menu.layout.operator("takewright.export_bvh", text="Takewright Motion (.bvh)")
    menu.layout.operator("takewright.export_character", text="Takewright Character (.glb, .fbx)")


def register() -> None:
    bpy.types.Object.takewright_rig = bpy.props.PointerProperty(type=animation.TakewrightRig)
    bpy.types.TOPBAR_MT_file_export.append(_draw_export)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(_draw_export)
    del bpy.types.Object.takewright_rig
