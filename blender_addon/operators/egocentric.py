"""Refine & Solve: from a head camera's poses and its path to a keyed armature and camera."""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Context, Object, PropertyGroup

from takewright.editing import archive
from takewright.worker.client import Steps
from takewright.worker.requests.ego import AdoptPoses, ReadEgo, Refine, SceneCamera

from ..scene import ego_sources, playhead, sources, store
from .base import WORKER, Job
from .landing import EditJob, add_solved_take


def _file(path: str) -> str:
    return str(Path(bpy.path.abspath(path)).absolute())


def _refine(settings: PropertyGroup) -> Refine:
    w, x, y, z = settings.mount_rotation.to_quaternion()
    return Refine(
        scale=settings.scale or None,
        up=None if settings.up == "AUTO" else settings.up,
        floor=settings.floor if settings.use_floor else None,
        time_offset=settings.time_offset if settings.use_time_offset else None,
        camera_offset=[*settings.mount_location, x, y, z, w],
    )


def _read(settings: PropertyGroup, camera: str | SceneCamera) -> ReadEgo:
    return ReadEgo(
        _file(settings.poses_file) if settings.poses_file else None,
        camera,
        camera_rate=settings.camera_rate or None,
        calibration=_file(settings.calibration_file) if settings.calibration_file else None,
        joint_set=None if settings.joint_set == "AUTO" else settings.joint_set,
        units=None if settings.units == "AUTO" else settings.units,
        rate=settings.rate or None,
        space="world" if settings.space == "WORLD" else "camera",
    )


def _headset(context: Context) -> list[Object]:
    """The head and the two hands, any of which may be None; or nothing, if the poses come from elsewhere."""
    settings = context.scene.takewright.ego
    if settings.poses_from == "HEADSET" and settings.head:
        return [settings.head, settings.left_hand, settings.right_hand]
    if settings.poses_from == "FILE" and (settings.poses_file or settings.camera_file):
        return []
    return ego_sources.selected_headset(context) or [None] * (settings.poses_from == "HEADSET")


class TAKEWRIGHT_OT_refine_and_solve(Job):
    """Make a take from these poses and this camera: steady it, stand it on the floor, and key a body and a camera"""

    bl_idname, bl_label = "takewright.refine_and_solve", "Refine & Solve"
    needs = "nothing"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        settings = context.scene.takewright.ego
        if headset := _headset(context):
            if not (headset[0] and all(ego_sources.is_animated(one) for one in headset if one)):
                return "Choose an animated object for the head, and for any hands"
            return super().obstacle(context)
        if settings.poses_from == "FILE" and not settings.poses_file and settings.space != "WORLD":
            return "Choose a file of poses first, or select a headset's head and hands"
        if settings.poses_from == "SELECTION" and not ego_sources.selected_poses(context):
            return "Select the joints' animated empties, their parent, or an animated armature"
        if settings.camera_from == "FILE" and not settings.camera_file:
            return "Choose the file of the camera's track first"
        if settings.camera_from == "OBJECT" and not (settings.camera and ego_sources.is_animated(settings.camera)):
            return "Choose an animated camera first"
        return super().obstacle(context)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        WORKER.start()
        scene, settings = context.scene, context.scene.takewright.ego
        refine, start, fps = _refine(settings), float(scene.frame_start), playhead.frame_rate(scene)
        if headset := _headset(context):
            name, request = headset[0].name, (yield from ego_sources.read_headset(scene, headset))
            raw, start = (yield from self.ask(request)), float(request.times[0] * fps)
            rate = archive.decode_changes(raw.parts).rate
            self.tell((yield from add_solved_take(context, f"{name} Take", raw, start, rate, refine)))
            return
        camera: str | SceneCamera = _file(settings.camera_file)
        if settings.camera_from == "OBJECT":
            sampled = yield from ego_sources.read_camera(scene, settings.camera)
            camera, start = sampled, float(sampled.times[0] * fps)
        if settings.poses_from == "FILE":
            name, raw = (
                Path(settings.poses_file or settings.camera_file or "Head").stem,
                (yield from self.ask(_read(settings, camera))),
            )
        else:
            source = yield from sources.read(scene, ego_sources.selected_poses(context))
            name, start = source.name, source.start
            times = start / fps + np.arange(len(source.points)) / source.rate
            raw = yield from self.ask(
                AdoptPoses(source.points, times, source.names, camera, settings.space, settings.camera_rate or None)
            )
        rate = archive.decode_changes(raw.parts).rate
        self.tell((yield from add_solved_take(context, name, raw, start, rate, refine)))


class TAKEWRIGHT_OT_refine_take(EditJob):
    """Refine and solve this egocentric take from its raw poses, with the present options. Contacts and locks stay"""

    bl_idname, bl_label = "takewright.refine_take", "Refine & Solve Take"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        if reason := super().obstacle(context):
            return reason
        return "" if store.current_settings(context).session().ego else "This take holds markers: run Label & Solve"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        yield from self.edit(context, take, _refine(context.scene.takewright.ego), afresh=True)


CLASSES = (TAKEWRIGHT_OT_refine_and_solve, TAKEWRIGHT_OT_refine_take)
