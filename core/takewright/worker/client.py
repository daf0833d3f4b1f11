"""Starts the worker and talks to it, with no threads: the caller steps a generator until the reply is there."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from takewright.baking.keying import Keying
from takewright.editing import archive
from takewright.errors import TakewrightError
from takewright.worker.messages import NO_MEMORY, Call, Reply, Stored, WorkerFault, open_mailboxes
from takewright.worker.remote import Answer, Request

Result = TypeVar("Result")
# Work that yields its stage and the share that is done. Closing it cancels it.
Steps: TypeAlias = Generator[tuple[str, float], None, Result]

_LOG_TAIL = 8000  # characters of a dead worker's output that are shown
# How a process ends when memory runs out: SIGKILL, or Windows' STATUS_NO_MEMORY or STATUS_COMMITMENT_LIMIT.
_OUT_OF_MEMORY = (-9, 0xC0000017, 0xC000012D)
# -P keeps the current folder off the import path, and -s the user's own packages.
_PYTHON_OPTIONS = ("-P", "-s", "-X", "utf8", "-X", "faulthandler")
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1"}  # its threads would only spin beside ours


class Client:
    def __init__(self, device: Callable[[], str] = lambda: "auto") -> None:
        self._device = device
        self.process: subprocess.Popen[bytes] | None = None
        self._held: dict[str, str] = {}  # the stamps of the parts that the worker holds

    def start(self) -> None:
        """Does nothing if the worker is running. Starting it early hides the second that it takes."""
        if self.process and self.process.poll() is None:
            return
        self.stop()
        self._folder = tempfile.TemporaryDirectory(prefix="takewright-", ignore_cleanup_errors=True)
        self._requests, self._replies = open_mailboxes(Path(self._folder.name))
        self._log = Path(self._folder.name, "log.txt")  # on Windows the worker's own console is hidden
        # Blender's Python does not know where an extension's wheels are.
        import_path = os.pathsep.join(filter(None, sys.path))
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, *_PYTHON_OPTIONS, "-m", "takewright.worker.server", self._folder.name],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                bufsize=0,
                env=_ENVIRONMENT | dict(os.environ) | {"PYTHONPATH": import_path},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

    def stop(self) -> None:
        if self.process:
            with self.process:
                self.process.kill()
            self._folder.cleanup()
        self.process = None
        self._held = {}

    def call(
        self, request: Request[Answer], take: Stored | None = None, keying: Keying | None = None, afresh: bool = False
    ) -> Steps[Reply[Answer]]:
        """Runs a request, on `take` if it needs one. With `keying`, the reply holds the keys that have to change.

        If it is cancelled or the worker dies, the next call starts a new worker.
        """
        try:
            self.start()
            parts = None if take is None else self._read_missing_parts(take)
            reply = yield from self._exchange(Call(request, parts, keying, afresh, self._device()))
        except BaseException as error:
            self.stop()
            if isinstance(error, MemoryError):
                raise TakewrightError(NO_MEMORY) from error
            if isinstance(error, OSError):  # such as a full disk
                raise TakewrightError(f"the worker could not be reached: {error}") from error
            raise
        if isinstance(reply, TakewrightError):
            self._held = {}
            raise reply
        if take:
            self._held.update(take.stamps)
        self._held.update(reply.stamps)
        return reply

    def _read_missing_parts(self, take: Stored) -> dict[str, bytes]:
        return {name: take.read(name) for name in archive.PARTS if self._held.get(name) != take.stamps[name]}

    def _exchange(self, call: Call) -> Steps[Reply[Any] | TakewrightError]:
        process = self.process
        progress = ("Starting", 0.0)
        assert process and process.stdin
        self._replies.report(*progress)
        self._requests.post(call)
        with suppress(OSError):  # a worker that has died is reported below
            process.stdin.write(b"\n")
        while (reply := self._replies.collect()) is None:
            if process.poll() is not None:
                raise self._explain_death(process.returncode)
            progress = self._replies.progress() or progress
            yield progress
        return reply

    def _explain_death(self, code: int) -> WorkerFault:
        output = self._log.read_text("utf-8", "replace")[-_LOG_TAIL:]
        is_out_of_memory = code in _OUT_OF_MEMORY or "MemoryError" in output
        advice = "memory may have run out, so try a range of the take" if is_out_of_memory else "try again"
        return WorkerFault(f"the worker process ended with code {code} and nothing was changed: {advice}", output)
