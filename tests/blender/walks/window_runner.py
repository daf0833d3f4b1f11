"""Steps through the walks that real_window.py names: a module's PARTS, or one generator as module.function."""

import sys
import traceback
from importlib import import_module
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import window as ui

SCALE, WITH_PICTURES, *WALKS = sys.argv[sys.argv.index("--") + 1 :]


def walk():
    for name in WALKS:
        module, _, function = name.partition(".")
        for part in [getattr(import_module(module), function)] if function else import_module(module).PARTS:
            print(part.__name__, flush=True)
            yield from part()
    Path("passed").touch()


def tick(steps=walk()):  # noqa: B008
    try:
        next(steps)
        return 0.01
    except StopIteration:
        pass
    except Exception:
        traceback.print_exc()
        next(ui.picture("failure", wait=0), None)
    bpy.context.preferences.view.use_save_prompt = False
    bpy.ops.wm.quit_blender()
    return None


view = bpy.context.preferences.view
view.show_splash, view.show_tooltips, view.ui_scale = False, False, int(SCALE)
view.pie_tap_timeout = 1000  # or on a slow machine a tap would count as holding the key
if WITH_PICTURES != "True":  # smooth edges and the grid are most of what drawing costs with no GPU
    ui.Camera.is_on = False
    system = bpy.context.preferences.system
    system.viewport_aa, system.use_overlay_smooth_wire = "OFF", False
    overlay = ui.area().spaces.active.overlay
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = False
bpy.app.timers.register(tick, first_interval=1, persistent=True)
