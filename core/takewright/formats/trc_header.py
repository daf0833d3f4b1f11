"""The rows that open a TRC file: the settings, then the marker names."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from takewright.errors import TakewrightError
from takewright.formats import limits
from takewright.formats.recording import units_named
from takewright.formats.text_table import Line, NumberReader

_NAMES_ROW = re.compile(r'[ "]*frame ?#?[ "]*(?P<separator>[\t;, ])[ "]*time', re.IGNORECASE)
_MOST_HEADER_ROWS = 50


@dataclass(frozen=True)
class Header:
    separator: str
    rate: float
    frames: int  # as stated; 0 if not
    units: str | None
    names: list[str]  # "" for a column with no name


def read_header(lines: Iterator[Line]) -> Header:
    """Takes the lines up to and including the row of names."""
    above: list[Line] = []
    for line in islice(lines, _MOST_HEADER_ROWS):
        if match := _NAMES_ROW.match(line.text):
            break
        above.append(line)
    else:
        raise TakewrightError("no row starts with Frame# and Time: it is not a whole TRC file, or not saved as UTF-8")
    separator = match["separator"]
    if separator == " ":
        raise line.fault("spaces separate the cells, which hides the blank ones: save it with tabs")

    values_line, settings = _settings(above, separator)
    rate, frames, markers = (
        NumberReader().read(values_line, [settings.get(key, "")])[0] for key in ("datarate", "numframes", "nummarkers")
    )
    limits.check_rate(rate)
    names = _names(line, separator, markers)
    stated = int(frames) if math.isfinite(frames) and frames > 0 else 0
    limits.check_shape(stated, len(names))
    return Header(separator, rate, stated, units_named(settings.get("units", "")), names)


def _settings(lines: list[Line], separator: str) -> tuple[Line, dict[str, str]]:
    for keys_line, values_line in pairwise(lines):
        keys = [cell.strip().lower() for cell in keys_line.cells(separator)]
        if "datarate" in keys:
            values = [cell.strip() for cell in values_line.cells(separator)]
            # Some writers line the values up with extra tabs.
            filled_keys, filled_values = list(filter(None, keys)), " ".join(values).split()
            if len(filled_values) >= len(filled_keys):
                keys, values = filled_keys, filled_values
            if len(filled_values) > len(filled_keys):
                raise values_line.fault(f"{len(values)} values stand under {len(keys)} headings")
            return values_line, dict(zip(keys, values, strict=False))
    raise TakewrightError("its header has no DataRate with a value under it")


def _names(line: Line, separator: str, stated_count: float) -> list[str]:
    cells = [cell.replace("\0", "").strip() for cell in line.cells(separator)[2:]]
    if "\N{REPLACEMENT CHARACTER}" in line.text:
        raise line.fault("a marker's name is not UTF-8 text: save the file as UTF-8")
    while cells and not cells[-1]:
        cells.pop()
    if not any(cells[1::3] + cells[2::3]):
        return cells[::3]
    names = list(filter(None, cells))
    if len(names) != stated_count:
        raise line.fault(f"the {len(names)} names are not three cells apart, and NumMarkers does not confirm them")
    return names
