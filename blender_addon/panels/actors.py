"""The panels for actors, and for their set-up."""

from bpy.types import Context, PropertyGroup, UILayout

from ..scene import store
from .base import ClosedPanel, WhenLabelled, draw_actor_choice, form, paragraph
from .rows import Rows, shown_actor


class TAKEWRIGHT_PT_actors(ClosedPanel):
    bl_label, bl_order = "Actors", 45

    def draw(self, context: Context) -> None:
        layout = self.layout
        if take := store.current_take(context):
            draw_actor_choice(layout, take.takewright)
        layout.operator("takewright.add_body", icon="OUTLINER_OB_MESH")
        layout.operator("takewright.calibrate_actor", icon="ARMATURE_DATA")
        row = layout.row(align=True)
        row.operator("takewright.load_actor")
        row.operator("takewright.save_actor")
        for actor in context.scene.takewright.cast:
            row = layout.row()
            row.label(text=actor.name, icon="USER", translate=False)
            row.operator("takewright.forget_actor", text="", icon="X", emboss=False).actor = actor.name


class TAKEWRIGHT_UL_marker_rows(Rows):
    def draw_row(self, layout: UILayout, actor: PropertyGroup, marker: PropertyGroup) -> None:
        layout.active = marker.weight > 0
        row = layout.split(factor=0.3)
        row.prop(marker, "name", text="", emboss=False)
        row = row.split(factor=0.62)
        row.label(text=marker.bone, translate=False)
        row.label(text=f"{1000 * marker.residual:.0f} mm")


class TAKEWRIGHT_UL_bone_rows(Rows):
    def draw_row(self, layout: UILayout, actor: PropertyGroup, bone: PropertyGroup) -> None:
        is_changed = any(bone.nudge) or any(bone.turn)
        layout.label(text=bone.name, icon="MODIFIER" if is_changed else "BONE_DATA", translate=False)


class TAKEWRIGHT_PT_set_up(WhenLabelled, ClosedPanel):
    bl_label, bl_parent_id = "Solve Set-Up", "TAKEWRIGHT_PT_actors"

    def draw(self, context: Context) -> None:
        layout, (_, actor) = self.layout, shown_actor(store.current_settings(context))
        if not actor.markers:
            paragraph(layout, context, "Press Apply Set-Up to list the markers.")
        layout.template_list("TAKEWRIGHT_UL_marker_rows", "", actor, "markers", actor, "marker_index", rows=3)
        if 0 <= actor.marker_index < len(actor.markers):
            column, marker = form(layout), actor.markers[actor.marker_index]
            column.prop(marker, "bone")
            column.prop(marker, "weight")
            _draw_vector(layout, marker, "offset")
        layout.template_list("TAKEWRIGHT_UL_bone_rows", "", actor, "bones", actor, "joint_index", rows=3)
        if 0 <= actor.joint_index < len(actor.bones):
            _draw_vector(layout, actor.bones[actor.joint_index], "nudge")
            _draw_vector(layout, actor.bones[actor.joint_index], "turn")
        row = layout.row(align=True)
        row.operator("takewright.apply_set_up", icon="CHECKMARK")
        row.operator("takewright.apply_set_up", text="", icon="LOOP_BACK").reset = True


def _draw_vector(layout: UILayout, owner: PropertyGroup, name: str) -> None:
    column = layout.column(align=True)
    column.label(text=name.capitalize())
    column.row(align=True).prop(owner, name, text="")


CLASSES = (TAKEWRIGHT_UL_marker_rows, TAKEWRIGHT_UL_bone_rows, TAKEWRIGHT_PT_actors, TAKEWRIGHT_PT_set_up)
