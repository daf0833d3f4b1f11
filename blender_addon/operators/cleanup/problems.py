# mypy: disable-error-code="valid-type"
"""Going through the problem list and the verdict."""

from typing import Any

import numpy as np
from bpy.props import IntProperty
from bpy.types import Context, Object

from takewright.editing.reviewing import find_position
from takewright.errors import TakewrightError
from takewright.findings import Finding
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import request

from ...scene import framing, picks, playhead, problem_list, store
from ..base import TakeOperator
from ..landing import EditOperator
from .picking import leave_problem

# Each fix's button, and its tooltip.
FIXES = {
    "SWAP": ("Swap Back", "Exchange the two labels"),
    "CLAIM": ("Label", "Give these markers the unlabelled points that fit them, and fill what remains"),
    "FILL": ("Fill", "Fill these gaps by the best method for each"),
    "FORCE": ("Fill Anyway", "Fill these gaps by the best method for each, however unsure it is"),
    "REPLACE": ("Replace", "Move these samples back, or put unlabelled points that fit or a fill in their place"),
    "SMOOTH": ("Smooth", "Smooth these markers"),
    "CONFIRM": ("Confirm", "Keep these labels as they are"),
    "LOCK": ("Lock Foot", "Hold this foot still and out of the floor"),
    "TRIM": ("Trim", "Cut the motion out of the take's keys and exports"),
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
    """Mend the active problem, or all those of its group, in their own frames"""

    bl_idname = "takewright.fix_problem"
    bl_label = "Fix"

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        problem = _get_active(context)
        return f"{FIXES[problem.fix][1]}, in the problem's frames" if problem and problem.fix else str(cls.__doc__)

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        problem = _get_active(context)
        no_fix = "This problem has no single fix: mend it by hand, or ignore it"
        return super().find_obstacle(context) or ("" if problem and problem.fix else no_fix)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        problem = _get_active(context)
        assert problem is not None
        yield from self.edit(context, take, request(remote.fixes.fix_problem, problem))


class TAKEWRIGHT_OT_open_problem(TakeOperator):
    """List each problem of the group, or close the group again"""

    bl_idname = "takewright.open_problem"
    bl_label = "Open Group"
    needs = "solve"
    index: IntProperty(
        name="Row", description="Counted from 0, or -1 for the active row", default=-1, min=-1, options={"SKIP_SAVE"}
    )

    def run(self, context: Context, take: Object) -> None:
        settings = take.takewright
        index = settings.problem_index if self.index < 0 else self.index
        if index not in range(len(settings.problems)):
            raise TakewrightError("go to a problem first")
        group = next(row for row in reversed(settings.problems[: index + 1]) if not row.is_part)
        if not group.count:
            raise TakewrightError("this row is a single problem")
        group.is_open = not group.is_open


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
            position = find_position(session, finding.marker, finding.start) if is_marker else np.full(3, np.nan)
            framing.frame_problem(take, session, finding.start, position)
