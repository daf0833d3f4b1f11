"""What a marker file holds besides markers. We carry it from input to output, and compute nothing from it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from takewright.arrays import Array
from takewright.timecodes import STANDARDS, timecode_after

TEXT, BYTE, INTEGER, FLOAT = -1, 1, 2, 4  # a value's type; the magnitude is its size in bytes
MEASURED = 1  # the least residual word that does not mark a sample as made up
LATEST_EVENT = 1e9  # seconds; a later time is rubbish
_BASELINE = "FORCE_PLATFORM:ZERO"  # the frames in which the platforms bear no load
# These hold for any part of a take. The rest of the group gives the timecodes of certain frames.
_TIMECODE_STANDARD = ("TIMECODE:STANDARD", "TIMECODE:SUBFRAMESPERFRAME", "TIMECODE:DROP_FRAMES")


@dataclass(frozen=True)
class Value:
    """A C3D parameter, as it is stored."""

    kind: int
    shape: tuple[int, ...]
    data: bytes

    @classmethod
    def of_words(cls, numbers: Any) -> "Value":
        """A number, a list or a table. C3D gives the fastest-changing axis first."""
        array = np.asarray(numbers, np.int64).astype("<u2")
        return cls(INTEGER, array.shape[::-1], array.tobytes())

    @classmethod
    def of_floats(cls, numbers: Any) -> "Value":
        array = np.asarray(numbers, "<f4")
        return cls(FLOAT, array.shape[::-1], array.tobytes())

    @classmethod
    def of_text(cls, text: str) -> "Value":
        return cls(TEXT, (len(text.encode()),), text.encode())

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Value":
        entries = [text.encode("utf-8", "replace") for text in texts]
        width = max(1, *map(len, entries))
        return cls(TEXT, (width, len(entries)), b"".join(entry.ljust(width) for entry in entries))


@dataclass(frozen=True, eq=False)
class Residuals:
    """The fourth word of C3D's samples. Its high byte is the camera mask, and its low byte the residual in steps."""

    names: tuple[str, ...]  # of the columns
    words: Array  # (frames, columns) uint16; 0 means not measured, and also stands in the gaps
    step: float  # in the file's units; 0 if the words only tell measured samples from made-up ones

    def of(self, names: Sequence[str]) -> Array:
        """(frames, names). A point that the file did not have counts as measured."""
        if tuple(names) == self.names[: len(names)]:  # by position where possible, since names may repeat
            return self.words[:, : len(names)]
        columns = {name: column for column, name in enumerate(self.names)}
        picked = np.array([columns.get(name, -1) for name in names], int)
        return np.where(picked >= 0, self.words[:, picked], np.uint16(MEASURED))


@dataclass(frozen=True, eq=False)
class ComputedPoints:
    """Model outputs that a file stores among its markers: joint angles, forces, joint centres, segment axes."""

    names: tuple[str, ...]
    values: Array  # (frames, points, 3) in the file's units and axes, NaN where there is none

    def at(self, times: Array) -> "ComputedPoints":
        """Interpolated linearly at `times`, which count in frames."""
        before = self.values[np.floor(times).astype(int)]
        after = self.values[np.ceil(times).astype(int)]
        return replace(self, values=before + (times % 1)[:, None, None] * (after - before))


@dataclass(frozen=True)
class Event:
    """A named moment of a take, such as a foot strike."""

    label: str
    frame: float  # counts from 0 at the take's first frame, and may lie between frames or outside the take
    context: str = ""  # such as Left or Right
    subject: str = ""
    description: str = ""
    icon: int = 0  # gait software tells a foot strike from a foot off by it


