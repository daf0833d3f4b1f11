# mypy: disable-error-code="valid-type"
"""Label & Solve, the keys that show a solve, and placing a take in time."""

from math import ceil
from typing import Any

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Object, Scene

from takewright.editing import timecode
from takewright.editing.documents import Document, Subjects
from takewright.errors import TakewrightError
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import Edit, request

from ..scene import layers, playhead, sources, store, targets
from ..scene.rigs import characters
from .base import TakeOperator
from .importing import OnTakeOrSelection
from .landing import EditOperator, add_solved_take


def get_layout_choice(scene: Scene) -> Document:
    own = scene.takewright.layouts.get(scene.takewright.layout)
    return Document(scene.takewright.layout, own.text if own else "")


def subjects_of(scene: Scene) -> Subjects:
    settings = scene.takewright
    return Subjects(
        get_layout_choice(scene),
        settings.actor_count or None,
        [actor.text for actor in settings.cast],
        trust_labels=settings.trust_labels,
        recognise=settings.recognise,
        props=tuple(prop.text for prop in settings.known_props),
    )


class TAKEWRIGHT_OT_label_and_solve(OnTakeOrSelection, EditOperator):
    """Say which marker each point is, fit a skeleton to each actor, and key it. Labels that you gave are kept"""

    bl_idname = "takewright.label_and_solve"
    bl_label = "Label & Solve"
    recalibrate: BoolProperty(
        name="Recalibrate", description="Measure the actors again, which makes new armatures", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        again = "Label and solve, and measure the actors anew. Their present armatures are left in the scene"
        return again if properties.recalibrate else str(cls.__doc__)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        if sources.find_marker_objects(context):
            source, raw = yield from self.read_selection(context)
            clock = playhead.Clock(source.start, playhead.frame_rate(context.scene) / source.rate, len(source.points))
            solve = self._request_solve(context.scene, clock)
            yield from add_solved_take(self, context, source.name, raw, source.start, solve)
        else:
            solve = self._request_solve(context.scene, playhead.Clock.of(context.scene, take))
            take = yield from self.edit(context, take, solve, afresh=True)
            self.tell_verdict(context, take)

    def _request_solve(self, scene: Scene, clock: playhead.Clock) -> Edit:
        span = clock.span(*playhead.scene_range(scene)) if scene.takewright.scene_range else slice(0, clock.count)
        find_props = scene.takewright.find_props
        return request(remote.relabelling.label_and_solve, span, subjects_of(scene), self.recalibrate, find_props)


class TAKEWRIGHT_OT_place_at_timecode(TakeOperator):
    """Start the take at its file's timecode, or else at its first frame number. Update Keys then moves its keys"""

    bl_idname = "takewright.place_at_timecode"
    bl_label = "Place at Timecode"
    for_markers = True

    def run(self, context: Context, take: Object) -> None:
        scene = context.scene
        cloud = store.session_of(take).cloud
        origin = scene.takewright.timecode_origin or timecode.hour_of(cloud.extras.timecode)
        start = timecode.start_frame(cloud, playhead.frame_rate(scene), origin)
        scene.takewright.timecode_origin = origin
        playhead.place(scene, take, start)
        playhead.go_to(scene, ceil(start))


class TAKEWRIGHT_OT_resolve(EditOperator):
    """Solve the range again from the labels as they are. An edit does this by itself for the frames that it changes"""

    bl_idname = "takewright.resolve"
    bl_label = "Re-solve"
    needs = "labels"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        span = playhead.cleanup_span(context.scene, take)
        yield from self.edit(context, take, request(remote.solve_edits.solve_range, span))


class TAKEWRIGHT_OT_update_keys(EditOperator):
    """Key the solved motion again, with the present rig, timing and key settings"""

    bl_idname = "takewright.update_keys"
    bl_label = "Update Keys"
    needs = "solve"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        characters.forget_skins()  # the artist may have painted weights
        take = yield from self.update_keys(context, take, afresh=True)
        playhead.make_room(context.scene, take)


class TAKEWRIGHT_OT_use_rig(EditOperator):
    """Make this armature the actor's character, and key it"""

    bl_idname = "takewright.use_rig"
    bl_label = "Use Rig"
    needs = "solve"
    rig: StringProperty(name="Rig", description="The armature's name", options={"SKIP_SAVE"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        rig = context.scene.objects.get(self.rig)
        if rig is None or not characters.can_be_chosen(rig):
            raise TakewrightError(f"the scene has no armature of your own called {self.rig!r}")
        # It stays chosen if keying fails, so that its bone map can be mended.
        targets.get_chosen_actor(take).rig.object = rig
        take = yield from self.update_keys(context, take, afresh=True)
        playhead.make_room(context.scene, take)


class TAKEWRIGHT_OT_add_correction_layer(TakeOperator):
    """Put the solved keys in a strip, so that what you key from now on is added to them. A character has one already"""

    bl_idname = "takewright.add_correction_layer"
    bl_label = "Add Correction Layer"
    needs = "solve"

    def run(self, context: Context, take: Object) -> None:
        link = targets.get_shown_link(context.scene, targets.get_chosen_actor(take))
        if not (link.object and link.action):
            raise TakewrightError("the actor has no keys: press Update Keys first")
        layers.leave_tweak_mode(link)
        layers.play(link, link.action, layered=True)
