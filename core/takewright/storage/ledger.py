"""The one rule for what a result may replace. Unless the user says to overwrite:

- No file is replaced by one of another kind.
- A file that the user did not name, and any marker file, is replaced or deleted only if a ledger shows that Takewright
  wrote it, from the same take, and that it has not changed since.

A batch keeps its ledger in its report. Other commands keep one in a hidden file beside the results that need it.
"""

import hashlib
import json
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any

from takewright.errors import TakewrightError
from takewright.storage.files import naming_faults, patiently, write_whole
from takewright.storage.locks import locked
from takewright.storage.output_paths import check_paths

LEDGER_NAME = ".takewright-ledger.json"
_DIGEST_BYTES = 2**22  # at a time; after each, a background thread must wait for the interpreter lock

# What is known of one written file: its "sha256", the "name" that its take's results share, and `SourceFile.identity`.
Record = dict[str, str]
Ledger = dict[Path, Record]  # by `ledger_key`


@dataclass(frozen=True)
class FileKind:
    """A kind of result. One with no `recognises` may be a performance's only copy, so its kind never frees it."""

    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[Path], bool] | None = None


def _is_bvh(path: Path) -> bool:
    with path.open("rb") as file:
        return b"HIERARCHY" in file.read(100).upper()


def document_kind(name: str) -> FileKind:
    """The kind of our JSON files whose "format" is `takewright-NAME`."""

    def recognises(path: Path) -> bool:
        return _read_json(path).get("format") == f"takewright-{name}"

    return FileKind(f"a Takewright {name} file", (".json",), recognises)


BVH = FileKind("a BVH file", (".bvh",), _is_bvh)
MARKERS = FileKind("a marker file", (".c3d", ".trc"))


@dataclass(frozen=True)
class Destination:
    """Where one result goes. With several people, OUT.bvh stands for OUT.Anna.bvh and so on."""

    path: Path
    kind: FileKind
    is_named: bool = True  # whether the user gave this name, and not only its folder

    @property
    def suits_any_take(self) -> bool:
        return self.is_named and self.kind.recognises is not None

    def is_like(self, path: Path) -> bool:
        """Whether `path` has the same folder and suffix."""
        return path.suffix == self.path.suffix and ledger_key(path).parent == ledger_key(self.path).parent


class SourceFile:
    """The take that results are made from. It stays the same take if it is either moved or saved anew in its place."""

    def __init__(self, path: Path, earlier: Mapping[str, str] | None = None) -> None:
        """`earlier` is an `identity` that this path had, which saves reading a file that has not been touched since."""
        self.path = path.absolute()
        self._earlier = earlier or {}
        self._identity: Record = {}
        self._identifying: Thread | None = None

    def identify_meanwhile(self) -> None:
        """Starts on `identity` in the background, since a long raw take needs seconds for it."""
        self._identifying = Thread(target=self._identify, daemon=True)
        self._identifying.start()

    @property
    def identity(self) -> Record:
        """The path, and the stamp and digest of the file. Those two are empty if it cannot be read."""
        if self._identifying:
            self._identifying.join()
        if not self._identity:
            self._identify()
        return self._identity

    def _identify(self) -> None:
        try:
            status = self.path.stat()
            stamp = f"{status.st_size} {status.st_mtime_ns}"
            is_untouched = stamp == self._earlier.get("take_stamp")
            digest = self._earlier["take_sha256"] if is_untouched else digest_of(self.path)
        except OSError:
            stamp = digest = ""
        self._identity = {"take": str(self.path), "take_stamp": stamp, "take_sha256": digest}

    def has_contents_of(self, record: Mapping[str, str]) -> bool:
        return bool(record.get("take_sha256")) and record["take_sha256"] == self.identity["take_sha256"]

    def is_take_of(self, record: Mapping[str, str]) -> bool:
        return Path(record["take"]).resolve() == self.path.resolve() or self.has_contents_of(record)


