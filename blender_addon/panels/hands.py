"""The section of the Character panel that poses the hands."""

from bpy.types import Context, UILayout

from takewright.body.hands import HAND_POSES
from takewright.hands import HANDS

from ..scene import store


def draw_hands(layout: UILayout, context: Context) -> None:
    settings = store.current_settings(context)
    layout.prop(settings, "use_range", text="Only these scene frames")
    if settings.use_range:
        row = layout.row(align=True)
        row.prop(settings, "range_start", text="")
        row.prop(settings, "range_end", text="")
    for side in HANDS:
        column = layout.column(align=True)
        row = column.row()
        row.label(text=f"{side} Hand")
        row.operator("takewright.clear_hand_pose").side = side
        row = column.row(align=True)
        for pose in HAND_POSES:
            button = row.operator("takewright.pose_hand", text=pose.title())
            button.side, button.pose = side, pose.upper()
