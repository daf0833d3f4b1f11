# mypy: disable-error-code="valid-type"
"""Layouts and actors: learned or loaded into the scene, and saved to files."""

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Object

from takewright.errors import TakewrightError
from takewright.worker.client import Reply, Steps

from ..scene import sources, store
from .base import WORKER, Job, TakeOperator
from .files import Opening, Saving
from .importing import OnTakeOrSelection
from .solving import layout_choice


def _keep(documents: bpy.types.bpy_prop_collection, answer: dict[str, str]) -> str:
    """Another document of the same name is never replaced: the new one gets a number."""
    name, number = answer["name"], 0
    while name in documents and documents[name].text != answer["text"]:
        number += 1
        name = f"{answer['name']}.{number:03}"
    document = documents.get(name) or documents.add()
    document.name, document.text = name, answer["text"]
    return name


def _use_layout(context: Context, reply: Reply) -> None:
    context.scene.takewright.layout = _keep(context.scene.takewright.layouts, reply.answer)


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
        _use_layout(context, (yield from WORKER.call("library.learn", {"name": name}, parts)))


class TAKEWRIGHT_OT_load_layout(Opening):
    """Open a layout file, and use it for Label & Solve"""

    bl_idname, bl_label = "takewright.load_layout", "Load Layout"
    needs = "nothing"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        _use_layout(context, (yield from self.ask("library.open_layout", path=self.path())))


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
        yield from self.ask(
            "library.save_layout", _readable(take), path=self.path(), layout=layout_choice(context.scene)
        )


class TAKEWRIGHT_OT_show_layout(_LayoutInUse):
    """Add a body at the 3D cursor that wears the chosen layout, or else the take's"""

    bl_idname, bl_label = "takewright.show_layout", "Show on a Body"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        reply = yield from self.ask("library.show_layout", _readable(take), layout=layout_choice(context.scene))
        mesh, scale = bpy.data.meshes.new(reply.answer["name"]), 1 / context.scene.unit_settings.scale_length
        mesh.from_pydata(
            (scale * reply.arrays["vertices"]).tolist(), [], reply.arrays["triangles"].tolist(), shade_flat=False
        )
        body = bpy.data.objects.new(mesh.name, mesh)
        body.location, body.takewright.scale = context.scene.cursor.location, scale
        context.collection.objects.link(body)
        for row in zip(reply.answer["markers"], reply.arrays["markers"], reply.arrays["normals"], strict=True):
            marker = body.takewright.worn.add()
            marker.name, marker.place, marker.normal = row
        store.select_only(context, body)


class TAKEWRIGHT_OT_save_actor(Saving):
    """Write the actor's skeleton and marker places to a file. They take its name, and are recognised in other takes"""

    bl_idname, bl_label = "takewright.save_actor", "Save Actor"
    needs, suffix, ending = "labels", ".json", "_actor"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        reply = yield from self.ask("library.save_actor", take, path=self.path(), actor=take.takewright.actor)
        _keep(context.scene.takewright.cast, reply.answer)


class TAKEWRIGHT_OT_load_actor(Opening):
    """Open an actor file. Label & Solve then uses it for whoever wears the markers in the same places"""

    bl_idname, bl_label = "takewright.load_actor", "Load Actor"
    needs = "nothing"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        reply = yield from self.ask("library.open_actor", path=self.path())
        _keep(context.scene.takewright.cast, reply.answer)


class TAKEWRIGHT_OT_forget_actor(TakeOperator):
    """Stop looking for this actor in takes. Their file is left as it is"""

    bl_idname, bl_label = "takewright.forget_actor", "Forget Actor"
    needs = "nothing"
    actor: StringProperty(name="Actor", description="The name of a loaded actor")

    def run(self, context: Context, take: Object) -> None:
        cast = context.scene.takewright.cast
        if self.actor not in cast:
            raise TakewrightError(f"no actor named {self.actor!r} is loaded")
        cast.remove(cast.find(self.actor))


CLASSES = (
    TAKEWRIGHT_OT_learn_layout,
    TAKEWRIGHT_OT_load_layout,
    TAKEWRIGHT_OT_save_layout,
    TAKEWRIGHT_OT_show_layout,
    TAKEWRIGHT_OT_save_actor,
    TAKEWRIGHT_OT_load_actor,
    TAKEWRIGHT_OT_forget_actor,
)
