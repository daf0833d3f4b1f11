# mypy: disable-error-code="valid-type"
"""The ways in: a file, the selection, or the demo."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Event, FileHandler, Object, OperatorFileListElement

from takewright.errors import TakewrightError
from takewright.formats.markers.reading import READERS
from takewright.worker.client import Steps
from takewright.worker.messages import Reply
from takewright.worker.requests.ego import MakeEgoDemo
from takewright.worker.requests.markers import AdoptPoints, MakeDemo, ReadMarkers

from ..properties.choices import AUTOMATIC, UNITS, UP_AXES
from ..scene import sources
from .base import WORKER, Job
from .landing import add_take

_HANDEDNESS = [AUTOMATIC, ("RIGHT", "Right-Handed", "As in Blender"), ("LEFT", "Left-Handed", "As in Unity or Unreal")]


class Importer(Job):
    needs = "nothing"
    units: EnumProperty(name="Units", description="The unit of the points' numbers", items=UNITS)
    up: EnumProperty(name="Up", description="The axis that points up in the source", items=UP_AXES)
    handedness: EnumProperty(name="Axes", description="Whether the source is a mirror image", items=_HANDEDNESS)

    def convention(self) -> dict[str, Any]:
        chosen = {name: None if value == "AUTO" else value for name, value in (("units", self.units), ("up", self.up))}
        return chosen | {"mirrored": None if self.handedness == "AUTO" else self.handedness == "LEFT"}

    def read_selection(self, context: Context) -> Steps[tuple[sources.Source, Reply[None]]]:
        WORKER.start()
        source = yield from sources.read(context.scene, sources.selected_objects(context))
        return source, (yield from self.ask(AdoptPoints(source.points, source.rate, source.names, **self.convention())))


class OnTakeOrSelection(Importer):
    needs, for_markers = "take", True

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return Importer.obstacle(context) if sources.selected_objects(context) else super().obstacle(context)


class MarkerFiles(Importer):
    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    directory: StringProperty(subtype="DIR_PATH", options={"SKIP_SAVE", "HIDDEN"})
    files: CollectionProperty(type=OperatorFileListElement, options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in READERS), options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.filepath or self.files:  # dropped on the window
            return super().invoke(context, event)
        self.interactive = True
        WORKER.start()
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def paths(self, or_folder: bool = False) -> list[Path]:
        listed = [str(Path(self.directory, one.name)) for one in self.files if one.name]
        if not listed and not (self.filepath or (or_folder and self.directory)):
            raise TakewrightError("no file was chosen")
        return [Path(bpy.path.abspath(one)).absolute() for one in listed or [self.filepath or self.directory]]


class TAKEWRIGHT_OT_import_markers(MarkerFiles):
    """Open C3D, TRC, CSV or TSV files of markers, labelled or not, each as a take"""

    bl_idname, bl_label = "takewright.import_markers", "Import Markers"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        replies = {}
        for path in self.paths():
            replies[path] = yield from self.ask(ReadMarkers(str(path), **self.convention()))
        for path, reply in replies.items():
            add_take(context, path.stem, reply).takewright.source = str(path)


class TAKEWRIGHT_OT_use_selection(Importer):
    """Make a take from the selected markers: animated empties, a bone for each, or a mesh. They are left as they are"""

    bl_idname, bl_label = "takewright.use_selection", "Take from Selection"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        if not sources.selected_objects(context):
            return "Select six or more animated empties, an armature of markers, or an animated mesh or point cloud"
        return super().obstacle(context)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        source, reply = yield from self.read_selection(context)
        add_take(context, source.name, reply, source.start)


class TAKEWRIGHT_OT_load_demo(Job):
    """Add a made-up raw take, with gaps and ghosts, to try Label & Solve on"""

    bl_idname, bl_label = "takewright.load_demo", "Load Demo"
    needs = "nothing"
    seconds: FloatProperty(name="Seconds", description="The length of the take", default=10, min=1, max=600)
    egocentric: BoolProperty(name="Egocentric", description="Poses from a head camera", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        other = "Add made-up noisy poses from a head camera, with its path, to try Refine & Solve on"
        return other if properties.egocentric else str(cls.__doc__)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        name, request = ("Egocentric Demo", MakeEgoDemo) if self.egocentric else ("Demo", MakeDemo)
        add_take(context, name, (yield from self.ask(request(self.seconds))))


class TAKEWRIGHT_FH_markers(FileHandler):
    bl_label = "Takewright Markers"
    bl_import_operator = TAKEWRIGHT_OT_import_markers.bl_idname
    bl_file_extensions = ";".join(READERS)

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return bool(context.area and context.area.type in ("VIEW_3D", "OUTLINER"))


CLASSES = (TAKEWRIGHT_OT_import_markers, TAKEWRIGHT_OT_use_selection, TAKEWRIGHT_OT_load_demo, TAKEWRIGHT_FH_markers)
