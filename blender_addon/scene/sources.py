"""Reads a take from the scene.

Markers are animated empties, an armature with a bone for each, a mesh or a point cloud. An egocentric take is poses and
a camera, or a headset's head and hands.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import bpy
import numpy as np
from bpy.types import Context, Object, PoseBone, Scene

from takewright.arrays import Array
from takewright.editing.ego_refined import SceneCamera
from takewright.errors import TakewrightError
from takewright.source_columns import Piece, SourceColumns, lay_out
from takewright.worker.client import Steps

from . import actions, store
from .key_times import Timing, find_influences
from .keyframes import keys_of
from .playhead import frame_rate, go_to

READING = "Reading the selection"  # the one stage that Blender works through itself
_LEAST_MARKERS = 6
_MOST_POINTS = 1000
# As in "Left Hand", "hand.L", "l_wrist" and "ControllerL".
_SIDES = [
    rf"(?i:{word}|(?<![a-z]){word[0]}(?![a-z]))|(?<=[a-z]){word[0]}$|^{word[0]}(?=[A-Z])" for word in ("Left", "Right")
]


@dataclass(frozen=True)
class Source:
    name: str
    points: Array  # (samples, columns, 3) in metres, along the world's axes
    rate: float
    names: list[str]
    start: float  # the scene frame of the first sample
    shared: SourceColumns | None  # the markers' own names, if brief ones take turns in the columns


@dataclass(frozen=True)
class _SceneMarker:
    owner: Object
    bone: PoseBone | None = None

    @property
    def item(self) -> Object | PoseBone:
        return self.bone or self.owner

    @property
    def path(self) -> str:
        return self.item.path_from_id("location")


def find_marker_objects(context: Context) -> list[Object]:
    """Those of the selection that hold markers, if there are any."""
    selected = list(context.view_layer.objects.selected)
    if any(map(store.is_take, selected)):
        return []
    takes = store.takes_in(context.scene.objects)
    selected = [one for one in selected if not store.take_of(one, takes)]
    leaves = _find_leaf_empties(context.scene, selected)
    if len(leaves) >= _LEAST_MARKERS and any(one.animation_data for leaf in leaves for one in find_influences(leaf)):
        return leaves
    armatures = [one for one in selected if _is_marker_armature(one)]
    return armatures or [one for one in selected if _is_moving_cloud(one)][:1]


def read(scene: Scene, objects: list[Object]) -> Steps[Source]:
    timing = Timing.of(scene, objects)
    if objects[0].type in ("MESH", "POINTCLOUD"):
        names: tuple[str, ...] = ()
        shared = None
        points = yield from sample_scene(scene, timing.frames, partial(_read_vertices, objects[0]))
        points[_is_parked(points)] = np.nan
    else:
        markers = [_SceneMarker(one, bone) for one in objects for bone in (one.pose.bones if one.pose else [None])]
        pieces = yield from _read_markers(scene, markers, timing)
        own_names = [marker.item.name for marker in markers]
        points, names, shared = lay_out(own_names, pieces, timing.count, np.full(3, np.nan))
    if np.isnan(points).all():
        raise TakewrightError("the selection holds no points")
    group = objects[0].parent if len(objects) > 1 else objects[0]
    name = f"{group.name} Take" if group else "Take"
    metres = np.multiply(points, scene.unit_settings.scale_length, order="C")
    return Source(name, metres, frame_rate(scene) / timing.step, list(names), timing.start, shared)


def _read_markers(scene: Scene, markers: list[_SceneMarker], timing: Timing) -> Steps[list[Piece]]:
    """Each one's positions. A sample that lacks a key between dense ones is NaN."""
    played = None
    if not all(map(_is_plain, markers)):
        played = yield from sample_scene(scene, timing.frames, lambda: np.array([*map(_read_position, markers)]))
    pieces = []
    for column, marker in enumerate(markers):
        points = _read_curves(marker, timing.frames) if played is None else played[:, column]
        seen = ~_is_parked(points)
        keyed = timing.keyed(marker.owner, marker.path)
        if keyed is not None:
            seen &= keyed
        elif marker.bone and timing.is_sampled and _is_plain(marker):
            seen[:] = False  # a bone with no keys among others that have them was never seen
        points[~seen] = np.nan
        pieces.append(Piece.of(points, seen))
    return pieces


def _is_parked(points: Array) -> Array:
    """Exporters put an unseen marker at the origin."""
    return np.logical_not(points.any(-1))


def _find_leaf_empties(scene: Scene, roots: list[Object]) -> list[Object]:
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


def _is_plain(marker: _SceneMarker) -> bool:
    """Whether its location curves alone move it. Reading those is fifty times faster than playing the scene."""
    for one in find_influences(marker.owner):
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


