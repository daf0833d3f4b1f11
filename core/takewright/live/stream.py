"""Markers in, poses out: joins the receiver, the recorder, the follower and the sender."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from takewright.arrays import Array
from takewright.body.layout import Layout, load_layout
from takewright.errors import TakewrightError
from takewright.live.addresses import Address
from takewright.live.link import Frame
from takewright.live.receiver import Receiver
from takewright.live.recorder import Recorder
from takewright.motion import Motion
from takewright.solving.actor import Actor

_NAP = 0.1  # seconds; on Windows, Ctrl-C cannot end a wait


@dataclass(frozen=True, eq=False)
class LivePose:
    """One frame of a stream, in metres with Z up."""

    time: float  # the source's timestamp in seconds, which starts again when the source does
    points: Array  # (N, 3) all that the source saw
    labels: tuple[str, ...]  # a marker's name for each point, or "" for none
    motion: Motion  # of one frame
    actor: Actor  # the newest calibration, which can be saved for later


class LiveStream:
    """The poses of one actor, as a capture system streams their markers. Loop over it, inside a `with`.

    It connects when it is made, and again whenever the source falls silent. A caller that is slow misses poses, but the
    recording has every frame. Trouble that it can outlast, such as a silent source, is raised as a warning.

    Args:
        source: "natnet://HOST[:PORT]" or "qtm://HOST[:PORT]".
        layout: The marker set. By default it is the actor's, or is worked out.
        actor: A calibration to start from.
        send: "vmc://HOST[:PORT]", to which each pose is also sent.
        record: A C3D file to record the markers in.
        overwrite: Whether that may replace a file.
    """

    def __init__(
        self,
        source: str,
        layout: Layout | str | None = None,
        actor: Actor | None = None,
        *,
        send: str | None = None,
        record: str | Path | None = None,
        overwrite: bool = False,
    ) -> None:
        from takewright.live.following.follower import Follower
        from takewright.live.vmc import Sender

        self.receiver = Receiver(source)
        self.solved = 0  # frames that got a pose
        self.frame: Frame | None = None  # the last that was looked at
        self._notes: dict[str, None] = {}
        self._can_follow = True
        layout = load_layout(layout) if isinstance(layout, str) else layout
        with ExitStack() as opened:
            self._sender = opened.enter_context(closing(Sender(Address.from_text(send, "vmc")))) if send else None
            if record:
                self.start_recording(record, overwrite)
                opened.callback(self.stop_recording)
            self._follower = opened.enter_context(closing(Follower(layout, actor, units="m", up="Z")))
            self.receiver.start()
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[LivePose]:
        told: set[str] = set()
        while not self.receiver.link.closing.is_set():
            pose = self.poll(_NAP)
            notes = self.notes
            for note in notes:
                if note not in told:
                    warnings.warn(note, stacklevel=2)
            told = set(notes)
            if pose:
                yield pose

    @property
    def notes(self) -> list[str]:
        """What the user should know. A silent source is listed only while it is silent."""
        return list(filter(None, [*self._follower.notes, *self._notes, self.receiver.guess, self.receiver.trouble]))

    def poll(self, timeout: float = 0) -> LivePose | None:
        """The next frame's pose. None if no frame comes within `timeout` seconds, or if it shows nobody."""
        recorder = self.receiver.recorder
        if recorder and recorder.error:
            self.stop_recording()
        frame = self.receiver.next_frame(timeout)
        if frame is None:
            return None
        self.frame = frame
        pose = self._follow(frame) if self._can_follow else None
        if pose:
            self.solved += 1
            self._send(pose)
        return pose

    def start_recording(self, path: str | Path, overwrite: bool = False) -> None:
        """Records every frame from now on. The file is made when the first ones come."""
        if self.receiver.recorder:
            raise TakewrightError(f"{self.receiver.recorder.path} is still being recorded")
        if Path(path).suffix.lower() != ".c3d":
            raise TakewrightError(f"cannot write {path}: its name must end in .c3d")
        self.receiver.recorder = Recorder(Path(path), overwrite)

    def stop_recording(self) -> int:
        """Finishes the file, and gives its number of frames. If that is zero, there is no file."""
        recorder = self.receiver.recorder
        self.receiver.recorder = None
        if recorder is None:
            return 0
        recorder.close()
        if recorder.error:
            raise recorder.error
        return recorder.frames

    def close(self) -> None:
        """Disconnects, and finishes the recording."""
        with self._opened:
            self.receiver.close()
            self.stop_recording()

    def _follow(self, frame: Frame) -> LivePose | None:
        try:
            found = self._follower.follow(frame.points, frame.time)
        except Exception as error:
            if not self.receiver.recorder:
                raise
            self._can_follow = False
            self._notes[f"solving has failed ({error!r}), but the recording goes on"] = None
            return None
        return LivePose(frame.time, frame.points, found.labels, found.motion, found.actor) if found else None

    def _send(self, pose: LivePose) -> None:
        if self._sender:
            try:
                self._sender.send(pose.motion, pose.time)
            except OSError as error:
                self._notes[f"a pose could not be sent to {self._sender.address}: {error.strerror}"] = None
