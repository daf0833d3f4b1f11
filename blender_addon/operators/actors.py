# mypy: disable-error-code="valid-type"
"""Calibrated actors: loaded into the scene, and saved to files."""

from bpy.props import StringProperty
from bpy.types import Context, Object

from takewright.errors import TakewrightError
from takewright.worker.client import Steps
from takewright.worker.requests.actors import OpenActor, SaveActor

from ..scene import store
from .base import TakeOperator
from .files import Opening, Saving


class TAKEWRIGHT_OT_save_actor(Saving):
    """Write the actor's skeleton and marker offsets to a file. They take its name, and are recognised in other takes"""

    bl_idname, bl_label = "takewright.save_actor", "Save Actor"
    needs, suffix, ending = "labels", ".json", "_actor"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        reply = yield from self.ask(SaveActor(self.path(), take.takewright.actor), take)
        store.keep_document(context.scene.takewright.cast, reply.answer)


class TAKEWRIGHT_OT_load_actor(Opening):
    """Open an actor file. Label & Solve then uses it for whoever wears the markers in the same places"""

    bl_idname, bl_label = "takewright.load_actor", "Load Actor"
    needs = "nothing"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        reply = yield from self.ask(OpenActor(self.path()))
        store.keep_document(context.scene.takewright.cast, reply.answer)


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


CLASSES = (TAKEWRIGHT_OT_save_actor, TAKEWRIGHT_OT_load_actor, TAKEWRIGHT_OT_forget_actor)
