"""Writes a recording as a C3D file, with Intel byte order and float samples."""

import io
import re
import struct
import warnings
from dataclasses import replace

import numpy as np

from takewright.arrays import Array, fill_where
from takewright.errors import TakewrightError
from takewright.extras import MEASURED, Value, seconds_at
from takewright.formats.c3d.parameters import (
    BLOCK,
    BYTE_MAX,
    SIGNATURE,
    VIRTUAL_GROUP,
    WORD_MAX,
    Parameters,
    Processor,
    declared_points,
    split_list,
    subjects_by_prefix,
    with_prefix,
)
from takewright.formats.c3d.reader import EVENT_TEXTS
from takewright.formats.c3d.shared_columns import SHARED_GROUP, shared_values
from takewright.formats.computed_points import PointKind, kinds_of
from takewright.formats.recording import Recording, check_writable
from takewright.runtime.threads import in_parallel, spans
from takewright.source_columns import SourceColumns

_CHUNK_SAMPLES = 50_000  # small enough to stay in the processor's cache
_INTEGER_RANGE = 32_000  # the C3D manual's steps from the origin to the largest coordinate
_GAP = (0, 0, 0, -1)  # an unseen sample
_MOST_STEPS = 255  # of a residual
_SOFTWARE = "Takewright"
_MOST_GROUPS = 127
_LONGEST_TEXT = 128  # bytes; a full list of longer texts would overflow its record's signed 16-bit link
_NEEDED = ("POINT:", "SUBJECTS:", "ANALOG:", "FORCE_PLATFORM:", "TIMECODE:")

Values = dict[str, Value]


