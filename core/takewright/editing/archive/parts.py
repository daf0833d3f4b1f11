"""Which part holds what."""

import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from takewright.editing.archive import ego, markers, motion, trim
from takewright.editing.archive.packing import Arrays, pack, unpack
from takewright.editing.session import Session
from takewright.errors import TakewrightError

# Those of a steady size come first: Blender's undo shares memory only while the bytes before stay in step.
PARTS = ("cloud", "ego", "refined", "trim", "solves", "props", "repairs", "labels", "review")

_WRITERS: dict[str, Callable[[Any], tuple[Any, Arrays]]] = {
    "refined": ego.write_refined,
    "trim": trim.write_trim,
    "solves": motion.write_solves,
    "props": motion.write_props,
    "repairs": markers.write_repairs,
    "labels": markers.write_labels,
    "review": markers.write_review,
}


def encode_changes(session: Session, earlier: Session | None = None) -> dict[str, bytes]:
    """The parts that differ from those of `earlier`. A part that holds nothing is empty."""
    parts = {}
    if earlier is None or session.source is not earlier.source:
        parts["cloud"] = b"" if session.ego else pack(*markers.write_cloud(session.cloud))
        parts["ego"] = pack(*ego.write_track(session.ego)) if session.ego else b""
    for name, write in _WRITERS.items():
        value = getattr(session, name)
        if earlier is None or value is not getattr(earlier, name):
            parts[name] = pack(*write(value), compress=name in ("labels", "review")) if value else b""
    return parts


def decode_changes(parts: Mapping[str, bytes], earlier: Session | None = None) -> Session:
    """`earlier` with these parts in place of its own. Without it, the source's parts must be among them."""
    try:
        blank = Session(earlier.source) if earlier and "cloud" not in parts else _unedited(parts)
        readers: dict[str, Callable[[Any, Arrays], Any]] = {
            "refined": ego.read_refined,
            "trim": trim.read_trim,
            "solves": motion.read_solves,
            "props": motion.read_props,
            "repairs": markers.read_repairs,
            "review": markers.read_review,
            "labels": lambda header, arrays: markers.read_labels(header, arrays, blank.cloud),
        }
        values = {
            name: read(*unpack(parts[name])) if parts[name] else getattr(blank, name)
            for name, read in readers.items()
            if name in parts
        }
        return replace(earlier or blank, source=blank.source, **values)
    except (KeyError, ValueError, TypeError, IndexError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise TakewrightError("the take's stored data is damaged: import its markers again") from error


def _unedited(parts: Mapping[str, bytes]) -> Session:
    if parts.get("ego"):
        return Session(ego.read_track(*unpack(parts["ego"]), parts["cloud"]))
    return Session(markers.read_cloud(*unpack(parts["cloud"])))
