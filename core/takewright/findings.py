"""The one type for "something is wrong here". Every stage reports with it, and the review ranks them."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

Grade: TypeAlias = Literal["good", "check", "bad"]
Fix: TypeAlias = Literal["", "SWAP", "CLAIM", "FILL", "FORCE", "REPLACE", "SMOOTH", "CONFIRM", "LOCK", "TRIM"]
GRADES: tuple[Grade, ...] = ("good", "check", "bad")


@dataclass(frozen=True)
class Finding:
    """One thing about a take that the user may need to know. Frames count from 0.

    Args:
        kind: A key for programs, such as "swap", "gap" or "held".
        grade: "bad" if the result is wrong, "check" if someone should look, and "good" if it can be used as it is.
        text: What is wrong, in one line and without the frames.
        start: The first frame, or None for the whole take.
        stop: The frame after the last.
        markers: As in `LabelledTake.names`, the one most at fault first. Contact points are named in the same way.
        frame: Where it shows best, if one frame stands out.
        size: In metres, if it has one: how far a marker jumps, or a foot slides.
        harm: About the metres by which it would put the pose off, if it lasted a second. The list is ranked by it.
        fix: The edit that mends it in Blender, if a single one does.
        title: The marker, bone or body part that `text` speaks of, unless `text` names it.
        confidence: Of the label, from 0 to 1, in what `doubtful_ranges` gives.
        parts: The problems that it stands for, worst first, if it is a group of them that takes one decision.
    """

    kind: str
    grade: Grade
    text: str
    start: int | None = None
    stop: int | None = None
    markers: tuple[str, ...] = ()
    frame: int | None = None
    size: float = 0.0
    harm: float = 0.0
    fix: Fix = ""
    title: str = ""
    confidence: float = 1.0
    parts: tuple["Finding", ...] = ()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Finding":
        """From a report or a stored take. Version 2 of those has only `marker`."""
        fields = {name: value for name, value in data.items() if name != "marker"}
        fields["markers"] = tuple(filter(None, data.get("markers") or [data.get("marker")]))
        fields["parts"] = tuple(cls.from_json(part) for part in data.get("parts", ()))
        return cls(**fields)

    def to_json(self) -> dict[str, Any]:
        fields = vars(self) | {"marker": self.marker, "parts": [part.to_json() for part in self.parts]}
        return {name: value.item() if isinstance(value, np.generic) else value for name, value in fields.items()}

    @property
    def marker(self) -> str:
        """The one most at fault, or "" if it is not about markers."""
        return self.markers[0] if self.markers else ""

    @property
    def line(self) -> str:
        """What is wrong, and then with what."""
        return f"{self.text}: {self.title}" if self.title else self.text

    @property
    def singles(self) -> tuple["Finding", ...]:
        """Its parts, or itself if it is no group."""
        return self.parts or (self,)

    @property
    def span(self) -> slice:
        return slice(self.start, self.stop)

    def shifted(self, frames: int) -> "Finding":
        """The finding of an excerpt that starts at `frames`, with the whole take's frames."""
        if self.start is None or self.stop is None:
            return self
        frame = None if self.frame is None else self.frame + frames
        parts = tuple(part.shifted(frames) for part in self.parts)
        return replace(self, start=self.start + frames, stop=self.stop + frames, frame=frame, parts=parts)

    def is_like(self, other: "Finding") -> bool:
        """Whether both are the same problem, whose ends an edit may have moved a little."""
        if self.kind != other.kind or (self.markers and set(self.markers).isdisjoint(other.markers)):
            return False
        one, two = self.span, other.span
        if one.start is None or two.start is None:
            return self.text == other.text
        shared = min(one.stop, two.stop) - max(one.start, two.start)
        return bool(2 * shared > max(one.stop - one.start, two.stop - two.start))

    def sentence(self, first_frame: int = 1) -> str:
        """The line with its frames, numbered from `first_frame` and with both ends included."""
        if self.start is None or self.stop is None:
            return self.line
        return f"{self.line} (frames {first_frame + self.start} to {first_frame + self.stop - 1})"
