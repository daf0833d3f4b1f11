"""The one report of an output folder. It also says which files a batch wrote, and so which it may replace."""

import json
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from takewright.batch.page import GRADES, Entry, grade_of, write_page
from takewright.errors import TakewrightError
from takewright.storage.files import patiently, write_whole
from takewright.storage.ledger import Ledger, Record, decode_ledger, digest_of, ledger_key, relative_name
from takewright.storage.locks import locked

_FORMAT = "takewright-batch"
_VERSION = 3
_MOST_LISTED = {"doubtful": 10, "mended": 10, "gaps": 10, "unfilled": 10, "problems": 100}  # in one entry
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
    _own_files: dict[Path, Record | None] = field(default_factory=dict, repr=False)  # None for one that it removed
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

    @property
    def folder(self) -> Path:
        """The absolute folder from which the names of an entry's `files` count."""
        return ledger_key(self.path).parent

    def add(self, entry: Entry) -> None:
        """Adds or replaces the entry of that name, with the start of each long list. Call it within `updating`."""
        shortened = {key: entry[key][:most] for key, most in _MOST_LISTED.items() if key in entry}
        self._own[entry["name"]] = json.loads(json.dumps(entry | shortened))  # as it will be read back

    @contextmanager
    def updating(self) -> Iterator[Ledger]:
        """Reads the file, and then saves it with what was added. Other batches wait their turn, and lose nothing."""
        with locked(self.path):
            stored, stored_files = _read(self.path)
            solved = _without_failures(stored)
            self.entries = solved | self._own
            ledger = {path: record for path, record in (stored_files | self._own_files).items() if record}
            before = dict(ledger)
            yield ledger
            for path in before | ledger:
                if before.get(path) != ledger.get(path):
                    self._own_files[path] = ledger.get(path)
            self.entries = solved | self._own
            # The failures in the file at the start are an earlier run's. Later ones are those of a batch beside this.
            self._save((stored if self._is_started else solved) | self._own, ledger)
            self._is_started = True

    def write_page(self, overwrite: bool = False) -> None:
        """From the file, so that it also shows what other batches added. No take is lost if that fails."""
        page = ledger_key(self.page)
        try:
            with self.updating() as ledger:
                is_edited = page in ledger and page.is_file() and ledger[page].get("sha256") != digest_of(page)
                if is_edited and not overwrite:
                    warnings.warn(f"{self.page} is out of date, and is kept as it has been changed", stacklevel=2)
                    return
                write_page(self.page, list(_read(self.path)[0].values()))
                ledger[page] = {"take": "", "name": "", "sha256": digest_of(page)}
        except (TakewrightError, OSError) as error:
            warnings.warn(str(error), stacklevel=2)

    def _save(self, entries: dict[str, Entry], ledger: Ledger) -> None:
        folder = self.folder
        written = {relative_name(path, folder): record for path, record in sorted(ledger.items())}
        document = {"format": _FORMAT, "version": _VERSION, "takes": _worst_first(entries), "written": written}
        try:
            write_whole({self.path: json.dumps(document, indent=1).encode()})
            self.fault = None
        except TakewrightError as error:  # it may be open in a viewer, and the next save makes up for this one
            self.fault = error


def _read(path: Path) -> tuple[dict[str, Entry], Ledger]:
    """The entries and the written files. Any file that is no report is refused, so that it is not lost."""
    try:
        data = json.loads(patiently(path.read_bytes))
        if data["format"] == _FORMAT and data["version"] in range(1, _VERSION + 1):
            ranked = _worst_first({entry["name"]: entry for entry in data["takes"]})
            written = data["written"] if "written" in data else _files_of_version_1(ranked)
            return {entry["name"]: entry for entry in ranked}, decode_ledger(written, ledger_key(path).parent)
    except FileNotFoundError:
        return {}, {}
    except OSError as error:
        raise TakewrightError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    raise TakewrightError(f"{path} is not a batch report of version 1 to {_VERSION}: move it, or choose another place")


def _files_of_version_1(entries: list[Entry]) -> dict[str, Record]:
    """That version kept no digests, so these records keep the takes' names but let no file be replaced."""
    return {
        file: {"take": entry["take"], "name": entry["name"]} for entry in entries for file in entry.get("files", [])
    }


def _without_failures(entries: dict[str, Entry]) -> dict[str, Entry]:
    """A take that failed after it had once been solved gets its entry back, since its files are still there."""
    return {
        name: {key: value for key, value in entry.items() if key != "error"}
        for name, entry in entries.items()
        if "error" not in entry or "files" in entry
    }


def _worst_first(entries: dict[str, Entry]) -> list[Entry]:
    def rank(entry: Entry) -> tuple[int, float, str]:
        return GRADES.index(grade_of(entry)), -_badness(entry), entry["name"]

    return sorted(entries.values(), key=rank)


def _badness(entry: Entry) -> float:
    """A millimetre of residual weighs as much as one percent of doubtful samples."""
    if "error" in entry:
        return math.inf
    return max(entry["fit_mm"].values()) + entry["doubtful_percent"] + entry["missing_percent"] / _MISSING_PER_MM
