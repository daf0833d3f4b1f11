"""The last step: the character's clips, its export, and the batch."""

from bpy.types import Context, Object, PropertyGroup, UILayout

from ..operators.batch import find_last_page
from ..scene import library, store, targets
from ..scene.rigs import characters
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


class TAKEWRIGHT_UL_clips(RowList):
    def draw_row(self, layout: UILayout, rig: PropertyGroup, row: PropertyGroup) -> None:
        take = row.take and row.take.takewright
        if take and row.index < len(take.clips):
            clip = take.clips[row.index]
            icon = "PLAY" if take.playing_clip == clip.name else "MOD_MIRROR" if clip.mirror else "ACTION"
            layout.prop(clip, "name", text="", emboss=False, icon=icon)
            layout.prop(clip, "loop", text="", emboss=False, icon="FILE_REFRESH" if clip.loop else "FORWARD")


def _find_rig(context: Context) -> Object | None:
    take = store.current_take(context)
    session = store.readable_session(take)
    if not (take and session and session.solves):
        return None
    _, actor = get_shown_actor(take.takewright)
    return targets.get_shown_link(context.scene, actor).object


class TAKEWRIGHT_PT_clips(StepPanel):
    bl_label = "Clips and Export"
    step = "CLIPS"

    def summarise(self, context: Context) -> str:
        rig = _find_rig(context)
        count = len(library.list_entries(context.scene, rig)) if rig else 0
        return f"{count} clip{'s' * (count > 1)}" if count else ""

    def draw_step(self, layout: UILayout, context: Context) -> None:
        take = store.current_take(context)
        rig = _find_rig(context)
        if take and rig:
            draw_actor_choice(layout, take.takewright)
            _draw_clips(layout, context, take, rig)
            _draw_export(layout, take, rig)
        else:
            draw_paragraph(layout, context, "Solve a take first, or run a batch.")
        if store.readable_session(take) and (section := add_section(layout, "markers_and_bvh", "Markers and BVH")):
            row = section.row(align=True)
            row.operator("takewright.export_c3d", text="C3D", icon="EXPORT")
            row.operator("takewright.export_bvh", text="BVH", icon="EXPORT")
        if section := add_section(layout, "batch", "Batch"):
            draw_paragraph(
                section, context, "Marker files to BVH, glTF or FBX, with the Options and the loaded actors."
            )
            draw_main_button(section, "takewright.solve_batch", "FILE_FOLDER")
            if find_last_page(context.scene):
                section.operator("takewright.open_batch_page", icon="URL")


def _draw_clips(layout: UILayout, context: Context, take: Object, rig: Object) -> None:
    settings = rig.takewright_rig
    entries = library.list_entries(context.scene, rig)
    if not library.is_listed(rig, entries):
        library.refresh_soon(context.scene, rig)
    draw_range(layout, take.takewright)
    row = layout.row(align=True)
    row.operator("takewright.add_clip", icon="ADD")
    row.operator("takewright.add_clip", text="Add Best Cycle").best_cycle = True
    if not entries:
        return
    row = layout.row()
    row.template_list("TAKEWRIGHT_UL_clips", "", settings, "clips", settings, "clip_index", rows=3, maxrows=3)
    if not 0 <= settings.clip_index < len(entries):
        return
    column = row.column(align=True)
    column.operator("takewright.play_clip", text="", icon="PLAY").row = settings.clip_index
    column.operator("takewright.play_clip", text="", icon="LOOP_BACK").whole = True
    column.operator("takewright.remove_clip", text="", icon="REMOVE").row = settings.clip_index
    entry = entries[settings.clip_index]
    row = layout.row(align=True)
    row.label(text="Scene frames")
    row.prop(entry.clip, "start", text="")
    row.prop(entry.clip, "end", text="")
    if section := add_section(layout, "clip", "Clip Settings"):
        is_deleted = not characters.is_in_scene(context.scene, entry.take)
        section.label(text=f"From {entry.take.name}{' (deleted)' * is_deleted}", translate=False)
        add_form(section).prop(entry.clip, "root_motion")
        section.label(text="In the exported file:")
        form = add_form(section)
        for name in ("start_foot", "speed", "mirror", "at_origin"):
            form.prop(entry.clip, name)


def _draw_export(layout: UILayout, take: Object, rig: Object) -> None:
    form = add_form(layout)
    form.prop(take.takewright, "root_motion")
    form.prop(rig.takewright_rig, "engine")
    draw_main_button(layout, "takewright.export_character", "EXPORT")
