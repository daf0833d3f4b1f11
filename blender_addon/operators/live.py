"""Connect, Record and Stop, and the timer that shows the stream while Blender goes on."""

import sys
import time
from itertools import count
from pathlib import Path
from typing import ClassVar

import bpy
from bpy.types import Context, Object, Scene

from takewright.editing import archive
from takewright.errors import TakewrightError
from takewright.live.addresses import Address
from takewright.storage.output_paths import make_folder
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.messages import WorkerFault
from takewright.worker.remote import request

from ..scene.live import Connection, Live
from ..scene.rigs import borrowing, characters
from .base import Status, TakeOperator, WorkerOperator, capitalise, redraw
from .landing import add_solved_take, add_take
from .solving import get_layout_choice, subjects_of

OFFLINE = "Turn on Allow Online Access, under System in the Preferences"
_TICK = 1 / 90  # seconds
_PANEL_PERIOD = 0.25  # seconds


class _LiveOperator(TakeOperator):
    bl_options: ClassVar[set[str]] = set()
    needs = "nothing"


class TAKEWRIGHT_OT_live_connect(_LiveOperator):
    """Receive markers from the source, and show the actor as they move. Nothing is keyed"""

    bl_idname = "takewright.live_connect"
    bl_label = "Connect"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        return "Already connected" if Live.connection else "" if bpy.app.online_access else OFFLINE

    def run(self, context: Context, take: Object) -> None:
        settings = context.scene.takewright
        Address.from_text(settings.live.source, "natnet", "qtm")
        actor = settings.cast.get(settings.live.actor)
        if settings.live.actor and not actor:
            raise TakewrightError(f"the scene has no saved actor called {settings.live.actor!r}")
        Live.error = ""
        Live.connection = Connection(
            settings.live.source, get_layout_choice(context.scene), actor.text if actor else ""
        )
        if not bpy.app.timers.is_registered(tick):
            bpy.app.timers.register(tick, persistent=True)


class TAKEWRIGHT_OT_live_disconnect(_LiveOperator):
    """End the connection and any recording. The character gets its own pose back"""

    bl_idname = "takewright.live_disconnect"
    bl_label = "Disconnect"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        return "" if Live.connection else "Not connected"

    def run(self, context: Context, take: Object) -> None:
        disconnect()


class TAKEWRIGHT_OT_live_record(_LiveOperator):
    """Record the markers in a new C3D file"""

    bl_idname = "takewright.live_record"
    bl_label = "Record"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        if not (Live.connection and Live.connection.view):
            return "Connect first"
        return "Already recording" if Live.connection.recording else ""

    def run(self, context: Context, take: Object) -> None:
        assert Live.connection
        path = find_next_recording(context.scene)
        make_folder(path.parent)
        Live.connection.start_recording(path)
        _show(Live.connection)
        self.report({"INFO"}, f"Recording {path}")


class TAKEWRIGHT_OT_live_stop(WorkerOperator):
    """End the recording, and make it a take that is labelled and solved as any other is"""

    bl_idname = "takewright.live_stop"
    bl_label = "Stop"
    needs = "nothing"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        if Live.connection and Live.connection.recording:
            return ""
        return super().find_obstacle(context) if Live.unsolved else "Nothing has been recorded"

    def execute(self, context: Context) -> set[str]:
        """The recording ends at once, even if its solve has to wait."""
        if Live.connection and (path := Live.connection.recording):
            try:
                Live.connection.stop_recording()
            except TakewrightError as error:
                return self.refuse(error)
            if path not in Live.unsolved:
                return self.refuse(TakewrightError("no frames came, so nothing was recorded"))
            if obstacle := self.find_obstacle(context):
                self.report({"WARNING"}, f"{path.name} is saved, but not solved yet. {obstacle}")
                return {"CANCELLED"}
        return super().execute(context)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        while Live.unsolved:
            try:
                yield from self._solve(context, Live.unsolved[0])
            except TakewrightError:  # but after Esc it stays in the list
                del Live.unsolved[0]
                raise
            del Live.unsolved[0]

    def _solve(self, context: Context, path: Path) -> Steps[None]:
        raw = yield from self.ask(request(remote.opening.open_take, path, None, None))
        scene = context.scene
        span = slice(0, len(archive.decode_changes(raw.parts).cloud.points))
        solve = request(
            remote.relabelling.label_and_solve, span, subjects_of(scene), False, scene.takewright.find_props
        )
        try:
            take = yield from add_solved_take(self, context, path.stem, raw, scene.frame_start, solve)
        except TakewrightError as error:
            take = add_take(context, path.stem, raw)
            self.report({"WARNING"}, f"{path.name} was not solved: {error}")
        take.takewright.source = str(path)


