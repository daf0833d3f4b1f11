"""Finds and parses the filled cells of many lines at once. A blank cell costs only a look at its separator."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from takewright.arrays import Array
from takewright.formats.text.table import Line, NumberReader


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
        text = separator.join(["", *texts, ""])
        codes = np.frombuffer(text.encode("ascii", "replace"), np.uint8)
        is_separator = codes == ord(separator)
        edges = np.flatnonzero(is_separator[1:] != is_separator[:-1]) + 1
        starts, stops = edges[::2], edges[1::2]

        # A cell's column is the number of separators since the start of its line.
        line_starts = np.cumsum([1, *(len(text) + 1 for text in texts)])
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
        """Each cell's number, as `numbers` reads it."""
        try:
            return self._parse_together(numbers.decimal_mark)
        except ValueError:  # a cell means "no value" or is at fault, which only its line can explain
            return np.array(self._parse_by_line(numbers))

    def _parse_together(self, decimal_mark: str) -> Array:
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
