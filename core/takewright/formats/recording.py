"""What a marker file holds, in the file's own units and axes."""

from dataclasses import dataclass

from takewright.arrays import Array


@dataclass(frozen=True, eq=False)
class Recording:
    points: Array  # (frames, columns, 3), NaN where unseen
    rate: float
    names: tuple[str, ...]  # one for each column
    units: str | None  # a key of `takes.METRES`, or None if the file does not say
    first_frame: int = 1
