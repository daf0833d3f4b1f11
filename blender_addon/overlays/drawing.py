"""Hooks the overlays into Blender's editors, and hands them to the GPU."""

from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy.types import Object, Scene

from takewright.arrays import Array, unit
from takewright.editing.session import Session

from ..scene import editors, playhead, store
from ..scene.editors import take_matrix
from .bodies import paint_bodies
from .canvas import WHITE, Canvas, faded
from .markers import paint_layout, paint_markers
from .timeline import paint_timeline

_FONT = 0
_LINE_WIDTH = 1.3  # pixels
_handlers: list[tuple[Any, object]] = []


class Box:
    """The box that is being dragged around markers."""

    region = 0  # the address of the region that it is in
    corners: Array = np.zeros((2, 2))


def paint_take(canvas: Canvas, scene: Scene, take: Object, session: Session) -> None:
    shown = scene.takewright.overlays
    sample = playhead.shown_sample(scene, take)
    if sample is not None:
        paint_bodies(canvas, session, sample, shown)
        if not session.ego:
            paint_markers(canvas, session, sample, shown, take.takewright)


def show(canvas: Canvas, text_size: float) -> None:
    gpu.state.blend_set("ALPHA")
    _draw_batch("TRIS", gpu.shader.from_builtin("FLAT_COLOR"), *canvas.arrays())
    if canvas.segments:
        shader = gpu.shader.from_builtin("POLYLINE_FLAT_COLOR")
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", _LINE_WIDTH * canvas.ui_scale)
        _draw_batch("LINES", shader, *canvas.line_arrays())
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


def _draw_batch(kind: str, shader: Any, positions: Array, colours: Array) -> None:
    if len(positions):
        layout = gpu.types.GPUVertFormat()
        for name, size in (("pos", positions.shape[1]), ("color", 4)):
            layout.attr_add(id=name, comp_type="F32", len=size, fetch_mode="FLOAT")
        vertices = gpu.types.GPUVertBuf(layout, len(positions))
        vertices.attr_fill("pos", positions)
        vertices.attr_fill("color", colours)
        gpu.types.GPUBatch(type=kind, buf=vertices).draw(shader)


def _draw_viewport() -> None:
    context = bpy.context
    for one in context.scene.objects if context.space_data.overlay.show_overlays else ():
        if one.is_property_set("takewright") and one.visible_get(viewport=context.space_data):
            canvas = Canvas.over(context, take_matrix(one))
            if one.takewright.worn:
                towards_eye = np.array(context.region_data.view_matrix)[2, :3] @ np.array(one.matrix_world)[:3, :3]
                paint_layout(canvas, one.takewright, unit(towards_eye))
            elif store.is_take(one) and store.readable_session(one):
                paint_take(canvas, context.scene, one, store.session_of(one))
            show(canvas, 11)
    if Box.region == context.region.as_pointer():
        canvas = Canvas.over(context)
        (left, right), (bottom, top) = np.sort(Box.corners.T)
        canvas.draw_box(left, right, bottom, top, faded(WHITE, 0.15))
        show(canvas, 11)


def _draw_timeline() -> None:
    context = bpy.context
    take = store.current_take(context)
    if store.readable_session(take):
        canvas = Canvas.over(context)
        frames = editors.visible_frames(context.region)
        size = (context.region.width, context.region.height)
        paint_timeline(canvas, context.scene, take, frames, size, has_views=context.area.ui_type == "TIMELINE")
        show(canvas, 9)


def register() -> None:
    for space, draw in ((bpy.types.SpaceView3D, _draw_viewport), (bpy.types.SpaceDopeSheetEditor, _draw_timeline)):
        _handlers.append((space, space.draw_handler_add(draw, (), "WINDOW", "POST_PIXEL")))


def unregister() -> None:
    for space, handler in _handlers:
        space.draw_handler_remove(handler, "WINDOW")
    _handlers.clear()