def find_folder(scene: Scene) -> Path:
    """Where recordings go. It is never a temporary folder."""
    folder = scene.takewright.live.folder or "//recordings"
    if folder.startswith("//") and not bpy.data.filepath:
        return Path.home() / "Takewright" / folder[2:]
    return Path(bpy.path.abspath(folder)).expanduser().absolute()


def find_next_recording(scene: Scene) -> Path:
    name = bpy.path.clean_name(scene.takewright.live.take_name or "Take")
    paths = (find_folder(scene) / f"{name}_{number:03}.c3d" for number in count(1))
    return next(path for path in paths if not path.exists())


def tick() -> float | None:
    if Live.connection is None:
        return None
    try:
        if not bpy.app.online_access:
            raise TakewrightError("online access was turned off")
        _show(Live.connection)
    except TakewrightError as error:
        Live.error = capitalise(error)
        if isinstance(error, WorkerFault):
            print(error, error.details, sep="\n", file=sys.stderr)
            Live.error = "The process that held the connection has failed. What it had recorded is kept"
        _end_connection()
        return None
    return _TICK


def _show(connection: Connection) -> None:
    context = bpy.context
    earlier = connection.view
    is_new = connection.advance()
    connection.show_on(context.scene, _find_free_character(context), is_new)
    view = connection.view
    if view and earlier and (view.received, len(view.points)) != (earlier.received, len(earlier.points)):
        _redraw_viewports(context, "WINDOW")
    if time.monotonic() > connection.described_at + _PANEL_PERIOD:
        connection.described_at = time.monotonic()
        _redraw_viewports(context, "UI")


def _redraw_viewports(context: Context, region_type: str) -> None:
    """Unlike `redraw`, it leaves the timeline and the status bar alone."""
    areas = [
        area for window in context.window_manager.windows for area in window.screen.areas if area.type == "VIEW_3D"
    ]
    for region in (region for area in areas for region in area.regions if region.type == region_type):
        region.tag_redraw()


def _find_free_character(context: Context) -> Object | None:
    """The chosen one, unless something else needs it as the artist left it."""
    rig = context.scene.takewright.live.character
    if not characters.is_in_scene(context.scene, rig) or rig.mode == "EDIT":
        return None
    animation = rig.animation_data
    is_animated = animation and (animation.action or animation.nla_tracks)
    is_playing = is_animated and any(one.screen.is_animation_playing for one in context.window_manager.windows)
    return None if Status.job or is_playing or bpy.app.is_job_running("RENDER") else rig


def disconnect() -> None:
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
    _end_connection()


def _end_connection() -> None:
    connection, Live.connection = Live.connection, None
    if connection:
        borrowing.give_back()
        connection.close()
        redraw(bpy.context)


@bpy.app.handlers.persistent
def _leave_file(*_: object) -> None:
    disconnect()


@bpy.app.handlers.persistent
def _give_back(*_: object) -> None:
    borrowing.give_back()
    if Live.connection:
        Live.connection.forget_rig()


_HANDLERS = [("load_pre", _leave_file)]
_HANDLERS += [(event, _give_back) for event in ("save_pre", "undo_post", "redo_post", "load_post", "render_init")]


def register() -> None:
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    disconnect()
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
