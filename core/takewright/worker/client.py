"""Starts the worker and talks to it, with no threads: the caller steps a generator until the reply is there."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from takewright.arrays import Array
from takewright.baking.keys import Keying, Keys, decode_keys
from takewright.editing import archive
from takewright.errors import TakewrightError
from takewright.worker.mailbox import mailboxes, new_stamp

Result = TypeVar("Result")
# Work that yields its stage and the share that is done. Closing it cancels it.
Steps: TypeAlias = Generator[tuple[str, float], None, Result]


@dataclass(frozen=True)
class Stored:
    """A session's parts where they are kept. Only those that the worker lacks are read."""

    stamps: Mapping[str, str]
    read: Callable[[str], bytes]


@dataclass(frozen=True)
class Reply:
    answer: Any
    summary: str
    notes: list[str]
    parts: dict[str, bytes]  # those that changed
    stamps: dict[str, str]  # for those parts
    keys: list[Keys]
    arrays: dict[str, Array]

    @property
    def stored(self) -> Stored:
        """The take that this job made, while it is not kept anywhere else."""
        return Stored(self.stamps, self.parts.__getitem__)


class Client:
    def __init__(self, device: Callable[[], str] = lambda: "auto") -> None:
        self._device = device
        self.process: subprocess.Popen[bytes] | None = None
        self._held: dict[str, str] = {}

    def start(self) -> None:
        """Does nothing if the worker is running. Starting it early hides the second that it takes."""
        if self.process and self.process.poll() is None:
            return
        self.stop()
        self._folder = tempfile.TemporaryDirectory(prefix="takewright-", ignore_cleanup_errors=True)
        self._requests, self._replies = mailboxes(Path(self._folder.name))
        # Blender's Python does not know where an extension's wheels are, and -P keeps the current folder out.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "takewright.worker.server", self._folder.name],
            stdin=subprocess.PIPE,
            bufsize=0,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def stop(self) -> None:
        if self.process:
            with self.process:
                self.process.kill()
            self._folder.cleanup()
        self.process, self._held = None, {}

    def call(
        self,
        job: str,
        arguments: Mapping[str, Any],
        take: Stored | None = None,
        keying: Keying | None = None,
        arrays: dict[str, Array] | None = None,
    ) -> Steps[Reply]:
        """Runs one of `jobs`. If it is cancelled or the worker dies, the next call starts a new worker."""
        plain = {key: (int(v.start), int(v.stop)) if isinstance(v, slice) else v for key, v in arguments.items()}
        request = {"job": job, "arguments": plain, "on_take": take is not None, "keying": keying and asdict(keying)}
        request["device"] = self._device()
        try:
            self.start()
            enclosures = {"arrays": archive.pack(None, arrays)} if arrays else {}
            if take:
                enclosures |= {
                    name: take.read(name) for name in archive.PARTS if self._held.get(name) != take.stamps[name]
                }
            message, results = yield from self._exchange(request, enclosures)
        except BaseException as error:
            self.stop()
            if isinstance(error, OSError):  # such as a full disk
                raise TakewrightError(f"the worker could not be reached: {error}") from error
            raise
        if "error" in message:
            self._held = {}
            raise TakewrightError(message["error"])
        parts = {name: results[name] for name in archive.PARTS if name in results}
        stamps = {name: new_stamp() for name in parts}
        self._held |= dict(take.stamps if take else {}) | stamps
        keys = decode_keys(results["keys"]) if "keys" in results else []
        answered = archive.unpack(results["arrays"])[1] if "arrays" in results else {}
        return Reply(message["answer"], message["summary"], message["notes"], parts, stamps, keys, answered)

    def _exchange(self, request: Any, enclosures: dict[str, bytes]) -> Steps[tuple[Any, dict[str, bytes]]]:
        process, progress = self.process, ("Starting", 0.0)
        assert process and process.stdin
        self._replies.report(*progress)
        self._requests.post(request, enclosures)
        with suppress(OSError):  # a worker that has died is reported below
            process.stdin.write(b"\n")
        while (reply := self._replies.collect()) is None:
            if (code := process.poll()) is not None:
                raise TakewrightError(f"the worker process ended with code {code}; nothing was changed, so try again")
            progress = self._replies.progress() or progress
            yield progress
        return reply
