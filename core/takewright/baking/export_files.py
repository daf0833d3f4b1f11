"""Saves the files of a character's export, by the rule for replacing files."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from takewright.errors import TakewrightError
from takewright.storage.ledger import Destination, FileKind, Record, Results, SourceFile, document_kind

_SIGNATURES = {".glb": (b"glTF",), ".gltf": (b"{",), ".fbx": (b"Kaydara FBX", b"; FBX")}


class _Export(SourceFile):
    """An export is known by its name alone, so that it may be moved, and its glTF and FBX may share a sidecar."""

    @cached_property
    def identity(self) -> Record:
        return {"take": self.path.name}

    def is_take_of(self, record: Mapping[str, str]) -> bool:
        return Path(record["take"]).stem == self.path.stem


def save_export(path: Path, files: Mapping[Path, bytes], overwrite: bool) -> None:
    """The artist named `path` alone, so the files beside it replace only unchanged ones of the same export.

    The files of clips that an earlier export had, and this one has not, are removed on the same terms.
    """
    suffix = path.suffix.lower()

    def is_of_its_kind(file: Path) -> bool:
        with file.open("rb") as opened:
            return opened.read(100).lstrip().startswith(_SIGNATURES[suffix])

    destinations = [Destination(path, FileKind(f"a {suffix} file", (suffix,), is_of_its_kind))]
    for file in files:
        if file.suffix == ".json":
            destinations.append(Destination(file, document_kind("clips"), is_named=False))
        elif file.suffix != path.suffix:
            kind = FileKind(f"a {file.suffix} file", (file.suffix.lower(),))
            destinations.append(Destination(file, kind, is_named=False))
    try:
        Results(_Export(path), destinations, overwrite=overwrite).write(files)
    except TakewrightError as error:
        raise TakewrightError(str(error).replace("give --overwrite", "tick Overwrite")) from error
