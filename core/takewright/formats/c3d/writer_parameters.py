"""Builds the parameter section of the C3D files that we write."""

import re
import struct
from collections.abc import Callable, Sequence
from typing import Any

from takewright.errors import TakewrightError
from takewright.extras import Value, seconds_at
from takewright.formats.c3d.extras import EVENT_TEXTS
from takewright.formats.c3d.numbers import BLOCK, SIGNATURE, WORD_MAX, Processor
from takewright.formats.c3d.parameters import Parameters, part_keys
from takewright.formats.c3d.point_labels import VIRTUAL_GROUP, declared_points, subjects_by_prefix, with_prefix
from takewright.formats.computed_points import Kind, kinds_of
from takewright.formats.recording import Recording

SOFTWARE = "Takewright"

Values = dict[str, Value]
_BYTE_MAX = 255  # bounds the entries of a list, and the blocks of the parameter section
_MOST_GROUPS = 127
_LONGEST_TEXT = 128  # bytes; a full list of longer texts would overflow its record's signed 16-bit link
_NEEDED = ("POINT:", "SUBJECTS:", "ANALOG:", "FORCE_PLATFORM:", "TIMECODE:")


def parameter_section(recording: Recording, first: int, scale: float, data_block: int) -> bytes:
    """The source's other parameters come along, as far as there is room."""
    frames, columns, _ = recording.points.shape
    own = _point_values(recording, scale, data_block) | _analog_layout(recording) | _event_values(recording, first)
    own |= {
        "TRIAL:ACTUAL_START_FIELD": _two_words(first),
        "TRIAL:ACTUAL_END_FIELD": _two_words(first + frames - 1),
        "MANUFACTURER:EDITED": Value.of_text(SOFTWARE),
    }
    defaults = _analog_defaults(recording) | _timecode_values(recording.extras.timecode)
    defaults["MANUFACTURER:SOFTWARE"] = Value.of_text(SOFTWARE)
    carried = recording.extras.parameters
    needed = {key: value for key, value in carried.items() if key.startswith(_NEEDED)}
    blank = _lists("POINT:DESCRIPTIONS", [""] * (columns + len(recording.left_out)), Value.of_texts)
    for kept, stated in ((carried, own), (needed, own), (needed, own | blank)):
        others = defaults | {key: value for key, value in kept.items() if value.data or key not in defaults}
        if section := _section(stated | {key: value for key, value in others.items() if key not in own}):
            return section
    events = f" and {len(recording.extras.events):,} events" * bool(recording.extras.events)
    raise TakewrightError(f"the names of {columns:,} points{events} do not fit in a C3D file: shorten the longest")


def _point_values(recording: Recording, scale: float, data_block: int) -> Values:
    frames, names = len(recording.points), recording.names + recording.left_out
    source = Parameters(Processor.INTEL, recording.extras.parameters)
    subjects = subjects_by_prefix(source)
    labels = [with_prefix(name, subjects) for name in names]
    descriptions = [_clipped(recording.extras.descriptions.get(name, "")) for name in names]
    # Only its old file may have said that a point is computed, and it must not come back as a marker.
    kinds = kinds_of(labels, descriptions, *declared_points(source))
    virtual = [labels[column] for column in range(len(recording.names), len(names)) if kinds[column] is Kind.MARKER]
    for name in labels:
        if len(name.encode("utf-8", "replace")) > _LONGEST_TEXT:
            raise TakewrightError(f"the name {name[:30]!r}... is over C3D's {_LONGEST_TEXT} bytes")
    return {
        "POINT:USED": Value.of_words(len(names)),
        "POINT:FRAMES": Value.of_words(min(frames, WORD_MAX)),
        "POINT:LONG_FRAMES": Value.of_floats(frames),
        "POINT:DATA_START": Value.of_words(data_block),
        "POINT:SCALE": Value.of_floats(-scale),
        "POINT:RATE": Value.of_floats(recording.rate),
        "POINT:UNITS": Value.of_text(recording.units or ""),
        **_lists("POINT:LABELS", labels, Value.of_texts),
        **_lists("POINT:DESCRIPTIONS", descriptions, Value.of_texts),
        **_lists(VIRTUAL_GROUP, virtual and source.texts(VIRTUAL_GROUP) + virtual, Value.of_texts),
    }


