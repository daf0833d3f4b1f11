"""Writes markers as a C3D file: Intel byte order, float samples."""

import struct
from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats import limits
from takewright.formats.c3d_numbers import BLOCK, SIGNATURE, WORD_MAX, Processor
from takewright.formats.c3d_parameters import FLOAT, INTEGER, TEXT
from takewright.formats.recording import Recording

_FLOAT_SCALE = -1.0
_BYTE_MAX = 255  # bounds the entries of a list, and the blocks of the parameter section
_LONGEST_NAME = 128  # bytes; a full list of longer names would overflow its record's signed 16-bit link


def encode_c3d(recording: Recording) -> bytes:
    frames, columns, _ = recording.points.shape
    if len(recording.names) != columns:
        raise TakewrightError(f"{len(recording.names)} names were given for {columns} columns")
    if not frames or not columns:
        raise TakewrightError("there are no points to write")
    limits.check_shape(frames, columns)
    limits.check_rate(recording.rate)
    first = recording.first_frame if 0 <= recording.first_frame < 2**32 - frames else 1
    last = first + frames - 1

    # The section says where the frames start, which depends on its own length.
    data_block = 2 + len(_parameter_section(recording, first, 0)) // BLOCK
    header = struct.pack(
        "<2B5Hf2Hf",
        *(2, SIGNATURE, columns, 0, min(first, WORD_MAX), min(last, WORD_MAX), 0),  # TRIAL has the true span
        *(_FLOAT_SCALE, data_block, 0, recording.rate),
    )
    samples = _samples(recording.points)
    parameters = _parameter_section(recording, first, data_block)
    # When the header's count is stuck at its maximum, some readers go on to the end and take padding for frames.
    padding = bytes(-samples.nbytes % BLOCK if last < WORD_MAX else 0)
    return b"".join([header.ljust(BLOCK, b"\0"), parameters, samples.data, padding])


def _samples(points: Array) -> Array:
    """x, y, z and a residual, which is -1 where the point is unseen."""
    samples = np.zeros((*points.shape[:2], 4), "<f4")
    samples[..., :3] = points
    x, y, z, _ = np.moveaxis(np.isfinite(samples), -1, 0)
    samples[~(x & y & z)] = 0, 0, 0, -1
    return samples


def _parameter_section(recording: Recording, first: int, data_block: int) -> bytes:
    frames, columns, _ = recording.points.shape
    groups = {
        "POINT": {
            "USED": _word(columns),
            "FRAMES": _word(min(frames, WORD_MAX)),
            "LONG_FRAMES": _float(frames),
            "DATA_START": _word(data_block),
            "SCALE": _float(_FLOAT_SCALE),
            "RATE": _float(recording.rate),
            "UNITS": _text(recording.units or ""),
            **_text_lists("LABELS", recording.names),
            **_text_lists("DESCRIPTIONS", [""] * columns),
        },
        "ANALOG": {"USED": _word(0), "RATE": _float(0)},
        "FORCE_PLATFORM": {"USED": _word(0)},
        "TRIAL": {"ACTUAL_START_FIELD": _two_words(first), "ACTUAL_END_FIELD": _two_words(first + frames - 1)},
        "MANUFACTURER": {"SOFTWARE": _text("Takewright")},
    }
    records = b"".join(
        _record(-number, group, b"") + b"".join(_record(number, name, value) for name, value in values.items())
        for number, (group, values) in enumerate(groups.items(), 1)
    )
    blocks = (4 + len(records) + 2) // BLOCK + 1  # two zero bytes end the list
    if blocks > _BYTE_MAX:
        raise TakewrightError(f"the names of {columns:,} points do not fit in a C3D file: shorten the longest")
    return (bytes([1, SIGNATURE, blocks, Processor.INTEL]) + records).ljust(blocks * BLOCK, b"\0")


def _record(group: int, name: str, value: bytes) -> bytes:
    body = value + b"\0"  # an empty description
    return struct.pack("<2b", len(name), group) + name.encode() + struct.pack("<h", 2 + len(body)) + body


def _word(number: int) -> bytes:
    return struct.pack("<bBH", INTEGER, 0, number)


def _two_words(number: int) -> bytes:
    return struct.pack("<b2BI", INTEGER, 1, 2, number)


def _float(number: float) -> bytes:
    return struct.pack("<bBf", FLOAT, 0, number)


def _text(text: str) -> bytes:
    return struct.pack("<b2B", TEXT, 1, len(text.encode())) + text.encode()


def _text_lists(name: str, texts: Sequence[str]) -> dict[str, bytes]:
    lists = {}
    for part, start in enumerate(range(0, len(texts), _BYTE_MAX), 1):
        entries = [text.encode("utf-8", "replace") for text in texts[start : start + _BYTE_MAX]]
        longest = max(entries, key=len)
        if len(longest) > _LONGEST_NAME:
            raise TakewrightError(f"the name {longest.decode()[:30]!r}... is over C3D's {_LONGEST_NAME} bytes")
        width = max(len(longest), 1)
        padded = b"".join(entry.ljust(width) for entry in entries)
        lists[name if part == 1 else f"{name}{part}"] = struct.pack("<b3B", TEXT, 2, width, len(entries)) + padded
    return lists
