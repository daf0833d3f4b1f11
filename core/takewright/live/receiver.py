"""Receives frames in a thread of its own. The recorder gets every one, and the solver those that it has time for."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from importlib import import_module
from threading import Condition, Thread

from takewright.errors import TakewrightError
from takewright.live.addresses import Address
from takewright.live.link import Frame, Link
from takewright.live.recorder import Recorder

_CLIENTS = {"natnet": "takewright.live.natnet.client", "qtm": "takewright.live.qtm"}  # only the one in use is loaded
_STALE = 0.04  # seconds after which a frame gives way to a newer one
_MOST_WAITING = 256  # frames
_REPEATS = 10  # a frame up to so many behind the last is a repeat or is late; one further back is a new start
_SILENCE = 2.0  # seconds


class Receiver:
    def __init__(self, source: str) -> None:
        """Sends nothing until it is started."""
        self.address = Address.from_text(source, *_CLIENTS)
        self.link = Link()
        self.recorder: Recorder | None = None
        self.received = 0
        self._server = self.address.resolve()
        self._receive: Callable[[tuple[str, int], Link], Iterator[Frame]]
        self._receive = import_module(_CLIENTS[self.address.scheme]).receive_frames
        self._waiting: deque[Frame] = deque(maxlen=_MOST_WAITING)
        self._arrival = Condition()
        self._error: Exception | None = None
        self._thread = Thread(target=self._run, name="receiver", daemon=True)

    def start(self) -> None:
        self._heard_at = time.monotonic()
        self._thread.start()

    def close(self) -> None:
        self.link.closing.set()
        if self._thread.is_alive():
            self._thread.join()

    @property
    def trouble(self) -> str:
        """Why no frames have come for a while, or else nothing."""
        is_silent = time.monotonic() > self._heard_at + _SILENCE
        return f"{self.address} {self.link.why_silent}" if is_silent else ""

    @property
    def guess(self) -> str:
        return self.link.guess and f"{self.address} {self.link.guess}"

    def next_frame(self, timeout: float) -> Frame | None:
        """The oldest frame that is still fresh, or else the newest. None if there is none within `timeout` seconds."""
        with self._arrival:
            if not self._arrival.wait_for(lambda: self._waiting, timeout):
                if self._error:
                    raise self._error
                return None
            while len(self._waiting) > 1 and self._waiting[0].arrived < time.monotonic() - _STALE:
                self._waiting.popleft()
            return self._waiting.popleft()

    def _run(self) -> None:
        last = None
        try:
            for frame in self._receive(self._server, self.link):
                self._heard_at = frame.arrived
                if last is None or not 0 <= last - frame.number < _REPEATS:
                    last = frame.number
                    self._hand_on(frame)
        except TakewrightError as error:
            self._error = TakewrightError(f"cannot use {self.address}: {error}")
        except Exception as error:  # raised again in the caller's thread
            self._error = error

    def _hand_on(self, frame: Frame) -> None:
        self.received += 1
        if recorder := self.recorder:
            recorder.add(frame)
        with self._arrival:
            self._waiting.append(frame)
            self._arrival.notify()
