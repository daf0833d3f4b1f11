"""What the operators share: the reason for being greyed out, and running in the worker while Blender goes on."""

import sys
import time
from typing import Any, ClassVar

import bpy
from bpy.types import Context, Event, Object, Operator

from takewright.errors import TakewrightError
from takewright.worker.client import Client, Steps
from takewright.worker.messages import NO_MEMORY, Reply, WorkerFault
from takewright.worker.remote import Answer, Request

from .. import preferences
from ..scene import playhead, store
from ..scene.keyframes import WRITING
from ..scene.rigs import borrowing
from ..scene.sources import READING

WORKER = Client(preferences.device)
_TICK = 0.02  # seconds between looks at the worker
_SLICE = 0.05  # seconds of Blender's own work in one go
_NAP = 0.003  # seconds that a script waits between looks
_FAULT_TEXT = "Takewright Fault"
_OWN_STAGES = (READING, WRITING)  # which Blender works through itself, a slice at a time


class Status:
    """The job that is under way. There is one worker, so there is at most one."""

    job: ClassVar["WorkerOperator | None"] = None
    stage = ""
    done = 0.0


class TakeOperator(Operator):
    bl_options: ClassVar[set[str]] = {"UNDO"}
    needs = "take"  # or "nothing", "labels" or "solve"
    for_markers = False  # and not for an egocentric take

    @classmethod
    def poll(cls, context: Context) -> bool:
        if reason := cls.find_obstacle(context):
            cls.poll_message_set(reason)
        return not reason

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        """Why the operator cannot run, or "" if it can."""
        changes_scene = "UNDO" in cls.bl_options
        if changes_scene and context.mode.startswith("EDIT"):  # whose undo holds the edited object alone
            return "Leave Edit Mode first"
        if cls.needs == "nothing":
            return ""
        take = store.current_take(context)
        if take is None:
            return "Select a take, or import one first"
        try:
            session = store.session_of(take)
        except TakewrightError as error:
            return capitalise(error)
        if changes_scene and take.library:
            return "The take is linked from another file: make it local first"
        if session.ego and (cls.for_markers or cls.needs == "labels"):
            return "The take is from a headset or head camera, and has no markers"
        if (cls.needs == "labels" and not session.labels) or (cls.needs == "solve" and not session.solves):
            return "Run Refine & Solve first" if session.ego else "Run Label & Solve first"
        return ""

    def execute(self, context: Context) -> set[str]:
        borrowing.give_back()  # a live pose must not be read, keyed or exported as the artist's
        try:
            self.run(context, store.current_take(context))
        except (TakewrightError, MemoryError) as error:
            return self.refuse(error)
        redraw(context)
        return {"FINISHED"}

    def run(self, context: Context, take: Object) -> None:
        raise NotImplementedError

    def refuse(self, error: TakewrightError | MemoryError) -> set[str]:
        message = capitalise(NO_MEMORY if isinstance(error, MemoryError) else error)
        if isinstance(error, WorkerFault) and error.details:
            print(error.details, file=sys.stderr)
            text = bpy.data.texts.get(_FAULT_TEXT) or bpy.data.texts.new(_FAULT_TEXT)
            text.from_string(error.details)
            message += f". The details are in the Text Editor, under {_FAULT_TEXT!r}"
        self.report({"ERROR"}, message)
        return {"CANCELLED"}


class WorkerOperator(TakeOperator):
    """From a button it runs in the background and Esc cancels it. From a script it blocks.

    `steps` must change nothing in the scene before its last yield, but for yields of WRITING, which Esc cannot stop.
    """

    interactive = False
    _timer = None  # Blender also calls `cancel` when a file browser is closed, before there is one

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        return "Another job is running: wait, or press Esc" if Status.job else super().find_obstacle(context)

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
        borrowing.give_back()
        # `bpy.context` stays valid from one event to the next, which the context passed in need not.
        self._steps = self.steps(bpy.context, store.current_take(context))
        self._timer = context.window_manager.event_timer_add(_TICK, window=context.window)
        Status.job = self
        Status.stage, Status.done = "Starting", 0.0
        if outcome := self._advance(context):
            return outcome
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        is_escape = event.type == "ESC" and event.value == "PRESS"
        if Status.job is None or (is_escape and Status.stage != WRITING):
            self.cancel(context)
            self.report({"INFO"}, "Cancelled")
            return {"CANCELLED"}
        outcome = self._advance(context) if event.type == "TIMER" else None
        if outcome:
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
        """Takes the next steps. Returns the operator's outcome once they have ended."""
        shown = (Status.stage, round(Status.done, 2))
        until = time.monotonic() + _SLICE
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
        """Runs a request in the worker, and reports what it says. The scene stays as it is."""
        reply = yield from WORKER.call(request, take and store.stored(take))
        self.tell(reply)
        return reply

    def tell(self, reply: Reply[Any], *notes: str) -> None:
        """Warnings come last, since the status bar shows only the latest message."""
        if reply.summary:
            self.report({"INFO"}, reply.summary)
        for note in (*reply.notes, *notes):
            self.report({"WARNING"}, capitalise(note))

    def tell_verdict(self, context: Context, take: Object) -> None:
        """Warns with the first reason, if the take's verdict is not good."""
        verdict = store.session_of(take).verdict
        if verdict is None or not verdict.reasons:
            return
        first, *others = verdict.reasons
        reason = playhead.describe_finding(playhead.Clock.of(context.scene, take), first)
        more = f", and {len(others)} more under Verdict" if others else ""
        self.report({"WARNING"}, f"Verdict: {verdict.grade}. {capitalise(reason)}{more}")


def capitalise(message: object) -> str:
    """Starts the message with a capital, unless it starts with a name or a path."""
    first, space, rest = str(message).partition(" ")
    if first.rstrip(":").isalpha() and first.islower():
        first = first.capitalize()
    return first + space + rest


def redraw(context: Context, region_type: str | None = None) -> None:
    for window in context.window_manager.windows:
        areas = (area for area in window.screen.areas if area.type in ("VIEW_3D", "DOPESHEET_EDITOR"))
        for area in areas:
            for region in area.regions:
                if region_type in (None, region.type):
                    region.tag_redraw()
    if context.workspace and not bpy.app.background:
        context.workspace.status_text_set(None)  # the only way to have the status bar drawn again
