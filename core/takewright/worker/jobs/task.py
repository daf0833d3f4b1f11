"""What a job has at hand besides its arguments."""

from dataclasses import dataclass, field

from takewright.arrays import Array
from takewright.editing.session import Session
from takewright.runtime.progress import Progress


@dataclass
class Task:
    held: Session | None  # the take that the job is on, if it is on one
    progress: Progress
    given: dict[str, Array]  # arrays that came with the request
    arrays: dict[str, Array] = field(default_factory=dict)  # that go with the answer
    summary: str = ""  # of the outcome, for the artist

    @property
    def session(self) -> Session:
        assert self.held is not None
        return self.held
