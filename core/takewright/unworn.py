"""The account of a take's lasting points that got no label: what they are, and why."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["prop", "room", "computed", "left out"]

_MOST_NAMED = 6  # in a line


class Reason(IntEnum):
    """Why a point has no label. Zero stands for none."""

    PROP = 1
    ROOM = 2
    MODEL_OUTPUT = 3
    INSIDE = 4
    NO_MARKER = 5
    STRAY = 6
    UNUSED = 7


_WORDS: dict[Reason, tuple[Kind, str]] = {
    Reason.PROP: ("prop", "on an object"),
    Reason.ROOM: ("room", "fixed in place"),
    Reason.MODEL_OUTPUT: ("computed", "by other software"),
    Reason.INSIDE: ("computed", "inside the body, like a joint centre"),
    Reason.NO_MARKER: ("left out", "on the body, but no marker of the layout"),
    Reason.STRAY: ("left out", "near the body, but no bone carries it"),
    Reason.UNUSED: ("left out", "not found on any actor"),
}


@dataclass(frozen=True)
class Unworn:
    """The lasting points that have no label for one reason.

    Args:
        kind: "prop", "room", "computed" or "left out".
        reason: In a few words.
        count: The points with names of their own, and the most others that are seen at one time.
        names: Of those that have one.
    """

    kind: Kind
    reason: str
    count: int
    names: tuple[str, ...] = ()

    @classmethod
    def because(cls, reason: Reason, count: int, names: tuple[str, ...] = ()) -> "Unworn":
        return cls(*_WORDS[reason], count, names)

    @property
    def line(self) -> str:
        """Such as "3 prop (on an object): Bat1, Bat2, Bat3"."""
        listed = ", ".join(self.names[:_MOST_NAMED])
        rest = self.count - min(len(self.names), _MOST_NAMED)
        ending = f" and {rest} more" if listed and rest else ""
        return f"{self.count} {self.kind} ({self.reason}): {listed}{ending}".removesuffix(": ")
