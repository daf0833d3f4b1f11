"""Films the README's animation in the viewport: the demo as a raw cloud, labelled and solved, and on a character."""

import blf
import bpy
import numpy as np
import stage
import tutorial_scene
import window as ui
from stage import ops
from window_steps import empty_the_scene

SIZE = 840, 360  # pixels
FRAMES = range(7, 241, 2)  # of the scene, at 24 a second
CAPTIONS = ("Raw points", "Labelled and solved", "On your character")
_TURN = 35  # degrees about the vertical, of the view
_SPACING = 1.75  # metres


def draw_captions():
    region = bpy.context.region
    blf.size(0, 17)
    blf.color(0, 1, 1, 1, 1)
    for place, caption in zip((-1, 0, 1), CAPTIONS, strict=True):
        left = region.width / 2 + 0.31 * SIZE[0] * place - blf.dimensions(0, caption)[0] / 2
        blf.position(0, left, region.height / 2 + SIZE[1] / 2 - 26, 0)
        blf.draw(0, caption)


def film_the_demo():
    empty_the_scene()
    rightwards = _SPACING * np.array([np.cos(np.radians(_TURN)), np.sin(np.radians(_TURN)), 0])
    with ui.inside():
        hero = tutorial_scene.add_robot()
        hero.location = rightwards
        ops.load_demo()
        bpy.context.object.location = -rightwards
        ops.load_demo()
        take = bpy.context.object
        take.takewright.actors[0].rig.object = hero
        assert ops.label_and_solve() == ops.auto_clean() == {"FINISHED"}
        bpy.ops.object.select_all(action="DESELECT")
    hero.hide_set(True)
    space, shown = ui.area().spaces.active, bpy.context.scene.takewright.overlays
    space.show_region_ui = space.show_gizmo = False
    for name in ("cursor", "text", "axis_x", "axis_y", "relationship_lines", "object_origins"):
        setattr(space.overlay, f"show_{name}", False)
    for one in (take, bpy.data.objects["Demo"]):
        one.empty_display_size = 1e-4
    shown.sliding = shown.penetration = shown.residuals = shown.filled = False
    shown.names = True
    space.lens = 100
    captions = bpy.types.SpaceView3D.draw_handler_add(draw_captions, (), "WINDOW", "POST_PIXEL")

    hips = take.takewright.session().solves[0].motion().joints[:, 0]
    region = ui.region()
    box = (region.x + (region.width - SIZE[0]) // 2, region.y + (region.height - SIZE[1]) // 2, *SIZE)
    for frame in FRAMES:
        sample = round((frame - 1) / stage.STEP)
        around = hips[max(sample - 60, 0) : sample + 60].mean(0)
        ui.look_at((*around[:2], 1.0), 12.2, tilt=83, turn=_TURN)
        bpy.context.scene.frame_set(frame)
        yield from ui.pause(0.1)
        yield from ui.picture(f"overview.{frame:04}", box, wait=0)
    bpy.types.SpaceView3D.draw_handler_remove(captions, "WINDOW")


PARTS = (film_the_demo,)