@dataclass(frozen=True)
class Results:
    """What one take is to give. Call `check` before the work, and `write` after it.

    Args:
        take: What they are made from.
        destinations: Where they go.
        inputs: Files that are never replaced, whatever `overwrite` says.
        overwrite: Whether to replace files that the rule would keep.

    Both methods take the ledger of a batch. Without one they use the hidden ledgers in the destinations' folders.
    """

    take: SourceFile
    destinations: Sequence[Destination]
    inputs: Sequence[Path] = ()
    overwrite: bool = False

    def check(self, ledger: Ledger | None = None) -> None:
        """Raises a TakewrightError if a destination cannot be written, or holds a file that must be kept."""
        check_paths([(one.path, one.kind.suffixes) for one in self.destinations], self.inputs)
        if ledger is None:
            ledger = _read_ledgers(self._ledger_files)
        self._check_replaceable({one.path: "" for one in self.destinations}, ledger)

    def write(self, files: Mapping[Path, bytes], ledger: Ledger | None = None) -> list[Path]:
        """Writes all of the files or none. Returns the take's earlier results that they superseded, which are gone."""
        if ledger is None:
            return self._write_with_hidden_ledgers(files)
        check_paths([(path, (path.suffix.lower(),)) for path in files], self.inputs)
        digests = {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
        self._check_replaceable(digests, ledger)
        write_whole(files)
        for path, digest in digests.items():
            destination = self._destination_of(path)
            if path != destination.path or not destination.suits_any_take:
                ledger[ledger_key(path)] = self.take.identity | {"name": destination.path.stem, "sha256": digest}
        return self._remove_superseded({ledger_key(path) for path in (*files, *self.inputs)}, ledger)

    @property
    def _ledger_files(self) -> list[Path]:
        return sorted({ledger_key(one.path).with_name(LEDGER_NAME) for one in self.destinations})

    def _write_with_hidden_ledgers(self, files: Mapping[Path, bytes]) -> list[Path]:
        with ExitStack() as locks:
            for file in self._ledger_files:
                locks.enter_context(locked(file))
            before = _read_ledgers(self._ledger_files)
            ledger = dict(before)
            removed = self.write(files, ledger)
            changed = [path for path in before | ledger if before.get(path) != ledger.get(path)]
            for folder in {path.parent for path in changed}:
                _save_ledger(folder, ledger)
        return removed

    def _destination_of(self, path: Path) -> Destination:
        exact = [one for one in self.destinations if one.path == path]
        return exact[0] if exact else next(one for one in self.destinations if one.is_like(path))

    def _check_replaceable(self, digests: Mapping[Path, str], ledger: Ledger) -> None:
        """`digests` are of the new files, or empty if not yet known. A file that would not change loses nothing."""
        for path, digest in digests.items():
            if self.overwrite or not path.is_file() or not path.stat().st_size:
                continue
            with naming_faults(path):
                cause = self._reason_to_keep(path, ledger)
                is_kept = cause and (not digest or digest != digest_of(path))
            if is_kept:
                raise TakewrightError(f"{path} is kept, as {cause}: move it, or give --overwrite")

    def _reason_to_keep(self, path: Path, ledger: Ledger) -> str:
        """The rule itself. The reason is empty if the file may be replaced."""
        destination = self._destination_of(path)
        kind = destination.kind
        if kind.recognises and not kind.recognises(path):
            return f"it is not {kind.name}"
        if path == destination.path and destination.suits_any_take:
            return ""
        record = ledger.get(ledger_key(path))
        if record is None:
            return "it may be a raw take" if kind is MARKERS else "nothing shows that it is an earlier result"
        if not destination.suits_any_take and not self.take.is_take_of(record):
            return f"it is the result of {record['take']}"
        if "sha256" not in record:
            return "the release that wrote it kept nothing to show that it is unchanged"
        return "" if record["sha256"] == digest_of(path) else "it has been changed since it was written"

    def _remove_superseded(self, spared: set[Path], ledger: Ledger) -> list[Path]:
        """An earlier run may have found other people in the take, whose files have other names."""
        superseded = [
            destination.path.with_name(path.name)
            for destination in self.destinations
            for path, record in ledger.items()
            if record["name"] == destination.path.stem and path not in spared
            if destination.is_like(path) and self.take.is_take_of(record) and path.is_file()
        ]
        removed = []
        for path in superseded:
            if _remove_unchanged(path, ledger[ledger_key(path)]):
                del ledger[ledger_key(path)]
                removed.append(path)
            else:
                warnings.warn(f"{path} is out of date, and is kept: it may have been changed, or be open", stacklevel=2)
        return removed


def ledger_key(path: Path) -> Path:
    """A link is not followed, since writing replaces the link itself."""
    return path.parent.resolve() / path.name


def relative_name(path: Path, folder: Path) -> str:
    """How a ledger in `folder` lists `path`, so that both can be moved together. Give both as absolute paths."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def decode_ledger(listed: Mapping[str, Mapping[str, Any]], folder: Path) -> Ledger:
    """From records by `relative_name`. Raises a KeyError or TypeError if one is not a record."""
    ledger = {}
    for name, record in listed.items():
        path = Path(os.path.normpath(folder / name))
        ledger[path] = {key: str(record[key]) for key in ("take", "name", *record)}
    return ledger


def _read_ledgers(files: Sequence[Path]) -> Ledger:
    ledger: Ledger = {}
    for file in files:
        try:
            ledger |= decode_ledger(_read_json(file)["written"], file.parent)
        except (OSError, KeyError, TypeError, AttributeError):  # one that is missing or damaged proves nothing
            continue
    return ledger


def _save_ledger(folder: Path, ledger: Ledger) -> None:
    own = {path.name: record for path, record in sorted(ledger.items()) if path.parent == folder and path.exists()}
    document = {"format": "takewright-ledger", "version": 1, "written": own}
    write_whole({folder / LEDGER_NAME: json.dumps(document, indent=1).encode()})


def _remove_unchanged(path: Path, record: Record) -> bool:
    try:
        if record.get("sha256") != digest_of(path):
            return False
        patiently(path.unlink)
    except OSError:
        return False
    return True


def _read_json(path: Path) -> dict[str, Any]:
    """Empty if the file is not a JSON object."""
    try:
        data = json.loads(patiently(path.read_bytes))
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def digest_of(path: Path) -> str:
    if not path.is_file():  # a pipe or a device may never end
        raise FileNotFoundError(path)
    digest = hashlib.sha256()
    with patiently(lambda: path.open("rb")) as file:
        while chunk := file.read(_DIGEST_BYTES):
            digest.update(chunk)
    return digest.hexdigest()
