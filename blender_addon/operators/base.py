"""What the operators share: the reason for being greyed out, and running in the worker while Blender goes on."""

import sys
import time
from typing import Any, ClassVar

import bpy
from bpy.types import Context, Event, Object, Operator

from takewright.errors import TakewrightError
from takewright.worker.client import Client, Steps
from takewright.worker.messages import NO_MEMORY, Reply, WorkerFault
from takewright.worker.requests.base import Answer, Request

from .. import preferences
from ..scene import store
from ..scene.keyframes import WRITING
from ..scene.sources import READING

WORKER = Client(preferences.device)
_TICK, _SLICE, _NAP = 0.02, 0.05, 0.003  # seconds: between looks at the worker, of work in one go, of a script's wait
_FAULT_TEXT = "Takewright Fault"
_OWN_STAGES = (READING, WRITING)  # which Blender works through itself, a slice at a time


class Status:
    """The job that is under way. There is one worker, so there is at most one."""

    job: ClassVar["Job | None"] = None
    stage, done = "", 0.0


class TakeOperator(Operator):
    bl_options: ClassVar[set[str]] = {"UNDO"}
    needs = "take"  # or "nothing", "labels" or "solve"
    for_markers = False  # and not for an egocentric take

    @classmethod
    def poll(cls, context: Context) -> bool:
        if reason := cls.obstacle(context):
            cls.poll_message_set(reason)
        return not reason

    @classmethod
    def obstacle(cls, context: Context) -> str:
        if context.mode.startswith("EDIT") and "UNDO" in cls.bl_options:  # whose undo holds the edited object alone
            return "Leave Edit Mode first"
        if cls.needs == "nothing":
            return ""
        if (take := store.current_take(context)) is None:
            return "Select a take, or import one first"
        try:
            session = store.session_of(take)
        except TakewrightError as error:
            return sentence(error)
        if take.library and "UNDO" in cls.bl_options:
            return "The take is linked from another file: make it local first"
        if session.ego and (cls.for_markers or cls.needs == "labels"):
            return "The take is egocentric, and has no markers"
        if (cls.needs == "labels" and not session.labels) or (cls.needs == "solve" and not session.solves):
            return f"Run {'Refine' if session.ego else 'Label'} & Solve first"
        return ""

    def execute(self, context: Context) -> set[str]:
        try:
            self.run(context, store.current_take(context))
        except (TakewrightError, MemoryError) as error:
            return self.refuse(error)
        redraw(context)
        return {"FINISHED"}

    def run(self, context: Context, take: Object) -> None:
        raise NotImplementedError

    def refuse(self, error: TakewrightError | MemoryError) -> set[str]:
        message = sentence(NO_MEMORY if isinstance(error, MemoryError) else error)
        if isinstance(error, WorkerFault) and error.details:
            print(error.details, file=sys.stderr)
            (bpy.data.texts.get(_FAULT_TEXT) or bpy.data.texts.new(_FAULT_TEXT)).from_string(error.details)
            message += f". The details are in the Text Editor, under {_FAULT_TEXT!r}"
        self.report({"ERROR"}, message)
        return {"CANCELLED"}


class Job(TakeOperator):
    """From a button it runs in the background and Esc cancels it. From a script it blocks.

    `steps` must change nothing in the scene before its last yield, but for yields of WRITING, which Esc cannot stop.
    """

    interactive = False
    _timer = None  # Blender also calls `cancel` when a file browser is closed, before there is one

    @classmethod
    def obstacle(cls, context: Context) -> str:
        return "Another job is running: wait, or press Esc" if Status.job else super().obstacle(context)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        raise NotImplementedError

    def run(self, context: Context, take: Object) -> None:
        for stage, _ in self.steps(context, take):
            if stage not in _OWN_STAGES:
                time.sleep(_NAP)

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.interactive = True
        return self.execute(context)

    def execute(self, context: Context) -> set[str]:
        if not self.interactive or bpy.app.background:
            return super().execute(context)
        # `bpy.context` stays valid from one event to the next, which the context passed in need not.
        self._steps = self.steps(bpy.context, store.current_take(context))
        self._timer = context.window_manager.event_timer_add(_TICK, window=context.window)
        Status.job, Status.stage, Status.done = self, "Starting", 0.0
        if outcome := self._advance(context):
            return outcome
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if Status.job is None or (event.type == "ESC" and event.value == "PRESS" and Status.stage != WRITING):
            self.cancel(context)
            self.report({"INFO"}, "Cancelled")
            return {"CANCELLED"}
        if event.type == "TIMER" and (outcome := self._advance(context)):
            return outcome
        # While we hold references to the selection, an undo or a deletion would leave them dangling.
        return {"RUNNING_MODAL"} if Status.stage in _OWN_STAGES else {"PASS_THROUGH"}

    def cancel(self, context: Context) -> None:
        if self._timer:
            self._steps.close()
            context.window_manager.event_timer_remove(self._timer)
            self._timer = Status.job = None
            redraw(context)

    def _advance(self, context: Context) -> set[str] | None:
        shown, until = (Status.stage, round(Status.done, 2)), time.monotonic() + _SLICE
        try:
            Status.stage, Status.done = next(self._steps)
            while Status.stage in _OWN_STAGES and time.monotonic() < until:
                Status.stage, Status.done = next(self._steps)
        except BaseException as error:
            self.cancel(context)
            if isinstance(error, StopIteration):
                return {"FINISHED"}
            if not isinstance(error, TakewrightError | MemoryError):
                raise
            return self.refuse(error)
        if shown != (Status.stage, round(Status.done, 2)):
            redraw(context, "UI")
        return None

    def ask(self, request: Request[Answer], take: Object | None = None) -> Steps[Reply[Answer]]:
        """A request that leaves the take as it is."""
        reply = yield from WORKER.call(request, take and store.stored(take))
        self.tell(reply)
        return reply

    def tell(self, reply: Reply[Any], *notes: str) -> None:
        """Warnings come last, since the status bar shows only the latest message."""
        if reply.summary:
            self.report({"INFO"}, reply.summary)
        for note in (*reply.notes, *notes):
            self.report({"WARNING"}, sentence(note))


def sentence(message: object) -> str:
    """Starts with a capital, unless it starts with a name or a path."""
    first, space, rest = str(message).partition(" ")
    return (first.capitalize() if first.isalpha() and first.islower() else first) + space + rest


def redraw(context: Context, region_type: str | None = None) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions if area.type in ("VIEW_3D", "DOPESHEET_EDITOR") else ():
                if region_type in (None, region.type):
                    region.tag_redraw()
    if context.workspace and not bpy.app.background:
        context.workspace.status_text_set(None)  # the only way to have the status bar drawn again
