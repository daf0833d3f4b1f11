"""Our own small files, such as layouts and actors: JSON that states its format and version, one item to a line."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from takewright.errors import TakewrightError
from takewright.names import tidy_name

Parsed = TypeVar("Parsed")
Fields = dict[str, Any]
_MOST_BYTES = 4_000_000


@dataclass(frozen=True)
class DocumentFormat(Generic[Parsed]):
    """One kind of file.

    Args:
        name: As its "format" field states it.
        version: That this release writes.
        parse: Makes the object from the fields. It may raise ValueError with the cause, or simply fail on a missing or
            ill-typed field.
        migrations: For each earlier version, what turns its fields into those of the next.
    """

    name: str
    version: int
    parse: Callable[[Fields], Parsed]
    migrations: dict[int, Callable[[Fields], Fields]] = field(default_factory=dict)

    def encode(self, fields: Fields) -> str:
        stated = {"format": self.name, "version": self.version} | fields
        lines = [f'  "{key}": {_encode_value(value)}' for key, value in stated.items()]
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def decode(self, text: str | bytes, source: str | Path = "the stored text") -> Parsed:
        try:
            data = _tidy(json.loads(text))
            if not isinstance(data, dict) or data.get("format") != self.name:
                raise ValueError(f'its "format" is not "{self.name}"')
            for old, migrate in sorted(self.migrations.items()):
                if _has_version(data, old):
                    data = migrate(data) | {"version": old + 1}
            if not _has_version(data, self.version):
                stated = data["version"]
                raise ValueError(f"it has format version {stated!r}, and this release reads version {self.version}")
            return self.parse(data)
        except (KeyError, ValueError, TypeError, RecursionError, OverflowError, TakewrightError) as error:
            raise self._unusable(source, _describe_fault(error)) from error

    def read(self, path: str | Path) -> Parsed:
        try:
            if Path(path).stat().st_size > _MOST_BYTES:
                raise self._unusable(path, f"it is larger than {_MOST_BYTES // 1_000_000} MB")
            return self.decode(Path(path).read_bytes(), path)
        except OSError as error:
            raise TakewrightError(f"cannot read {path}: {error.strerror}") from error

    def _unusable(self, source: str | Path, cause: str) -> TakewrightError:
        return TakewrightError(f"{source} is not a usable {self.name.removeprefix('takewright-')} file: {cause}")


def _encode_value(value: Any) -> str:
    if value and isinstance(value, list):
        items = [f"    {json.dumps(item, ensure_ascii=False)}" for item in value]
        return "[\n" + ",\n".join(items) + "\n  ]"
    return json.dumps(value, ensure_ascii=False)


def _has_version(data: Fields, version: int) -> bool:
    return str(data["version"]) in (f"{version}", f"{version}.0")


def _tidy(value: Any) -> Any:
    """Texts as names are kept, and without the fields that are null, which then count as missing."""
    if isinstance(value, dict):
        return {key: _tidy(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        if None in value:
            raise ValueError("a list holds null in place of a value")
        return list(map(_tidy, value))
    return tidy_name(value) if isinstance(value, str) else value


def _describe_fault(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not JSON at line {error.lineno}, column {error.colno} ({error.msg})"
    if isinstance(error, UnicodeError):
        return "it is not UTF-8 text: save it as UTF-8"
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)
