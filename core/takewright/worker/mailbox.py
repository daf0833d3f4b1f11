"""The folder through which a worker and its client pass messages. With files, neither ever blocks on a full pipe."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any


class Mailbox:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def post(self, message: Any, enclosures: dict[str, bytes]) -> None:
        """The message appears last and at once, so that whoever finds it finds everything."""
        for name, data in enclosures.items():
            (self._folder / f"{name}.bin").write_bytes(data)
        draft = self._folder / "draft"
        draft.write_text(json.dumps([message, list(enclosures)]), "utf-8")
        draft.replace(self._folder / "message")

    def collect(self) -> tuple[Any, dict[str, bytes]] | None:
        if not (self._folder / "message").exists():
            return None
        message, names = json.loads(self._taken("message"))
        return message, {name: self._taken(f"{name}.bin") for name in names}

    def report(self, stage: str, done: float) -> None:
        with suppress(OSError):
            (self._folder / "progress").write_text(json.dumps([stage, float(done)]), "utf-8")

    def progress(self) -> tuple[str, float] | None:
        with suppress(OSError, ValueError):  # it may be half written
            stage, done = json.loads((self._folder / "progress").read_text("utf-8"))
            return stage, done
        return None

    def _taken(self, name: str) -> bytes:
        path = self._folder / name
        data = path.read_bytes()
        path.unlink()
        return data


def mailboxes(folder: Path) -> tuple[Mailbox, Mailbox]:
    """For requests, and for replies."""
    for name in ("requests", "replies"):
        (folder / name).mkdir(exist_ok=True)
    return Mailbox(folder / "requests"), Mailbox(folder / "replies")


def new_stamp() -> str:
    """Names one state of a part, so that nobody has to compare megabytes to know whether they hold it."""
    return os.urandom(12).hex()
