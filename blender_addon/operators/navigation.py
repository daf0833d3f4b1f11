# mypy: disable-error-code="valid-type"
"""Moving through the problems and the samples, and setting the range."""

from typing import ClassVar

from bpy.props import BoolProperty, IntProperty
from bpy.types import Context, Object

from ..scene import playhead, store
from .base import TakeOperator


class _ProblemStep(TakeOperator):
    needs = "solve"
    direction = 1

    @classmethod
    def obstacle(cls, context: Context) -> str:
        if reason := super().obstacle(context):
            return reason
        return "" if store.current_settings(context).problems else "No problems were found"

    def run(self, context: Context, take: Object) -> None:
        settings = take.takewright
        index = settings.problem_index + self.direction if settings.problem_index >= 0 else 0
        settings.problem_index = index % len(settings.problems)


class TAKEWRIGHT_OT_next_problem(_ProblemStep):
    """Jump to the frame and the marker of the next problem, worst first"""

    bl_idname, bl_label = "takewright.next_problem", "Next"


class TAKEWRIGHT_OT_previous_problem(_ProblemStep):
    """Jump to the frame and the marker of the problem before"""

    bl_idname, bl_label = "takewright.previous_problem", "Previous"
    direction = -1


class TAKEWRIGHT_OT_step_samples(TakeOperator):
    """Move the playhead by one captured sample, which may be a fraction of a frame"""

    bl_idname, bl_label = "takewright.step_samples", "Step by Samples"
    bl_options: ClassVar[set[str]] = set()
    count: IntProperty(name="Samples", description="How many to move by; below 0 moves back", default=1)

    def run(self, context: Context, take: Object) -> None:
        clock = playhead.Clock.of(context.scene, take)
        sample = clock.sample(context.scene.frame_current_final) + self.count
        playhead.go_to(context.scene, clock.frame(min(max(sample, 0), clock.count - 1)))


class TAKEWRIGHT_OT_set_range(TakeOperator):
    """Put this end of the range at the playhead"""

    bl_idname, bl_label = "takewright.set_range", "Set Range"
    end: BoolProperty(name="End", description="Set the range's last frame, not its first", options={"SKIP_SAVE"})

    def run(self, context: Context, take: Object) -> None:
        settings, frame = take.takewright, context.scene.frame_current_final
        ends = (min(settings.range_start, frame), frame) if self.end else (frame, max(settings.range_end, frame))
        settings.use_range, (settings.range_start, settings.range_end) = True, ends


CLASSES = (
    TAKEWRIGHT_OT_next_problem,
    TAKEWRIGHT_OT_previous_problem,
    TAKEWRIGHT_OT_step_samples,
    TAKEWRIGHT_OT_set_range,
)
