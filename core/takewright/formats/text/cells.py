"""Finds and parses the filled cells of many lines at once. A blank cell costs only a look at its separator."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from takewright.arrays import Array
from takewright.formats.text.table import Line, NumberReader

_WINDOW = 16  # characters that are looked at, up to a cell's end
_LONGEST = 15  # characters after the sign; more digits might not be exact in a float


@dataclass(frozen=True, eq=False)
class Cells:
    """Filled cells, line after line."""

    lines: Sequence[Line]
    text: str  # of all the lines
    codes: Array  # of its characters
    starts: Array  # in the text
    stops: Array
    rows: Array  # each cell's index in `lines`
    columns: Array  # and its index in its line

    @classmethod
    def split(cls, lines: Sequence[Line], separator: str) -> "Cells":
        texts = [line.text for line in lines]
        if any('"' in text for text in texts):
            texts = ["\n".join(line.cells(separator)) for line in lines]
            separator = "\n"  # which no cell can hold
        text = separator.join([separator * _WINDOW, *texts, ""])
        codes = np.frombuffer(text.encode("ascii", "replace"), np.uint8)
        is_separator = codes == ord(separator)
        edges = np.flatnonzero(is_separator[1:] != is_separator[:-1]) + 1
        starts, stops = edges[::2], edges[1::2]

        # A cell's column is the number of separators since the start of its line.
        line_starts = np.cumsum([_WINDOW + 1, *(len(text) + 1 for text in texts)])
        first_cells = np.searchsorted(starts, line_starts)
        counts = np.diff(first_cells)
        filled_before = np.r_[0, np.cumsum(stops - starts)]
        separators_before = (line_starts - filled_before[first_cells])[:-1]
        columns = starts - filled_before[:-1] - np.repeat(separators_before, counts)
        return cls(lines, text, codes, starts, stops, np.repeat(np.arange(len(lines)), counts), columns)

    def only(self, kept: Array) -> "Cells":
        if kept.all():
            return self
        arrays = (values[kept] for values in (self.starts, self.stops, self.rows, self.columns))
        return Cells(self.lines, self.text, self.codes, *arrays)

    def texts(self) -> list[str]:
        text = self.text
        return [text[start:stop] for start, stop in zip(self.starts.tolist(), self.stops.tolist(), strict=True)]

    def parse(self, numbers: NumberReader) -> Array:
        """Each cell's number, to the bit as `numbers` reads it, by the fastest of three ways that suits the cell."""
        values, is_plain = _parse_decimals(self.codes, self.starts, self.stops, numbers.decimal_mark)
        if not is_plain.all():
            others = self.only(~is_plain)
            try:
                values[~is_plain] = others._parse_floats(numbers.decimal_mark)
            except ValueError:
                values[~is_plain] = others._parse_by_line(numbers)
        return values

    def _parse_floats(self, decimal_mark: str) -> Array:
        """For exponents, padding, many digits and NaN. Anything else raises a ValueError."""
        lengths = self.stops - self.starts + 1  # with the separator after each
        skipped = self.starts - np.r_[0, self.stops[:-1] + 1]
        is_taken = np.repeat(np.tile([False, True], len(lengths)), np.stack([skipped, lengths], 1).ravel())
        codes = self.codes[: len(is_taken)][is_taken]
        codes[np.cumsum(lengths) - 1] = ord(";")
        text = codes.tobytes().decode() + "0"  # so that the row is never blank
        if any(mark in text for mark in ".," if mark != decimal_mark):
            raise ValueError("the decimal mark is not settled, or is another")
        row = np.loadtxt([text.replace(",", ".")], delimiter=";", comments=None)
        return row[:-1].reshape(len(lengths))

    def _parse_by_line(self, numbers: NumberReader) -> list[float]:
        texts = self.texts()
        bounds = np.searchsorted(self.rows, np.arange(len(self.lines) + 1)).tolist()
        values = []
        for line, (start, stop) in zip(self.lines, pairwise(bounds), strict=True):
            values += numbers.read(line, texts[start:stop])
        return values


def _parse_decimals(codes: Array, starts: Array, stops: Array, decimal_mark: str) -> tuple[Array, Array]:
    """The cells' numbers, and which cells are plain: a minus sign or none, and digits with at most one decimal mark."""
    own_bytes, decimals_of, powers = _tables()
    is_negative = codes.take(starts) == ord("-")
    lengths = stops - starts - is_negative
    windows = np.ndarray(len(codes) - _WINDOW + 1, f"V{_WINDOW}", codes, strides=1)
    digits = windows[stops - _WINDOW].view(np.uint8)
    digits -= ord("0")
    digits &= own_bytes.take(lengths, mode="clip").view(np.uint8)
    is_other = digits > 9
    digits *= ~is_other

    # The place of the one character that is no digit tells the number of decimals.
    others = np.packbits(is_other).view(">u2")
    has_mark = others != 0
    decimals = decimals_of.take(others)
    is_mark = codes.take(stops - 1 - decimals) == (ord(decimal_mark) if decimal_mark else -1)
    is_plain = (~has_mark | (is_mark & (decimals >= 0))) & (lengths > has_mark) & (lengths <= _LONGEST)

    # The mark stands among the digits as a zero. All is exact up to the last division, which rounds as `float` does.
    with_zero = _join_digits(digits)
    scale = powers.take(decimals)
    whole = np.floor(with_zero / (10 * scale)) * has_mark
    return (with_zero - 9 * whole * scale) / scale * (1 - 2.0 * is_negative), is_plain


def _join_digits(digits: Array) -> Array:
    """The number that each window of digits spells. Neighbours are joined into pairs, then fours, then eights."""
    for size in (1, 2, 4):  # bytes in each half
        digits = digits.view(f"<u{2 * size}")
        digits *= digits.dtype.type(1 + (10**size << 8 * size))
        digits >>= digits.dtype.type(8 * size)
    halves = digits.view("<i8").astype(float)
    return 1e8 * halves[::2] + halves[1::2]


@cache
def _tables() -> tuple[Array, Array, Array]:
    """A window's mask by the cell's length; its decimals by the bits of its non-digits, or -1; and powers of ten."""
    places = np.arange(_WINDOW)
    is_own = places[::-1] < np.arange(_WINDOW + 1)[:, None]
    own_bytes = (255 * is_own).astype(np.uint8).view(f"V{_WINDOW}").ravel()
    decimals = np.full(2**_WINDOW, -1, np.int8)
    decimals[0] = 0
    decimals[2**places] = places
    return own_bytes, decimals, np.array([float(10**place) for place in range(_WINDOW)])
