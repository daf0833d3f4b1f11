"""Where a take is in the world, and bringing a position in it into view."""

import bpy
import numpy as np
from bpy.types import Object

from takewright.arrays import Array

from .store import units_per_metre

_CLEAR = (0.45, 0.85)  # of the view's half width and half height; the sidebar covers the edge


def take_matrix(take: Object) -> Array:
    """From the session's metres to the world. Once there are keys, the scale is theirs until they are made again."""
    settings = take.takewright
    is_fixed = settings.worn or any(actor.name for actor in settings.actors)
    return np.array(take.matrix_world) * (*[settings.scale if is_fixed else units_per_metre(bpy.context.scene)] * 3, 1)


def reveal(take: Object, position: Array) -> None:
    """Pan the viewports that do not show the position. One that looks through a camera is left alone."""
    if not np.isfinite(position).all():
        return
    point = take_matrix(take) @ np.r_[position, 1]
    for window in bpy.context.window_manager.windows:
        for view in (area.spaces.active.region_3d for area in window.screen.areas if area.type == "VIEW_3D"):
            clip = np.array(view.perspective_matrix) @ point
            if view.view_perspective != "CAMERA" and (np.abs(clip[:2]) > clip[3] * np.array(_CLEAR)).any():
                view.view_location = point[:3]
