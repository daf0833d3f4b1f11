"""Which files a batch holds, what their results are called, and whether those are up to date."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from takewright.batch.job import Job
from takewright.errors import TakewrightError
from takewright.formats.markers.reading import READERS
from takewright.storage.files import naming_faults
from takewright.version import __version__


def named_takes(places: Sequence[str | Path]) -> dict[str, Path]:
    """The files, and the marker files directly inside the folders, by a name for each one's results."""
    takes = list(dict.fromkeys(take.absolute() for place in map(Path, places) for take in _takes_at(place)))
    names = [take.stem for take in takes]
    for longer in (lambda take: take.name, lambda take: f"{take.parent.name}.{take.name}", None):
        counts = Counter(name.casefold() for name in names)
        shared = [take for take, name in zip(takes, names, strict=True) if counts[name.casefold()] > 1]
        if shared and longer is None:
            raise TakewrightError(f"the results of {shared[0]} and another take would share a name")
        names = [longer(take) if longer and take in shared else name for take, name in zip(takes, names, strict=True)]
    return dict(zip(names, takes, strict=True))


def _takes_at(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place]
    with naming_faults(place):
        inside = sorted(file for file in place.iterdir() if file.suffix.lower() in READERS and file.name[0] != ".")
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
