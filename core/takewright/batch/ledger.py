"""Which files batches wrote, and for which takes. A batch replaces and removes only those, and only if unchanged."""

import hashlib
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from takewright.errors import TakewrightError
from takewright.storage.files import patiently, write_whole

Written = dict[str, str]  # a file's "take", the "name" of that take's results, and its "sha256"


@dataclass(frozen=True)
class Ledger:
    folder: Path  # the files' names count from here
    stored: dict[str, Written]
    changes: dict[str, Written | None]  # by this run; None for a file that it removed

    @property
    def files(self) -> dict[str, Written]:
        return {name: one for name, one in sorted((self.stored | self.changes).items()) if one}

    def name_of(self, path: Path) -> str:
        try:
            return Path(os.path.relpath(path.resolve(), self.folder.resolve())).as_posix()
        except ValueError:  # on another drive
            return path.resolve().as_posix()

    def check(self, path: Path, take: Path) -> None:
        """Raises unless `path` is free, or is just as a batch wrote it for `take`."""
        if not path.exists():
            return
        written = self.files.get(self.name_of(path))
        if not written:
            cause = "this folder's report does not list it"
        elif not is_same_take(written["take"], take):
            cause = f"it is the result of {written['take']}"
        elif written.get("sha256") not in (None, _digest(path)):
            cause = "it has been changed since it was written"
        else:
            return
        raise TakewrightError(f"{path} is kept, as {cause}: move it, or give --overwrite")

    def write(self, contents: Mapping[Path, bytes], take: Path, name: str, overwrite: bool = False) -> list[str]:
        """Writes a take's results, and removes its earlier ones of the same kinds that they supersede.

        Returns the names of the files written.
        """
        digests = {path: hashlib.sha256(data).hexdigest() for path, data in contents.items()}
        for path in contents:
            if not overwrite and path.exists() and _digest(path) != digests[path]:
                self.check(path, take)
        write_whole(contents)
        new = {self.name_of(path): {"take": str(take), "name": name, "sha256": digests[path]} for path in contents}
        self.changes.update(new)
        kinds = {(path.parent.resolve(), path.suffix) for path in contents}
        for old, written in self.files.items():
            if old not in new and written["name"] == name and is_same_take(written["take"], take):
                path = self.folder / old
                if (path.parent.resolve(), path.suffix) in kinds:
                    self._remove(path, take)
        return list(new)

    def _remove(self, path: Path, take: Path) -> None:
        try:
            self.check(path, take)
            patiently(lambda: path.unlink(missing_ok=True))
            self.changes[self.name_of(path)] = None
        except (TakewrightError, OSError):
            warnings.warn(f"{path} is out of date, and is kept because it was changed or is open", stacklevel=2)


def is_same_take(recorded: str, take: Path) -> bool:
    return Path(recorded) == take or Path(recorded).resolve() == take.resolve()


def _digest(path: Path) -> str:
    try:
        with patiently(lambda: path.open("rb")) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise TakewrightError(f"cannot replace {path}: {error.strerror}") from error
