"""Our own small files, such as layouts and actors: JSON that states its format and version, one item to a line."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from takewright.errors import TakewrightError
from takewright.formats.files import write_whole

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
    path: str | Path, format_name: str, version: int, parse: Callable[[dict[str, Any]], Parsed]
) -> Parsed:
    """`parse` may raise ValueError with the cause, or simply fail on a missing or ill-typed field."""
    try:
        if Path(path).stat().st_size > _MOST_BYTES:
            raise ValueError(f"it is larger than {_MOST_BYTES // 1_000_000} MB")
        data = json.loads(Path(path).read_bytes())
        if not isinstance(data, dict) or data.get("format") != format_name:
            raise ValueError(f'its "format" is not "{format_name}"')
        if data["version"] != version:
            raise ValueError(f"it has format version {data['version']!r}, and this release reads version {version}")
        return parse(data)
    except OSError as error:
        raise TakewrightError(f"cannot read {path}: {error.strerror}") from error
    except (KeyError, ValueError, TypeError, RecursionError, OverflowError, TakewrightError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise TakewrightError(f"{path} is not a usable {format_name.partition('-')[2]} file: {cause}") from error
