"""The panel for keys and exports."""

from bpy.types import Context

from takewright.editing.timecode import hour_of

from ..scene import layers, store, targets
from .base import ClosedPanel, add_form, draw_actor_choice, get_shown_actor


class TAKEWRIGHT_PT_output(ClosedPanel):
    bl_label = "Output"
    bl_order = 30

    @classmethod
    def poll(cls, context: Context) -> bool:
        return store.readable_session(store.current_take(context)) is not None

    def draw(self, context: Context) -> None:
        layout = self.layout
        settings = store.current_settings(context)
        column = add_form(layout)
        for actor in settings.actors:
            column.prop(actor.rig, "object", text=actor.name if len(settings.actors) > 1 else "Rig", placeholder="None")
        row = column.row(align=True)
        row.prop(settings, "start")
        row.operator("takewright.place_at_timecode", text="", icon="TIME")
        session = settings.session()
        timecode = "" if session.ego else session.cloud.extras.timecode
        if timecode:
            column.prop(context.scene.takewright, "timecode_origin", placeholder=hour_of(timecode))
        column.prop(settings, "key_rate")
        column.prop(settings, "reduce_keys")
        if settings.reduce_keys:
            column.prop(settings, "angle_tolerance")
            column.prop(settings, "distance_tolerance")
        layout.operator("takewright.update_keys", icon="KEY_HLT")
        draw_actor_choice(layout, settings)
        _, actor = get_shown_actor(settings)
        if not layers.is_layered(targets.get_shown_link(context.scene, actor)):
            layout.operator("takewright.add_correction_layer", icon="NLA")
