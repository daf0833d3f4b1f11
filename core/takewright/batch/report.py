"""The one report of a batch. It is also the record by which an interrupted batch resumes."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from takewright.errors import TakewrightError
from takewright.storage.files import write_whole

_FORMAT, _VERSION = "takewright-batch", 1
_MOST_RANGES = 10

Entry = dict[str, Any]


@dataclass
class Report:
    path: Path
    entries: dict[str, Entry] = field(default_factory=dict)  # by the name of the take's results
    resumed: int = 0  # takes that an earlier run had finished

    @classmethod
    def earlier(cls, path: Path) -> "Report":
        """The takes that an earlier run solved, if any did. Any other file is refused, so that it is not lost."""
        if not path.exists():
            return cls(path)
        try:
            data = json.loads(path.read_bytes())
            if (data["format"], data["version"]) == (_FORMAT, _VERSION):
                return cls(path, {entry["name"]: entry for entry in data["takes"] if "error" not in entry})
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            pass
        raise TakewrightError(f"{path} is not a batch report of version {_VERSION}: move it, or choose another place")

    @property
    def takes(self) -> list[Entry]:
        """Worst first."""
        return sorted(self.entries.values(), key=lambda entry: (-_concern(entry), entry["name"]))

    @property
    def solved(self) -> list[Entry]:
        return [entry for entry in self.takes if "error" not in entry]

    @property
    def failed(self) -> list[Entry]:
        return [entry for entry in self.takes if "error" in entry]

    def add(self, entry: Entry) -> None:
        self.entries[entry["name"]] = entry | {
            key: entry[key][:_MOST_RANGES] for key in ("doubtful", "mended") if key in entry
        }

    def save(self) -> None:
        document = {"format": _FORMAT, "version": _VERSION, "takes": self.takes}
        write_whole({self.path: json.dumps(document, indent=1).encode()})


def _concern(entry: Entry) -> float:
    """A millimetre of misfit weighs as much as one percent of doubtful samples, or five of missing ones."""
    if "error" in entry:
        return math.inf
    return max(entry["fit_mm"].values()) + entry["doubtful_percent"] + entry["missing_percent"] / 5
