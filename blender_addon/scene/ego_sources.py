"""Reads an egocentric take's poses and camera from the scene."""

import re
from functools import partial

import numpy as np
from bpy.types import Context, Object, Scene

from takewright.arrays import Array
from takewright.worker.client import Steps
from takewright.worker.requests.ego import AdoptHeadset, SceneCamera

from . import sources, store
from .key_times import Timing, influences
from .playhead import frame_rate

# As in "Left Hand", "hand.L", "l_wrist" and "ControllerL".
_SIDES = [
    rf"(?i:{word}|(?<![a-z]){word[0]}(?![a-z]))|(?<=[a-z]){word[0]}$|^{word[0]}(?=[A-Z])" for word in ("Left", "Right")
]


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


def selected_headset(context: Context) -> list[Object | None]:
    """The head and the left and right hand, if the selection is one to three animated objects whose names say which."""
    selected = [one for one in context.view_layer.objects.selected if one.type != "ARMATURE" and is_animated(one)]
    selected = [one for one in selected if not store.is_take(one.parent)]
    sides = [[one for one in selected if re.search(pattern, one.name)] for pattern in _SIDES]
    heads = [one for one in selected if one not in sides[0] + sides[1]]
    if len(heads) != 1 or len(selected) != 1 + sum(map(bool, sides)):
        return []
    return [*heads, *(next(iter(side), None) for side in sides)]


def read_headset(scene: Scene, objects: list[Object | None]) -> Steps[AdoptHeadset]:
    """`objects` are the head and the two hands. A sample that lacks a key between dense ones was not tracked."""
    given = [one for one in objects if one]
    timing = Timing.of(scene, given)
    columns = yield from sources.played(scene, timing.frames, lambda: np.concatenate([*map(_columns, given)]))
    matrices = np.full((timing.count, 3, 3, 4), np.nan)
    matrices[:, [bool(one) for one in objects]] = columns.reshape(timing.count, -1, 4, 3).swapaxes(2, 3)
    matrices[..., 3] *= scene.unit_settings.scale_length
    for index, one in enumerate(objects):
        if one and (seen := timing.keyed(one, ("location", "rotation"))) is not None:
            matrices[~seen, index] = np.nan
    return AdoptHeadset(timing.frames / frame_rate(scene), matrices)


def _columns(one: Object) -> Array:
    return np.array(one.matrix_world)[:3].T
