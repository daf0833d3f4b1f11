"""Reads a C3D file: its markers, and its analog channels, events, timecode and other parameters."""

import re
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path
from typing import BinaryIO

import numpy as np

from takewright.arrays import Array
from takewright.extras import FLOAT, LATEST_EVENT, Event, Extras, Residuals, Value, frame_at
from takewright.formats.c3d.header import C3dHeader, read_header
from takewright.formats.c3d.parameters import WORD_MAX, Parameters, declared_points, subjects_by_prefix, with_subject
from takewright.formats.computed_points import PointKind, kinds_of, marker_columns
from takewright.formats.recording import Recording, computed_points, is_gap, units_named, unnamed
from takewright.timecodes import format_timecode

_CHUNK_BYTES = 2**20

EVENT_TEXTS = {"label": "LABELS", "context": "CONTEXTS", "subject": "SUBJECTS", "description": "DESCRIPTIONS"}

# These describe the source's points, its frame numbers or its own storage, so the writer states them anew.
_NOT_CARRIED = re.compile(
    r"POINT:(USED|(LONG_)?FRAMES|DATA_START|SCALE|RATE|UNITS|LABELS|DESCRIPTIONS)\d*$"
    r"|TRIAL:ACTUAL_|EVENT:(USED|TIMES|ICON_IDS|LABELS|CONTEXTS|SUBJECTS|DESCRIPTIONS|GENERIC_FLAGS)|(EZC3D|ROTATION):"
)
_PLAIN_KEY = re.compile(r"\w{1,127}:\w{1,127}", re.ASCII)
_HEADER_EVENTS_KEY = 12345  # marks a header block that holds events
_MOST_HEADER_EVENTS = 18


def read_c3d(path: Path) -> Recording:
    with path.open("rb") as file:
        header = read_header(file, path.stat().st_size)
        parameters = header.parameters
        subjects = subjects_by_prefix(parameters)
        labels = (parameters.texts("POINT:LABELS") + [""] * header.columns)[: header.columns]
        names = [with_subject(label, subjects) or unnamed(column) for column, label in enumerate(labels)]
        descriptions = parameters.texts("POINT:DESCRIPTIONS")
        declared, quantities = declared_points(parameters)
        declared = {with_subject(label, subjects) for label in declared}
        quantities = {with_subject(label, subjects) for label in quantities}
        kinds = kinds_of(names, descriptions, declared, quantities)
        may_be_zero = np.array([kind in (PointKind.AXIS, PointKind.QUANTITY) for kind in kinds])
        points, words, seen, analog = _read_frames(file, header, may_be_zero)
    kept = marker_columns(names, descriptions, declared, quantities, seen.tolist(), points)
    order = kept + sorted(set(range(len(names))) - set(kept))
    extras = replace(
        _read_extras(header, analog),
        descriptions={name: text for name, text in zip(names, descriptions, strict=False) if text},
        residuals=Residuals(tuple(names[column] for column in order), words.take(order, axis=1), abs(header.scale)),
        computed=computed_points(points, names, kept),
    )
    return Recording(
        points if len(kept) == len(names) else points.take(kept, axis=1),
        header.rate,
        tuple(names[column] for column in kept),
        units_named(parameters.text("POINT:UNITS")),
        header.first_frame,
        extras,
        header.findings,
    )


