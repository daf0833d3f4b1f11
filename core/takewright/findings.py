"""The one type for "something is wrong here". Every stage reports with it, and the review ranks them."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

Grade: TypeAlias = Literal["good", "check", "bad"]
Fix: TypeAlias = Literal["", "SWAP", "CLAIM", "FILL", "FORCE", "REPLACE", "SMOOTH", "CONFIRM", "LOCK"]
GRADES: tuple[Grade, ...] = ("good", "check", "bad")


@dataclass(frozen=True)
class Finding:
    """One thing about a take that the user may need to know. Frames count from 0.

    Args:
        kind: A key for programs, such as "swap", "gap" or "held".
        grade: "bad" if the result is wrong, "check" if someone should look, and "good" if it can be used as it is.
        text: One line, without the frames.
        start: The first frame, or None for the whole take.
        stop: The frame after the last.
        markers: As in `LabelledTake.names`, the one most at fault first. Contact points are named in the same way.
        frame: Where it shows best, if one frame stands out.
        size: In metres, if it has one: how far a marker jumps, or a foot slides.
        harm: About the metres by which it would put the pose off, if it lasted a second. The list is ranked by it.
        fix: The edit that mends it in Blender, if a single one does.
        title: The marker, bone or body part that `text` speaks of, unless `text` names it.
        confidence: Of the label, from 0 to 1, in what `doubtful_ranges` gives.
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

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Finding":
        """From a report or a stored take. Version 2 of those has only `marker`."""
        fields = {name: value for name, value in data.items() if name != "marker"}
        fields["markers"] = tuple(filter(None, data.get("markers") or [data.get("marker")]))
        return cls(**fields)

    def to_json(self) -> dict[str, Any]:
        fields = vars(self) | {"marker": self.marker}
        return {name: value.item() if isinstance(value, np.generic) else value for name, value in fields.items()}

    @property
    def marker(self) -> str:
        """The one most at fault, or "" if it is not about markers."""
        return self.markers[0] if self.markers else ""

    @property
    def line(self) -> str:
        """The title and the text."""
        return f"{self.title} {self.text}".lstrip()

    @property
    def span(self) -> slice:
        return slice(self.start, self.stop)

    def shifted(self, frames: int) -> "Finding":
        """The finding of an excerpt that starts at `frames`, with the whole take's frames."""
        if self.start is None or self.stop is None:
            return self
        frame = None if self.frame is None else self.frame + frames
        return replace(self, start=self.start + frames, stop=self.stop + frames, frame=frame)

    def sentence(self, first_frame: int = 1) -> str:
        """The title and text with their frames, numbered from `first_frame` and with both ends included."""
        if self.start is None or self.stop is None:
            return self.line
        return f"{self.line} (frames {first_frame + self.start} to {first_frame + self.stop - 1})"
