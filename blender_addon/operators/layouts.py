# mypy: disable-error-code="valid-type"
"""Marker layouts: learned or loaded into the scene, and saved to files."""

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Object

from takewright.editing.documents import Document
from takewright.worker.client import Steps
from takewright.worker.messages import Reply
from takewright.worker.requests.layouts import LearnLayout, OpenLayout, SaveLayout, ShowLayout

from ..scene import sources, store
from .base import WORKER, Job
from .files import Opening, Saving
from .importing import OnTakeOrSelection
from .solving import layout_choice


def _use_layout(context: Context, reply: Reply[Document]) -> None:
    context.scene.takewright.layout = store.keep_document(context.scene.takewright.layouts, reply.answer)


def _readable(take: Object | None) -> Object | None:
    return take if store.readable_session(take) else None


class TAKEWRIGHT_OT_learn_layout(OnTakeOrSelection):
    """Learn the marker set from the selected labelled take or named markers, and use it for Label & Solve"""

    bl_idname, bl_label = "takewright.learn_layout", "Learn from Selection"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        if sources.selected_objects(context):
            source, raw = yield from self.read_selection(context)
            name, parts = source.name, raw.stored
        else:
            name, parts = take.name, store.stored(take)
        _use_layout(context, (yield from WORKER.call(LearnLayout(name), parts)))


class TAKEWRIGHT_OT_load_layout(Opening):
    """Open a layout file, and use it for Label & Solve"""

    bl_idname, bl_label = "takewright.load_layout", "Load Layout"
    needs = "nothing"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        _use_layout(context, (yield from self.ask(OpenLayout(self.path()))))


class _LayoutInUse(Job):
    needs = "nothing"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        session = store.readable_session(store.current_take(context))
        known = context.scene.takewright.layout or (session and session.labels)
        return super().obstacle(context) if known else "Choose a layout, or run Label & Solve to find one"


class TAKEWRIGHT_OT_save_layout(_LayoutInUse, Saving):
    """Write the chosen layout, or else the take's, to a file"""

    bl_idname, bl_label = "takewright.save_layout", "Save Layout"
    suffix, ending = ".json", "_layout"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        yield from self.ask(SaveLayout(self.path(), layout_choice(context.scene)), _readable(take))


class TAKEWRIGHT_OT_show_layout(_LayoutInUse):
    """Add a body at the 3D cursor that wears the chosen layout, or else the take's"""

    bl_idname, bl_label = "takewright.show_layout", "Show on a Body"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        figure = (yield from self.ask(ShowLayout(layout_choice(context.scene)), _readable(take))).answer
        mesh, scale = bpy.data.meshes.new(figure.layout.name), store.units_per_metre(context.scene)
        mesh.from_pydata((scale * figure.vertices).tolist(), [], figure.triangles.tolist(), shade_flat=False)
        body = bpy.data.objects.new(mesh.name, mesh)
        body.location, body.takewright.scale = context.scene.cursor.location, scale
        context.collection.objects.link(body)
        for row in zip(figure.layout.names, figure.markers, figure.normals, strict=True):
            marker = body.takewright.worn.add()
            marker.name, marker.place, marker.normal = row
        store.select_only(context, body)


CLASSES = (
    TAKEWRIGHT_OT_learn_layout,
    TAKEWRIGHT_OT_load_layout,
    TAKEWRIGHT_OT_save_layout,
    TAKEWRIGHT_OT_show_layout,
)