def _read_frames(file: BinaryIO, header: C3dHeader, may_be_zero: Array) -> tuple[Array, Array, Array, Array]:
    """The points, their residual words, which columns are ever seen, and (frames, analog samples)."""
    processor = header.parameters.processor
    holds_floats = header.scale < 0
    decode = processor.floats if holds_floats else processor.integers
    scale = 1.0 if holds_floats else header.scale
    points = np.empty((header.frames, header.columns, 3))
    seen = np.zeros(header.columns, bool)
    words = np.empty(points.shape[:2], np.uint16)
    analog = np.empty((header.frames, header.analog_samples), np.float32)
    step = max(_CHUNK_BYTES // header.frame_bytes, 1)
    file.seek(header.data_start)
    for start in range(0, header.frames, step):
        chunk = points[start : start + step]
        numbers = decode(file.read(len(chunk) * header.frame_bytes)).reshape(len(chunk), -1)
        samples = numbers[:, : 4 * header.columns].reshape(len(chunk), -1, 4)
        with np.errstate(invalid="ignore"):  # any bit pattern may turn up, signalling NaNs too
            analog[start : start + step] = numbers[:, 4 * header.columns :]
            chunk[:] = samples[..., :3]
            chunk *= scale
            fourth = samples[..., 3].astype(np.float32)  # the residual word, which is negative in a gap
            gaps = is_gap(chunk)
            gaps[:, may_be_zero] &= chunk[:, may_be_zero].any(-1)
            gaps |= fourth < 0
            chunk[gaps] = np.nan
            words[start : start + step] = np.where(~gaps & (fourth <= WORD_MAX), fourth, 0)
        seen |= ~gaps.all(0)
    return points, words, seen, analog


def _read_extras(header: C3dHeader, analog: Array) -> Extras:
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
    timecode = _read_timecode(parameters)
    return Extras(header.frames, timecode, _read_events(header), _split_channels(header, analog), carried)


def _split_channels(header: C3dHeader, analog: Array) -> Array | None:
    """(frames, samples in a frame, channels), or None if the file has no analog data."""
    samples = header.analog_samples
    parameters = header.parameters
    if not samples:
        return None
    if header.scale > 0 and parameters.text("ANALOG:FORMAT").upper() == "UNSIGNED":
        analog %= WORD_MAX + 1
    in_a_frame = int(parameters.processor.words(header.block[18:20])[0])
    counts = (int(parameters.number("ANALOG:USED")), samples // max(in_a_frame, 1), samples)
    channels = next(count for count in counts if count > 0 and samples % count == 0)
    return analog.reshape(len(analog), samples // channels, channels)


def _read_timecode(parameters: Parameters) -> str:
    fields = parameters.numbers("TIMECODE:TIMECODES")[:4]
    if len(fields) < 4 or not all(0 <= field < 1000 for field in fields):
        return ""
    hours, minutes, seconds, frames = map(int, fields)
    subframes = int(parameters.number("TIMECODE:SUBFRAME"))
    is_drop_frame = bool(parameters.number("TIMECODE:DROP_FRAMES"))
    return format_timecode(hours, minutes, seconds, frames, subframes if 0 < subframes < 1000 else 0, is_drop_frame)


def _read_events(header: C3dHeader) -> tuple[Event, ...]:
    """Older software keeps events in the header block, newer in the parameters, and some in both."""
    listed = _read_listed_events(header)
    known = {(event.label[:4], event.frame) for event in listed}
    events = listed + [event for event in _read_header_events(header) if (event.label, event.frame) not in known]
    return tuple(event for event in events if abs(event.frame) < LATEST_EVENT * header.rate)


def _read_listed_events(header: C3dHeader) -> list[Event]:
    parameters = header.parameters
    times = parameters.all_numbers("EVENT:TIMES")
    if "EVENT:USED" in parameters.values:
        times = times[: 2 * max(int(parameters.number("EVENT:USED")), 0)]
    texts = {field: chain(parameters.texts(f"EVENT:{name}"), repeat("")) for field, name in EVENT_TEXTS.items()}
    icons = (int(icon) if 0 <= icon <= WORD_MAX else 0 for icon in parameters.all_numbers("EVENT:ICON_IDS"))
    events = []
    for minutes, seconds in zip(times[::2], times[1::2], strict=False):
        frame = frame_at(60 * minutes + seconds, header.rate, header.first_frame)
        own_texts = {field: next(entries) for field, entries in texts.items()}
        events.append(Event(frame=frame, icon=next(icons, 0), **own_texts))
    return events


def _read_header_events(header: C3dHeader) -> list[Event]:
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
