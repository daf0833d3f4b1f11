"""Draws a live stream's points, and a plain body while no character follows. Neither is an object of the scene."""

from functools import lru_cache

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from takewright.arrays import Array, rotate, unit
from takewright.body.mesh import BodyMesh

from ..scene import store
from ..scene.live import Live
from ..scene.rigs import borrowing
from .canvas import GREY, WHITE, Canvas
from .drawing import show

_SKIN = np.array([0.62, 0.7, 0.78], np.float32)
_AMBIENT = 0.3
_handlers: list[object] = []


@lru_cache(maxsize=1)
def _prepare(mesh: BodyMesh, bone_count: int) -> tuple[Array, Array]:
    """Every vertex's weight for every bone, and its normal."""
    weights = np.zeros((len(mesh.vertices), bone_count), np.float32)
    np.add.at(weights, (np.arange(len(weights))[:, None], mesh.bones), mesh.weights)
    first, second, third = mesh.vertices[mesh.faces.T]
    normals = np.zeros_like(mesh.vertices)
    np.add.at(normals, mesh.faces, np.cross(second - first, third - first)[:, None])
    return weights, unit(normals)


def pose_body(mesh: BodyMesh, transforms: Array) -> tuple[Array, Array]:
    """Its vertices and their normals, by linear blend skinning. `transforms` is (J, 3, 4)."""
    weights, normals = _prepare(mesh, len(transforms))
    blended = (weights @ transforms.reshape(-1, 12)).reshape(-1, 3, 4)
    return rotate(blended[..., :3], mesh.vertices) + blended[..., 3], rotate(blended[..., :3], normals)


def _draw_body() -> None:
    context, connection = bpy.context, Live.connection
    if not (connection and connection.view and connection.mesh) or connection.view.transforms is None:
        return
    rig = context.scene.takewright.live.character
    if rig and borrowing.is_borrowed(rig):
        return
    vertices, normals = pose_body(connection.mesh, connection.view.transforms)
    towards_eye = np.array(context.region_data.view_matrix, np.float32)[2, :3]
    colours = np.ones((len(vertices), 4), np.float32)
    colours[:, :3] = np.outer(_AMBIENT + (1 - _AMBIENT) * np.abs(normals @ towards_eye), _SKIN)
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    content = {"pos": vertices * np.float32(store.units_per_metre(context.scene)), "color": colours}
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.depth_mask_set(True)
    batch_for_shader(shader, "TRIS", content, indices=connection.mesh.faces).draw(shader)
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")


def _draw_points() -> None:
    context = bpy.context
    view = Live.connection and Live.connection.view
    shown = context.scene.takewright.overlays
    if not (view and shown.markers and context.space_data.overlay.show_overlays):
        return
    canvas = Canvas.over(context, np.diag([*[store.units_per_metre(context.scene)] * 3, 1]))
    is_labelled = np.array(view.labels or [""] * len(view.points), str) != ""
    canvas.draw_dots(view.points[~is_labelled], 4, GREY, "cross")
    canvas.draw_outlined_dots(view.points[is_labelled], 3, WHITE)
    if shown.names:
        canvas.draw_labels(view.points[is_labelled], list(filter(None, view.labels)), WHITE)
    show(canvas, 11)


def register() -> None:
    for draw, stage in ((_draw_body, "POST_VIEW"), (_draw_points, "POST_PIXEL")):
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
