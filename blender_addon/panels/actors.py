"""The panel for calibrated actors."""

from bpy.types import Context

from ..scene import store
from .base import ClosedPanel, draw_actor_choice


class TAKEWRIGHT_PT_actors(ClosedPanel):
    bl_label, bl_order = "Actors", 45

    def draw(self, context: Context) -> None:
        layout = self.layout
        if take := store.current_take(context):
            draw_actor_choice(layout, take.takewright)
        row = layout.row(align=True)
        row.operator("takewright.load_actor")
        row.operator("takewright.save_actor")
        for actor in context.scene.takewright.cast:
            row = layout.row()
            row.label(text=actor.name, icon="USER", translate=False)
            row.operator("takewright.forget_actor", text="", icon="X", emboss=False).actor = actor.name


CLASSES = (TAKEWRIGHT_PT_actors,)
