# mypy: disable-error-code="valid-type"
"""Operators that ask for one file, and the export of markers."""

from pathlib import Path
from typing import ClassVar

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Object

from takewright.errors import TakewrightError
from takewright.worker.client import Steps
from takewright.worker.requests.markers import ExportC3d

from ..scene import store
from .base import Job


class Opening(Job):
    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.interactive = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def path(self) -> str:
        if not self.filepath:
            raise TakewrightError("no file was chosen")
        return str(Path(bpy.path.abspath(self.filepath)).absolute())


class Saving(Opening):
    suffix, ending = "", ""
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

    def path(self) -> str:
        path = Path(bpy.path.ensure_ext(super().path(), self.suffix))
        sources = [Path(take.takewright.source) for take in store.takes_in(bpy.data.objects)]
        if path.is_file() and any(source.is_file() and path.samefile(source) for source in sources):
            raise TakewrightError(f"cannot write {path}: a take was imported from it")
        return str(path)


class TAKEWRIGHT_OT_export_c3d(Saving):
    """Write the labelled markers to a C3D file, in the units and axes that they came in"""

    bl_idname, bl_label = "takewright.export_c3d", "Export C3D"
    bl_options: ClassVar[set[str]] = set()
    for_markers, suffix, ending = True, ".c3d", "_labelled"
    filter_glob: StringProperty(default="*.c3d", options={"HIDDEN"})
    repaired: BoolProperty(name="With Repairs", description="Include the filled and smoothed samples", default=True)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        yield from self.ask(ExportC3d(self.path(), self.repaired), take)


CLASSES = (TAKEWRIGHT_OT_export_c3d,)
