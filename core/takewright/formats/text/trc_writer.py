"""Writes markers as a TRC file: UTF-8, with tabs between cells."""

import re

import numpy as np

from takewright.errors import TakewrightError
from takewright.formats.recording import Recording, check_writable, is_gap, unnamed
from takewright.formats.text.printing import encode_rows
from takewright.formats.text.trc_reader import FORMULA_STARTS

SIGNATURE = "(Takewright)"  # ends the first line
_CHUNK_SAMPLES = 10_000


def encode_trc(recording: Recording, file_name: str = "") -> bytes:
    check_writable(recording)
    if not recording.units:
        raise TakewrightError("a TRC file must state its units, and this take does not: give --units")
    frames, columns, _ = recording.points.shape
    rate, first = f"{recording.rate:.10g}", recording.first_frame
    settings = {"DataRate": rate, "CameraRate": rate, "NumFrames": frames, "NumMarkers": columns}
    settings |= {"Units": recording.units, "OrigDataRate": rate, "OrigDataStartFrame": first}
    settings |= {"OrigNumFrames": frames}
    names = [_as_text(name) or unnamed(column) for column, name in enumerate(recording.names)]
    rows = [
        ["PathFileType", "4", "(X/Y/Z)", f"{_as_text(file_name)} {SIGNATURE}".strip()],
        list(settings),
        list(map(str, settings.values())),
        ["Frame#", "Time", *(cell for name in names for cell in (name, "", ""))],
        ["", "", *(f"{axis}{column + 1}" for column in range(columns) for axis in "XYZ")],
        [],
    ]
    pieces = ["".join("\t".join(row) + "\n" for row in rows).encode()]
    step = max(_CHUNK_SAMPLES // columns, 1)
    for start in range(0, frames, step):
        pieces.append(_frames(recording, start, start + step))
    return b"".join(pieces)


def _frames(recording: Recording, start: int, stop: int) -> bytes:
    points = recording.points[start:stop]
    numbers = recording.first_frame + start + np.arange(len(points))
    times = (numbers - min(recording.first_frame, 1)) / recording.rate
    gaps = is_gap(points) & points.any(-1)  # a joint's power may be zero
    table = np.c_[times, np.where(gaps[..., None], np.nan, points).reshape(len(points), -1)]
    lines = b"".join(encode_rows(table, "\t", is_fine=True)).split(b"\n")
    # OpenSim counts the cells, and leaves out a last one that is empty. So a final gap needs a tab after it.
    lines = [line + b"\t" * line.endswith(b"\t") for line in lines]
    return b"".join(b"%d\t%b\n" % pair for pair in zip(numbers.tolist(), lines, strict=False))


def _as_text(name: str) -> str:
    """A cell that stays one cell, and that a spreadsheet does not take for a formula."""
    name = "".join(letter if letter.isprintable() else " " for letter in name).strip()
    name = name.replace("\N{REPLACEMENT CHARACTER}", "_")
    if name.lstrip("'").startswith(FORMULA_STARTS):
        name = f"'{name}"
    return '"' + name.replace('"', '""') + '"' if re.search('[",;]', name) else name
