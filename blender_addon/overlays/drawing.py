"""Hooks the overlays into Blender's editors, and hands them to the GPU."""

from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy.types import Object, Scene

from takewright.arrays import unit
from takewright.editing.session import Session

from ..scene import playhead, store
from ..scene.viewports import take_matrix
from .bodies import paint_bodies
from .canvas import Canvas
from .markers import paint_layout, paint_markers
from .strip import paint_strip

_FONT = 0
_handlers: list[tuple[Any, object]] = []


def paint_take(canvas: Canvas, scene: Scene, take: Object, session: Session) -> None:
    clock, shown = playhead.Clock.of(scene, take), scene.takewright.overlays
    sample = clock.sample(scene.frame_current_final)
    if 0 <= sample < clock.count:
        paint_bodies(canvas, take, session, sample, shown)
        if not session.ego:
            paint_markers(canvas, session, sample, shown, take.takewright)


def paint_timeline(
    canvas: Canvas, scene: Scene, take: Object, frames: tuple[float, float], size: tuple[int, int]
) -> None:
    clock, settings = playhead.Clock.of(scene, take), take.takewright
    samples = (np.linspace(*frames, size[0] + 1) - clock.start) / clock.step
    chosen = slice(clock.sample(settings.range_start), clock.sample(settings.range_end) + 1)
    paint_strip(canvas, store.session_of(take), samples, size[1], chosen if settings.use_range else None)


def show(canvas: Canvas, text_size: float) -> None:
    corners, colours = canvas.arrays()
    if len(corners):
        shader = gpu.shader.from_builtin("FLAT_COLOR")
        layout = gpu.types.GPUVertFormat()
        for name, size in (("pos", 2), ("color", 4)):
            layout.attr_add(id=name, comp_type="F32", len=size, fetch_mode="FLOAT")
        vertices = gpu.types.GPUVertBuf(layout, len(corners))
        vertices.attr_fill("pos", corners)
        vertices.attr_fill("color", colours)
        gpu.state.blend_set("ALPHA")
        gpu.types.GPUBatch(type="TRIS", buf=vertices).draw(shader)
        gpu.state.blend_set("NONE")
    blf.size(_FONT, text_size * canvas.ui_scale)
    blf.enable(_FONT, blf.SHADOW)
    blf.shadow(_FONT, 6, 0, 0, 0, 1)  # an outline
    blf.shadow_offset(_FONT, 0, 0)
    for x, y, text, colour in canvas.texts:
        blf.color(_FONT, *colour)
        blf.position(_FONT, round(x), round(y), 0)
        blf.draw(_FONT, text)
    blf.disable(_FONT, blf.SHADOW)


def _draw_viewport() -> None:
    context = bpy.context
    for one in context.scene.objects if context.space_data.overlay.show_overlays else ():
        if one.is_property_set("takewright") and one.visible_get(viewport=context.space_data):
            canvas = Canvas.over(context, take_matrix(one))
            if one.takewright.worn:
                towards_eye = np.array(context.region_data.view_matrix)[2, :3] @ np.array(one.matrix_world)[:3, :3]
                paint_layout(canvas, one.takewright, unit(towards_eye))
            elif store.is_take(one) and (session := store.readable_session(one)):
                paint_take(canvas, context.scene, one, session)
            show(canvas, 11)


def _draw_timeline() -> None:
    context = bpy.context
    take, region = store.current_take(context), context.region
    session = store.readable_session(take)
    if session and session.solves and context.scene.takewright.overlays.strip:
        first, last = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
        canvas = Canvas.over(context)
        paint_timeline(canvas, context.scene, take, (first, last), (region.width, region.height))
        show(canvas, 9)


def register() -> None:
    for space, draw in ((bpy.types.SpaceView3D, _draw_viewport), (bpy.types.SpaceDopeSheetEditor, _draw_timeline)):
        _handlers.append((space, space.draw_handler_add(draw, (), "WINDOW", "POST_PIXEL")))


def unregister() -> None:
    for space, handler in _handlers:
        space.draw_handler_remove(handler, "WINDOW")
    _handlers.clear()
