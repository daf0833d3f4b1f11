"""Tells whose export a CSV or TSV file is, by how it opens."""

from itertools import chain, islice
from pathlib import Path

from takewright.errors import TakewrightError
from takewright.formats.recording import Recording
from takewright.formats.text import motive_reader, qualisys_reader, vicon_reader
from takewright.formats.text.marker_table import MOST_HEADER_ROWS
from takewright.formats.text.table import opened_lines

_READERS = (
    (motive_reader.OPENING, motive_reader.read_motive),
    (vicon_reader.OPENING, vicon_reader.read_vicon),
    (qualisys_reader.OPENING, qualisys_reader.read_qualisys),
)


def read_export(path: Path) -> Recording:
    with opened_lines(path) as lines:
        for line in islice(lines, MOST_HEADER_ROWS):
            for opening, read in _READERS:
                if opening.match(line.text):
                    return read(chain([line], lines))
    raise TakewrightError(
        "no row opens a Motive (Format Version), Vicon (Trajectories) or Qualisys (NO_OF_FRAMES) export: "
        "export it with its header, and save it as UTF-8 with commas, semicolons or tabs"
    )
