"""What passes between the client and the worker, and the folder through which it passes.

With files, neither side ever blocks on a full pipe. The folder is private to the user, and only we write the pickles.
Windows refuses to open a file that is being renamed, or that a virus scanner holds. So nothing is renamed, each message
has a name of its own, and a refusal is waited out.
"""

import json
import os
import pickle
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from takewright.baking.keying import Keying, Keys
from takewright.errors import TakewrightError
from takewright.worker.remote import Answer, Request

NO_MEMORY = "there is not enough memory for this take: try a range of it"
_PATIENCE = 10.0  # seconds for which a message may stay locked


@dataclass(frozen=True)
class Stored:
    """A session's parts where they are kept. Only those that the worker lacks are read."""

    stamps: Mapping[str, str]
    read: Callable[[str], bytes]


@dataclass(frozen=True)
class Call:
    request: Request[Any]
    parts: dict[str, bytes] | None = None  # those of the take that the worker lacks; None if it is on no take
    keying: Keying | None = None  # if the characters and the keys are to follow the edit
    afresh: bool = False  # retarget and review the whole take, whatever is stored
    device: str = "auto"


@dataclass(frozen=True)
class Reply(Generic[Answer]):
    answer: Answer  # but None for an edit, whose session comes as `parts`
    summary: str
    notes: list[str]  # the warnings
    parts: dict[str, bytes]  # those that changed
    stamps: dict[str, str]  # for those parts
    keys: list[Keys]
    device: str  # that the networks ran on

    @property
    def stored(self) -> Stored:
        """The take that the request made, while it is not kept anywhere else."""
        return Stored(self.stamps, self.parts.__getitem__)

    def applied_to(self, take: Stored) -> Stored:
        """The take as the request left it."""
        stamps = {**take.stamps, **self.stamps}
        return Stored(stamps, lambda name: self.parts[name] if name in self.parts else take.read(name))


class WorkerFault(TakewrightError):
    """A fault that is not the user's doing. `details` is the traceback, or the worker's last output."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details


def new_stamp() -> str:
    """Names one state of a part, so that nobody has to compare megabytes to know whether they hold it."""
    return os.urandom(12).hex()


class Mailbox:
    """One side posts, and the other collects."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._count = 0
        self._locked_since: float | None = None

    def post(self, message: object) -> None:
        body, flag = self._next_paths()
        with body.open("wb") as file:
            pickle.dump(message, file, pickle.HIGHEST_PROTOCOL)
        flag.touch()  # which nobody opens: that it exists says that the body is whole and closed
        self._count += 1

    def collect(self) -> Any:
        """The next message, or None if it cannot be had yet."""
        body, flag = self._next_paths()
        try:
            flag.stat()
            with body.open("rb") as file:
                message = pickle.load(file)
        except FileNotFoundError:
            return None
        except PermissionError:
            self._locked_since = self._locked_since or time.monotonic()
            if time.monotonic() > self._locked_since + _PATIENCE:
                raise
            return None
        self._count += 1
        self._locked_since = None
        for path in (body, flag):
            with suppress(OSError):  # it goes with the folder
                path.unlink()
        return message

    def report(self, stage: str, done: float) -> None:
        with suppress(OSError):
            (self._folder / "progress").write_text(json.dumps([stage, float(done)]), "utf-8")

    def progress(self) -> tuple[str, float] | None:
        with suppress(OSError, ValueError):  # it may be half written
            stage, done = json.loads((self._folder / "progress").read_text("utf-8"))
            return stage, done
        return None

    def _next_paths(self) -> tuple[Path, Path]:
        return self._folder / f"{self._count}.message", self._folder / f"{self._count}.ready"


def open_mailboxes(folder: Path) -> tuple[Mailbox, Mailbox]:
    """Returns the mailbox for requests, and the one for replies."""
    for name in ("requests", "replies"):
        (folder / name).mkdir(exist_ok=True)
    return Mailbox(folder / "requests"), Mailbox(folder / "replies")
