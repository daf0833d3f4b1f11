"""Reads what a C3D file holds besides markers: analog channels, events, timecode and other parameters."""

import re
from itertools import chain, repeat

import numpy as np

from takewright.arrays import Array
from takewright.extras import FLOAT, LATEST_EVENT, Event, Extras, Value, frame_at
from takewright.formats.c3d.header import Header
from takewright.formats.c3d.numbers import WORD_MAX
from takewright.formats.c3d.parameters import Parameters
from takewright.timecodes import format_timecode

EVENT_TEXTS = {"label": "LABELS", "context": "CONTEXTS", "subject": "SUBJECTS", "description": "DESCRIPTIONS"}

# These describe the source's points, its frame numbers or its own storage, so the writer states them anew.
_NOT_CARRIED = re.compile(
    r"POINT:(USED|(LONG_)?FRAMES|DATA_START|SCALE|RATE|UNITS|LABELS|DESCRIPTIONS)\d*$"
    r"|TRIAL:ACTUAL_|EVENT:(USED|TIMES|ICON_IDS|LABELS|CONTEXTS|SUBJECTS|DESCRIPTIONS|GENERIC_FLAGS)|(EZC3D|ROTATION):"
)
_PLAIN_KEY = re.compile(r"\w{1,127}:\w{1,127}", re.ASCII)
_HEADER_EVENTS_KEY, _MOST_HEADER_EVENTS = 12345, 18


def read_extras(header: Header, analog: Array) -> Extras:
    """`analog` is (frames, samples of all channels)."""
    parameters = header.parameters
    carried = {
        key: parameters.in_intel_order(key)
        for key in parameters.values
        if _PLAIN_KEY.fullmatch(key) and not _NOT_CARRIED.match(key)
    }
    offsets = carried.get("ANALOG:OFFSET")
    if offsets and offsets.kind == FLOAT:
        numbers = parameters.numbers("ANALOG:OFFSET")
        # Other readers insist on integers here.
        if all(abs(number) <= WORD_MAX and number == int(number) for number in numbers):
            carried["ANALOG:OFFSET"] = Value.of_words(numbers)
    return Extras(header.frames, _timecode(parameters), _events(header), _by_channel(header, analog), carried)


def _by_channel(header: Header, analog: Array) -> Array | None:
    samples, parameters = header.analog_samples, header.parameters
    if not samples:
        return None
    if header.scale > 0 and [text.upper() for text in parameters.texts("ANALOG:FORMAT")] == ["UNSIGNED"]:
        analog %= WORD_MAX + 1
    in_a_frame = int(parameters.processor.words(header.block[18:20])[0])
    counts = (int(parameters.number("ANALOG:USED")), samples // max(in_a_frame, 1), samples)
    channels = next(count for count in counts if count > 0 and samples % count == 0)
    return analog.reshape(len(analog), samples // channels, channels)


def _timecode(parameters: Parameters) -> str:
    fields = parameters.numbers("TIMECODE:TIMECODES")[:4]
    if len(fields) < 4 or not all(0 <= field < 1000 for field in fields):
        return ""
    hours, minutes, seconds, frames = map(int, fields)
    subframes = int(parameters.number("TIMECODE:SUBFRAME"))
    is_drop_frame = bool(parameters.number("TIMECODE:DROP_FRAMES"))
    return format_timecode(hours, minutes, seconds, frames, subframes if 0 < subframes < 1000 else 0, is_drop_frame)


def _events(header: Header) -> tuple[Event, ...]:
    """Older software keeps events in the header block, newer in the parameters, and some in both."""
    listed = _listed_events(header)
    known = {(event.label[:4], event.frame) for event in listed}
    events = listed + [event for event in _header_events(header) if (event.label, event.frame) not in known]
    return tuple(event for event in events if abs(event.frame) < LATEST_EVENT * header.rate)


def _listed_events(header: Header) -> list[Event]:
    parameters = header.parameters
    times = parameters.all_numbers("EVENT:TIMES")
    if "EVENT:USED" in parameters.values:
        times = times[: 2 * max(int(parameters.number("EVENT:USED")), 0)]
    texts = {field: chain(parameters.texts(f"EVENT:{name}"), repeat("")) for field, name in EVENT_TEXTS.items()}
    icons = (int(icon) if 0 <= icon <= WORD_MAX else 0 for icon in parameters.all_numbers("EVENT:ICON_IDS"))
    return [
        Event(
            frame=frame_at(60 * minutes + seconds, header.rate, header.first_frame),
            icon=next(icons, 0),
            **{field: next(entries) for field, entries in texts.items()},
        )
        for minutes, seconds in zip(times[::2], times[1::2], strict=False)
    ]


def _header_events(header: Header) -> list[Event]:
    processor = header.parameters.processor
    key, count = processor.words(header.block[298:302]).tolist()
    if key != _HEADER_EVENTS_KEY or count > _MOST_HEADER_EVENTS:
        return []
    labels = np.frombuffer(header.block, "S4", count, 396).tolist()
    times = processor.floats(header.block[304 : 304 + 4 * count]).tolist()
    return [
        Event(label.decode("utf-8", "replace").strip(), frame_at(seconds, header.rate, header.first_frame))
        for label, seconds in zip(labels, times, strict=True)
    ]
