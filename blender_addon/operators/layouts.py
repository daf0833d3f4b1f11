# mypy: disable-error-code="valid-type"
"""Marker layouts: learned or loaded into the scene, and saved to files."""

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Object

from takewright.editing.documents import Document
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.messages import Reply
from takewright.worker.remote import request

from ..scene import sources, store
from .base import WORKER, WorkerOperator
from .files import Opening, Saving
from .importing import OnTakeOrSelection
from .solving import get_layout_choice


def _use_layout(context: Context, reply: Reply[Document]) -> None:
    context.scene.takewright.layout = store.keep_document(context.scene.takewright.layouts, reply.answer)


def _unless_damaged(take: Object | None) -> Object | None:
    return take if store.readable_session(take) else None


class TAKEWRIGHT_OT_learn_layout(OnTakeOrSelection):
    """Learn the marker set from the selected labelled take or named markers, and use it for Label & Solve"""

    bl_idname = "takewright.learn_layout"
    bl_label = "Learn from Selection"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        if sources.find_marker_objects(context):
            source, raw = yield from self.read_selection(context)
            reply = yield from WORKER.call(request(remote.relabelling.learn_take_layout, source.name), raw.stored)
        else:
            reply = yield from WORKER.call(request(remote.relabelling.learn_take_layout, take.name), store.stored(take))
        _use_layout(context, reply)


class TAKEWRIGHT_OT_load_layout(Opening):
    """Open a layout file, and use it for Label & Solve"""

    bl_idname = "takewright.load_layout"
    bl_label = "Load Layout"
    needs = "nothing"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        reply = yield from self.ask(request(remote.files.open_layout, self.path()))
        _use_layout(context, reply)


class _LayoutInUse(WorkerOperator):
    needs = "nothing"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        session = store.readable_session(store.current_take(context))
        known = context.scene.takewright.layout or (session and session.labels)
        return super().find_obstacle(context) if known else "Choose a layout, or run Label & Solve to find one"


class TAKEWRIGHT_OT_save_layout(_LayoutInUse, Saving):
    """Write the chosen layout, or else the take's, to a file"""

    bl_idname = "takewright.save_layout"
    bl_label = "Save Layout"
    suffix = ".json"
    ending = "_layout"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        write = request(remote.files.save_layout, self.path(), get_layout_choice(context.scene))
        yield from self.save(write, _unless_damaged(take))


class TAKEWRIGHT_OT_show_layout(_LayoutInUse):
    """Add a body at the 3D cursor that wears the chosen layout, or else the take's"""

    bl_idname = "takewright.show_layout"
    bl_label = "Show on a Body"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        reply = yield from self.ask(
            request(remote.files.show_layout, get_layout_choice(context.scene)), _unless_damaged(take)
        )
        figure = reply.answer
        scale = store.units_per_metre(context.scene)
        mesh = bpy.data.meshes.new(figure.layout.name)
        mesh.from_pydata((scale * figure.vertices).tolist(), [], figure.triangles.tolist(), shade_flat=False)
        body = bpy.data.objects.new(mesh.name, mesh)
        body.location = context.scene.cursor.location
        body.takewright.scale = scale
        context.collection.objects.link(body)
        for row in zip(figure.layout.names, figure.markers, figure.normals, strict=True):
            marker = body.takewright.worn.add()
            marker.name, marker.place, marker.normal = row
        store.select_only(context, body)