@dataclass(frozen=True, eq=False)
class Extras:
    """All that a take's file held besides its markers' names and positions. The C3D writer puts it back."""

    frames: int = 0  # of the take that they belong to
    timecode: str = ""  # of the first frame: HH:MM:SS:FF, with ; before FF if drop-frame, and .N for a subframe
    events: tuple[Event, ...] = ()
    analog: Array | None = None  # (frames, samples in a frame, channels) as stored; `parameters` has their scales
    parameters: dict[str, Value] = field(default_factory=dict)  # of a C3D file, in Intel byte order
    descriptions: dict[str, str] = field(default_factory=dict)  # by the point's name
    residuals: Residuals | None = None  # of the markers and the computed points
    computed: ComputedPoints | None = None

    @property
    def analog_shape(self) -> tuple[int, int]:
        """Samples in a frame, and channels."""
        return (0, 0) if self.analog is None else (self.analog.shape[1], self.analog.shape[2])

    def timecode_at(self, frame: int, rate: float, new_rate: float | None = None) -> str:
        """The timecode of a frame of a take at `rate` Hz. Its subframe is counted at `new_rate`, if that is given."""
        return timecode_after(self.timecode, frame, rate, new_rate, self._timecode_rate(rate))

    def _timecode_rate(self, rate: float) -> int | None:
        """How many frames a second the timecode counts, if the file says."""
        standard = self.parameters.get("TIMECODE:STANDARD")
        name = standard.data.decode("ascii", "replace").upper() if standard else ""
        for word, counted in STANDARDS.items():
            if word in name:
                return counted
        subframes = self.parameters.get("TIMECODE:SUBFRAMESPERFRAME")
        if not subframes or subframes.kind != INTEGER:
            return None
        in_a_frame = int.from_bytes(subframes.data[:2], "little")
        counted = round(rate / in_a_frame) if in_a_frame else 0
        return counted if counted in STANDARDS.values() else None

    def excerpt(self, start: int, stop: int) -> "Extras":
        """Of the frames from `start` up to but not including `stop`, counted from 0."""
        if (start, stop) == (0, self.frames):
            return self
        events = (replace(one, frame=one.frame - start) for one in self.events if start <= round(one.frame) < stop)
        analog = None if self.analog is None else self.analog[start:stop]
        part = replace(
            self,
            frames=stop - start,
            events=tuple(events),
            analog=analog,
            residuals=self.residuals and replace(self.residuals, words=self.residuals.words[start:stop]),
            computed=self.computed and replace(self.computed, values=self.computed.values[start:stop]),
        )
        if not start:
            return part
        # Moving the timecode on needs the take's rate, so that is left to the caller.
        parameters = {
            key: value
            for key, value in self.parameters.items()
            if key in _TIMECODE_STANDARD or not key.startswith("TIMECODE:")
        }
        if _BASELINE in parameters:
            parameters[_BASELINE] = Value.of_words([0, 0])
        return replace(part, timecode="", parameters=parameters)

    def to_plain(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """For storing: what JSON can hold, and arrays."""
        header: dict[str, Any] = {
            "frames": self.frames,
            "timecode": self.timecode,
            "events": [asdict(event) for event in self.events],
            "parameters": {key: [one.kind, one.shape, one.data.hex()] for key, one in self.parameters.items()},
            "descriptions": self.descriptions,
        }
        arrays = {} if self.analog is None else {"analog": self.analog}
        if self.residuals:
            header["residuals"] = {"names": self.residuals.names, "step": self.residuals.step}
            arrays["residuals"] = self.residuals.words
        if self.computed:
            header["computed"] = self.computed.names
            arrays["computed"] = self.computed.values
        return header, arrays

    @classmethod
    def from_plain(cls, header: dict[str, Any], arrays: dict[str, Array]) -> "Extras":
        """The inverse of `to_plain`. The first release stored no descriptions, residuals or computed points."""
        events = tuple(Event(**event) for event in header["events"])
        parameters = {
            key: Value(kind, tuple(shape), bytes.fromhex(data))
            for key, (kind, shape, data) in header["parameters"].items()
        }
        residuals = header.get("residuals")
        computed = header.get("computed")
        return cls(
            header["frames"],
            header["timecode"],
            events,
            arrays.get("analog"),
            parameters,
            header.get("descriptions", {}),
            Residuals(tuple(residuals["names"]), arrays["residuals"], residuals["step"]) if residuals else None,
            ComputedPoints(tuple(computed), arrays["computed"]) if computed else None,
        )


def frame_at(seconds: float, rate: float, first_frame: int) -> float:
    """Files time their events on a clock that reads zero at frame number 1."""
    return seconds * rate - (first_frame - 1)


def seconds_at(frame: float, rate: float, first_frame: int) -> float:
    return (frame + first_frame - 1) / rate
