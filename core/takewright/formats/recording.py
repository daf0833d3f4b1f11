"""What a marker file holds, in the file's own units and axes."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.extras import Extras
from takewright.findings import Finding
from takewright.source_columns import SourceColumns
from takewright.storage import limits

# Some systems mark an unseen sample with 9999999 or -3.7e28. No capture volume comes near either.
_FARTHEST = 9_999_999
RATE_TOLERANCE = 0.01  # rates as close as 59.94 and 60 Hz are two ways to state one

UNITS = {  # and how files spell them
    "mm": "mm|millimet(er|re)s?",
    "cm": "cm|centimet(er|re)s?",
    "dm": "dm|decimet(er|re)s?",
    "m": "m|met(er|re)s?",
    "in": "in|inch|inches",
    "ft": "ft|foot|feet",
}


class DamageWarning(UserWarning):
    """Tells of a reader's finding. Whoever shows the findings, as a verdict does, can leave this warning out."""


@dataclass(frozen=True, eq=False)
class Recording:
    points: Array  # (frames, columns, 3), NaN where unseen
    rate: float
    names: tuple[str, ...]  # one for each column
    units: str | None  # a key of `takes.METRES`, or None if the file does not say
    first_frame: int = 1
    extras: Extras = field(default_factory=Extras)
    findings: tuple[Finding, ...] = ()  # of data that is lost or in doubt; each text starts with "the file"
    shared: SourceColumns | None = None  # the file's own columns, if some of them share a column of `points`

    @property
    def file_names(self) -> tuple[str, ...]:
        """Of the markers' columns in the file."""
        return self.shared.names if self.shared else self.names

    @property
    def left_out(self) -> tuple[str, ...]:
        """The names of the computed points, which `extras` holds."""
        return self.extras.computed.names if self.extras.computed else ()


def check_writable(recording: Recording) -> None:
    frames, columns, _ = recording.points.shape
    if len(recording.names) != columns:
        raise TakewrightError(f"{len(recording.names)} names were given for {columns} columns")
    if not frames or not columns:
        raise TakewrightError("there are no points to write")
    limits.check_shape(frames, len(recording.file_names))
    limits.check_rate(recording.rate)


def no_frames(stated: float) -> TakewrightError:
    """The error for a file that holds no whole frame. `stated` is its header's count, or NaN."""
    if 1 <= stated < np.inf:
        return TakewrightError(cut_short(0, int(stated)).text)
    return TakewrightError("it holds no frames")


def cut_short(whole: int, stated: int) -> Finding:
    """For a file that ends after `whole` frames. `stated` is its header's count, or 0."""
    if stated > whole:
        text = f"the file is cut short: {stated - whole:,} of its {stated:,} frames are missing"
    else:
        text = f"the file is cut short after {whole:,} whole frames, and does not say how many it had"
    return Finding("cut", "check", text)


def rate_conflict(claims: dict[str, float], confirmed: float | None = None) -> Finding:
    """For a file that gives two frame rates.

    Args:
        claims: Each rate by where the file gives it. The first is the one that is normally read.
        confirmed: The rate that is read in its place, if something else in the file bears out the second.
    """
    told = " but ".join(f"{rate:.4g} Hz by {where}" for where, rate in claims.items())
    if confirmed:
        text = f"the file has a rate of {told}: it was read at {confirmed:g} Hz, which the rest of it bears out"
        return Finding("rate", "good", text)
    text = f"the file has a rate of {told}: it was read at {next(iter(claims.values())):g} Hz, which may be wrong"
    return Finding("rate", "check", text)


def warn_of_damage(path: str | Path, findings: Sequence[Finding]) -> None:
    for finding in findings:
        warnings.warn(finding.text.replace("the file", str(path), 1), DamageWarning, stacklevel=3)


def units_named(text: str) -> str | None:
    spelled = text.strip().lower()
    return next((units for units, pattern in UNITS.items() if re.fullmatch(pattern, spelled)), None)


def unnamed(column: int) -> str:
    return f"*{column}"


def is_gap(points: Array) -> Array:
    """Which of the samples (..., 3) stand for "unseen": all zero, not finite, or impossibly far."""
    x, y, z = np.moveaxis(np.abs(points), -1, 0)
    reach = np.maximum(np.maximum(x, y), z)
    return ~((reach > 0) & (reach < _FARTHEST))
