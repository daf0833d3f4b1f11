"""Reads a C3D file: its markers, and its analog channels, events, timecode and other parameters."""

import re
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.extras import FLOAT, LATEST_EVENT, Event, Extras, Residuals, Value, frame_at
from takewright.formats.blocks import Block, SparseTable
from takewright.formats.c3d.header import C3dHeader, read_header
from takewright.formats.c3d.parameters import WORD_MAX, Parameters, declared_points, subjects_by_prefix, with_subject
from takewright.formats.c3d.shared_columns import SHARED_GROUP, read_shared_columns
from takewright.formats.computed_points import PointKind, kinds_of
from takewright.formats.recording import Recording, is_gap, units_named, unnamed
from takewright.names import is_anonymous
from takewright.runtime.threads import in_parallel, spans
from takewright.storage import limits
from takewright.timecodes import format_timecode

_BLOCK_BYTES = 2**22
_BLOCK_FRAMES = 1024

EVENT_TEXTS = {"label": "LABELS", "context": "CONTEXTS", "subject": "SUBJECTS", "description": "DESCRIPTIONS"}

# These describe the source's points, its frame numbers or its own storage, so the writer states them anew.
_NOT_CARRIED = re.compile(
    r"POINT:(USED|(LONG_)?FRAMES|DATA_START|SCALE|RATE|UNITS|LABELS|DESCRIPTIONS)\d*$"
    r"|TRIAL:ACTUAL_|EVENT:(USED|TIMES|ICON_IDS|LABELS|CONTEXTS|SUBJECTS|DESCRIPTIONS|GENERIC_FLAGS)"
    rf"|(EZC3D|ROTATION|{SHARED_GROUP}):"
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
    limits.check_source_shape(header.frames, len(names), sum(not is_anonymous(name) for name in names))
    descriptions = parameters.texts("POINT:DESCRIPTIONS")
    declared, quantities = declared_points(parameters)
    declared = {with_subject(label, subjects) for label in declared}
    quantities = {with_subject(label, subjects) for label in quantities}
    kinds = kinds_of(names, descriptions, declared, quantities)
    may_be_zero = np.array([kind in (PointKind.AXIS, PointKind.QUANTITY) for kind in kinds])
    table, analog = _read_frames(path, header, may_be_zero)

    markers = table.find_markers(names, descriptions, declared, quantities)
    places, kept_names, shared = table.place(names, markers)
    points = table.gather_points(places)
    computed = table.gather_computed(names, markers)
    others = sorted(set(range(len(names))) - set(markers))
    places[others] = len(kept_names) + np.arange(len(others))
    word_names = kept_names + tuple(names[column] for column in others)
    extras = replace(
        _read_extras(header, analog),
        descriptions={name: text for name, text in zip(names, descriptions, strict=False) if text},
        residuals=Residuals(word_names, table.gather_words(places), abs(header.scale)),
        computed=computed,
    )
    shared = shared or read_shared_columns(parameters, kept_names, header.first_frame, header.frames)
    units = units_named(parameters.text("POINT:UNITS"))
    return Recording(points, header.rate, kept_names, units, header.first_frame, extras, header.findings, shared)


def _read_frames(path: Path, header: C3dHeader, may_be_zero: Array) -> tuple[SparseTable, Array]:
    """The points, and (frames, analog samples)."""
    limits.check_count(header.frames * header.analog_samples, limits.MAX_ANALOG_SAMPLES, "analog samples")
    analog = np.empty((header.frames, header.analog_samples), np.float32)
    pieces = spans(header.frames, int(np.clip(_BLOCK_BYTES // header.frame_bytes, 1, _BLOCK_FRAMES)))

    def read(span: slice) -> Block:
        with np.errstate(invalid="ignore"):  # any bit pattern may turn up, signalling NaNs too
            return _read_block(path, header, may_be_zero, analog, span)

    return SparseTable(in_parallel(read, pieces), header.columns), analog


def _read_block(path: Path, header: C3dHeader, may_be_zero: Array, analog: Array, span: slice) -> Block:
    """Also fills in these frames of `analog`."""
    frames = span.stop - span.start
    with path.open("rb") as file:
        file.seek(header.data_start + span.start * header.frame_bytes)
        data = file.read(frames * header.frame_bytes)
    if len(data) < frames * header.frame_bytes:
        raise TakewrightError("it got shorter while it was being read")
    processor = header.parameters.processor
    holds_floats = header.scale < 0
    numbers = (processor.floats if holds_floats else processor.integers)(data).reshape(frames, -1)
    analog[span] = numbers[:, 4 * header.columns :]

    # A sample's fourth number is its residual word, which is negative in a gap.
    samples = numbers[:, : 4 * header.columns].reshape(frames, -1, 4)
    columns = np.flatnonzero(~(samples.max(0)[:, 3] < 0))
    x, y, z, fourth = np.moveaxis(samples.take(columns, axis=1), -1, 0)
    points = np.stack([x, y, z], -1, dtype=np.float32) if holds_floats else np.stack([x, y, z], -1) * header.scale
    fourth = fourth.astype(np.float32)
    gaps = is_gap(points)
    gaps[:, may_be_zero[columns]] &= points[:, may_be_zero[columns]].any(-1)
    gaps |= fourth < 0
    points[gaps] = np.nan
    words = np.where(~gaps & (fourth <= WORD_MAX), fourth, 0).astype(np.uint16)
    block = Block(span.start, columns, points, ~gaps, words)
    return block.only(np.any(block.seen, axis=0))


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
