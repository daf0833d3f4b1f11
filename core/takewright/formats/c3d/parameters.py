"""The parameter section of a C3D file: named values in named groups, as a linked list of records."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, count, takewhile

from takewright.errors import TakewrightError
from takewright.extras import BYTE, FLOAT, INTEGER, TEXT, Value
from takewright.formats.c3d.numbers import WORD_MAX, Processor
from takewright.names import tidy_name


@dataclass(frozen=True)
class Parameters:
    """Keys read "POINT:RATE". A value that is absent, or of the wrong type, reads as empty."""

    processor: Processor
    values: dict[str, Value]

    @classmethod
    def from_records(cls, records: bytes, processor: Processor) -> "Parameters":
        groups: dict[int, str] = {}
        found: list[tuple[int, str, Value]] = []
        start, intact = 0, True
        while intact and start + 2 <= len(records):
            name_length, group = abs(_signed(records[start])), _signed(records[start + 1])
            if not name_length or not group:
                break
            link = start + 2 + name_length
            name = records[start + 2 : link].decode("ascii", "replace").upper()
            if link + 2 > len(records):
                intact = False
                break
            if group < 0:
                groups.setdefault(-group, name)
            elif value := _value_at(records, link + 2):
                found.append((group, name, value))
            else:
                intact = False
            step = int(processor.words(records[link : link + 2])[0])
            if not step:
                break
            start = link + step
        values = {f"{groups[group]}:{name}": value for group, name, value in found if group in groups}
        # Some writers leave rubbish after their last record, which does no harm once the labels are in.
        if not intact and "POINT:LABELS" not in values:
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
        for value in map(self.values.__getitem__, self.parts(key)):
            if value.kind != TEXT:
                break
            width = max(value.shape[0], 1) if value.shape else 1
            entries = (value.data[start : start + width] for start in range(0, len(value.data), width))
            texts += [tidy_name(entry.partition(b"\0")[0].decode("utf-8", "replace")) for entry in entries]
        return texts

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


def _value_at(records: bytes, start: int) -> Value | None:
    """None if the bytes there are no value."""
    if start + 2 > len(records):
        return None
    kind, data_start = _signed(records[start]), start + 2 + records[start + 1]
    shape = tuple(records[start + 2 : data_start])
    stop = data_start + abs(kind) * math.prod(shape)
    # A record's link to the next one has 16 bits, so no true value is longer than that.
    if kind not in (TEXT, BYTE, INTEGER, FLOAT) or stop > min(len(records), start + WORD_MAX):
        return None
    return Value(kind, shape, records[data_start:stop])


def _signed(byte: int) -> int:
    return byte - 256 if byte > 127 else byte
