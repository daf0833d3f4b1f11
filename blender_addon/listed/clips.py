"""Classes to register."""

from ..operators import batch, clips, exporting
from ..panels import clips as clip_panels
from ..properties import clips as clip_properties

PROPERTIES: tuple[type, ...] = (clip_properties.TakewrightClip, clip_properties.TakewrightClipRow)
OTHERS: tuple[type, ...] = (
    batch.TAKEWRIGHT_OT_solve_batch,
    batch.TAKEWRIGHT_OT_export_batch,
    batch.TAKEWRIGHT_OT_open_batch_page,
    clips.TAKEWRIGHT_OT_add_clip,
    clips.TAKEWRIGHT_OT_remove_clip,
    clips.TAKEWRIGHT_OT_play_clip,
    exporting.TAKEWRIGHT_OT_export_character,
    clip_panels.TAKEWRIGHT_UL_clips,
    clip_panels.TAKEWRIGHT_PT_clips,
)
