# mypy: disable-error-code="valid-type"
"""The ways in: a file, the selection, or the demo."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Event, FileHandler, Object, OperatorFileListElement

from takewright.editing.documents import ReadOptions
from takewright.editing.session import Session
from takewright.errors import TakewrightError
from takewright.formats.markers.reading import READERS
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.messages import Reply
from takewright.worker.remote import request

from ..properties.choices import AUTOMATIC, UNITS, UP_AXES, unless_automatic
from ..scene import sources
from .base import WORKER, WorkerOperator
from .egocentric import request_refining
from .landing import add_solved_take, add_take

_SUFFIXES = (*READERS, ".json", ".npz")  # the last two for headsets
_HANDEDNESS = [AUTOMATIC, ("RIGHT", "Right-Handed", "As in Blender"), ("LEFT", "Left-Handed", "As in Unity or Unreal")]


class Importer(WorkerOperator):
    needs = "nothing"
    units: EnumProperty(name="Units", description="The unit of the points' numbers", items=UNITS)
    up: EnumProperty(name="Up", description="The axis that points up in the source", items=UP_AXES)
    handedness: EnumProperty(name="Axes", description="Whether the source is a mirror image", items=_HANDEDNESS)

    def read_options(self) -> ReadOptions:
        mirrored = None if self.handedness == "AUTO" else self.handedness == "LEFT"
        return ReadOptions(units=unless_automatic(self.units), up=unless_automatic(self.up), mirrored=mirrored)

    def read_selection(self, context: Context) -> Steps[tuple[sources.Source, Reply[Session]]]:
        WORKER.start()
        source = yield from sources.read(context.scene, sources.find_marker_objects(context))
        options = self.read_options()
        adopt = request(remote.files.adopt_points, source.points, source.rate, source.names, source.shared, **options)
        reply = yield from self.ask(adopt)
        return source, reply


class OnTakeOrSelection(Importer):
    needs = "take"
    for_markers = True

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        return (
            Importer.find_obstacle(context) if sources.find_marker_objects(context) else super().find_obstacle(context)
        )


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
    """Open files of markers, labelled or not, each as a take. A headset's recording is solved at once"""

    bl_idname = "takewright.import_markers"
    bl_label = "Import Markers"
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in _SUFFIXES), options={"HIDDEN"})
    rate: FloatProperty(name="Frame Rate", description="Of a file that states none", min=0, options={"SKIP_SAVE"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        ego = context.scene.takewright.ego
        engine = unless_automatic(ego.engine)
        replies = {}
        for path in self.paths():
            read = request(remote.opening.open_take, path, self.rate or None, engine, **self.read_options())
            replies[path] = yield from self.ask(read)
        for path, reply in replies.items():
            if reply.parts.get("ego"):
                yield from add_solved_take(
                    self, context, path.stem, reply, context.scene.frame_start, request_refining(ego)
                )
            else:
                add_take(context, path.stem, reply).takewright.source = str(path)


class TAKEWRIGHT_OT_use_selection(Importer):
    """Make a take from the selected markers: animated empties, a bone for each, or a mesh. They are left as they are"""

    bl_idname = "takewright.use_selection"
    bl_label = "Take from Selection"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        if not sources.find_marker_objects(context):
            return "Select six or more animated empties, an armature of markers, or an animated mesh or point cloud"
        return super().find_obstacle(context)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        source, reply = yield from self.read_selection(context)
        add_take(context, source.name, reply, source.start)


class TAKEWRIGHT_OT_load_demo(WorkerOperator):
    """Add a made-up raw take, with gaps and ghosts, to try Label & Solve on"""

    bl_idname = "takewright.load_demo"
    bl_label = "Load Demo"
    needs = "nothing"
    seconds: FloatProperty(name="Seconds", description="The length of the take", default=10, min=1, max=600)
    egocentric: BoolProperty(name="Head Camera", description="Poses from a head camera", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        other = "Add made-up noisy poses from a head camera, with its path, to try Refine & Solve on"
        return other if properties.egocentric else str(cls.__doc__)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        reply = yield from self.ask(request(remote.files.make_demo, self.seconds, self.egocentric))
        add_take(context, "Egocentric Demo" if self.egocentric else "Demo", reply)


class TAKEWRIGHT_FH_markers(FileHandler):
    bl_label = "Takewright Markers"
    bl_import_operator = TAKEWRIGHT_OT_import_markers.bl_idname
    bl_file_extensions = ";".join(_SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return bool(context.area and context.area.type in ("VIEW_3D", "OUTLINER"))
