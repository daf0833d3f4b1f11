"""The books of a batch: which takes it holds, what their results are called, and which are still to be made."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from takewright.batch.page import check_page
from takewright.batch.report import Report
from takewright.errors import TakewrightError
from takewright.formats.markers.reading import READERS
from takewright.storage.files import naming_faults
from takewright.storage.ledger import (
    MARKERS,
    Destination,
    FileKind,
    Ledger,
    Record,
    Results,
    SourceFile,
    ledger_key,
    relative_name,
)
from takewright.storage.output_paths import check_paths, make_folder
from takewright.version import __version__

REPORT_NAME = "batch-report.json"


@dataclass(frozen=True)
class PlannedTake:
    source: SourceFile
    result: Path  # for several people, `for_each_actor` makes their paths from it
    labelled: Path | None

    @property
    def name(self) -> str:
        return self.result.stem


class Batch:
    """Names the results of many takes, stores them, and keeps the report. The caller makes the files.

        with Batch(takes, folder, options, suffix=".glb") as batch:
            for take in batch.pending:
                batch.store(take, {take.result: data}, facts)

    Args:
        options: All else that the results depend on, as JSON data and arrays. A take is redone when they change.
        suffix: Of the results in `folder`.

    The other arguments are those of `solve_batch`. Leaving the block writes the report's page, also after a cancel.
    """

    def __init__(
        self,
        takes: Sequence[str | Path],
        folder: str | Path,
        options: Any,
        *,
        suffix: str = ".bvh",
        labelled: str | Path | None = None,
        report: str | Path | None = None,
        inputs: Sequence[Path] = (),
        overwrite: bool = False,
    ) -> None:
        given = [Path(take).absolute() for take in takes]
        found = [file for path in given for file in _takes_at(path)]
        for one in filter(None, (folder, labelled)):
            make_folder(Path(one))
        self.report = Report(Path(report or Path(folder, REPORT_NAME)))
        check_paths([(self.report.path, (".json",)), (self.report.page, (".html",))], inputs)
        if not overwrite:
            check_page(self.report.page)
        self._kind = FileKind(f"a {suffix} file", (suffix,))
        self._options = json.dumps([__version__, suffix, options], default=lambda array: array.tolist())
        self._inputs = inputs
        self._overwrite = overwrite

        with self.report.updating() as ledger:
            known = {record["name"]: record for record in (*ledger.values(), *self.report.entries.values())}
            sources = _without_own_results(_sources(found, known), set(given), known, ledger)
            planned = [
                PlannedTake(source, Path(folder, name + suffix), Path(labelled, f"{name}.c3d") if labelled else None)
                for name, source in name_takes(sources, known).items()
            ]
            destinations = [one for take in planned for one in self._results(take).destinations]
            all_inputs = [*inputs, *(source.path for source in sources)]
            check_paths([(one.path, one.kind.suffixes) for one in destinations], all_inputs)
            self._follow_moves(planned, ledger)
            outdated = [take for take in planned if not self._is_up_to_date(take)]
            self.report.resumed = len(planned) - len(outdated)
            self.pending = [take for take in outdated if self._has_room(take, ledger)]
        self._total = len(planned)
        self._done = len(planned) - len(self.pending)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, fault: object, *_: object) -> None:
        self.report.write_page(self._overwrite)
        if self.report.fault and not fault:
            raise self.report.fault

    @property
    def share_done(self) -> float:
        return self._done / max(self._total, 1)

    def store(self, take: PlannedTake, files: Mapping[Path, bytes], facts: dict[str, Any]) -> None:
        """Writes a take's files and reports it. `facts` are those of `describe_entry` and "warnings", or an "error"."""
        self._done += 1
        with self.report.updating() as ledger:
            if "error" in facts:
                self._report_failure(take, facts["error"])
                return
            try:
                self._results(take).write(files, ledger)
            except TakewrightError as error:  # such as a file that is open in another program; the other takes go on
                self._report_failure(take, str(error))
                return
            names = [relative_name(ledger_key(path), self.report.folder) for path in files]
            made = {"files": names, "fingerprint": self._fingerprint(take)}
            self.report.add({"name": take.name} | take.source.identity | made | facts)

    def _results(self, take: PlannedTake) -> Results:
        destinations = [Destination(take.result, self._kind, is_named=False)]
        if take.labelled:
            destinations.append(Destination(take.labelled, MARKERS, is_named=False))
        return Results(take.source, destinations, self._inputs, self._overwrite)

    def _fingerprint(self, take: PlannedTake) -> str:
        """Changes with the take's contents, the options and the release."""
        return hashlib.sha256((take.source.identity["take_sha256"] + self._options).encode()).hexdigest()[:32]

    def _follow_moves(self, planned: list[PlannedTake], ledger: Ledger) -> None:
        """Notes where the takes lie today, so that one is still known if it is saved anew after a move."""
        sources = {take.name: take.source for take in planned}
        for path, record in ledger.items():
            source = sources.get(record["name"])
            if source and source.has_contents_of(record):
                ledger[path] = record | source.identity
        for name, entry in self.report.entries.items():
            source = sources.get(name)
            if source and source.has_contents_of(entry) and entry | source.identity != entry:
                self.report.add(entry | source.identity)

    def _is_up_to_date(self, take: PlannedTake) -> bool:
        entry = self.report.entries.get(take.name, {})
        files = [ledger_key(self.report.folder / name) for name in entry.get("files", [])]
        return (
            entry.get("fingerprint") == self._fingerprint(take)
            and any(file.parent == ledger_key(take.result).parent for file in files)
            and (take.labelled is None or ledger_key(take.labelled) in files)
            and all(file.exists() for file in files)
        )

    def _has_room(self, take: PlannedTake, ledger: Ledger) -> bool:
        """Saves solving a take whose results could not be written."""
        try:
            self._results(take).check(ledger)
        except TakewrightError as error:
            self._report_failure(take, str(error))
            return False
        return True

    def _report_failure(self, take: PlannedTake, cause: str) -> None:
        failure = {"name": take.name, "take": str(take.source.path), "error": cause}
        earlier = self.report.entries.get(take.name)
        if earlier and take.source.is_take_of(earlier):
            failure = earlier | failure
        elif earlier:  # a batch that ran meanwhile has taken the name, and keeps its entry
            failure["name"] = failure["take"]
        self.report.add(failure)


