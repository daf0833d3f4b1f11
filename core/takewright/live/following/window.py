"""The recent frames that calibration is given, and when it is given them."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.live.following.settings import FOLLOW


@dataclass(frozen=True)
class Window:
    """F frames in a form that is quick to send to another process."""

    times: Array  # (F,) increasing
    counts: Array  # (F,) of their points
    rows: Array  # (all points, 5) each one's position as it came, its track's id, and its standing

    @property
    def seconds(self) -> float:
        return float(self.times[-1] - self.times[0])

    def tabulate(self) -> tuple[Array, float]:
        """The rows as (frames, columns, 5) at a steady rate, with NaN where there is none; and that rate."""
        steps = np.diff(self.times)
        period = float(np.median(steps))
        frames = np.r_[0, np.cumsum(np.round(steps / period).clip(1, 1 / period))].astype(int)
        columns = np.arange(len(self.rows)) - np.repeat(np.cumsum(self.counts) - self.counts, self.counts)
        table = np.full((frames[-1] + 1, self.counts.max(), 5), np.nan)
        table[np.repeat(frames, self.counts), columns] = self.rows
        return table, 1 / period


class Backlog:
    """Gathers frames. Windows fall due ever more seldom, as each adds less."""

    def __init__(self) -> None:
        self._frames: deque[tuple[float, Array]] = deque()
        self.clear()

    def clear(self) -> None:
        self._frames.clear()
        self._time = 0.0  # which stands still between the frames that are added
        self._taken = 0.0  # that time at the last window

    def add(self, points: Array, ids: Array, standings: Array, elapsed: float) -> None:
        """A point's standing is 1 if it has a label, -1 if it is another person's, and else 0."""
        self._time += elapsed if self._frames else 0
        self._frames.append((self._time, np.column_stack([points, ids, standings])))
        while self._frames[0][0] < self._time - FOLLOW.longest_window:
            self._frames.popleft()

    def take_due(self, longest_wait: float) -> Window | None:
        if self._time - self._taken < max(min(FOLLOW.growth * self._taken, longest_wait), FOLLOW.first_window):
            return None
        self._taken = self._time
        times, rows = zip(*self._frames, strict=True)
        return Window(np.array(times), np.array(list(map(len, rows))), np.concatenate(rows))
