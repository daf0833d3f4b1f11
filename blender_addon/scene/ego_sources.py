"""Reads an egocentric take's poses and camera from the scene."""

from functools import partial

import numpy as np
from bpy.types import Context, Object, Scene

from takewright.arrays import Array
from takewright.worker.client import Steps
from takewright.worker.requests.ego import SceneCamera

from . import sources, store
from .key_times import Timing, influences
from .playhead import frame_rate


def is_animated(one: Object) -> bool:
    return any(mover.animation_data or mover.constraints for mover in influences(one))


def selected_poses(context: Context) -> list[Object]:
    """An empty for each joint, or one armature."""
    markers = [one for one in sources.selected_objects(context) if one.type == "EMPTY"]
    selected = (one for one in context.view_layer.objects.selected if not store.is_take(one.parent))
    return markers or [one for one in selected if one.type == "ARMATURE" and one.animation_data][:1]


def read_camera(scene: Scene, camera: Object) -> Steps[SceneCamera]:
    """Its times in seconds, and its matrices in metres. Samples that lack a key between dense ones are left out."""
    timing = Timing.of(scene, [camera])
    matrices = yield from sources.played(scene, timing.frames, partial(_columns, camera))
    matrices[:, 3] *= scene.unit_settings.scale_length
    seen = timing.keyed(camera, ("location", "rotation"))
    kept = slice(None) if seen is None else seen
    return SceneCamera(timing.frames[kept] / frame_rate(scene), matrices[kept].swapaxes(1, 2))


def _columns(camera: Object) -> Array:
    return np.array(camera.matrix_world)[:3].T
