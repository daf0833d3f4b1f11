"""Which files a batch holds, what their results are called, and whether those are up to date."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import count
from pathlib import Path

from takewright.batch.job import Job
from takewright.errors import TakewrightError
from takewright.formats.markers.reading import READERS
from takewright.storage.files import naming_faults
from takewright.version import __version__


def named_takes(paths: Sequence[str | Path], known: Mapping[str, str] | None = None) -> dict[str, Path]:
    """The files, and the marker files directly inside the folders, by a name for each one's results.

    `known` has the takes of earlier batches by name. Those keep their names, and no other take gets one of them.
    """
    found = (take.absolute() for path in map(Path, paths) for take in _takes_at(path))
    takes, known = {take.resolve(): take for take in found}, known or {}
    earlier = {Path(take).resolve(): name for name, take in known.items()}
    names = {take: earlier.get(real, take.stem) for real, take in takes.items()}
    new = [take for real, take in takes.items() if real not in earlier]
    for depth in count(1):
        uses = Counter(name.casefold() for name in (*known, *map(names.__getitem__, new)))
        if not (shared := [take for take in new if uses[names[take].casefold()] > 1]):
            break
        if all(depth >= len(take.parts) for take in shared):
            raise TakewrightError(f"the results of {shared[0]} and another take would share a name")
        # An earlier take with the same file name is told apart by its folder, not by the suffix.
        files = {Path(take).name.casefold() for take in known.values()}
        names |= {take: ".".join(take.parts[1:][-depth - (take.name.casefold() in files) :]) for take in shared}
    return {name: take for take, name in names.items()}


def _takes_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    with naming_faults(path):
        inside = sorted(file for file in path.iterdir() if file.suffix.lower() in READERS and file.name[0] != ".")
        if not inside:
            raise TakewrightError(f"it holds no file that ends in {', '.join(READERS)}")
    return inside


def fingerprint(job: Job) -> str:
    """Changes with the take's file, the settings and the release."""
    try:
        status = job.source.stat()
    except OSError:
        return ""
    facts = [__version__, str(job.source), status.st_size, status.st_mtime_ns, asdict(job.settings)]
    return hashlib.sha256(json.dumps(facts, default=lambda array: array.tolist()).encode()).hexdigest()[:32]
