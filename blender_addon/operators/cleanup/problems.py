# mypy: disable-error-code="valid-type"
"""Going through the problem list and the verdict."""

from typing import Any

from bpy.props import IntProperty
from bpy.types import Context, Object

from takewright.errors import TakewrightError
from takewright.findings import Finding
from takewright.maths.series import frames_in
from takewright.names import split_name
from takewright.spans import widened
from takewright.worker.client import Steps
from takewright.worker.requests.base import Edit
from takewright.worker.requests.contacts import LockFeet
from takewright.worker.requests.repairs import FixProblem

from ...scene import picks, playhead, problem_list, store
from ..base import TakeOperator
from ..landing import EditJob
from .picking import leave_problem

_AROUND_FEET = 1.0  # seconds; a lock needs the whole contact, not only the frames in which it shows a fault
# Each fix's button, and its tooltip.
FIXES = {
    "SWAP": ("Swap Back", "Exchange the two labels"),
    "CLAIM": ("Label", "Give these markers the unlabelled points that fit them, and fill what remains"),
    "FILL": ("Fill", "Fill these gaps by the best method for each"),
    "FORCE": ("Fill Anyway", "Fill these gaps by the best method for each, however unsure it is"),
    "REPLACE": ("Replace", "Move these samples back, or put unlabelled points that fit or a fill in their place"),
    "SMOOTH": ("Smooth", "Smooth these markers"),
    "CONFIRM": ("Confirm", "Pin these labels as they are"),
    "LOCK": ("Lock Foot", "Hold this foot still and out of the floor"),
}


class _ProblemStep(TakeOperator):
    needs = "solve"
    is_backwards = False

    @classmethod
    def obstacle(cls, context: Context) -> str:
        if reason := super().obstacle(context):
            return reason
        return "" if store.current_settings(context).problems else "No problems were found"

    def run(self, context: Context, take: Object) -> None:
        settings = take.takewright
        before = (settings.problem_index if settings.problem_index >= 0 else settings.next_index) - 1
        settings.problem_index = (before if self.is_backwards else settings.next_index) % len(settings.problems)


class TAKEWRIGHT_OT_next_problem(_ProblemStep):
    """Jump to the frame and the markers of the next problem, worst first"""

    bl_idname, bl_label = "takewright.next_problem", "Next"


class TAKEWRIGHT_OT_previous_problem(_ProblemStep):
    """Jump to the frame and the markers of the problem before"""

    bl_idname, bl_label = "takewright.previous_problem", "Previous"
    is_backwards = True


class _OnProblem(TakeOperator):
    needs = "solve"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return super().obstacle(context) or ("" if _active(context) else "Go to a problem first")


def _active(context: Context) -> Finding | None:
    take = store.current_take(context)
    return take and problem_list.current(take.takewright)


class TAKEWRIGHT_OT_fix_problem(_OnProblem, EditJob):
    """Mend the active problem, in its own frames"""

    bl_idname, bl_label = "takewright.fix_problem", "Fix"

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        problem = _active(context)
        return f"{FIXES[problem.fix][1]}, in the problem's frames" if problem and problem.fix else str(cls.__doc__)

    @classmethod
    def obstacle(cls, context: Context) -> str:
        problem = _active(context)
        return super().obstacle(context) or ("" if problem and problem.fix else "This problem has no single fix")

    def steps(self, context: Context, take: Object) -> Steps[None]:
        problem, session = _active(context), store.session_of(take)
        assert problem is not None
        request: Edit = FixProblem(problem)
        if problem.fix == "LOCK":
            owner, sole = split_name(problem.markers[0])
            span = widened(problem.span, frames_in(_AROUND_FEET, session.rate), session.span)
            request = LockFeet(owner, span, ["Left" if sole.startswith("Left") else "Right"], True)
        settings = (yield from self.edit(context, take, request)).takewright
        if problem.fix == "FILL" and (left := problem_list.current(settings)) and left.fix == "FILL":
            settings.problems[settings.problem_index].fix = "FORCE"


class TAKEWRIGHT_OT_ignore_problem(_OnProblem):
    """Take the active problem off the list, or put an ignored one back. The take stays as it is"""

    bl_idname, bl_label = "takewright.ignore_problem", "Ignore"

    def run(self, context: Context, take: Object) -> None:
        problem = _active(context)
        assert problem is not None
        problem_list.toggle_ignored(take.takewright, problem)
        problem_list.refresh(take.takewright, store.session_of(take))


class TAKEWRIGHT_OT_show_finding(TakeOperator):
    """Go to the first of these frames, and pick the marker"""

    bl_idname, bl_label = "takewright.show_finding", "Go There"
    needs = "labels"
    index: IntProperty(name="Finding", description="Which of the verdict's findings, counted from 0", min=0)

    def run(self, context: Context, take: Object) -> None:
        session = store.session_of(take)
        findings = session.review.verdict.findings if session.review and session.review.verdict else ()
        if self.index >= len(findings):
            raise TakewrightError(f"the verdict has {len(findings)} findings")
        finding = findings[self.index]
        picks.pick(take.takewright, [finding.marker] if finding.marker in session.take.names else [])
        leave_problem(take, -1)
        if finding.start is not None:
            playhead.go_to(context.scene, playhead.Clock.of(context.scene, take).frame(finding.start))


CLASSES = (
    TAKEWRIGHT_OT_show_finding,
    TAKEWRIGHT_OT_next_problem,
    TAKEWRIGHT_OT_previous_problem,
    TAKEWRIGHT_OT_fix_problem,
    TAKEWRIGHT_OT_ignore_problem,
)