def encode_c3d(recording: Recording, is_compact: bool = False) -> bytes:
    """A compact file has the recording's shared columns as they are, and lists their tracklets in its parameters."""
    if is_compact and recording.shared:
        recording = _with_listed_tracklets(recording, recording.shared)
    check_writable(recording)
    frames, markers, _ = recording.points.shape
    words, scale = _residual_words(recording, recording.names + recording.left_out)
    computed = recording.extras.computed
    in_a_frame, channels = recording.extras.analog_shape
    analog = recording.extras.analog
    if analog is not None and (len(analog) != frames or in_a_frame * channels > WORD_MAX):
        raise TakewrightError(f"analog data of the shape {analog.shape} cannot be written with {frames:,} frames")

    head = encode_head(recording, scale)
    width = 4 * len(recording.file_names + recording.left_out) + in_a_frame * channels
    size = len(head) + 4 * frames * width
    # When the header's count is stuck at its maximum, some readers go on to the end and take padding for frames.
    padding = -size % BLOCK if _first_number(recording) + frames - 1 < WORD_MAX else 0
    file = io.BytesIO(bytes(size + padding))
    file.write(head)

    def write_frames(span: slice) -> None:
        samples = pack_samples(recording.points[span], words[span, :markers])
        if recording.shared:
            samples = recording.shared.spread(samples.reshape(-1, markers, 4), span.start, _GAP)
        parts = [samples]
        if computed:
            parts.append(pack_samples(computed.values[span], words[span, markers:]))
        if analog is not None:
            parts.append(analog[span])
        rows = np.frombuffer(buffer, "<f4", frames * width, len(head)).reshape(frames, width)[span]
        np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1, out=rows)

    with file.getbuffer() as buffer:
        list(in_parallel(write_frames, spans(frames, max(4 * _CHUNK_SAMPLES // width, 1))))
    return file.getvalue()


def _with_listed_tracklets(recording: Recording, shared: SourceColumns) -> Recording:
    unlisted = replace(recording, shared=None)
    parameters = recording.extras.parameters | shared_values(shared, _first_number(recording))
    listed = replace(unlisted, extras=replace(recording.extras, parameters=parameters))
    if SHARED_GROUP.encode() in _parameter_section(listed, 1, 1, 0):
        return listed
    warnings.warn(
        "a C3D has no room for the names of so many unlabelled tracklets: their points are kept", stacklevel=2
    )
    return unlisted


def encode_head(recording: Recording, scale: float) -> bytes:
    """All that comes before the frames. Of the points it reads only the shape, and its length is that of any count."""
    columns = len(recording.file_names + recording.left_out)
    first = _first_number(recording)
    last = first + len(recording.points) - 1
    in_a_frame, channels = recording.extras.analog_shape
    # The section says where the frames start, which depends on its own length.
    data_block = 2 + len(_parameter_section(recording, first, scale, 0)) // BLOCK
    header = struct.pack(
        "<2B5Hf2Hf",
        *(2, SIGNATURE, columns, in_a_frame * channels),
        *(min(first, WORD_MAX), min(last, WORD_MAX), 0),  # TRIAL has the true span
        *(-scale, data_block, in_a_frame, recording.rate),
    )
    return header.ljust(BLOCK, b"\0") + _parameter_section(recording, first, scale, data_block)


def _first_number(recording: Recording) -> int:
    return recording.first_frame if 0 <= recording.first_frame < 2**32 - len(recording.points) else 1


def _residual_words(recording: Recording, names: tuple[str, ...]) -> tuple[Array, float]:
    """(frames, names), and the file's scale factor, which is both a step of a residual and of an integer coordinate."""
    residuals = recording.extras.residuals
    points = recording.points
    if residuals and residuals.step not in (0, 1):  # 1 is what software writes that does not work the factor out
        return residuals.of(names), residuals.step
    reach = np.fmax(np.fmax.reduce(points, axis=None), -np.fmin.reduce(points, axis=None))
    scale = float(reach) / _INTEGER_RANGE if 0 < reach < np.inf else 1 / _INTEGER_RANGE
    if not residuals:
        words = np.where(np.arange(len(names)) < len(recording.names), MEASURED, 0)
        return np.broadcast_to(words, (len(points), len(names))), scale
    words = residuals.of(names)
    if not residuals.step:
        return words, scale
    # The source's residuals are in whole units, and are counted anew in steps of our scale.
    steps = words & _MOST_STEPS
    scale = max(scale, float(steps.max()) / _MOST_STEPS)
    rescaled = np.rint(np.arange(_MOST_STEPS + 1) / scale).clip(MEASURED, _MOST_STEPS).astype(np.uint16)
    rescaled[0] = 0
    return words - steps + rescaled[steps], scale


def pack_samples(points: Array, words: Array) -> Array:
    """For each frame, every point's x, y, z and residual word, which is -1 where the point is unseen."""
    samples = np.empty((*points.shape[:2], 4), "<f4")
    samples[..., 3] = words
    for axis in range(3):
        samples[..., axis] = points[..., axis]
    x, y, z, _ = np.moveaxis(np.isfinite(samples), -1, 0)
    fill_where(samples, ~(x & y & z), _GAP)
    return samples.reshape(len(points), -1)


def _parameter_section(recording: Recording, first: int, scale: float, data_block: int) -> bytes:
    """The source's other parameters come along, as far as there is room."""
    frames = len(recording.points)
    columns = len(recording.file_names)
    own = _point_values(recording, scale, data_block) | _analog_layout(recording) | _event_values(recording, first)
    own |= {
        "TRIAL:ACTUAL_START_FIELD": _two_words(first),
        "TRIAL:ACTUAL_END_FIELD": _two_words(first + frames - 1),
        "MANUFACTURER:EDITED": Value.of_text(_SOFTWARE),
    }
    defaults = _analog_defaults(recording) | _timecode_values(recording.extras.timecode)
    defaults["MANUFACTURER:SOFTWARE"] = Value.of_text(_SOFTWARE)
    carried = recording.extras.parameters
    needed = {key: value for key, value in carried.items() if key.startswith(_NEEDED)}
    blank = split_list("POINT:DESCRIPTIONS", [""] * (columns + len(recording.left_out)), Value.of_texts)
    for kept, stated in ((carried, own), (needed, own), (needed, own | blank)):  # each try gives up more
        others = defaults | {key: value for key, value in kept.items() if value.data or key not in defaults}
        section = _encode_section(stated | {key: value for key, value in others.items() if key not in own})
        if section:
            return section
    events = f" and {len(recording.extras.events):,} events" if recording.extras.events else ""
    raise TakewrightError(f"the names of {columns:,} points{events} do not fit in a C3D file: shorten the longest")


def _point_values(recording: Recording, scale: float, data_block: int) -> Values:
    frames = len(recording.points)
    names = recording.file_names + recording.left_out
    source = Parameters(Processor.INTEL, recording.extras.parameters)
    subjects = subjects_by_prefix(source)
    labels = [with_prefix(name, subjects) for name in names]
    descriptions = [_clip(recording.extras.descriptions.get(name, "")) for name in names]
    # Only its old file may have said that a point is computed, and it must not come back as a marker.
    kinds = kinds_of(labels, descriptions, *declared_points(source))
    virtual = [
        labels[column] for column in range(len(recording.file_names), len(names)) if kinds[column] is PointKind.MARKER
    ]
    if virtual:
        virtual = source.texts(VIRTUAL_GROUP) + virtual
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
        **split_list("POINT:LABELS", labels, Value.of_texts),
        **split_list("POINT:DESCRIPTIONS", descriptions, Value.of_texts),
        **split_list(VIRTUAL_GROUP, virtual, Value.of_texts),
    }


def _analog_layout(recording: Recording) -> Values:
    in_a_frame, channels = recording.extras.analog_shape
    return {"ANALOG:USED": Value.of_words(channels), "ANALOG:RATE": Value.of_floats(recording.rate * in_a_frame)}


def _analog_defaults(recording: Recording) -> Values:
    """What other readers cannot do without, should the source lack it."""
    channels = recording.extras.analog_shape[1]
    return {
        "ANALOG:GEN_SCALE": Value.of_floats(1),
        **split_list("ANALOG:LABELS", [f"Channel{number + 1}" for number in range(channels)], Value.of_texts),
        **split_list("ANALOG:DESCRIPTIONS", [""] * channels, Value.of_texts),
        **split_list("ANALOG:SCALE", [1] * channels, Value.of_floats),
        **split_list("ANALOG:OFFSET", [0] * channels, Value.of_words),
        "FORCE_PLATFORM:USED": Value.of_words(0),
    }


def _event_values(recording: Recording, first: int) -> Values:
    events = recording.extras.events
    if not events:
        return {}
    times = [seconds_at(event.frame, recording.rate, first) for event in events]
    values = {"EVENT:USED": Value.of_words(len(events))}
    minutes_and_seconds = [divmod(time, 60) if time > 0 else (0, time) for time in times]
    values |= split_list("EVENT:TIMES", minutes_and_seconds, Value.of_floats)
    values |= split_list("EVENT:ICON_IDS", [event.icon for event in events], Value.of_words)
    for field, name in EVENT_TEXTS.items():
        values |= split_list(f"EVENT:{name}", [_clip(getattr(event, field)) for event in events], Value.of_texts)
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
    if len(fields) > 4:
        values["TIMECODE:SUBFRAME"] = Value.of_words(fields[4])
    return values


def _clip(text: str) -> str:
    return text.encode("utf-8", "replace")[:_LONGEST_TEXT].decode("utf-8", "ignore")


def _two_words(number: int) -> Value:
    return Value.of_words([number & WORD_MAX, number >> 16])


def _encode_section(values: Values) -> bytes:
    """Empty if the values do not fit."""
    groups: dict[str, dict[str, bytes]] = {}
    for key, value in values.items():
        group, _, name = key.partition(":")
        body = struct.pack("bB", value.kind, len(value.shape)) + bytes(value.shape) + value.data
        if len(body) + 3 > WORD_MAX:  # its link to the next record has 16 bits
            return b""
        groups.setdefault(group, {})[name] = body
    if len(groups) > _MOST_GROUPS:
        return b""
    records = b""
    for number, (group, bodies) in enumerate(groups.items(), 1):
        records += _encode_record(-number, group, b"")
        records += b"".join(_encode_record(number, name, body) for name, body in bodies.items())
    blocks = (4 + len(records) + 2) // BLOCK + 1  # two zero bytes end the list
    if blocks > BYTE_MAX:
        return b""
    return (bytes([1, SIGNATURE, blocks, Processor.INTEL]) + records).ljust(blocks * BLOCK, b"\0")


def _encode_record(group: int, name: str, body: bytes) -> bytes:
    described = body + b"\0"
    return struct.pack("2b", len(name), group) + name.encode() + struct.pack("<H", 2 + len(described)) + described
