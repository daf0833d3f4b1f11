# mypy: disable-error-code="valid-type"
"""Actors: their bodies, their set-up and calibration, and their files."""

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Object

from takewright.editing.documents import Document, document_of
from takewright.errors import TakewrightError
from takewright.worker.client import Steps
from takewright.worker.requests.actors import Calibrate, OpenActor, SaveActor, SolveAs
from takewright.worker.requests.keys import Rekey

from ..scene import store, targets
from ..scene.rigs import bodies, characters
from .base import TakeOperator
from .files import Opening, Saving
from .landing import EditJob


class TAKEWRIGHT_OT_add_body(EditJob):
    """Give each actor a skinned body of their own height and build, which follows later solves"""

    bl_idname, bl_label = "takewright.add_body", "Add Body"
    needs = "solve"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        solves = store.session_of(take).solves
        links = [actor.armature for actor in take.takewright.actors[: len(solves)]]
        if missing := [link for link in links if not targets.is_ours(context.scene, take, link)]:
            for link in missing:
                link.object = link.object if characters.is_in_scene(context.scene, link.object) else None
            take = yield from self.edit(context, take, Rekey())
        for actor, solved in zip(take.takewright.actors, solves, strict=False):
            if not bodies.is_worn(context, actor):
                bodies.add(actor, solved, take.takewright.scale)


class _Recalibration(EditJob):
    needs, reshapes = "labels", True

    def solve_as(self, context: Context, take: Object, actor: Document, is_known: bool) -> Steps[None]:
        """A known actor is changed for other takes as well."""
        take = yield from self.edit(context, take, SolveAs(take.takewright.actor, actor.text))
        settings, cast = take.takewright, context.scene.takewright.cast
        bodies.show_set_up(targets.chosen_actor(take), bodies.calibration_of(settings.session().solved(settings.actor)))
        if not {settings.marker, settings.other} <= {"", *settings.session().take.names}:
            settings.marker = settings.other = ""
        if is_known:
            known = cast.get(actor.name) or cast.add()
            known.name, known.text = actor.name, actor.text


class TAKEWRIGHT_OT_apply_set_up(_Recalibration):
    """Solve the actor again with the markers and bones as the tables have them. Later solves keep those changes"""

    bl_idname, bl_label = "takewright.apply_set_up", "Apply Set-Up"
    reset: BoolProperty(name="Reset", description="Take back all changes to the calibration", options={"SKIP_SAVE"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        from takewright.solving.set_up import SetUp

        actor = bodies.calibration_of(store.session_of(take).solved(take.takewright.actor))
        actor = actor.with_set_up(SetUp()) if self.reset else bodies.with_tables(actor, targets.chosen_actor(take))
        yield from self.solve_as(context, take, document_of(actor), actor.name in context.scene.takewright.cast)


class TAKEWRIGHT_OT_calibrate_actor(_Recalibration):
    """Measure the actor from all the selected takes at once, and solve the active one again. Later solves know them"""

    bl_idname, bl_label = "takewright.calibrate_actor", "Calibrate from Selected"
    name: StringProperty(name="Name", description="The actor's. Empty keeps the one they have", options={"SKIP_SAVE"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        from takewright.editing.set_up import with_marker_names

        uid, solved, tracks = take.session_uid, store.session_of(take).solved(take.takewright.actor), []
        for one in dict.fromkeys([take, *store.takes_in(context.view_layer.objects.selected)]):
            if not (session := store.session_of(one)).labels:
                raise TakewrightError(f"{one.name!r} has no labels: run Label & Solve on it first")
            own = session.solved(one.takewright.actor)
            tracks.append(with_marker_names(session, as_set_up=False).tracks(own.span).only(own.owner))
        name = self.name.strip() or solved.name or f"{take.name} Actor"
        actor = (yield from self.ask(Calibrate(tracks, name, solved.calibration))).answer
        if (take := store.find_take(uid)) is None:
            raise TakewrightError("the take was deleted meanwhile")
        yield from self.solve_as(context, take, actor, True)
        self.report({"INFO"}, f"Calibrated {name} from {len(tracks)} take{'s' * (len(tracks) > 1)}")


class TAKEWRIGHT_OT_save_actor(Saving):
    """Write the actor's skeleton, build and set-up to a file. They take its name, and are recognised in other takes"""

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


CLASSES = (
    TAKEWRIGHT_OT_add_body,
    TAKEWRIGHT_OT_apply_set_up,
    TAKEWRIGHT_OT_calibrate_actor,
    TAKEWRIGHT_OT_save_actor,
    TAKEWRIGHT_OT_load_actor,
    TAKEWRIGHT_OT_forget_actor,
)
