"""The panel that holds the steps of the work, and the overlays' popover in its header."""

from bpy.types import Context, Panel

from .base import SidebarPanel


class TAKEWRIGHT_PT_sidebar(SidebarPanel):
    """Without it the steps would have no backdrop, and Blender would put our tab above its own."""

    bl_label = "Takewright"

    def draw_header_preset(self, context: Context) -> None:
        self.layout.popover("TAKEWRIGHT_PT_overlays", text="Overlays", icon="OVERLAY")

    def draw(self, context: Context) -> None:
        pass


class TAKEWRIGHT_PT_overlays(Panel):
    """What is drawn over the takes"""

    bl_label = "Overlays"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_ui_units_x = 12

    def draw(self, context: Context) -> None:
        layout = self.layout
        shown = context.scene.takewright.overlays
        layout.row().prop(shown, "colouring", expand=True)
        grid = layout.grid_flow(columns=2, even_columns=True, align=True)
        for toggle in shown.bl_rna.properties:
            if toggle.type == "BOOLEAN":
                grid.prop(shown, toggle.identifier)
        if not context.space_data.overlay.show_overlays:
            layout.label(text="This viewport's overlays are off", icon="ERROR")
