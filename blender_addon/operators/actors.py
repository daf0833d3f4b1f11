# mypy: disable-error-code="valid-type"
"""Actors: their bodies, their set-up and calibration, and their files."""

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Object

from takewright.editing.documents import Document, document_of
from takewright.errors import TakewrightError
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import request

from ..scene import store, targets
from ..scene.rigs import bodies, characters
from .base import TakeOperator
from .files import Opening, Saving
from .landing import EditOperator


class TAKEWRIGHT_OT_add_body(EditOperator):
    """Give each actor a skinned body of their own height and build, which follows later solves"""

    bl_idname = "takewright.add_body"
    bl_label = "Add Body"
    needs = "solve"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        solves = store.session_of(take).solves
        links = [actor.armature for actor in take.takewright.actors[: len(solves)]]
        missing = [link for link in links if not targets.is_ours(context.scene, take, link)]
        for link in missing:
            if not characters.is_in_scene(context.scene, link.object):
                link.object = None
        if missing:
            take = yield from self.update_keys(context, take)
        for actor, solved in zip(take.takewright.actors, solves, strict=False):
            if not bodies.is_worn(context, actor):
                bodies.add(actor, solved, take.takewright.scale)


class _Recalibration(EditOperator):
    needs = "labels"
    reshapes = True

    def solve_as(self, context: Context, take: Object, actor: Document, is_known: bool) -> Steps[None]:
        """A known actor is changed for other takes as well."""
        solve = request(remote.solve_edits.solve_as, take.takewright.actor, actor)
        take = yield from self.edit(context, take, solve)
        settings = take.takewright
        calibration = bodies.calibration_of(settings.session().solved(settings.actor))
        bodies.show_set_up(targets.get_chosen_actor(take), calibration)
        if not {settings.marker, settings.other} <= {"", *settings.session().take.names}:
            settings.marker = settings.other = ""
        if is_known:
            cast = context.scene.takewright.cast
            known = cast.get(actor.name) or cast.add()
            known.name = actor.name
            known.text = actor.text


class TAKEWRIGHT_OT_apply_set_up(_Recalibration):
    """Solve the actor again with the markers and bones as the tables have them. Later solves keep those changes"""

    bl_idname = "takewright.apply_set_up"
    bl_label = "Apply Set-Up"
    reset: BoolProperty(name="Reset", description="Take back all changes to the calibration", options={"SKIP_SAVE"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        from takewright.solving.set_up import SetUp

        actor = bodies.calibration_of(store.session_of(take).solved(take.takewright.actor))
        actor = actor.with_set_up(SetUp()) if self.reset else bodies.with_tables(actor, targets.get_chosen_actor(take))
        yield from self.solve_as(context, take, document_of(actor), actor.name in context.scene.takewright.cast)


class TAKEWRIGHT_OT_calibrate_actor(_Recalibration):
    """Measure the actor from all the selected takes at once, and solve the active one again. Later solves know them"""

    bl_idname = "takewright.calibrate_actor"
    bl_label = "Calibrate from Selected"
    name: StringProperty(name="Name", description="The actor's. Empty keeps the one they have", options={"SKIP_SAVE"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        from takewright.editing.set_up import with_marker_names

        uid = take.session_uid
        solved = store.session_of(take).solved(take.takewright.actor)
        tracks = []
        for one in dict.fromkeys([take, *store.takes_in(context.view_layer.objects.selected)]):
            session = store.session_of(one)
            if not session.labels:
                raise TakewrightError(f"{one.name!r} has no labels: run Label & Solve on it first")
            own = session.solved(one.takewright.actor)
            tracks.append(with_marker_names(session, as_set_up=False).tracks(own.span).only(own.owner))
        name = self.name.strip() or solved.name or f"{take.name} Actor"
        reply = yield from self.ask(request(remote.solve_edits.calibrate_actor, tracks, name, solved.calibration))
        take = store.find_take(uid)
        if take is None:
            raise TakewrightError("the take was deleted meanwhile")
        yield from self.solve_as(context, take, reply.answer, is_known=True)
        self.report({"INFO"}, f"Calibrated {name} from {len(tracks)} {'takes' if len(tracks) > 1 else 'take'}")


class TAKEWRIGHT_OT_save_actor(Saving):
    """Write the actor's skeleton, build and set-up to a file. They take its name, and are recognised in other takes"""

    bl_idname = "takewright.save_actor"
    bl_label = "Save Actor"
    needs = "labels"
    suffix = ".json"
    ending = "_actor"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        reply = yield from self.save(request(remote.files.save_actor, self.path(), take.takewright.actor), take)
        store.keep_document(context.scene.takewright.cast, reply.answer)


class TAKEWRIGHT_OT_load_actor(Opening):
    """Open an actor file. Label & Solve then uses it for whoever wears the markers in the same places"""

    bl_idname = "takewright.load_actor"
    bl_label = "Load Actor"
    needs = "nothing"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        reply = yield from self.ask(request(remote.files.open_actor, self.path()))
        store.keep_document(context.scene.takewright.cast, reply.answer)


class TAKEWRIGHT_OT_forget_actor(TakeOperator):
    """Stop looking for this actor in takes. Their file is left as it is"""

    bl_idname = "takewright.forget_actor"
    bl_label = "Forget Actor"
    needs = "nothing"
    actor: StringProperty(name="Actor", description="The name of a loaded actor")

    def run(self, context: Context, take: Object) -> None:
        cast = context.scene.takewright.cast
        if self.actor not in cast:
            raise TakewrightError(f"no actor named {self.actor!r} is loaded")
        cast.remove(cast.find(self.actor))