def name_takes(takes: Sequence[SourceFile], known: Mapping[str, Record]) -> dict[str, SourceFile]:
    """The takes by a name for each one's results.

    `known` has the takes of earlier batches by name. Those keep their names, and no other take gets one of them.
    """
    earlier = _earlier_names(takes, known)
    names = {take: earlier.get(take, take.path.stem) for take in takes}
    new = [take for take in takes if take not in earlier]
    known_files = {_file_name(record).casefold() for record in known.values()}
    for depth in count(1):
        uses = Counter(name.casefold() for name in known)
        uses.update(names[take].casefold() for take in new)
        clashing = [take for take in new if uses[names[take].casefold()] > 1]
        if not clashing:
            break
        if all(depth >= len(take.path.parts) for take in clashing):
            raise TakewrightError(f"the results of {clashing[0].path} and another take would share a name")
        for take in clashing:
            # An earlier take with the same file name is told apart by its folder, not by the suffix.
            parts = depth + 1 if take.path.name.casefold() in known_files else depth
            names[take] = ".".join(take.path.parts[1:][-parts:])
    return {name: take for take, name in names.items()}


def _earlier_names(takes: Sequence[SourceFile], known: Mapping[str, Record]) -> dict[SourceFile, str]:
    """A take is known by its place, or else, if it was moved, by its file name and contents."""
    by_place = {Path(record["take"]).resolve(): name for name, record in known.items()}
    names = {take: by_place[take.path.resolve()] for take in takes if take.path.resolve() in by_place}
    claimed = set(names.values())
    by_contents = {
        (_file_name(record), record.get("take_sha256")): name for name, record in known.items() if name not in claimed
    }
    for take in takes:
        contents = (take.path.name, take.identity["take_sha256"])
        if take not in names and contents in by_contents:
            names[take] = by_contents.pop(contents)
    return names


def _file_name(record: Record) -> str:
    """The report may come from another system, and Windows's paths take either kind of slash."""
    return PureWindowsPath(record["take"]).name


def _takes_at(path: Path) -> list[Path]:
    """A file itself, or the marker files directly inside a folder."""
    if not path.is_dir():
        return [path]
    with naming_faults(path):
        inside = sorted(file for file in path.iterdir() if file.suffix.lower() in READERS and file.name[0] != ".")
        if not inside:
            raise TakewrightError(f"it holds no file that ends in {', '.join(READERS)}")
    return inside


def _sources(files: list[Path], known: Mapping[str, Record]) -> list[SourceFile]:
    """One for each file, however often it was given."""
    identities = {record["take"]: record for record in known.values()}
    distinct = {file.resolve(): file for file in files}
    return [SourceFile(file, identities.get(str(file))) for file in distinct.values()]


def _without_own_results(
    sources: list[SourceFile], given: set[Path], known: Mapping[str, Record], ledger: Ledger
) -> list[SourceFile]:
    """Results may go beside their takes. The labelled file of a take in this batch is no take, unless it is `given`."""
    results = {
        source: ledger[ledger_key(source.path)]["name"]
        for source in sources
        if source.path not in given and ledger_key(source.path) in ledger
    }
    originals = [source for source in sources if source not in results]
    names = set(_earlier_names(originals, known).values())
    return [source for source in sources if results.get(source) not in names]
