"""Takewright's extension for Blender: a thin layer of operators, panels and overlays over the `takewright` package."""

import atexit

import bpy

from . import animation, preferences
from .operators import batch, files, importing, layouts, solving
from .operators.base import WORKER, Status
from .operators.cleanup import labels, navigation, picking, problems, repairs
from .overlays import drawing
from .panels import cleanup, menus, take
from .properties import scene as scene_properties
from .properties import take as take_properties
from .scene import store
from .scene.preview import Preview

_MODULES = (
    take_properties,
    scene_properties,
    importing,
    solving,
    batch,
    labels,
    navigation,
    picking,
    problems,
    repairs,
    files,
    layouts,
    take,
    cleanup,
    menus,
)
_CLASSES = (
    preferences.TakewrightPreferences,
    *animation.PROPERTIES,
    *(one for module in _MODULES for one in module.CLASSES),
    *animation.CLASSES,
)


@bpy.app.handlers.persistent
def _leave_file(*_: object) -> None:
    if Status.job:
        Status.job.cancel(bpy.context)
    store.forget()
    Preview.clear()


def register() -> None:
    for one in _CLASSES:
        bpy.utils.register_class(one)
    bpy.types.Object.takewright = bpy.props.PointerProperty(type=take_properties.TakewrightTake)
    bpy.types.Scene.takewright = bpy.props.PointerProperty(type=scene_properties.TakewrightScene)
    menus.register()
    drawing.register()
    animation.register()
    bpy.app.handlers.load_pre.append(_leave_file)
    atexit.register(WORKER.stop)


def unregister() -> None:
    _leave_file()
    WORKER.stop()
    atexit.unregister(WORKER.stop)
    bpy.app.handlers.load_pre.remove(_leave_file)
    animation.unregister()
    drawing.unregister()
    menus.unregister()
    del bpy.types.Scene.takewright, bpy.types.Object.takewright
    for one in reversed(_CLASSES):
        bpy.utils.unregister_class(one)
