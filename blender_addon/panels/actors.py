"""The Solve step's sections for who and what is in a take: actors, their set-up, and props."""

from bpy.types import Context, PropertyGroup, UILayout

from ..scene import store
from .base import RowList, WhenLabelled, draw_actor_choice, draw_paragraph, get_shown_actor


def draw_actors(layout: UILayout, context: Context) -> None:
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


class TAKEWRIGHT_UL_marker_rows(RowList):
    def draw_row(self, layout: UILayout, actor: PropertyGroup, marker: PropertyGroup) -> None:
        layout.active = marker.weight > 0
        row = layout.split(factor=0.3)
        row.prop(marker, "name", text="", emboss=False)
        row = row.split(factor=0.62)
        row.label(text=marker.bone, translate=False)
        row.label(text=f"{1000 * marker.residual:.0f} mm")


class TAKEWRIGHT_UL_bone_rows(RowList):
    def draw_row(self, layout: UILayout, actor: PropertyGroup, bone: PropertyGroup) -> None:
        is_changed = any(bone.nudge) or any(bone.turn)
        layout.label(text=bone.name, icon="MODIFIER" if is_changed else "BONE_DATA", translate=False)


def draw_set_up(layout: UILayout, context: Context) -> None:
    _, actor = get_shown_actor(store.current_settings(context))
    sidebar = context.window_manager.takewright
    row = layout.row(align=True)
    row.operator("takewright.apply_set_up", icon="CHECKMARK")
    row.operator("takewright.apply_set_up", text="", icon="LOOP_BACK").reset = True
    if not actor.markers:
        draw_paragraph(layout, context, "Press Apply Set-Up to list the markers.")
        return
    layout.row().prop(sidebar, "set_up_table", expand=True)
    if sidebar.set_up_table == "MARKERS":
        _draw_marker_table(layout, actor)
    else:
        _draw_bone_table(layout, actor)


def _draw_marker_table(layout: UILayout, actor: PropertyGroup) -> None:
    layout.template_list("TAKEWRIGHT_UL_marker_rows", "", actor, "markers", actor, "marker_index", rows=3, maxrows=3)
    if 0 <= actor.marker_index < len(actor.markers):
        marker = actor.markers[actor.marker_index]
        row = layout.row(align=True)
        row.prop(marker, "bone", text="", icon="BONE_DATA")
        row.prop(marker, "weight")
        _draw_vector(layout, marker, "offset")


def _draw_bone_table(layout: UILayout, actor: PropertyGroup) -> None:
    layout.template_list("TAKEWRIGHT_UL_bone_rows", "", actor, "bones", actor, "joint_index", rows=3, maxrows=3)
    if 0 <= actor.joint_index < len(actor.bones):
        _draw_vector(layout, actor.bones[actor.joint_index], "nudge")
        _draw_vector(layout, actor.bones[actor.joint_index], "turn")


def _draw_vector(layout: UILayout, owner: PropertyGroup, name: str) -> None:
    column = layout.column(align=True)
    column.label(text=name.capitalize())
    column.row(align=True).prop(owner, name, text="")


class TAKEWRIGHT_UL_props(RowList):
    def draw_row(self, layout: UILayout, take: PropertyGroup, link: PropertyGroup) -> None:
        layout.label(text=link.name or (link.object.name if link.object else ""), icon="EMPTY_ARROWS", translate=False)


def draw_props(layout: UILayout, context: Context) -> None:
    if WhenLabelled.poll(context):
        settings = store.current_settings(context)
        row = layout.row()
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
