"""Reads markers from the selection: animated empties, an armature with a bone for each, a mesh or a point cloud."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice

import bpy
import numpy as np
from bpy.types import Context, Object, PoseBone, Scene

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.worker.client import Steps

from . import actions, store
from .key_times import Timing, influences
from .keyframes import keys_of
from .playhead import frame_rate, go_to

READING = "Reading the selection"  # the one stage that Blender works through itself
_LEAST_MARKERS, _MOST_POINTS = 6, 1000


@dataclass(frozen=True)
class Source:
    name: str
    points: Array  # (samples, columns, 3) in metres, along the world's axes
    rate: float
    names: list[str]
    start: float  # the scene frame of the first sample


@dataclass(frozen=True)
class _Marker:
    owner: Object
    bone: PoseBone | None = None

    @property
    def item(self) -> Object | PoseBone:
        return self.bone or self.owner

    @property
    def path(self) -> str:
        return self.item.path_from_id("location")


def selected_objects(context: Context) -> list[Object]:
    """Those of the selection that hold markers, if there are any."""
    selected = list(context.view_layer.objects.selected)
    if any(map(store.is_take, selected)):
        return []
    takes = store.takes_in(context.scene.objects)
    selected = [one for one in selected if not store.take_of(one, takes)]
    leaves = _leaf_empties(context.scene, selected)
    if len(leaves) >= _LEAST_MARKERS and any(one.animation_data for leaf in leaves for one in influences(leaf)):
        return leaves
    return [*filter(_is_marker_armature, selected)] or [*islice(filter(_is_moving_cloud, selected), 1)]


def read(scene: Scene, objects: list[Object]) -> Steps[Source]:
    timing, names = Timing.of(scene, objects), []
    frames = timing.frames
    if objects[0].type in ("MESH", "POINTCLOUD"):
        points = yield from played(scene, frames, partial(_vertices, objects[0]))
    else:
        markers = [_Marker(one, bone) for one in objects for bone in (one.pose.bones if one.pose else [None])]
        if all(map(_is_plain, markers)):
            points = np.stack([_from_curves(marker, frames) for marker in markers], axis=1)
        else:
            points = yield from played(scene, frames, lambda: np.array([_place(marker) for marker in markers]))
        for column, marker in enumerate(markers):
            seen = timing.keyed(marker.owner, marker.path)
            # A bone with no keys among others that have them was never seen.
            if seen is not None or (marker.bone and timing.is_sampled and _is_plain(marker)):
                points[slice(None) if seen is None else ~seen, column] = np.nan
        names = [marker.item.name for marker in markers]
    points[~points.any(2)] = np.nan  # exporters park an unseen marker at the origin
    if np.isnan(points).all():
        raise TakewrightError("the selection holds no points")
    group = objects[0].parent if len(objects) > 1 else objects[0]
    name = f"{group.name} Take" if group else "Take"
    return Source(name, points * scene.unit_settings.scale_length, frame_rate(scene) / timing.step, names, timing.start)


def _leaf_empties(scene: Scene, roots: list[Object]) -> list[Object]:
    """An FBX groups its markers under empties, which are no markers themselves."""
    children = defaultdict(list)  # `Object.children` goes through the whole file each time, and this runs on redraws
    for one in scene.objects if roots else ():
        if one.type == "EMPTY" and not store.is_take(one):
            children[one.parent].append(one)
    found = list(roots)
    for one in found:
        found += children.get(one, ())
    return [one for one in dict.fromkeys(found) if one.type == "EMPTY" and one not in children]


def _is_marker_armature(one: Object) -> bool:
    bones = one.data.bones if one.type == "ARMATURE" else ()
    return len(bones) >= _LEAST_MARKERS and bool(one.animation_data) and not any(bone.parent for bone in bones)


def _is_moving_cloud(one: Object) -> bool:
    if one.type not in ("MESH", "POINTCLOUD") or one.find_armature():
        return False
    return bool(one.modifiers or getattr(one.data, "shape_keys", None) or one.data.animation_data or one.animation_data)


def _is_plain(marker: _Marker) -> bool:
    """Whether its location curves alone move it. Reading those is fifty times faster than playing the scene."""
    for one in influences(marker.owner):
        animation = one.animation_data
        if one.constraints or one.rigid_body or one.parent_type != "OBJECT":
            return False
        if animation and (one != marker.owner or animation.drivers or animation.nla_tracks):
            return False
    curves = actions.curves_played_by(marker.owner.animation_data)
    moves_whole = ("delta_location",) if marker.bone is None else ("location", "rotation", "scale", "delta")
    if any(curve.modifiers or curve.mute or curve.data_path.startswith(moves_whole) for curve in curves):
        return False
    return not (marker.item.constraints or (marker.bone and (marker.bone.parent or marker.bone.children)))


def _from_curves(marker: _Marker, frames: Array) -> Array:
    owner, path = marker.owner, marker.path
    local = np.tile(marker.item.location, (len(frames), 1))
    for curve in actions.curves_played_by(owner.animation_data):
        if curve.data_path == path and len(keys := keys_of(curve)):
            dense = len(keys) > 2 and np.median(np.diff(keys[:, 0])) < 1.5 * np.ptp(frames[:2])
            local[:, curve.array_index] = np.interp(frames, *keys.T) if dense else [*map(curve.evaluate, frames)]
    if marker.bone:
        matrix = np.array(owner.matrix_world @ marker.bone.bone.matrix_local)
    else:
        local += owner.delta_location
        matrix = np.array(owner.parent.matrix_world @ owner.matrix_parent_inverse) if owner.parent else np.eye(4)
    return local @ matrix[:3, :3].T + matrix[:3, 3]


def _place(marker: _Marker) -> tuple[float, ...]:
    world = marker.owner.matrix_world
    return (world @ marker.bone.head if marker.bone else world.translation)[:]


def _vertices(source: Object) -> Array:
    evaluated = source.evaluated_get(bpy.context.evaluated_depsgraph_get())
    positions = evaluated.data.attributes.get("position")
    local, matrix = np.empty((len(positions.data) if positions else 0, 3), np.float32), np.array(evaluated.matrix_world)
    if len(local) > _MOST_POINTS:
        raise TakewrightError(f"{source.name!r} has {len(local):,} points, and markers number at most {_MOST_POINTS:,}")
    if len(local):
        positions.data.foreach_get("vector", local.ravel())
    return local @ matrix[:3, :3].T + matrix[:3, 3]


def played(scene: Scene, frames: Array, look: Callable[[], Array]) -> Steps[Array]:
    was, rows = scene.frame_current_final, []
    try:
        for frame in frames.tolist():
            go_to(scene, frame)
            rows.append(look())
            yield READING, len(rows) / len(frames)
    finally:
        go_to(scene, was)
    points = np.full((len(rows), max(map(len, rows)), 3), np.nan)
    for sample, row in enumerate(rows):
        points[sample, : len(row)] = row
    return points
