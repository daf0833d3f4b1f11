"""What a stage noticed about a take, which the verdict weighs and passes on to the user."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Grade: TypeAlias = Literal["good", "check", "bad"]


@dataclass(frozen=True)
class Finding:
    """One thing that the user may need to know. Frames count from 0, and `stop` is the frame after the last."""

    kind: str  # a key for programs, such as "held" or "slipped"
    grade: Grade  # "good" if it was dealt with and needs no look
    text: str  # one line, without the frames
    start: int | None = None  # None for the whole take
    stop: int | None = None
    marker: str = ""  # as in `LabelledTake.names`

    def sentence(self, first_frame: int = 1) -> str:
        """The text with its frames, numbered from `first_frame` and with both ends included."""
        if self.start is None or self.stop is None:
            return self.text
        return f"{self.text} (frames {first_frame + self.start} to {first_frame + self.stop - 1})"
