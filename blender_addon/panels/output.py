"""The panel for rigs, keys and exports."""

from bpy.types import Context, PropertyGroup, UILayout, UIList

from takewright.editing.timecode import hour_of
from takewright.names import split_name

from ..scene import store
from .base import ClosedPanel, draw_actor_choice, form


class TAKEWRIGHT_UL_bone_map(UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        actor: PropertyGroup,
        pair: PropertyGroup,
        icon: int,
        owner: object,
        active: str,
    ) -> None:
        row = layout.split(factor=0.5)
        row.label(text=pair.name, translate=False)
        row.label(text=split_name(pair.bone)[1], translate=False)  # a prefix would fill the narrow column


class TAKEWRIGHT_PT_output(ClosedPanel):
    bl_label, bl_order = "Output", 30

    @classmethod
    def poll(cls, context: Context) -> bool:
        return store.readable_session(store.current_take(context)) is not None

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, store.current_settings(context)
        for index, actor in enumerate(settings.actors):
            name = actor.name if len(settings.actors) > 1 else "Rig"
            form(layout).prop(actor.rig, "object", text=name, placeholder="New Armature")
            if actor.rig.object and actor.rig.object.type == "ARMATURE":
                layout.operator("takewright.match_bones", icon="BONE_DATA").actor = index
                _draw_bone_map(layout, actor, index)
        column = form(layout)
        row = column.row(align=True)
        row.prop(settings, "start")
        row.operator("takewright.place_at_timecode", text="", icon="TIME")
        session = settings.session()
        if not session.ego and (timecode := session.cloud.extras.timecode):
            column.prop(context.scene.takewright, "timecode_origin", placeholder=hour_of(timecode))
        column.prop(settings, "key_rate")
        column.prop(settings, "reduce_keys")
        if settings.reduce_keys:
            column.prop(settings, "angle_tolerance")
            column.prop(settings, "distance_tolerance")
        layout.operator("takewright.update_keys", icon="KEY_HLT")
        draw_actor_choice(layout, settings)
        row = layout.row(align=True)
        row.operator("takewright.export_c3d", text="C3D", icon="EXPORT")
        row.operator("takewright.export_bvh", text="BVH", icon="EXPORT")


def _draw_bone_map(layout: UILayout, actor: PropertyGroup, index: int) -> None:
    if actor.bone_map:
        layout.template_list("TAKEWRIGHT_UL_bone_map", str(index), actor, "bone_map", actor, "bone_index", rows=4)
    if 0 <= actor.bone_index < len(actor.bone_map):
        layout.prop_search(actor.bone_map[actor.bone_index], "bone", actor.rig.object.data, "bones", text="")


CLASSES = (TAKEWRIGHT_UL_bone_map, TAKEWRIGHT_PT_output)
