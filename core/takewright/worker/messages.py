"""What passes between the client and the worker."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic

from takewright.baking.keying import Keying, Keys
from takewright.errors import TakewrightError
from takewright.worker.requests.base import Answer, Request

NO_MEMORY = "there is not enough memory for this take: try a range of it"


@dataclass(frozen=True)
class Stored:
    """A session's parts where they are kept. Only those that the worker lacks are read."""

    stamps: Mapping[str, str]
    read: Callable[[str], bytes]


@dataclass(frozen=True)
class Call:
    request: Request[Any]
    parts: dict[str, bytes] | None = None  # those of the take that the worker lacks; None if it is on no take
    keying: Keying | None = None
    device: str = "auto"


@dataclass(frozen=True)
class Reply(Generic[Answer]):
    answer: Answer
    summary: str
    notes: list[str]
    parts: dict[str, bytes]  # those that changed
    stamps: dict[str, str]  # for those parts
    keys: list[Keys]

    @property
    def stored(self) -> Stored:
        """The take that the request made, while it is not kept anywhere else."""
        return Stored(self.stamps, self.parts.__getitem__)

    def over(self, take: Stored) -> Stored:
        """The take as the request left it."""
        return Stored(
            {**take.stamps, **self.stamps}, lambda name: self.parts[name] if name in self.parts else take.read(name)
        )


class WorkerFault(TakewrightError):
    """Not the user's doing. `details` is the traceback, or the worker's last output."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details


def new_stamp() -> str:
    """Names one state of a part, so that nobody has to compare megabytes to know whether they hold it."""
    return os.urandom(12).hex()
