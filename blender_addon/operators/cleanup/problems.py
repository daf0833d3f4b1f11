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
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import request

from ...scene import picks, playhead, problem_list, store
from ..base import TakeOperator
from ..landing import EditOperator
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
    def find_obstacle(cls, context: Context) -> str:
        if reason := super().find_obstacle(context):
            return reason
        return "" if store.current_settings(context).problems else "No problems were found"

    def run(self, context: Context, take: Object) -> None:
        settings = take.takewright
        place = settings.problem_index if settings.problem_index >= 0 else settings.next_index
        wanted = place - 1 if self.is_backwards else settings.next_index
        settings.problem_index = wanted % len(settings.problems)


class TAKEWRIGHT_OT_next_problem(_ProblemStep):
    """Jump to the frame and the markers of the next problem, worst first"""

    bl_idname = "takewright.next_problem"
    bl_label = "Next"


class TAKEWRIGHT_OT_previous_problem(_ProblemStep):
    """Jump to the frame and the markers of the problem before"""

    bl_idname = "takewright.previous_problem"
    bl_label = "Previous"
    is_backwards = True


class _OnProblem(TakeOperator):
    needs = "solve"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        return super().find_obstacle(context) or ("" if _get_active(context) else "Go to a problem first")


def _get_active(context: Context) -> Finding | None:
    take = store.current_take(context)
    return take and problem_list.get_current(take.takewright)


class TAKEWRIGHT_OT_fix_problem(_OnProblem, EditOperator):
    """Mend the active problem, in its own frames"""

    bl_idname = "takewright.fix_problem"
    bl_label = "Fix"

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        problem = _get_active(context)
        return f"{FIXES[problem.fix][1]}, in the problem's frames" if problem and problem.fix else str(cls.__doc__)

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        problem = _get_active(context)
        return super().find_obstacle(context) or ("" if problem and problem.fix else "This problem has no single fix")

    def steps(self, context: Context, take: Object) -> Steps[None]:
        problem = _get_active(context)
        assert problem is not None
        if problem.fix == "LOCK":
            session = store.session_of(take)
            owner, sole = split_name(problem.marker)
            side = "Left" if sole.startswith("Left") else "Right"
            span = widened(problem.span, frames_in(_AROUND_FEET, session.rate), session.span)
            yield from self.edit(context, take, request(remote.locks.lock_feet, owner, [side], span, exact=True))
            return
        take = yield from self.edit_markers(context, take, request(remote.fixes.apply_fix, problem))
        settings = take.takewright
        remaining = problem_list.get_current(settings)
        if problem.fix == "FILL" and remaining and remaining.fix == "FILL":
            settings.problems[settings.problem_index].fix = "FORCE"


class TAKEWRIGHT_OT_ignore_problem(_OnProblem):
    """Take the active problem off the list, or put an ignored one back. The take stays as it is"""

    bl_idname = "takewright.ignore_problem"
    bl_label = "Ignore"

    def run(self, context: Context, take: Object) -> None:
        problem = _get_active(context)
        assert problem is not None
        problem_list.toggle_ignored(take.takewright, problem)
        problem_list.refresh(take.takewright, store.session_of(take))


class TAKEWRIGHT_OT_show_finding(TakeOperator):
    """Go to the first of these frames, and pick the marker"""

    bl_idname = "takewright.show_finding"
    bl_label = "Go There"
    needs = "solve"
    index: IntProperty(name="Finding", description="Which of the verdict's findings, counted from 0", min=0)

    def run(self, context: Context, take: Object) -> None:
        session = store.session_of(take)
        findings = session.verdict.findings if session.verdict else ()
        if self.index >= len(findings):
            raise TakewrightError(f"the verdict has {len(findings)} findings")
        finding = findings[self.index]
        is_marker = session.labels and finding.marker in session.take.names
        picks.pick(take.takewright, [finding.marker] if is_marker else [])
        leave_problem(take, -1)
        if finding.start is not None:
            playhead.go_to(context.scene, playhead.Clock.of(context.scene, take).frame(finding.start))
