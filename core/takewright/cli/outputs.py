"""Decides what a command may replace, writes its results, and says so."""

import glob
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from takewright.cli import complain, printable
from takewright.errors import TakewrightError
from takewright.storage.files import write_whole


def write(contents: Mapping[Path, bytes]) -> None:
    write_whole(contents)
    for path in contents:
        print(f"Wrote {printable(path)}")


def spare_recording(path: Path | None) -> None:
    """A marker file that another program wrote may be the only copy of a performance."""
    from takewright.formats.markers.writing import is_ours

    if path and path.is_file() and path.stat().st_size and not is_ours(path):
        raise TakewrightError(f"{path} is kept, as it may be a raw take: choose another name, or give --overwrite")


def spare_existing(paths: Iterable[Path]) -> None:
    """For names that we chose inside a folder. A file of that name may belong to another day's take."""
    for path in filter(Path.exists, paths):
        raise TakewrightError(f"{path} is there already: name the file itself, or give --overwrite")


def clear_stale(asked: Path, written: Collection[Path]) -> None:
    """With several people, OUT.bvh gives way to OUT.Anna.bvh and so on. An earlier run may have found others."""
    if asked not in written and asked.is_file():
        try:
            asked.unlink()
            print(f"Removed the earlier {printable(asked)}")
        except OSError as error:
            complain("warning", f"{asked} is out of date, and cannot be removed: {error.strerror}")
    person = "Actor[0-9]*" if asked in written else "*"
    if others := sorted(set(asked.parent.glob(f"{glob.escape(asked.stem)}.{person}{asked.suffix}")) - set(written)):
        complain("warning", f"not from this run, and left as they are: {', '.join(map(str, others))}")