def _read_curves(marker: _SceneMarker, frames: Array) -> Array:
    owner = marker.owner
    path = marker.path
    local = np.tile(marker.item.location, (len(frames), 1))
    for curve in actions.curves_played_by(owner.animation_data):
        if curve.data_path != path or not curve.keyframe_points:
            continue
        keys = keys_of(curve)
        is_dense = len(keys) > 2 and np.median(np.diff(keys[:, 0])) < 1.5 * np.ptp(frames[:2])
        local[:, curve.array_index] = np.interp(frames, *keys.T) if is_dense else [*map(curve.evaluate, frames)]
    if marker.bone:
        matrix = np.array(owner.matrix_world @ marker.bone.bone.matrix_local)
    else:
        local += owner.delta_location
        matrix = np.array(owner.parent.matrix_world @ owner.matrix_parent_inverse) if owner.parent else np.eye(4)
    return local @ matrix[:3, :3].T + matrix[:3, 3]


def _read_position(marker: _SceneMarker) -> tuple[float, ...]:
    world = marker.owner.matrix_world
    return (world @ marker.bone.head if marker.bone else world.translation)[:]


def _read_vertices(source: Object) -> Array:
    evaluated = source.evaluated_get(bpy.context.evaluated_depsgraph_get())
    positions = evaluated.data.attributes.get("position")
    local = np.empty((len(positions.data) if positions else 0, 3), np.float32)
    matrix = np.array(evaluated.matrix_world)
    if len(local) > _MOST_POINTS:
        raise TakewrightError(f"{source.name!r} has {len(local):,} points, and markers number at most {_MOST_POINTS:,}")
    if len(local):
        positions.data.foreach_get("vector", local.ravel())
    return local @ matrix[:3, :3].T + matrix[:3, 3]


def sample_scene(scene: Scene, frames: Array, look: Callable[[], Array]) -> Steps[Array]:
    """Goes to each frame, and collects what `look` gives there (points, 3), padded with NaN to the most points."""
    was = scene.frame_current_final
    rows = []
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


def is_animated(one: Object) -> bool:
    return any(mover.animation_data or mover.constraints for mover in find_influences(one))


def find_pose_objects(context: Context) -> list[Object]:
    """An empty for each joint, or one armature."""
    markers = [one for one in find_marker_objects(context) if one.type == "EMPTY"]
    selected = (one for one in context.view_layer.objects.selected if not store.is_take(one.parent))
    return markers or [one for one in selected if one.type == "ARMATURE" and one.animation_data][:1]


def read_camera(scene: Scene, camera: Object) -> Steps[SceneCamera]:
    """Its times in seconds, and its matrices in metres. Samples that lack a key between dense ones are left out."""
    timing = Timing.of(scene, [camera])
    matrices = yield from sample_scene(scene, timing.frames, partial(_read_matrix, camera))
    matrices[:, 3] *= scene.unit_settings.scale_length
    seen = timing.keyed(camera, ("location", "rotation"))
    kept = slice(None) if seen is None else seen
    return SceneCamera(timing.frames[kept] / frame_rate(scene), matrices[kept].swapaxes(1, 2))


def find_headset_objects(context: Context) -> list[Object | None]:
    """The head and the left and right hand, if the selection is one to three animated objects whose names say which."""
    selected = [one for one in context.view_layer.objects.selected if one.type != "ARMATURE" and is_animated(one)]
    selected = [one for one in selected if not store.is_take(one.parent)]
    lefts = [one for one in selected if re.search(_SIDES[0], one.name)]
    rights = [one for one in selected if re.search(_SIDES[1], one.name)]
    heads = [one for one in selected if one not in lefts + rights]
    if len(heads) != 1 or len(selected) != 1 + bool(lefts) + bool(rights):
        return []
    return [heads[0], lefts[0] if lefts else None, rights[0] if rights else None]


def read_headset(scene: Scene, objects: list[Object | None]) -> Steps[tuple[Array, Array]]:
    """The times in seconds, and the matrices (samples, 3, 3, 4) in metres, of the head and the two hands.

    A sample that lacks a key between dense ones was not tracked, and is NaN.
    """
    given = [one for one in objects if one]
    timing = Timing.of(scene, given)
    columns = yield from sample_scene(scene, timing.frames, lambda: np.concatenate([*map(_read_matrix, given)]))
    matrices = np.full((timing.count, 3, 3, 4), np.nan)
    matrices[:, [bool(one) for one in objects]] = columns.reshape(timing.count, -1, 4, 3).swapaxes(2, 3)
    matrices[..., 3] *= scene.unit_settings.scale_length
    for index, one in enumerate(objects):
        seen = timing.keyed(one, ("location", "rotation")) if one else None
        if seen is not None:
            matrices[~seen, index] = np.nan
    return timing.frames / frame_rate(scene), matrices


def _read_matrix(one: Object) -> Array:
    """The object's three axes and its position, as rows (4, 3)."""
    return np.array(one.matrix_world)[:3].T
