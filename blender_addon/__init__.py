"""Takewright's extension for Blender: a thin layer of operators, panels and overlays over the `takewright` package."""

import atexit

import bpy

from . import preferences
from .operators import actors, batch, characters, clips, contacts, egocentric, files, importing, layouts, props, solving
from .operators.base import WORKER, Status
from .operators.cleanup import labels, navigation, picking, problems, repairs
from .overlays import drawing
from .panels import actors as actor_panels
from .panels import cleanup as cleanup_panels
from .panels import menus
from .panels import output as output_panels
from .panels import take as take_panels
from .properties import animation, scene, take
from .scene import store
from .scene.picks import Preview

# In the order of registration: a property group comes before those that point to it, and a panel before its children.
_MODULES = (
    *(preferences, animation, take, scene),
    *(importing, solving, egocentric, batch, files, layouts, actors, props, contacts, characters, clips),
    *(labels, navigation, picking, problems, repairs),
    *(take_panels, cleanup_panels, output_panels, actor_panels, menus),
)
# The classes whose names begin with "Takewright" or "TAKEWRIGHT_" are Blender's. The others are their bases.
_CLASSES = tuple(
    value
    for module in _MODULES
    for name, value in vars(module).items()
    if name.lower().startswith("takewright") and value.__module__ == module.__name__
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
    bpy.types.Object.takewright = bpy.props.PointerProperty(type=take.TakewrightTake)
    bpy.types.Scene.takewright = bpy.props.PointerProperty(type=scene.TakewrightScene)
    bpy.types.Object.takewright_rig = bpy.props.PointerProperty(type=animation.TakewrightRig)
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
    del bpy.types.Scene.takewright, bpy.types.Object.takewright, bpy.types.Object.takewright_rig
    for one in reversed(_CLASSES):
        bpy.utils.unregister_class(one)
