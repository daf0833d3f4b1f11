"""The connection to a capture system. A worker of its own holds it, so that edits and solves never wait for it."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from bpy.types import Object, Scene

from takewright.body.mesh import BodyMesh
from takewright.editing.documents import Document
from takewright.errors import TakewrightError
from takewright.worker import remote
from takewright.worker.client import Client, Steps
from takewright.worker.live_view import LiveView
from takewright.worker.messages import Reply
from takewright.worker.remote import Answer, Request, request

from . import store
from .rigs import borrowing, characters

_NAP = 0.002  # seconds
_PATIENCE = 60.0  # seconds for an answer that Blender waits for


class Live:
    """It is no part of the .blend, nor of undo."""

    connection: ClassVar["Connection | None"] = None
    unsolved: ClassVar[list[Path]] = []  # finished recordings that have not been made into takes
    error = ""  # that ended the last connection


class Connection:
    def __init__(self, source: str, layout: Document, actor: str) -> None:
        self.view: LiveView | None = None  # until the worker has started
        self.mesh: BodyMesh | None = None
        self.recording: Path | None = None
        self.rig_fault = ""  # why the chosen character cannot be used
        self.described_at = 0.0  # when the sidebar was last drawn for it
        self._rig_uid: int | None = None  # of the character that the worker knows; 0 if it has to be told again
        self._worker = Client(lambda: "cpu")
        self._looking: Steps[Reply[LiveView]] | None = self._worker.call(
            request(remote.live.connect, source, layout, actor)
        )

    def advance(self) -> bool:
        """Never waits. Returns whether there is a new view."""
        earlier = self.view
        self._collect_view()
        if self._looking is None:
            self._looking = self._worker.call(request(remote.live.look))
            self._collect_view()
        return self.view is not earlier

    def show_on(self, scene: Scene, rig: Object | None, is_new: bool) -> None:
        """Poses `rig` as in the view, and gives any other its own pose back."""
        uid = rig.session_uid if rig else None
        if self.view and uid != self._rig_uid:
            self._choose_rig(scene, rig)
            self._rig_uid = uid
        if rig and self.view and self.view.tracks and (is_new or not borrowing.is_borrowed(rig)):
            try:
                borrowing.show_pose(rig, self.view.tracks)
            except (KeyError, ValueError):  # the artist has renamed or removed a part of it
                self.forget_rig()

    def forget_rig(self) -> None:
        self._rig_uid = 0

    def start_recording(self, path: Path) -> None:
        self._ask(request(remote.live.start_recording, path))
        self.recording = path

    def stop_recording(self) -> None:
        try:
            self._ask(request(remote.live.stop_recording))
        finally:
            self._keep_recording()

    def close(self) -> None:
        if self.view and self._worker.process:
            with suppress(TakewrightError):  # what was recorded is whole in any case
                self._finish_looking()
            with suppress(TakewrightError):
                self._ask(request(remote.live.disconnect))
        self._worker.stop()
        self._keep_recording()

    def _keep_recording(self) -> None:
        if self.recording and self.recording.exists():
            Live.unsolved.append(self.recording)
        self.recording = None

    def _choose_rig(self, scene: Scene, rig: Object | None) -> None:
        borrowing.give_back()
        self._finish_looking()
        assert self.view
        self.view = replace(self.view, tracks=[])
        self.rig_fault = ""
        try:
            described = rig and replace(characters.describe(scene, rig, store.units_per_metre(scene)), skin=None)
            self._ask(request(remote.live.choose_rig, described))
        except TakewrightError as error:
            self.rig_fault = str(error)

    def _collect_view(self) -> None:
        looking, self._looking = self._looking, None
        if looking:
            try:
                next(looking)
                self._looking = looking
            except StopIteration as done:
                self._take(done.value.answer)

    def _finish_looking(self) -> None:
        looking, self._looking = self._looking, None
        if looking:
            self._take(_wait_for(looking))

    def _take(self, view: LiveView) -> None:
        self.view = view
        self.mesh = view.mesh or self.mesh

    def _ask(self, asked: Request[Answer]) -> Answer:
        self._finish_looking()
        return _wait_for(self._worker.call(asked))


def _wait_for(steps: Steps[Reply[Answer]]) -> Answer:
    deadline = time.monotonic() + _PATIENCE
    try:
        while time.monotonic() < deadline:
            next(steps)
            time.sleep(_NAP)
    except StopIteration as done:
        answer: Answer = done.value.answer
        return answer
    steps.close()
    raise TakewrightError("the process that holds the connection did not answer")
