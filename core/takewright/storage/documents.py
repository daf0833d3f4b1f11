"""Our own small files, such as layouts and actors: JSON that states its format and version, one item to a line."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from takewright.errors import TakewrightError
from takewright.names import tidy_name
from takewright.storage.files import write_whole

Parsed = TypeVar("Parsed")
_MOST_BYTES = 4_000_000


def write_document(path: str | Path, format_name: str, version: int, fields: dict[str, Any]) -> None:
    def text(value: Any) -> str:
        if value and isinstance(value, list):
            return "[\n" + ",\n".join(f"    {json.dumps(item, ensure_ascii=False)}" for item in value) + "\n  ]"
        return json.dumps(value, ensure_ascii=False)

    lines = [
        f'  "{key}": {text(value)}' for key, value in ({"format": format_name, "version": version} | fields).items()
    ]
    write_whole({Path(path): ("{\n" + ",\n".join(lines) + "\n}\n").encode()})


def read_document(
    path: str | Path,
    format_name: str,
    version: int,
    parse: Callable[[dict[str, Any]], Parsed],
    migrations: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] | None = None,
) -> Parsed:
    """`parse` may raise ValueError with the cause, or simply fail on a missing or ill-typed field.

    `migrations` holds, for each earlier version, what turns its fields into those of the next.
    """
    try:
        if Path(path).stat().st_size > _MOST_BYTES:
            raise ValueError(f"it is larger than {_MOST_BYTES // 1_000_000} MB")
        data = _tidied(json.loads(Path(path).read_bytes()))
        if not isinstance(data, dict) or data.get("format") != format_name:
            raise ValueError(f'its "format" is not "{format_name}"')
        for old, migrate in sorted((migrations or {}).items()):
            if str(data["version"]) in (f"{old}", f"{old}.0"):
                data = migrate(data) | {"version": old + 1}
        if str(data["version"]) not in (f"{version}", f"{version}.0"):
            raise ValueError(f"it has format version {data['version']!r}, and this release reads version {version}")
        return parse(data)
    except OSError as error:
        raise TakewrightError(f"cannot read {path}: {error.strerror}") from error
    except (KeyError, ValueError, TypeError, RecursionError, OverflowError, TakewrightError) as error:
        cause = _cause(error)
        raise TakewrightError(f"{path} is not a usable {format_name.partition('-')[2]} file: {cause}") from error


def _tidied(value: Any) -> Any:
    """Texts as names are kept, and without the fields that are null, which then count as missing."""
    if isinstance(value, dict):
        return {key: _tidied(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        if None in value:
            raise ValueError("a list holds null in place of a value")
        return list(map(_tidied, value))
    return tidy_name(value) if isinstance(value, str) else value


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not JSON at line {error.lineno}, column {error.colno} ({error.msg})"
    if isinstance(error, UnicodeError):
        return "it is not UTF-8 text: save it as UTF-8"
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)
