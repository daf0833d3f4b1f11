"""The rigid objects that move in a take."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from takewright.arrays import Array
from takewright.maths.quaternions import continuous_quaternions, from_quaternions

if TYPE_CHECKING:
    from takewright.props.tracking import PropTrack


@dataclass(frozen=True, eq=False)
class PropPath:
    name: str
    start: int  # the take's frame at which the series below begin
    positions: Array  # (frames, 3)
    quaternions: Array  # (frames, 4)
    text: str = ""  # of its prop file; empty for a camera, and in version 1
    is_defined: bool = False  # by the artist, so that it is looked for again in each solve
    columns: Array | None = None  # (frames, markers) each marker's column in the cloud, or -1
    carried: Array | None = None  # (frames, 3) its positions among the characters

    @classmethod
    def from_track(cls, track: "PropTrack", start: int, is_defined: bool) -> "PropPath":
        positions = track.positions.astype(np.float32)
        quaternions = continuous_quaternions(track.rotations)
        columns = track.columns.astype(np.int16)
        return cls(track.prop.name, start, positions, quaternions, track.prop.to_json(), is_defined, columns)

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.positions))

    def rotations(self, rows: slice = slice(None)) -> Array:
        return from_quaternions(self.quaternions[rows].astype(float))
