"""Writes outputs whole or not at all."""

import os
from collections.abc import Mapping
from pathlib import Path

from takewright.errors import TakewrightError


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """Every file is written beside its place first, and moved there only when all have been."""
    drafts = {path: path.with_name(f".{os.getpid()}-{index}.part") for index, path in enumerate(contents)}
    try:
        for path, draft in drafts.items():
            if path.is_dir():
                raise TakewrightError(f"cannot write {path}: it is a folder")
            draft.write_bytes(contents[path])
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise TakewrightError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for draft in filter(Path.exists, drafts.values()):
            draft.unlink()
