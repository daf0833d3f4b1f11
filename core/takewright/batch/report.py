"""The one report of an output folder. It also says which files a batch wrote, and so which it may replace."""

import json
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from takewright.batch.ledger import Ledger
from takewright.batch.page import GRADES, Entry, grade_of, write_page
from takewright.errors import TakewrightError
from takewright.storage.files import patiently, write_whole
from takewright.storage.locks import locked

_FORMAT, _VERSION = "takewright-batch", 2
_MOST_RANGES = 10
_MISSING_PER_MM = 5  # percent of missing samples that rank a take as low as a millimetre of residual does


@dataclass
class Report:
    """What `solve_batch` returns. Its entries are plain data, with the fields that docs/command-line.md lists.

    Args:
        path: The JSON file that holds it.
        entries: Every take solved into the folder, and this run's failures, by the name of their results.
        resumed: How many of this run's takes an earlier run had finished.
    """

    path: Path
    entries: dict[str, Entry] = field(default_factory=dict)
    resumed: int = 0
    _own: dict[str, Entry] = field(default_factory=dict, repr=False)  # the entries that this run made
    _own_files: dict[str, dict[str, str] | None] = field(default_factory=dict, repr=False)
    _is_started: bool = field(default=False, repr=False)
    fault: TakewrightError | None = field(default=None, repr=False)  # why the last save failed

    @property
    def page(self) -> Path:
        """The HTML file beside it, which shows the same to a reader."""
        return self.path.with_suffix(".html")

    @property
    def takes(self) -> list[Entry]:
        """Worst first."""
        return _worst_first(self.entries)

    @property
    def solved(self) -> list[Entry]:
        return [entry for entry in self.takes if "error" not in entry]

    @property
    def failed(self) -> list[Entry]:
        return [entry for entry in self.takes if "error" in entry]

    def add(self, entry: Entry) -> None:
        self._own[entry["name"]] = entry | {
            key: entry[key][:_MOST_RANGES] for key in ("doubtful", "mended", "gaps", "unfilled") if key in entry
        }

    @contextmanager
    def updating(self) -> Iterator[Ledger]:
        """Reads the file, and then saves it with what was added. Other batches wait their turn, and lose nothing."""
        with locked(self.path):
            stored, files = _read(self.path)
            solved = {name: entry for name, entry in stored.items() if "error" not in entry}
            self.entries, ledger = solved | self._own, Ledger(self.path.parent, files, self._own_files)
            yield ledger
            self._save(stored if self._is_started else solved, solved, ledger)  # an earlier run's failures are dropped
            self._is_started = True

    def write_page(self) -> None:
        """From the file, so that it also shows what other batches added. No take is lost if that fails."""
        try:
            with locked(self.path):
                write_page(self.page, list(_read(self.path)[0].values()))
        except TakewrightError as error:
            warnings.warn(str(error), stacklevel=2)

    def _save(self, stored: dict[str, Entry], solved: dict[str, Entry], ledger: Ledger) -> None:
        self.entries, self.fault = solved | self._own, None
        takes = _worst_first(stored | self._own)
        document = {"format": _FORMAT, "version": _VERSION, "takes": takes, "written": ledger.files}
        try:
            write_whole({self.path: json.dumps(document, indent=1).encode()})
        except TakewrightError as error:  # it may be open in a viewer, and the next save makes up for this one
            self.fault = error


def _read(path: Path) -> tuple[dict[str, Entry], dict[str, dict[str, str]]]:
    """The entries and the written files. Any file that is no report is refused, so that it is not lost."""
    try:
        data = json.loads(patiently(path.read_bytes))
        if data["format"] == _FORMAT and data["version"] in (1, _VERSION):
            entries = {entry["name"]: entry for entry in _worst_first({one["name"]: one for one in data["takes"]})}
            # Version 1 kept no digests.
            listed = {
                name: {"take": one["take"], "name": one["name"]}
                for one in entries.values()
                for name in one.get("files", [])
            }
            return entries, {
                name: {"take": one["take"], "name": one["name"], **one}
                for name, one in data.get("written", listed).items()
            }
    except FileNotFoundError:
        return {}, {}
    except OSError as error:
        raise TakewrightError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    raise TakewrightError(f"{path} is not a batch report of version 1 or {_VERSION}: move it, or choose another place")


def _worst_first(entries: dict[str, Entry]) -> list[Entry]:
    return sorted(entries.values(), key=lambda entry: (GRADES.index(grade_of(entry)), -_badness(entry), entry["name"]))


def _badness(entry: Entry) -> float:
    """A millimetre of residual weighs as much as one percent of doubtful samples."""
    if "error" in entry:
        return math.inf
    return max(entry["fit_mm"].values()) + entry["doubtful_percent"] + entry["missing_percent"] / _MISSING_PER_MM
