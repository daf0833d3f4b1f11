"""Writes a command's results, and says so."""

from collections.abc import Mapping
from pathlib import Path

from takewright.cli import printable
from takewright.storage.files import write_whole


def write(contents: Mapping[Path, bytes]) -> None:
    write_whole(contents)
    for path in contents:
        print(f"Wrote {printable(path)}")
