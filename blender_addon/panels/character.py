"""The panel for the artist's own character."""

from bpy.types import Context, PropertyGroup, UILayout

from takewright.body import rig as human
from takewright.motion import LIMBS
from takewright.names import split_name

from ..properties.animation import space_words
from ..scene import store
from .base import ClosedPanel, RowList, WhenSolved, add_form, draw_actor_choice, draw_paragraph, get_shown_actor

_BODY = human.NAMES[: human.BODY_BONES]


class TAKEWRIGHT_UL_bone_map(RowList):
    def draw_row(self, layout: UILayout, actor: PropertyGroup, pair: PropertyGroup) -> None:
        is_manual = pair.name in actor.rig.object.takewright_rig.pairs
        row = layout.split(factor=0.5)
        row.alert = not pair.bone and pair.name in _BODY and not is_manual
        row.label(text=pair.name, translate=False)
        # A prefix would fill the narrow column.
        name = split_name(pair.bone)[1] or "unmatched"
        row.label(text=name, translate=False, icon="PINNED" if is_manual else "NONE")


class TAKEWRIGHT_PT_character(WhenSolved, ClosedPanel):
    bl_label = "Character"
    bl_order = 31

    def draw(self, context: Context) -> None:
        layout = self.layout
        settings = store.current_settings(context)
        draw_actor_choice(layout, settings)
        index, actor = get_shown_actor(settings)
        if not (actor.rig.object and actor.rig.object.type == "ARMATURE"):
            draw_paragraph(layout, context, "Choose your armature as the Rig, under Output.")
            return
        _draw_bone_map(layout, context, actor, index)
        column = add_form(layout).column(align=True)
        for number, limb in enumerate(LIMBS):
            label = f"Reach {space_words(limb)}" if number == 0 else space_words(limb)
            column.prop(actor, "reach", index=number, text=label, slider=True)
        row = layout.row()
        row.prop(actor, "lock_feet")
        row.prop(actor, "twist")
        row = layout.row(align=True)
        row.prop(settings, "limb", text="")
        row.operator("takewright.pin_limb")
        row.operator("takewright.unpin_limb")
        row = layout.row(align=True)
        row.operator("takewright.add_root_bone").actor = index
        row.operator("takewright.reset_aim").actor = index


def _draw_bone_map(layout: UILayout, context: Context, actor: PropertyGroup, index: int) -> None:
    row = layout.row(align=True)
    row.operator("takewright.match_bones", icon="BONE_DATA").actor = index
    if not actor.bone_map or actor.mapped not in (None, actor.rig.object):
        return
    chosen = actor.bone_map[actor.bone_index] if 0 <= actor.bone_index < len(actor.bone_map) else None
    mirror = row.operator("takewright.mirror_bones", icon="MOD_MIRROR")
    mirror.actor = index
    mirror.side = "Right" if chosen and chosen.name.startswith("Right") else "Left"
    again = row.operator("takewright.match_bones", text="", icon="LOOP_BACK")
    again.actor = index
    again.reset = True
    layout.template_list("TAKEWRIGHT_UL_bone_map", str(index), actor, "bone_map", actor, "bone_index", rows=4)
    if chosen:
        layout.prop_search(chosen, "bone", actor.rig.object.data, "bones", text="")
    if unmatched := [pair.name for pair in actor.bone_map if pair.name in _BODY and not pair.bone]:
        draw_paragraph(layout, context, f"Unmatched: {', '.join(unmatched)}")
