"""What a protocol's client gives: frames of markers, and the state of its connection."""

from dataclasses import dataclass, field
from threading import Event
from time import monotonic

import numpy as np

from takewright.arrays import Array
from takewright.takes import Convention

MOST_POINTS = 2000  # in a frame
_FARTHEST = 10_000  # metres; a point beyond that is damaged


class BadPacket(ValueError):
    """One that is short, damaged or oversized."""


@dataclass(frozen=True, eq=False)
class Frame:
    number: int  # the source's, which may jump or start again, as may its time
    time: float  # seconds
    ids: Array  # (N,) each stays with its point for as long as the source tracks that
    points: Array  # (N, 3)
    arrived: float = field(default_factory=monotonic)

    def converted(self, convention: Convention, scale: float = 1.0) -> "Frame":
        """In metres with Z up, and with only the points that were seen."""
        with np.errstate(invalid="ignore"):  # any bit pattern may turn up, signalling NaNs too
            points = convention.inward(self.points.astype(float) * scale)
        is_seen = (np.abs(points) < _FARTHEST).all(1) & points.any(1)
        return Frame(self.number, self.time, self.ids[is_seen], points[is_seen], self.arrived)


@dataclass
class Link:
    """Shared by a client, in its own thread, and whoever started it."""

    closing: Event = field(default_factory=Event)
    skipped: int = 0  # bad packets
    guess: str = ""  # what the source has not said, and what is assumed in its place
    # The likeliest cause, should no frames come.
    why_silent: str = "does not answer: check the address, that streaming is on, and any firewall"

    def describe_skipped(self) -> str:
        return f"short, damaged or oversized packets were skipped: {self.skipped:,}"
