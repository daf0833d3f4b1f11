"""A mouse, a keyboard and a camera for the real window. Each is a generator, as Blender must run between events."""

import json
import os
import shutil
import time
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

_found = {}  # where each button last was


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


def move(x, y):
    window().event_simulate("MOUSEMOVE", "NOTHING", x=round(x), y=round(y))
    yield from [None] * 2


def scale():
    return bpy.context.preferences.system.ui_scale


def middle():
    """Of the part of the viewport that the sidebar leaves."""
    return area().x + 0.38 * area().width, area().y + 0.45 * area().height


def press(key, *at, **more):
    x, y = at or middle()
    yield from move(x, y)
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, x=round(x), y=round(y), **more)
        yield
        more.pop("unicode", None)


def drag(start, end):
    for value, (x, y) in (("PRESS", start), ("RELEASE", end)):
        yield from move(x, y)
        window().event_simulate("LEFTMOUSE", value, x=round(x), y=round(y))
        yield
    yield from pause()


def find_button(operator, across=0.3):
    """Blender does not say where its buttons are, but it does copy the command of the one under the mouse."""
    sidebar = region("UI")
    x = sidebar.x + across * sidebar.width
    heights = range(sidebar.y + sidebar.height - round(50 * scale()), sidebar.y, -round(17 * scale()))
    for scroll in (None, "scroll_down", "scroll_down", "scroll_up", "scroll_up"):
        if scroll:
            with inside("UI"):
                getattr(bpy.ops.view2d, scroll)(page=True)
        for y in [*_found.get((operator, x), ()), *heights]:
            yield from move(x, y)
            with inside("UI"):
                if bpy.ops.ui.copy_python_command_button.poll():
                    bpy.ops.ui.copy_python_command_button()
                    if f"takewright.{operator}(" in bpy.context.window_manager.clipboard:
                        _found[operator, x] = [y]
                        return x, y
    raise AssertionError(f"no button for {operator}")


def scroll_sidebar(pixels):
    """To this far from its top."""
    with inside("UI"):
        bpy.ops.view2d.pan(deltay=10000)
        bpy.ops.view2d.pan(deltay=-round(pixels * scale()))
    yield from pause()


def click_point(point, **modifiers):
    x, y = location_3d_to_region_2d(region(), area().spaces.active.region_3d, point)
    yield from press("LEFTMOUSE", region().x + x, region().y + y, **modifiers)
    yield from pause()


def answer_file_browser(path=None):
    """Without a path, it is cancelled."""
    windows = bpy.context.window_manager.windows
    yield from until(lambda: len(windows) > 1)
    yield from pause(1)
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
    if wait:
        yield from move(*middle())  # off the buttons
        for one in window().screen.areas:
            one.tag_redraw()
        yield from pause(wait)
    part = part or (0, 0, window().width, window().height)
    shutil.copy("Xvfb_screen0", f"{name}.xwd")
    box = part if isinstance(part, tuple) else (part.x, part.y, part.width, part.height)
    Path(f"{name}.json").write_text(json.dumps(box))
