"""Actors, layouts and props as the text of their own files, which is how a .blend holds them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from takewright.body.layout import Layout, load_layout

if TYPE_CHECKING:
    from takewright.props.prop import Prop
    from takewright.solving.actor import Actor


@dataclass(frozen=True)
class Document:
    name: str
    text: str = ""  # of its file


def document_of(kept: "Actor | Layout | Prop") -> Document:
    return Document(kept.name, kept.to_json())


def chosen_layout(choice: Document) -> Layout | None:
    """A layout comes as the text of its file, or by the name of a built-in one, or not at all."""
    if choice.text:
        return Layout.from_json(choice.text)
    return load_layout(choice.name) if choice.name else None
