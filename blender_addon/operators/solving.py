# mypy: disable-error-code="valid-type"
"""Label & Solve, and placing a take in time."""

from math import ceil
from typing import Any

from bpy.props import BoolProperty
from bpy.types import Context, Object, Scene

from takewright.editing import timecode
from takewright.editing.documents import Document
from takewright.worker.client import Steps
from takewright.worker.requests.solving import LabelAndSolve, SolveAgain, Subjects

from ..scene import playhead, sources, store
from .base import TakeOperator, sentence
from .importing import OnTakeOrSelection
from .landing import EditJob, add_solved_take


def layout_choice(scene: Scene) -> Document:
    own = scene.takewright.layouts.get(scene.takewright.layout)
    return Document(scene.takewright.layout, own.text if own else "")


def subjects_of(scene: Scene) -> Subjects:
    settings = scene.takewright
    return Subjects(
        layout_choice(scene),
        settings.actor_count or None,
        [actor.text for actor in settings.cast],
        trust_labels=settings.trust_labels,
        recognise=settings.recognise,
        props=tuple(prop.text for prop in settings.known_props),
    )


class TAKEWRIGHT_OT_label_and_solve(OnTakeOrSelection, EditJob):
    """Say which marker each point is, fit a skeleton to each actor, and key it. Labels that you gave are kept"""

    bl_idname, bl_label = "takewright.label_and_solve", "Label & Solve"
    recalibrate: BoolProperty(
        name="Recalibrate", description="Measure the actors again, which makes new armatures", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        again = "Label and solve, and measure the actors anew. Their present armatures are left in the scene"
        return again if properties.recalibrate else str(cls.__doc__)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        if sources.selected_objects(context):
            yield from self._from_selection(context)
            take = store.current_take(context)
        else:
            request = self._request(context.scene, playhead.Clock.of(context.scene, take))
            take = yield from self.edit(context, take, request, afresh=True)
        self._tell_verdict(context, take)

    def _tell_verdict(self, context: Context, take: Object) -> None:
        review = store.session_of(take).review
        if review and review.verdict and (reasons := review.verdict.reasons):
            first = playhead.describe_finding(playhead.Clock.of(context.scene, take), reasons[0])
            more = f", and {len(reasons) - 1} more under Verdict" * (len(reasons) > 1)
            self.report({"WARNING"}, f"Verdict: {review.verdict.grade}. {sentence(first)}{more}")

    def _from_selection(self, context: Context) -> Steps[None]:
        source, raw = yield from self.read_selection(context)
        clock = playhead.Clock(source.start, playhead.frame_rate(context.scene) / source.rate, len(source.points))
        request = self._request(context.scene, clock)
        self.tell((yield from add_solved_take(context, source.name, raw, source.start, source.rate, request)))

    def _request(self, scene: Scene, clock: playhead.Clock) -> LabelAndSolve:
        span = clock.span(*playhead.scene_range(scene)) if scene.takewright.scene_range else slice(0, clock.count)
        return LabelAndSolve(span, subjects_of(scene), self.recalibrate, scene.takewright.find_props)


class TAKEWRIGHT_OT_place_at_timecode(TakeOperator):
    """Start the take at its file's timecode, or else at its first frame number. Update Keys then moves its keys"""

    bl_idname, bl_label = "takewright.place_at_timecode", "Place at Timecode"
    for_markers = True

    def run(self, context: Context, take: Object) -> None:
        scene, cloud = context.scene, store.session_of(take).cloud
        origin = scene.takewright.timecode_origin or timecode.hour_of(cloud.extras.timecode)
        start = timecode.start_frame(cloud, playhead.frame_rate(scene), origin)
        scene.takewright.timecode_origin = origin
        playhead.place(scene, take, start)
        playhead.go_to(scene, ceil(start))


class TAKEWRIGHT_OT_resolve(EditJob):
    """Solve the range again from the labels as they are. An edit does this by itself for the frames that it changes"""

    bl_idname, bl_label = "takewright.resolve", "Re-solve"
    needs = "labels"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        yield from self.edit(context, take, SolveAgain(playhead.cleanup_span(context.scene, take)))


CLASSES = (TAKEWRIGHT_OT_label_and_solve, TAKEWRIGHT_OT_place_at_timecode, TAKEWRIGHT_OT_resolve)
