"""The panel for the artist's own character, and for how a take is keyed."""

from bpy.types import Context, PropertyGroup, UILayout

from takewright.body import rig as human
from takewright.editing.timecode import hour_of
from takewright.motion import LIMBS
from takewright.names import split_name

from ..properties.animation import space_words
from ..scene import layers, store, targets
from ..scene.rigs import characters, faults
from .base import (
    RowList,
    StepPanel,
    add_form,
    add_section,
    draw_actor_choice,
    draw_main_button,
    draw_paragraph,
    draw_range,
    get_shown_actor,
)
from .hands import draw_hands

# The parts that are flagged if they have no bone. A shorter spine shares out its bend, and is no fault.
_BODY = [name for name in human.NAMES[: human.BODY_BONES] if name not in ("Spine", "Spine1")]
_MOST_OFFERED = 3  # armatures that get a button of their own


class TAKEWRIGHT_UL_bone_map(RowList):
    def draw_row(self, layout: UILayout, actor: PropertyGroup, pair: PropertyGroup) -> None:
        is_manual = pair.name in actor.rig.object.takewright_rig.pairs
        row = layout.split(factor=0.5)
        row.alert = not pair.bone and pair.name in _BODY and not is_manual
        row.label(text=pair.name, translate=False)
        # A prefix would fill the narrow column.
        name = split_name(pair.bone)[1] or "unmatched"
        row.label(text=name, translate=False, icon="PINNED" if is_manual else "NONE")


class TAKEWRIGHT_PT_character(StepPanel):
    bl_label = "Character"
    step = "CHARACTER"

    def summarise(self, context: Context) -> str:
        take = store.current_take(context)
        rigs = [characters.rig_of(context.scene, actor) for actor in take.takewright.actors] if take else []
        return ", ".join(rig.name for rig in rigs if rig)

    def draw_step(self, layout: UILayout, context: Context) -> None:
        session = store.readable_session(store.current_take(context))
        if session is None:
            draw_paragraph(layout, context, "Import a take first.")
            return
        settings = store.current_settings(context)
        draw_actor_choice(layout, settings)
        _, actor = get_shown_actor(settings)
        rig = characters.rig_of(context.scene, actor)
        if session.solves and not rig:
            _draw_rig_choice(layout, context, settings)
        add_form(layout).prop(actor.rig, "object", text="Rig", placeholder="None")
        if not session.solves:
            draw_paragraph(layout, context, "The rig is keyed when the take is solved.")
        elif rig and rig.type == "ARMATURE":
            _draw_character(layout, context, settings)
        else:
            layout.operator("takewright.add_body", icon="OUTLINER_OB_MESH")
        if session.solves and (section := add_section(layout, "hands", "Hands")):
            draw_hands(section, context)
        if section := add_section(layout, "keys", "Keys"):
            _draw_keys(section, context, settings)


def _draw_rig_choice(layout: UILayout, context: Context, settings: PropertyGroup) -> None:
    taken = [actor.rig.object for actor in settings.actors]
    rigs = [one for one in characters.list_candidates(context.scene) if one not in taken]
    if not rigs:
        draw_paragraph(layout, context, "Import your character, or add a plain body.")
    column = layout.column(align=True)
    column.scale_y = 1.5 if len(rigs) == 1 else 1
    for rig in rigs[:_MOST_OFFERED]:
        button = column.operator("takewright.use_rig", text=f"Use {rig.name}", icon="ARMATURE_DATA", translate=False)
        button.rig = rig.name


def _draw_character(layout: UILayout, context: Context, settings: PropertyGroup) -> None:
    index, actor = get_shown_actor(settings)
    draw_main_button(layout, "takewright.update_keys", "KEY_HLT")
    if found := faults.read_link(actor.rig):
        column = layout.column()
        column.alert = True
        more = f", and {len(found) - 1} more" * (len(found) > 1)
        draw_paragraph(column, context, found[0].line + more, most_lines=2)
    if count := layers.count_switched_off(actor.rig):
        draw_paragraph(layout, context, f"The keys switch off {count} constraint{'s' * (count > 1)}.")
    if section := add_section(layout, "bone_map", "Bones"):
        _draw_bone_map(section, context, actor, index)
        section.prop(actor, "twist")
        row = section.row(align=True)
        row.operator("takewright.add_root_bone").actor = index
        row.operator("takewright.reset_aim").actor = index
    if section := add_section(layout, "reach", "Reach and Pins"):
        _draw_reach(section, settings, actor)
    if section := add_section(layout, "posture", "Posture"):
        column = section.column(align=True)
        for name in ("head_offset", "shoulder_offset", "arm_spacing"):
            column.prop(actor.rig.object.takewright_rig, name, slider=True)


def _draw_reach(layout: UILayout, settings: PropertyGroup, actor: PropertyGroup) -> None:
    grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    for number, limb in enumerate(LIMBS):
        grid.prop(actor, "reach", index=number, text=space_words(limb), slider=True)
    layout.prop(actor, "lock_feet")
    draw_range(layout, settings)
    row = layout.row(align=True)
    row.prop(settings, "limb", text="")
    row.operator("takewright.pin_limb")
    row.operator("takewright.unpin_limb")


def _draw_keys(layout: UILayout, context: Context, settings: PropertyGroup) -> None:
    session = settings.session()
    column = add_form(layout)
    row = column.row(align=True)
    row.prop(settings, "start")
    row.operator("takewright.place_at_timecode", text="", icon="TIME")
    if timecode := "" if session.ego else session.cloud.extras.timecode:
        column.prop(context.scene.takewright, "timecode_origin", placeholder=hour_of(timecode))
    column.prop(settings, "key_rate")
    column.prop(settings, "reduce_keys")
    if settings.reduce_keys:
        column.prop(settings, "angle_tolerance")
        column.prop(settings, "distance_tolerance")
    _, actor = get_shown_actor(settings)
    if layers.is_layered(targets.get_shown_link(context.scene, actor)):
        column.prop(actor, "keep_contacts")
    else:
        layout.operator("takewright.add_correction_layer", icon="NLA")
    if not characters.rig_of(context.scene, actor):
        layout.operator("takewright.update_keys", icon="KEY_HLT")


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
        draw_paragraph(layout, context, f"Unmatched: {', '.join(unmatched)}", most_lines=2)
