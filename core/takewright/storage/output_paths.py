"""Where results go. Paths are checked before the work starts, and never land on an input."""

import re
from collections.abc import Iterable
from pathlib import Path

from takewright.errors import TakewrightError


def check_paths(outputs: Iterable[tuple[Path, tuple[str, ...]]], inputs: Iterable[Path]) -> None:
    """`outputs` pairs each path with the suffixes that it may have."""
    sources = {_file_id(path) for path in inputs if path.exists()}
    targets = set()
    for path, suffixes in outputs:
        if path.exists() and _file_id(path) in sources:
            raise TakewrightError(f"cannot write {path}: it is an input")
        check_suffix(path, suffixes)
        if not path.parent.is_dir():
            raise TakewrightError(f"cannot write {path}: there is no folder {path.parent}")
        if path.resolve() in targets:
            raise TakewrightError(f"cannot write {path}: two results would share that name")
        targets.add(path.resolve())


def check_suffix(path: Path, suffixes: tuple[str, ...]) -> None:
    if path.suffix.lower() not in suffixes:
        raise TakewrightError(f"cannot write {path}: its name must end in {' or '.join(suffixes)}")


def _file_id(path: Path) -> tuple[int, int]:
    """Is the same for every name and link of one file."""
    status = path.stat()
    return status.st_dev, status.st_ino


def for_each_actor(path: Path, actors: tuple[str, ...]) -> list[Path]:
    """OUT.bvh for one actor, else OUT.Actor1.bvh and so on. A name from a file cannot steer the path."""
    if len(actors) == 1:
        return [path]
    names = [re.sub(r"[^\w-]", "_", actor)[:60] for actor in actors]
    if len({name.lower() for name in names}) < len(names):
        names = [f"{name}_{number}" for number, name in enumerate(names, 1)]
    return [path.with_name(f"{path.stem}.{name}{path.suffix}") for name in names]


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TakewrightError(f"cannot make the folder {path}: {error.strerror}") from error
