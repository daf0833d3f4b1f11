"""What is worth the artist's look in a take."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from takewright.verdict import Verdict

Fix: TypeAlias = Literal["", "SWAP", "CLAIM", "FILL", "FORCE", "REPLACE", "SMOOTH", "CONFIRM", "LOCK"]


@dataclass(frozen=True)
class Problem:
    kind: str  # SWAP, UNLABELLED, GAP, POP, SLIP, MISFIT, DOUBT or RENAMED, or one of `contact_faults`
    title: str  # a marker, some markers or a body part
    text: str  # which follows the title
    names: tuple[str, ...]  # markers as in `LabelledTake.names`, or contact points named in the same way
    start: int
    stop: int
    frame: int  # at which it shows best
    harm: float  # about the metres by which it would put the pose off, if it lasted a second
    fix: Fix = ""

    @property
    def span(self) -> slice:
        return slice(self.start, self.stop)


@dataclass(frozen=True, eq=False)
class Review:
    problems: tuple[Problem, ...]  # the most harmful first
    verdict: Verdict | None  # of a take with markers, once it is solved
