# mypy: disable-error-code="valid-type"
"""Operators that ask for one file, and the export of markers and of motion."""

from pathlib import Path
from typing import ClassVar

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Object

from takewright.errors import TakewrightError
from takewright.maths.euler import ORDERS
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.messages import Reply
from takewright.worker.remote import Answer, Request, request

from ..properties.choices import unless_automatic
from ..scene import store
from .base import WORKER, WorkerOperator

_ROTATION_ORDERS = [
    ("AUTO", "Safest", "Each bone gets the order that keeps it furthest from gimbal lock"),
    *((order, order, "For programs that expect this order in every bone") for order in ORDERS),
]


class Opening(WorkerOperator):
    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.interactive = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def path(self) -> Path:
        if not self.filepath:
            raise TakewrightError("no file was chosen")
        return Path(bpy.path.abspath(self.filepath)).absolute()


class Saving(Opening):
    suffix = ""
    ending = ""  # of the name that is proposed, after the take's
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        take = store.current_take(context)
        self.filepath = bpy.path.clean_name(take.name if take else "untitled") + self.ending + self.suffix
        return super().invoke(context, event)

    def check(self, context: Context) -> bool:
        """The file browser calls this, so that it warns about the file that would really be replaced."""
        typed = self.filepath
        if Path(typed).name and not typed.endswith(("/", "\\")):
            self.filepath = bpy.path.ensure_ext(typed, self.suffix)
        return self.filepath != typed

    def path(self) -> Path:
        path = Path(bpy.path.ensure_ext(str(super().path()), self.suffix))
        sources = [Path(take.takewright.source) for take in store.takes_in(bpy.data.objects)]
        if path.is_file() and any(source.is_file() and path.samefile(source) for source in sources):
            raise TakewrightError(f"cannot write {path}: a take was imported from it")
        return path

    def save(self, write: Request[Answer], take: Object | None) -> Steps[Reply[Answer]]:
        reply = yield from WORKER.call(write, take and store.stored(take))
        self.report({"INFO"}, f"Wrote {self.path()}")
        self.tell(reply)
        return reply


class TAKEWRIGHT_OT_export_c3d(Saving):
    """Write the labelled markers to a C3D file, in the units and axes that they came in"""

    bl_idname = "takewright.export_c3d"
    bl_label = "Export C3D"
    bl_options: ClassVar[set[str]] = set()
    for_markers = True
    suffix = ".c3d"
    ending = "_labelled"
    filter_glob: StringProperty(default="*.c3d", options={"HIDDEN"})
    repaired: BoolProperty(name="With Repairs", description="Include the filled and smoothed samples", default=True)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        yield from self.save(request(remote.files.export_c3d, self.path(), self.repaired), take)


class TAKEWRIGHT_OT_export_bvh(Saving):
    """Write the actor's solved motion to a BVH file, at the capture rate. Keys that you edited are not included"""

    bl_idname = "takewright.export_bvh"
    bl_label = "Export BVH"
    bl_options: ClassVar[set[str]] = set()
    needs = "solve"
    suffix = ".bvh"
    filter_glob: StringProperty(default="*.bvh", options={"HIDDEN"})
    rotation_order: EnumProperty(name="Rotation Order", description="Of the bones' angles", items=_ROTATION_ORDERS)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        order = unless_automatic(self.rotation_order)
        yield from self.save(request(remote.files.export_bvh, self.path(), take.takewright.actor, order), take)
