"""Actors, layouts and props as the text of their own files, which is how a .blend holds them."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from takewright.body.layout import Layout, load_layout

if TYPE_CHECKING:
    from takewright.props.prop import Prop
    from takewright.solving.actor import Actor

Loaded = TypeVar("Loaded")


def to_text(document: "Actor | Layout | Prop") -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "stored.json"
        document.save(path)
        return path.read_text("utf-8")


def from_text(text: str, load: Callable[[Path], Loaded]) -> Loaded:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "stored.json"
        path.write_text(text, "utf-8")
        return load(path)


@dataclass(frozen=True)
class Document:
    name: str
    text: str = ""  # of its file


def document_of(kept: "Actor | Layout | Prop") -> Document:
    return Document(kept.name, to_text(kept))


def chosen_layout(choice: Document) -> Layout | None:
    """A layout comes as the text of its file, or by the name of a built-in one, or not at all."""
    if choice.text:
        return from_text(choice.text, load_layout)
    return load_layout(choice.name) if choice.name else None
