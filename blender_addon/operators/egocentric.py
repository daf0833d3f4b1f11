"""Refine & Solve: from a head camera's poses and its path to a keyed armature and camera."""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Context, Object, PropertyGroup

from takewright.editing.ego_refined import SceneCamera
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import Edit, request

from ..properties.choices import unless_automatic
from ..scene import playhead, sources, store
from .base import WORKER, WorkerOperator
from .landing import EditOperator, add_solved_take


def _resolve(path: str) -> str:
    return str(Path(bpy.path.abspath(path)).absolute())


def request_refining(settings: PropertyGroup) -> Edit:
    w, x, y, z = settings.mount_rotation.to_quaternion()
    return request(
        remote.ego_tracks.refine_take,
        scale=settings.scale or ("auto" if settings.is_scale_arbitrary else None),
        up=unless_automatic(settings.up),
        floor=settings.floor if settings.use_floor else None,
        time_offset=settings.time_offset if settings.use_time_offset else None,
        camera_offset=[*settings.mount_location, x, y, z, w],
        height=settings.height or None,
        seated=settings.seated,
    )


def _request_reading(settings: PropertyGroup, camera: str | SceneCamera | None) -> Edit:
    return request(
        remote.ego_tracks.read_files,
        _resolve(settings.poses_file) if settings.poses_file else None,
        camera,
        _resolve(settings.calibration_file) if settings.calibration_file else None,
        camera_rate=settings.camera_rate or None,
        joint_set=unless_automatic(settings.joint_set),
        units=unless_automatic(settings.units),
        rate=settings.rate or None,
        space="world" if settings.space == "WORLD" else "camera",
        engine=unless_automatic(settings.engine),
    )


def _read_sources(context: Context) -> Steps[tuple[str, float, Edit]]:
    """Reads what comes from the scene. Returns a name for the take, its first frame, and the request that makes it."""
    scene = context.scene
    settings = scene.takewright.ego
    fps = playhead.frame_rate(scene)
    if headset := _find_headset(context):
        times, matrices = yield from sources.read_headset(scene, headset)
        adopt = request(remote.ego_tracks.adopt_headset, times, matrices)
        return f"{headset[0].name} Take", float(times[0] * fps), adopt

    camera: str | SceneCamera = _resolve(settings.camera_file)
    start = float(scene.frame_start)
    if settings.camera_from == "OBJECT":
        sampled = yield from sources.read_camera(scene, settings.camera)
        camera = sampled
        start = float(sampled.times[0] * fps)
    if settings.poses_from == "FILE":
        name = Path(settings.poses_file or settings.camera_file or "Head").stem
        return name, start, _request_reading(settings, camera if _has_camera(settings) else None)

    poses = yield from sources.read(scene, sources.find_pose_objects(context))
    times = poses.start / fps + np.arange(len(poses.points)) / poses.rate
    rate = settings.camera_rate or None
    adopt = request(remote.ego_tracks.adopt_poses, poses.points, times, poses.names, camera, settings.space, rate)
    return poses.name, poses.start, adopt


def _has_camera(settings: PropertyGroup) -> bool:
    """Without one, the file of poses must be a headset's whole recording."""
    return settings.camera_from == "OBJECT" or bool(settings.camera_file)


def _find_headset(context: Context) -> list[Object]:
    """The head and the two hands, any of which may be None; or nothing, if the poses come from elsewhere."""
    settings = context.scene.takewright.ego
    if settings.poses_from == "HEADSET" and settings.head:
        return [settings.head, settings.left_hand, settings.right_hand]
    if settings.poses_from == "FILE" and (settings.poses_file or settings.camera_file):
        return []
    nothing_chosen = [None] if settings.poses_from == "HEADSET" else []
    return sources.find_headset_objects(context) or nothing_chosen


class TAKEWRIGHT_OT_refine_and_solve(WorkerOperator):
    """Make a take from these poses and this camera: steady it, stand it on the floor, and key a body and a camera"""

    bl_idname = "takewright.refine_and_solve"
    bl_label = "Refine & Solve"
    needs = "nothing"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        settings = context.scene.takewright.ego
        if headset := _find_headset(context):
            if not (headset[0] and all(sources.is_animated(one) for one in headset if one)):
                return "Choose an animated object for the head, and for any hands"
            return super().find_obstacle(context)
        if settings.poses_from == "FILE" and not settings.poses_file and settings.space != "WORLD":
            return "Choose a file of poses first, or select a headset's head and hands"
        if settings.poses_from == "SELECTION" and not sources.find_pose_objects(context):
            return "Select the joints' animated empties, their parent, or an animated armature"
        if not _has_camera(settings) and not (settings.poses_from == "FILE" and settings.poses_file):
            return "Choose the file of the camera's track first"
        if settings.camera_from == "OBJECT" and not (settings.camera and sources.is_animated(settings.camera)):
            return "Choose an animated camera first"
        return super().find_obstacle(context)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        WORKER.start()
        refine = request_refining(context.scene.takewright.ego)
        name, start, make_take = yield from _read_sources(context)
        raw = yield from self.ask(make_take)
        yield from add_solved_take(self, context, name, raw, start, refine)


class TAKEWRIGHT_OT_refine_take(EditOperator):
    """Refine and solve this take again from its raw poses, with the present options. Contacts and locks stay"""

    bl_idname = "takewright.refine_take"
    bl_label = "Refine & Solve Take"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        if reason := super().find_obstacle(context):
            return reason
        return "" if store.current_settings(context).session().ego else "This take holds markers: run Label & Solve"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        take = yield from self.edit(context, take, request_refining(context.scene.takewright.ego), afresh=True)
        self.tell_verdict(context, take)
