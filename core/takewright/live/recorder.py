"""Records a stream as one take: a C3D file in millimetres with Z up. It writes in a thread of its own."""

from collections import deque
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from threading import Event, Thread

import numpy as np

from takewright.errors import TakewrightError
from takewright.live.growing_c3d import GrowingC3d
from takewright.live.link import Frame
from takewright.storage import limits

_PERIOD = 0.05  # seconds between writes, which is about what a kill costs
_MEASURED_OVER = 0.15  # seconds of frames from which the rate is worked out
_FEWEST_MEASURED = 6  # frames
_LONGEST_PAUSE = 5.0  # seconds of empty frames that stand for a silence
_EARLIEST = 1.0  # seconds by which a frame's number may run ahead of the clock, before it counts as a jump
_RATE_CHANGE = 0.03  # as a share of the rate
_DOUBTS = 60  # frames in a row at another rate, which mean that it has changed


class Recorder:
    def __init__(self, path: Path, overwrite: bool = False) -> None:
        self.path = path
        self.rate = 0.0  # until it is known
        self.missing = 0  # frames that never came, and are empty in the file
        self.error: TakewrightError | None = None  # what ended the recording early
        self._file = GrowingC3d(path, overwrite)
        self._waiting: deque[Frame] = deque()
        self._last: Frame | None = None
        self._columns: dict[int, int] = {}  # of the last frame's points, by id
        self._doubts = 0
        self._closing = Event()
        self._thread = Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    @property
    def frames(self) -> int:
        return self._file.frames

    def add(self, frame: Frame) -> None:
        """Returns at once, from any thread."""
        if not self.error:
            self._waiting.append(frame)

    def close(self) -> None:
        """Returns when every frame is in the file."""
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            with closing(self._file):
                while not self._closing.wait(_PERIOD):
                    self._write_waiting(is_last=False)
                self._write_waiting(is_last=True)
                with suppress(OSError):  # the file is whole without it
                    self._file.trim()
        except Exception as error:  # a thread has no caller to raise it to
            with suppress(OSError):
                self._file.drop_unfinished()
            cause = error.strerror if isinstance(error, OSError) else error
            self.error = TakewrightError(f"the recording of {self.path} ended after {self.frames:,} frames: {cause}")

    def _write_waiting(self, is_last: bool) -> None:
        frames = [self._waiting[index] for index in range(len(self._waiting))]
        if not self.rate and len(frames) > 1:
            is_enough = len(frames) >= _FEWEST_MEASURED and frames[-1].arrived - frames[0].arrived >= _MEASURED_OVER
            self.rate = _measure_rate(frames) if is_enough or is_last else 0.0
        if not self.rate or not frames:
            return
        rows = np.cumsum([self._advance_to(self._waiting.popleft()) for _ in frames]) - 1
        columns = [self._assign_columns(frame) for frame in frames]
        width = 1 + max(max(one, default=0) for one in columns)
        points = np.full((rows[-1] + 1, width, 3), np.nan)
        for frame, row, own in zip(frames, rows, columns, strict=True):
            points[row, own] = 1000 * frame.points
        self._file.append(points, self.rate)
        self.missing += len(points) - len(frames)
        if self._doubts >= _DOUBTS:
            raise TakewrightError(f"the stream's rate is no longer {self.rate:g} Hz, so record a new take")

    def _advance_to(self, frame: Frame) -> int:
        """How many frames of the take it comes after the last. Where the source's count jumps, our clock decides."""
        last, self._last = self._last, frame
        if last is None:
            return 1
        step = frame.number - last.number
        waited = frame.arrived - last.arrived
        if 0 < step <= (waited + _EARLIEST) * self.rate:
            is_on_time = abs((frame.time - last.time) * self.rate - step) < _RATE_CHANGE * step
            self._doubts = 0 if is_on_time else self._doubts + 1
        else:
            step = round(waited * self.rate)
        return max(min(step, round(_LONGEST_PAUSE * self.rate)), 1)

    def _assign_columns(self, frame: Frame) -> list[int]:
        """A point keeps its column while the source tracks it. A column rests for a frame before it is used anew."""
        earlier = self._columns
        taken = set(earlier.values())
        free = (column for column in count() if column not in taken)
        ids = frame.ids.tolist()
        columns = [earlier.pop(one) if one in earlier else next(free) for one in ids]
        self._columns = dict(zip(ids, columns, strict=True))
        return columns


def _measure_rate(frames: Sequence[Frame]) -> float:
    """From the source's own numbers and times: a server may stream at another rate than its cameras run at."""
    stamps = np.array([(frame.number, frame.time) for frame in frames])
    half = len(frames) // 2
    steps, seconds = (stamps[half:] - stamps[:-half]).T
    is_forward = (steps > 0) & (seconds > 0)
    rate = float(np.median(steps[is_forward] / seconds[is_forward])) if is_forward.any() else 0.0
    if not limits.is_rate(rate):
        raise TakewrightError("the stream's timestamps give no frame rate")
    return float(round(rate)) if abs(rate - round(rate)) < 2e-4 * rate else round(rate, 2)
