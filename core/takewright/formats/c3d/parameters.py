"""How a C3D file stores numbers, and its parameters: named values in named groups, as a linked list of records."""

import math
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import chain, count, takewhile
from typing import Any

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.extras import BYTE, FLOAT, INTEGER, TEXT, Value
from takewright.names import split_name, tidy_name

BLOCK = 512  # bytes; sections start on a block, and blocks count from 1
SIGNATURE = 0x50
BYTE_MAX = 0xFF  # bounds the entries of a list, and the blocks of the parameter section
WORD_MAX = 0xFFFF

VIRTUAL_GROUP = "POINT:MODELED_MARKERS"
_QUANTITY_GROUPS = {"ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS"}


class Processor(IntEnum):
    """The three ways in which a file may store its numbers, by the code that names each."""

    INTEL = 84
    DEC = 85
    MIPS = 86

    def integers(self, data: bytes) -> Array:
        return np.frombuffer(data, ">i2" if self is Processor.MIPS else "<i2")

    def words(self, data: bytes) -> Array:
        return np.frombuffer(data, ">u2" if self is Processor.MIPS else "<u2")

    def floats(self, data: bytes) -> Array:
        if self is not Processor.DEC:
            return np.frombuffer(data, ">f4" if self is Processor.MIPS else "<f4")
        # A DEC float is an IEEE one with its halves swapped and an exponent that is greater by two.
        bits = np.frombuffer(data, "<u4")
        bits = (bits << 16) | (bits >> 16)
        two = np.uint32(2 << 23)
        return np.where((bits & 0x7F800000) > two, bits - two, np.uint32(0)).view(np.float32)


@dataclass(frozen=True)
class Parameters:
    """Keys read "POINT:RATE". A value that is absent, or of the wrong type, reads as empty."""

    processor: Processor
    values: dict[str, Value]

    @classmethod
    def from_records(cls, records: bytes, processor: Processor) -> "Parameters":
        """A record holds its name's length, its group's number, its name, the step to the next record, and a value."""
        groups: dict[int, str] = {}
        found: list[tuple[int, str, Value]] = []
        start = 0
        is_intact = True
        while is_intact and start + 2 <= len(records):
            name_length, group = struct.unpack_from("2b", records, start)
            if not name_length or not group:
                break
            link = start + 2 + abs(name_length)  # a negative length marks a locked record
            name = records[start + 2 : link].decode("ascii", "replace").upper()
            if link + 2 > len(records):
                is_intact = False
                break
            if group < 0:  # the record of a group itself
                groups.setdefault(-group, name)
            elif value := _value_at(records, link + 2):
                found.append((group, name, value))
            else:
                is_intact = False
            step = int(processor.words(records[link : link + 2])[0])
            if not step:
                break
            start = link + step
        values = {f"{groups[group]}:{name}": value for group, name, value in found if group in groups}
        # Some writers leave rubbish after their last record, which does no harm once the labels are in.
        if not is_intact and "POINT:LABELS" not in values:
            raise TakewrightError("its parameter section is damaged")
        return cls(processor, values)

    def numbers(self, key: str) -> list[float]:
        """Integers are taken as unsigned, since counts above 32,767 are stored that way."""
        value = self.values.get(key)
        if value is None or value.kind == TEXT:
            return []
        if value.kind == BYTE:
            return list(value.data)
        decode = self.processor.floats if value.kind == FLOAT else self.processor.words
        return decode(value.data).tolist()

    def number(self, key: str) -> float:
        """The first of the numbers, or zero."""
        numbers = self.numbers(key)
        return numbers[0] if numbers and math.isfinite(numbers[0]) else 0

    def texts(self, key: str) -> list[str]:
        texts: list[str] = []
        for part in self.parts(key):
            value = self.values[part]
            if value.kind != TEXT:
                break
            width = max(value.shape[0], 1) if value.shape else 1
            for start in range(0, len(value.data), width):
                entry = value.data[start : start + width].partition(b"\0")[0]
                texts.append(tidy_name(entry.decode("utf-8", "replace")))
        return texts

    def text(self, key: str) -> str:
        """The first of the texts, or an empty one."""
        return next(iter(self.texts(key)), "")

    def all_numbers(self, key: str) -> list[float]:
        return [number for part in self.parts(key) for number in self.numbers(part)]

    def parts(self, key: str) -> Iterator[str]:
        return takewhile(self.values.__contains__, part_keys(key))

    def in_intel_order(self, key: str) -> Value:
        value = self.values[key]
        if value.kind == FLOAT:
            return replace(value, data=self.processor.floats(value.data).astype("<f4").tobytes())
        if value.kind == INTEGER:
            return replace(value, data=self.processor.words(value.data).astype("<u2").tobytes())
        return value


def part_keys(key: str) -> Iterator[str]:
    """A list holds 255 entries at most, and goes on in KEY2, KEY3 and so on."""
    return chain([key], (f"{key}{part}" for part in count(2)))


def split_list(key: str, entries: Sequence[Any], encode: Callable[[Any], Value]) -> dict[str, Value]:
    """A list in as many parameters as it needs."""
    starts = range(0, len(entries), BYTE_MAX)
    return {part: encode(entries[at : at + BYTE_MAX]) for at, part in zip(starts, part_keys(key), strict=False)}


def _value_at(records: bytes, start: int) -> Value | None:
    """None if the bytes there are no value."""
    if start + 2 > len(records):
        return None
    kind, dimensions = struct.unpack_from("bB", records, start)
    data_start = start + 2 + dimensions
    shape = tuple(records[start + 2 : data_start])
    stop = data_start + abs(kind) * math.prod(shape)
    # A record's link to the next one has 16 bits, so no true value is longer than that.
    if kind not in (TEXT, BYTE, INTEGER, FLOAT) or stop > min(len(records), start + WORD_MAX):
        return None
    return Value(kind, shape, records[data_start:stop])


def declared_points(parameters: Parameters) -> tuple[set[str], set[str]]:
    """The labels that the file calls computed, and those of them that are no positions."""

    def members(groups: set[str]) -> set[str]:
        return {name for group in groups for name in parameters.texts(f"POINT:{group}") if name}

    listed = set(map(str.upper, parameters.texts("POINT:TYPE_GROUPS"))) - {"MARKERS", "LABELS"}
    return members({*listed, split_name(VIRTUAL_GROUP)[1]}), members(_QUANTITY_GROUPS)


def subjects_by_prefix(parameters: Parameters) -> dict[str, str]:
    """For the prefixes that do not end in a colon already, such as "Anna_"."""
    if not parameters.number("SUBJECTS:USES_PREFIXES"):
        return {}
    pairs = zip(parameters.texts("SUBJECTS:LABEL_PREFIXES"), parameters.texts("SUBJECTS:NAMES"), strict=False)
    return {prefix: subject for prefix, subject in pairs if prefix and subject and not prefix.endswith(":")}


def with_subject(label: str, subjects: dict[str, str]) -> str:
    """From the file's `Anna_LASI` to our `Anna:LASI`."""
    prefix = max(filter(label.startswith, subjects), key=len, default="")
    return f"{subjects[prefix]}:{label.removeprefix(prefix)}" if prefix and ":" not in label else label


def with_prefix(name: str, subjects: dict[str, str]) -> str:
    """The inverse of `with_subject`."""
    owner, marker = split_name(name)
    return next((prefix + marker for prefix, subject in subjects.items() if subject == owner), name)
