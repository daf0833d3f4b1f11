"""The panel for props."""

from bpy.types import Context, PropertyGroup, UILayout

from ..scene import store
from .base import ClosedPanel
from .rows import Rows


class TAKEWRIGHT_UL_props(Rows):
    def draw_row(self, layout: UILayout, take: PropertyGroup, link: PropertyGroup) -> None:
        layout.label(text=link.name or (link.object.name if link.object else ""), icon="EMPTY_ARROWS", translate=False)


class TAKEWRIGHT_PT_props(ClosedPanel):
    bl_label, bl_order = "Props", 46

    def draw(self, context: Context) -> None:
        layout, take = self.layout, store.current_take(context)
        if take and (session := store.readable_session(take)) and session.labels:
            row, settings = layout.row(), take.takewright
            row.template_list("TAKEWRIGHT_UL_props", "", settings, "props", settings, "prop_index", rows=2)
            column = row.column(align=True)
            column.operator("takewright.define_prop", text="", icon="ADD")
            column.operator("takewright.remove_prop", text="", icon="REMOVE")
            row = layout.row(align=True)
            row.operator("takewright.rename_prop")
            row.operator("takewright.pivot_prop")
        row = layout.row(align=True)
        row.operator("takewright.load_prop")
        row.operator("takewright.save_prop")
        for prop in context.scene.takewright.known_props:
            row = layout.row()
            row.label(text=prop.name, icon="MESH_CUBE", translate=False)
            row.operator("takewright.forget_prop", text="", icon="X", emboss=False).name = prop.name


CLASSES = (TAKEWRIGHT_UL_props, TAKEWRIGHT_PT_props)
