"""Takewright's extension for Blender: a thin layer of operators, panels and overlays over the `takewright` package."""

import atexit

import bpy

from . import preferences
from .operators import batch, egocentric, files, importing, labels, library, navigation, repairs, solving
from .operators.base import WORKER, Status
from .overlays import drawing
from .panels import cleanup, menus, take
from .panels import egocentric as ego_panels
from .properties import scene as scene_properties
from .properties import take as take_properties
from .scene import store

_OPERATORS = (importing, solving, egocentric, batch, labels, navigation, repairs, files, library)
_CLASSES = (
    preferences.TakewrightPreferences,
    *take_properties.CLASSES,
    *scene_properties.CLASSES,
    *(one for module in _OPERATORS for one in module.CLASSES),
    take.TAKEWRIGHT_UL_bone_map,
    cleanup.TAKEWRIGHT_UL_problems,
    take.TAKEWRIGHT_PT_take,
    take.TAKEWRIGHT_PT_options,
    cleanup.TAKEWRIGHT_PT_cleanup,
    cleanup.TAKEWRIGHT_PT_labels,
    cleanup.TAKEWRIGHT_PT_repairs,
    cleanup.TAKEWRIGHT_PT_feet,
    take.TAKEWRIGHT_PT_output,
    take.TAKEWRIGHT_PT_library,
    cleanup.TAKEWRIGHT_PT_overlays,
    ego_panels.TAKEWRIGHT_PT_egocentric,
    ego_panels.TAKEWRIGHT_PT_ego_reading,
    ego_panels.TAKEWRIGHT_PT_ego_known,
    take.TAKEWRIGHT_PT_batch,
)


@bpy.app.handlers.persistent
def _leave_file(*_: object) -> None:
    if Status.job:
        Status.job.cancel(bpy.context)
    store.forget()


def register() -> None:
    for one in _CLASSES:
        bpy.utils.register_class(one)
    bpy.types.Object.takewright = bpy.props.PointerProperty(type=take_properties.TakewrightTake)
    bpy.types.Scene.takewright = bpy.props.PointerProperty(type=scene_properties.TakewrightScene)
    menus.register()
    drawing.register()
    bpy.app.handlers.load_pre.append(_leave_file)
    atexit.register(WORKER.stop)


def unregister() -> None:
    _leave_file()
    WORKER.stop()
    atexit.unregister(WORKER.stop)
    bpy.app.handlers.load_pre.remove(_leave_file)
    drawing.unregister()
    menus.unregister()
    del bpy.types.Scene.takewright, bpy.types.Object.takewright
    for one in reversed(_CLASSES):
        bpy.utils.unregister_class(one)
