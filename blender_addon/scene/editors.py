"""Makes room for the views in a Timeline and brings frames into sight there."""

from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import Area, Context, Object, Region, Window

from takewright.arrays import Array

from .store import units_per_metre

TALL = 150  # pixels of a Timeline from which it has room for a view
_SETTLING = 0.1  # seconds after which a changed screen has been laid out
_SHARE = 0.33  # of the viewport's height that a new Timeline takes
_NAMES = 100  # pixels that are kept clear at its left
_MARGIN = 20  # and at its right


def find_tall_timelines(window: Window) -> list[Area]:
    least = TALL * bpy.context.preferences.system.ui_scale
    return [
        area for area in window.screen.areas if area.ui_type == "TIMELINE" and get_main_region(area).height >= least
    ]


def get_main_region(area: Area) -> Region:
    return next(region for region in area.regions if region.type == "WINDOW")


def make_room(context: Context, first: float, last: float) -> None:
    """Unless there is a tall Timeline, splits one off the viewport, in place of a low one right under it."""
    window = context.window
    viewports = [area for area in window.screen.areas if area.type == "VIEW_3D"]
    if not viewports or find_tall_timelines(window):
        return
    viewport = max(viewports, key=lambda area: area.height)
    viewport.spaces.active.region_3d.view_distance /= 1 - _SHARE  # so that it shows what it did
    with context.temp_override(area=viewport):
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=_SHARE)
    window.screen.areas[-1].ui_type = "TIMELINE"
    steps = _settle(first, last)
    bpy.app.timers.register(lambda: next(steps, None), first_interval=_SETTLING)


def _settle(first: float, last: float) -> Iterator[float]:
    """Each step needs the screen to have been laid out since the one before."""
    for window, tall in _list_tall_timelines():
        tall.spaces.active.show_region_channels = tall.spaces.active.show_region_ui = False
        for area in [one for one in window.screen.areas if one.ui_type == "TIMELINE" and one.height < tall.height]:
            is_right_under = 0 <= tall.y - area.y - area.height < _MARGIN
            if is_right_under and (tall.x, tall.width) == (area.x, area.width):
                with bpy.context.temp_override(window=window, screen=window.screen, area=area):
                    bpy.ops.screen.area_close()
                break
    yield _SETTLING
    for window, tall in _list_tall_timelines():
        show_frames(window, tall, first, last)


def _list_tall_timelines() -> list[tuple[Window, Area]]:
    return [(window, area) for window in bpy.context.window_manager.windows for area in find_tall_timelines(window)]


def visible_frames(region: Region) -> tuple[float, float]:
    return region.view2d.region_to_view(0, 0)[0], region.view2d.region_to_view(region.width, 0)[0]


def show_frames(window: Window, area: Area, first: float, last: float) -> None:
    region = get_main_region(area)
    scale = bpy.context.preferences.system.ui_scale
    per_pixel = (last - first) / max(region.width - (_NAMES + _MARGIN) * scale, 1)
    wanted = first - _NAMES * scale * per_pixel, last + _MARGIN * scale * per_pixel
    with bpy.context.temp_override(window=window, area=area, region=region):
        for _ in range(2):  # the border is in whole pixels, so a deep zoom needs a second, finer step
            left, right = visible_frames(region)
            start, stop = (round((frame - left) / (right - left) * region.width) for frame in wanted)
            bpy.ops.view2d.zoom_border(
                xmin=start, xmax=max(stop, start + 1), ymin=0, ymax=region.height, wait_for_input=False
            )


def reveal_frames(first: float, last: float, least: float) -> None:
    """In each tall Timeline where these frames are out of sight or tiny. At least `least` frames are shown."""
    margin = max(last - first, (least - last + first) / 2)
    for window, area in _list_tall_timelines():
        left, right = visible_frames(get_main_region(area))
        if last < left or first > right or right - left > 4 * (last - first + 2 * margin):
            show_frames(window, area, first - margin, last + margin)


def take_matrix(take: Object) -> Array:
    """From the session's metres to the world. Once there are keys, the scale is theirs until they are made again."""
    settings = take.takewright
    is_fixed = settings.worn or any(actor.name for actor in settings.actors)
    scale = settings.scale if is_fixed else units_per_metre(bpy.context.scene)
    return np.array(take.matrix_world) * (scale, scale, scale, 1)
