"""The pie menu, and our entries in Blender's own menus, headers and key map."""

import bpy
from bpy.types import Context, Header, KeyConfig, KeyMap, KeyMapItem, Menu, Panel

from takewright.formats.markers.reading import READERS

from ..operators.base import Status
from ..scene import store
from .base import WhenLabelled, WhenSolved
from .cleanup import draw_fix, draw_views

_KEYS = {"J": "next_problem", "K": "previous_problem", "F": "fix_problem", "U": "ignore_problem"}  # each with Alt
_shortcuts: list[tuple[KeyMap, KeyMapItem]] = []


def _draw_import(menu: Menu, context: Context) -> None:
    menu.layout.operator("takewright.import_markers", text=f"Motion Capture Markers ({'/'.join(READERS)})")


def _draw_export(menu: Menu, context: Context) -> None:
    menu.layout.operator("takewright.export_c3d", text="Takewright Markers (.c3d)")
    menu.layout.operator("takewright.export_bvh", text="Takewright Motion (.bvh)")
    menu.layout.operator("takewright.export_character", text="Takewright Character (.glb, .fbx)")


def _draw_status(header: Header, context: Context) -> None:
    if Status.job:
        row = header.layout.row()
        row.ui_units_x = 14
        row.progress(factor=Status.done, text=f"{Status.stage}: {Status.done:.0%}")
        header.layout.label(text="  Cancel", icon="EVENT_ESC")


def _draw_timeline_header(header: Header, context: Context) -> None:
    if context.area.ui_type == "TIMELINE" and WhenLabelled.poll(context):
        header.layout.popover("TAKEWRIGHT_PT_views")


class TAKEWRIGHT_PT_views(WhenLabelled, Panel):
    bl_label = "Takewright"
    bl_space_type = "DOPESHEET_EDITOR"
    bl_region_type = "HEADER"

    def draw(self, context: Context) -> None:
        shown = context.scene.takewright.overlays
        draw_views(self.layout.row(align=True), context)
        self.layout.prop(shown, "health_order", text="")
        self.layout.row(align=True).prop(shown, "curves")


class TAKEWRIGHT_MT_pie(WhenSolved, Menu):
    bl_label = "Clean Up"

    def draw(self, context: Context) -> None:
        pie = self.layout.menu_pie()  # which fills west, east, south, north, and then the corners
        pie.operator("takewright.previous_problem", icon="TRIA_LEFT")
        pie.operator("takewright.next_problem", icon="TRIA_RIGHT")
        draw_fix(pie, store.current_settings(context))
        pie.operator("takewright.ignore_problem", icon="HIDE_ON")
        draw_views(pie, context)
        for names in (
            ("pick_box", "assign_label", "swap_labels", "mark_ghost"),
            ("fill_gaps", "despike", "smooth", "lock_feet"),
        ):
            column = pie.box().column(align=True)
            for name in names:
                column.operator(f"takewright.{name}")


def _add_shortcuts(config: KeyConfig) -> None:
    viewport = config.keymaps.new(name="Object Mode")
    timeline = config.keymaps.new(name="Dopesheet", space_type="DOPESHEET_EDITOR")
    scrolling = config.keymaps.new(name="View2D")  # which gets the wheel before the editor's own key map does

    def add(keymap: KeyMap, operator: str, key: str, value: str = "PRESS", **modifiers: bool) -> KeyMapItem:
        item = keymap.keymap_items.new(operator, key, value, **modifiers)
        _shortcuts.append((keymap, item))
        return item

    for shift in (False, True):
        add(viewport, "takewright.pick_point", "LEFTMOUSE", "CLICK", shift=shift)
        add(timeline, "takewright.click_view", "LEFTMOUSE", shift=shift)
    for key, value in (("WHEELUPMOUSE", "PRESS"), ("WHEELDOWNMOUSE", "PRESS"), ("TRACKPADPAN", "ANY")):
        add(scrolling, "takewright.scroll_health", key, value)
    for keymap in (viewport, timeline):
        add(keymap, "wm.call_menu_pie", "Y", alt=True).properties.name = "TAKEWRIGHT_MT_pie"
        for key, operator in _KEYS.items():
            add(keymap, f"takewright.{operator}", key, alt=True)


def register() -> None:
    bpy.types.TOPBAR_MT_file_import.append(_draw_import)
    bpy.types.TOPBAR_MT_file_export.append(_draw_export)
    bpy.types.STATUSBAR_HT_header.prepend(_draw_status)
    bpy.types.DOPESHEET_HT_header.append(_draw_timeline_header)
    if config := bpy.context.window_manager.keyconfigs.addon:
        _add_shortcuts(config)


def unregister() -> None:
    for keymap, item in _shortcuts:
        keymap.keymap_items.remove(item)
    _shortcuts.clear()
    bpy.types.DOPESHEET_HT_header.remove(_draw_timeline_header)
    bpy.types.STATUSBAR_HT_header.remove(_draw_status)
    bpy.types.TOPBAR_MT_file_export.remove(_draw_export)
    bpy.types.TOPBAR_MT_file_import.remove(_draw_import)
