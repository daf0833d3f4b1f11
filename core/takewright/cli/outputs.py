"""Checks where a command's results will go, writes them, and says so."""

import glob
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from takewright.cli import complain, printable
from takewright.storage.ledger import Destination, Results, SourceFile


def plan(options: Namespace, inputs: Sequence[Path | None], destinations: Sequence[Destination]) -> Results:
    """Refuses, before any work is done, what could not be written. The first of the inputs is the take."""
    files = [path for path in inputs if path]
    results = Results(SourceFile(files[0]), destinations, files, options.overwrite)
    results.check()
    if not all(destination.suits_any_take for destination in destinations):
        results.take.identify_meanwhile()
    return results


def write(results: Results, files: Mapping[Path, bytes]) -> None:
    removed = results.write(files)
    for path in files:
        print(f"Wrote {printable(path)}")
    for path in removed:
        print(f"Removed the earlier {printable(path)}")


def warn_of_leftovers(asked: Path, files: Mapping[Path, bytes]) -> None:
    """With several people, OUT.bvh gives way to OUT.Anna.bvh and so on. Other files of that pattern could mislead."""
    person = "Actor[0-9]*" if asked in files else "*"
    alike = {asked, *asked.parent.glob(f"{glob.escape(asked.stem)}.{person}{asked.suffix}")}
    leftovers = sorted(str(path) for path in alike if path.exists() and path not in files)
    if leftovers:
        complain("warning", f"not from this run, and left as they are: {', '.join(leftovers)}")
