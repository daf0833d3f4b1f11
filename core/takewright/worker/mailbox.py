"""The folder through which a worker and its client pass messages. With files, neither ever blocks on a full pipe.

Windows refuses to open a file that is being renamed, or that a virus scanner holds. So nothing is renamed, each message
has a name of its own, and a refusal is waited out. The folder is private to the user, and only we write the pickles.
"""

import json
import pickle
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

_PATIENCE = 10.0  # seconds for which a message may stay locked


class Mailbox:
    """One side posts, and the other collects."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._count = folder, 0
        self._locked_since: float | None = None

    def post(self, message: object) -> None:
        body, flag = self._next()
        with body.open("wb") as file:
            pickle.dump(message, file, pickle.HIGHEST_PROTOCOL)
        flag.touch()  # which nobody opens: that it exists says that the body is whole and closed
        self._count += 1

    def collect(self) -> Any:
        """The next message, or None if it cannot be had yet."""
        body, flag = self._next()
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
        self._count, self._locked_since = self._count + 1, None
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

    def _next(self) -> tuple[Path, Path]:
        return self._folder / f"{self._count}.message", self._folder / f"{self._count}.ready"


def mailboxes(folder: Path) -> tuple[Mailbox, Mailbox]:
    """For requests, and for replies."""
    for name in ("requests", "replies"):
        (folder / name).mkdir(exist_ok=True)
    return Mailbox(folder / "requests"), Mailbox(folder / "replies")
