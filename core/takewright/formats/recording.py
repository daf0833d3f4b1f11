"""What a marker file holds, in the file's own units and axes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.extras import ComputedPoints, Extras
from takewright.storage import limits

# Some systems mark an unseen sample with 9999999 or -3.7e28. No capture volume comes near either.
_FARTHEST = 9_999_999

UNITS = {  # and how files spell them
    "mm": "mm|millimet(er|re)s?",
    "cm": "cm|centimet(er|re)s?",
    "dm": "dm|decimet(er|re)s?",
    "m": "m|met(er|re)s?",
    "in": "in|inch|inches",
    "ft": "ft|foot|feet",
}


@dataclass(frozen=True, eq=False)
class Recording:
    points: Array  # (frames, columns, 3), NaN where unseen
    rate: float
    names: tuple[str, ...]  # one for each column
    units: str | None  # a key of `takes.METRES`, or None if the file does not say
    first_frame: int = 1
    missing_frames: int = 0  # how many more frames the header promised than the file holds
    extras: Extras = field(default_factory=Extras)
    states_length: bool = True  # if not, `missing_frames` is only the least that a cut has cost

    @property
    def left_out(self) -> tuple[str, ...]:
        """The names of the computed points, which `extras` holds."""
        return self.extras.computed.names if self.extras.computed else ()

    @property
    def shortfall(self) -> str:
        """What to tell the user of a file that is cut short."""
        if not self.states_length:
            return f"cut short after {len(self.points):,} whole frames, and does not say how many it had"
        return cut_short(len(self.points), len(self.points) + self.missing_frames)


def check_writable(recording: Recording) -> None:
    frames, columns, _ = recording.points.shape
    if len(recording.names) != columns:
        raise TakewrightError(f"{len(recording.names)} names were given for {columns} columns")
    if not frames or not columns:
        raise TakewrightError("there are no points to write")
    limits.check_shape(frames, columns)
    limits.check_rate(recording.rate)


def no_frames(stated: float) -> TakewrightError:
    return TakewrightError(f"it is {cut_short(0, int(stated))}" if 1 <= stated < np.inf else "it holds no frames")


def cut_short(whole: int, stated: int) -> str:
    return f"cut short: {stated - whole:,} of its {stated:,} frames are missing"


def units_named(text: str) -> str | None:
    spelled = text.strip().lower()
    return next((units for units, pattern in UNITS.items() if re.fullmatch(pattern, spelled)), None)


def unnamed(column: int) -> str:
    return f"*{column}"


def computed_points(points: Array, names: Sequence[str], markers: Sequence[int]) -> ComputedPoints | None:
    """The named columns of `points` (frames, columns, 3) that are not among `markers`. Zero is a value there."""
    columns = sorted({column for column, name in enumerate(names) if name} - set(markers))
    values = points.take(columns, axis=1)
    values[is_gap(values) & (values != 0).any(-1)] = np.nan
    return ComputedPoints(tuple(names[column] for column in columns), values) if columns else None


def is_gap(points: Array) -> Array:
    """Which of the samples (..., 3) stand for "unseen": all zero, not finite, or impossibly far."""
    x, y, z = np.moveaxis(np.abs(points), -1, 0)
    reach = np.maximum(np.maximum(x, y), z)
    return ~((reach > 0) & (reach < _FARTHEST))
