"""What a marker file holds, in the file's own units and axes."""

import re
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array

# Some systems mark an unseen sample with 9999999 or -3.7e28. No capture volume comes near either.
_FARTHEST = 9_999_999

_UNIT_SPELLINGS = {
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


def units_named(text: str) -> str | None:
    spelled = text.strip().lower()
    return next((units for units, pattern in _UNIT_SPELLINGS.items() if re.fullmatch(pattern, spelled)), None)


def unnamed(column: int) -> str:
    return f"*{column}"


def is_gap(points: Array) -> Array:
    """Which of the samples (..., 3) stand for "unseen": all zero, not finite, or impossibly far."""
    x, y, z = np.moveaxis(np.abs(points), -1, 0)
    reach = np.maximum(np.maximum(x, y), z)
    return ~((reach > 0) & (reach < _FARTHEST))
