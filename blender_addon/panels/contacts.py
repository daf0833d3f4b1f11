"""The panel for contacts and foot locks."""

from bpy.types import Context

from ..scene import store
from .base import ClosedPanel, draw_actor_choice, form


class TAKEWRIGHT_PT_feet(ClosedPanel):
    bl_label, bl_parent_id = "Contacts", "TAKEWRIGHT_PT_cleanup"
    bl_order = 10

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, store.current_settings(context)
        draw_actor_choice(layout, settings)
        layout.prop(settings, "feet", expand=True)
        row = layout.row(align=True)
        row.operator("takewright.lock_feet", icon="LOCKED")
        row.operator("takewright.unlock_feet", icon="UNLOCKED")
        form(layout).prop(settings, "sole_part")
        row = layout.row(align=True)
        row.operator("takewright.add_contact")
        row.operator("takewright.remove_contact")


CLASSES = (TAKEWRIGHT_PT_feet,)
