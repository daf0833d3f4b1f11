"""A mouse, a keyboard and a camera for the real window. Each is a generator, as Blender must run between events."""

import json
import os
import re
import shutil
import time
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

_ARROWS = 15, 31  # pixels from the sidebar's left edge, between which the headers have their arrows
_found = {}  # where each button last was


class Mouse:
    clicks = 0


class Camera:
    is_on = True


def window():
    return bpy.context.window_manager.windows[0]


def area(kind="VIEW_3D"):
    return next(one for one in window().screen.areas if one.type == kind)


def region(kind="WINDOW", editor="VIEW_3D"):
    return next(one for one in area(editor).regions if one.type == kind)


def inside(kind="WINDOW", editor="VIEW_3D"):
    return bpy.context.temp_override(window=window(), area=area(editor), region=region(kind, editor))


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        yield


def pause(seconds=0.4):
    deadline = time.monotonic() + seconds
    yield from [None] * 3
    yield from until(lambda: time.monotonic() > deadline)


def move(x, y, target=None):
    (target or window()).event_simulate("MOUSEMOVE", "NOTHING", x=round(x), y=round(y))
    yield from [None] * 2


def scale():
    return bpy.context.preferences.system.ui_scale


def middle():
    """Of the part of the viewport that the sidebar leaves."""
    return area().x + 0.38 * area().width, area().y + 0.45 * area().height


def press(key, *at, target=None, **more):
    """`target` is a window other than the main one."""
    x, y = at or middle()
    yield from move(x, y, target)
    for value in ("PRESS", "RELEASE"):
        if key == "LEFTMOUSE" and value == "PRESS":
            Mouse.clicks += 1
        (target or window()).event_simulate(key, value, x=round(x), y=round(y), **more)
        yield
        more.pop("unicode", None)


def drag(start, end):
    for value, (x, y) in (("PRESS", start), ("RELEASE", end)):
        yield from move(x, y)
        window().event_simulate("LEFTMOUSE", value, x=round(x), y=round(y))
        yield
    yield from pause()


def find_button(command, across=0.3):
    """Blender does not say where its buttons are, but it does copy the command of the one under the mouse.

    `command` is an operator's name or a pattern for its call. Only what is in view is found.
    """
    sidebar = region("UI")
    x = sidebar.x + across * sidebar.width
    heights = range(sidebar.y + sidebar.height - round(70 * scale()), sidebar.y, -round(17 * scale()))
    pattern = rf"takewright\.{command}" + (r"\(" if command.isidentifier() else "")
    yield from move(*middle())  # so that the mouse enters each button afresh
    for y in [*_found.get((command, x), ()), *heights]:
        yield from move(x, y)
        with inside("UI"):
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                if re.search(pattern, bpy.context.window_manager.clipboard):
                    _found[command, x] = [y]
                    return x, y
    raise AssertionError(f"no button for {command} is in view")


def find_folded_headers():
    """The places of the sidebar's arrows that point right, from the top down. They are read off the screen."""
    width, height = window().width, window().height
    screen = np.frombuffer(Path("Xvfb_screen0").read_bytes()[-4 * width * height :], np.uint8)
    sidebar = region("UI")
    left, right = (sidebar.x + round(pixels * scale()) for pixels in _ARROWS)
    strip = screen.reshape(height, width, 4)[::-1][sidebar.y : sidebar.y + sidebar.height, left:right, :3]
    is_bright = strip.min(2) > 110
    edges = np.flatnonzero(np.diff(is_bright.any(1), prepend=False, append=False))
    places = []
    for bottom, top in edges.reshape(-1, 2)[::-1]:
        lefts = is_bright[bottom:top].argmax(1) / scale()
        points_right = lefts[len(lefts) // 2] >= max(lefts[0], lefts[-1]) + 2
        if 9 <= (top - bottom) / scale() <= 13 and points_right and lefts[0] < 11:
            places.append((sidebar.x + sidebar.width / 2, sidebar.y + (bottom + top) / 2))
    return places


def can_scroll():
    """Whether the sidebar holds more than it shows."""
    view = region("UI").view2d
    tops = []
    with inside("UI"):
        for distance in (-10000, 10000):
            if bpy.ops.view2d.pan.poll():
                bpy.ops.view2d.pan(deltay=distance)
            tops.append(view.region_to_view(0, 0)[1])
    return abs(tops[0] - tops[1]) > 1


def click_point(point, **modifiers):
    x, y = location_3d_to_region_2d(region(), area().spaces.active.region_3d, point)
    yield from press("LEFTMOUSE", region().x + x, region().y + y, **modifiers)
    yield from pause()


def wait_for_file_browser():
    windows = bpy.context.window_manager.windows
    yield from until(lambda: len(windows) > 1)
    yield from pause(1)
    return windows[1]


def answer_file_browser(path=None):
    """By script, not by mouse. Without a path, it is cancelled."""
    windows = bpy.context.window_manager.windows
    yield from wait_for_file_browser()
    [browser] = windows[1].screen.areas
    if path:
        folder, name = os.path.split(path)
        browser.spaces.active.params.directory, browser.spaces.active.params.filename = os.fsencode(folder), name
    with bpy.context.temp_override(window=windows[1], area=browser):
        (bpy.ops.file.execute if path else bpy.ops.file.cancel)()
    yield from until(lambda: len(windows) == 1)


def raise_timeline(pixels):
    x, y = 400, area().y - 1
    yield from move(x, y)
    with bpy.context.temp_override(window=window()):
        bpy.ops.screen.area_move(x=x, y=y, delta=pixels)
    yield from pause()


def show_tab(name):
    area().spaces.active.show_region_ui = True
    yield from pause()
    region("UI").active_panel_category = name
    region("UI").tag_redraw()
    yield from pause()


def look_at(place, distance, tilt=80, turn=20):
    view = area().spaces.active.region_3d
    view.view_location, view.view_distance = place, distance
    view.view_rotation = Euler((tilt / 57.3, 0, turn / 57.3)).to_quaternion()


def picture(name, part=None, wait=0.7):
    """`part` is a region or an area, or a box (x, y, width, height) from the bottom left."""
    if not Camera.is_on:
        yield from pause(0)
        return
    if wait:
        yield from move(*middle())  # off the buttons
        for one in window().screen.areas:
            one.tag_redraw()
        yield from pause(wait)
    part = part or (0, 0, window().width, window().height)
    shutil.copy("Xvfb_screen0", f"{name}.xwd")
    box = part if isinstance(part, tuple) else (part.x, part.y, part.width, part.height)
    Path(f"{name}.json").write_text(json.dumps(box))
