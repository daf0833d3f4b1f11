"""Our entries in Blender's own menus, status bar and key map."""

import bpy
from bpy.types import Context, Header, KeyMap, KeyMapItem, Menu

from takewright.formats.markers.reading import READERS

from ..operators.base import Status

_shortcuts: list[tuple[KeyMap, KeyMapItem]] = []


def _draw_import(menu: Menu, context: Context) -> None:
    menu.layout.operator("takewright.import_markers", text=f"Motion Capture Markers ({'/'.join(READERS)})")


def _draw_export(menu: Menu, context: Context) -> None:
    menu.layout.operator("takewright.export_c3d", text="Takewright Markers (.c3d)")


def _draw_status(header: Header, context: Context) -> None:
    if Status.job:
        row = header.layout.row()
        row.ui_units_x = 14
        row.progress(factor=Status.done, text=f"{Status.stage}: {Status.done:.0%}")
        header.layout.label(text="  Cancel", icon="EVENT_ESC")


def register() -> None:
    bpy.types.TOPBAR_MT_file_import.append(_draw_import)
    bpy.types.TOPBAR_MT_file_export.append(_draw_export)
    bpy.types.STATUSBAR_HT_header.prepend(_draw_status)
    if config := bpy.context.window_manager.keyconfigs.addon:
        keymap = config.keymaps.new(name="Object Mode")
        for shift in (False, True):
            _shortcuts.append(
                (keymap, keymap.keymap_items.new("takewright.pick_point", "LEFTMOUSE", "CLICK", shift=shift))
            )


def unregister() -> None:
    for keymap, item in _shortcuts:
        keymap.keymap_items.remove(item)
    _shortcuts.clear()
    bpy.types.STATUSBAR_HT_header.remove(_draw_status)
    bpy.types.TOPBAR_MT_file_export.remove(_draw_export)
    bpy.types.TOPBAR_MT_file_import.remove(_draw_import)
