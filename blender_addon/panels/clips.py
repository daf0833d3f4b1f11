"""The panel for clips."""

from bpy.types import Context, PropertyGroup, UILayout

from ..scene import store
from .base import ClosedPanel, RowList, WhenSolved


class TAKEWRIGHT_UL_clips(RowList):
    def draw_row(self, layout: UILayout, take: PropertyGroup, clip: PropertyGroup) -> None:
        layout.prop(clip, "name", text="", emboss=False, icon="PLAY" if take.playing_clip == clip.name else "ACTION")
        layout.prop(clip, "loop", text="", icon="FILE_REFRESH", toggle=True)


class TAKEWRIGHT_PT_clips(WhenSolved, ClosedPanel):
    bl_label = "Clips"
    bl_order = 32

    def draw(self, context: Context) -> None:
        layout = self.layout
        settings = store.current_settings(context)
        row = layout.row()
        row.template_list("TAKEWRIGHT_UL_clips", "", settings, "clips", settings, "clip_index", rows=3)
        column = row.column(align=True)
        column.operator("takewright.add_clip", text="", icon="ADD")
        column.operator("takewright.add_clip", text="", icon="FILE_REFRESH").best_cycle = True
        column.operator("takewright.remove_clip", text="", icon="REMOVE")
        if 0 <= settings.clip_index < len(settings.clips):
            row = layout.row(align=True)
            row.prop(settings.clips[settings.clip_index], "start")
            row.prop(settings.clips[settings.clip_index], "end")
            row = layout.row(align=True)
            row.operator("takewright.play_clip", icon="PLAY")
            row.operator("takewright.play_clip", text="Whole Take").whole = True
        layout.operator("takewright.export_character", icon="EXPORT")
        layout.operator("takewright.export_batch", icon="FILE_FOLDER")
