"""The rigid objects that move in a take."""

from dataclasses import dataclass

from takewright.arrays import Array


@dataclass(frozen=True, eq=False)
class PropPath:
    name: str
    start: int  # the take's frame at which the series below begin
    positions: Array  # (frames, 3)
    quaternions: Array  # (frames, 4)
