"""Refine & Solve: from a head camera's poses and its path to a keyed armature and camera."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object, PropertyGroup

from takewright.arrays import Array
from takewright.editing import archive
from takewright.worker.client import Steps

from ..scene import ego_sources, playhead, sources, store
from .base import WORKER, Job
from .importing import add_solved_take


def _file(path: str) -> str:
    return str(Path(bpy.path.abspath(path)).absolute())


def _known(settings: PropertyGroup) -> dict[str, Any]:
    """The arguments of `refine`. None has it estimated."""
    w, x, y, z = settings.mount_rotation.to_quaternion()
    return {
        "scale": settings.scale or None,
        "up": None if settings.up == "AUTO" else settings.up,
        "floor": settings.floor if settings.use_floor else None,
        "time_offset": settings.time_offset if settings.use_time_offset else None,
        "camera_offset": [*settings.mount_location, x, y, z, w],
    }


class TAKEWRIGHT_OT_refine_and_solve(Job):
    """Make a take from these poses and this camera: steady it, stand it on the floor, and key a body and a camera"""

    bl_idname, bl_label = "takewright.refine_and_solve", "Refine & Solve"
    needs = "nothing"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        settings = context.scene.takewright.ego
        if settings.poses_from == "FILE" and not settings.poses_file:
            return "Choose a file of poses first"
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
        known, start, fps = _known(settings), float(scene.frame_start), playhead.frame_rate(scene)
        arguments: dict[str, Any] = {"camera": None, "camera_rate": settings.camera_rate or None}
        arrays: dict[str, Array] = {}
        if settings.camera_from == "FILE":
            arguments["camera"] = _file(settings.camera_file)
        else:
            arrays = yield from ego_sources.read_camera(scene, settings.camera)
            start = float(arrays["camera_times"][0] * fps)
        if settings.poses_from == "FILE":
            job, name = "ego.read", Path(settings.poses_file).stem
            arguments |= self._reading(settings)
        else:
            source = yield from sources.read(scene, ego_sources.selected_poses(context))
            job, name, start = "ego.adopt", source.name, source.start
            arguments |= {"names": source.names, "space": settings.space}
            arrays |= {"points": source.points, "times": start / fps + np.arange(len(source.points)) / source.rate}
        raw = yield from self.ask(job, None, arrays, **arguments)
        rate = archive.decode_changes(raw.parts).cloud.rate
        self.tell((yield from add_solved_take(context, name, raw, start, rate, "ego.refine", known)))

    @staticmethod
    def _reading(settings: PropertyGroup) -> dict[str, Any]:
        choices = {name: getattr(settings, name) for name in ("joint_set", "units")}
        return {name: None if choice == "AUTO" else choice for name, choice in choices.items()} | {
            "poses": _file(settings.poses_file),
            "calibration": _file(settings.calibration_file) if settings.calibration_file else None,
            "rate": settings.rate or None,
        }


class TAKEWRIGHT_OT_refine_take(Job):
    """Refine and solve this egocentric take from its raw poses, with the present options. Contacts and locks stay"""

    bl_idname, bl_label = "takewright.refine_take", "Refine & Solve Take"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        if reason := super().obstacle(context):
            return reason
        return "" if store.current_settings(context).session().ego else "This take holds markers: run Label & Solve"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        yield from self.edit(context, take, "ego.refine", afresh=True, **_known(context.scene.takewright.ego))


CLASSES = (TAKEWRIGHT_OT_refine_and_solve, TAKEWRIGHT_OT_refine_take)