def _analog_layout(recording: Recording) -> Values:
    in_a_frame, channels = recording.extras.analog_shape
    return {"ANALOG:USED": Value.of_words(channels), "ANALOG:RATE": Value.of_floats(recording.rate * in_a_frame)}


def _analog_defaults(recording: Recording) -> Values:
    """What other readers cannot do without, should the source lack it."""
    channels = recording.extras.analog_shape[1]
    return {
        "ANALOG:GEN_SCALE": Value.of_floats(1),
        **_lists("ANALOG:LABELS", [f"Channel{number + 1}" for number in range(channels)], Value.of_texts),
        **_lists("ANALOG:DESCRIPTIONS", [""] * channels, Value.of_texts),
        **_lists("ANALOG:SCALE", [1] * channels, Value.of_floats),
        **_lists("ANALOG:OFFSET", [0] * channels, Value.of_words),
        "FORCE_PLATFORM:USED": Value.of_words(0),
    }


def _event_values(recording: Recording, first: int) -> Values:
    events = recording.extras.events
    if not events:
        return {}
    times = [seconds_at(event.frame, recording.rate, first) for event in events]
    values = {"EVENT:USED": Value.of_words(len(events))}
    values |= _lists("EVENT:TIMES", [divmod(time, 60) if time > 0 else (0, time) for time in times], Value.of_floats)
    values |= _lists("EVENT:ICON_IDS", [event.icon for event in events], Value.of_words)
    for field, name in EVENT_TEXTS.items():
        values |= _lists(f"EVENT:{name}", [_clipped(getattr(event, field)) for event in events], Value.of_texts)
    return values


def _timecode_values(timecode: str) -> Values:
    if not timecode:
        return {}
    fields = [int(field) for field in re.findall(r"\d+", timecode)]
    values = {
        "TIMECODE:USED": Value.of_words(1),
        "TIMECODE:TIMECODES": Value.of_words([fields[:4]]),
        "TIMECODE:DROP_FRAMES": Value.of_words(";" in timecode),
    }
    return values | {"TIMECODE:SUBFRAME": Value.of_words(fields[4])} if fields[4:] else values


def _clipped(text: str) -> str:
    return text.encode("utf-8", "replace")[:_LONGEST_TEXT].decode("utf-8", "ignore")


def _two_words(number: int) -> Value:
    return Value.of_words([number & WORD_MAX, number >> 16])


def _lists(key: str, entries: Sequence[Any], encode: Callable[[Any], Value]) -> Values:
    starts = range(0, len(entries), _BYTE_MAX)
    return {part: encode(entries[at : at + _BYTE_MAX]) for at, part in zip(starts, part_keys(key), strict=False)}


def _section(values: Values) -> bytes:
    """Empty if the values do not fit."""
    groups: dict[str, dict[str, bytes]] = {}
    for key, value in values.items():
        group, _, name = key.partition(":")
        groups.setdefault(group, {})[name] = struct.pack("bB", value.kind, len(value.shape)) + bytes(value.shape)
        groups[group][name] += value.data
    if len(groups) > _MOST_GROUPS or any(len(body) + 3 > WORD_MAX for one in groups.values() for body in one.values()):
        return b""
    records = b"".join(
        _record(-number, group, b"") + b"".join(_record(number, name, body) for name, body in bodies.items())
        for number, (group, bodies) in enumerate(groups.items(), 1)
    )
    blocks = (4 + len(records) + 2) // BLOCK + 1  # two zero bytes end the list
    if blocks > _BYTE_MAX:
        return b""
    return (bytes([1, SIGNATURE, blocks, Processor.INTEL]) + records).ljust(blocks * BLOCK, b"\0")


def _record(group: int, name: str, body: bytes) -> bytes:
    described = body + b"\0"
    return struct.pack("2b", len(name), group) + name.encode() + struct.pack("<H", 2 + len(described)) + described
