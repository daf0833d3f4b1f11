"""What a scene says about its takes, as plain data. It holds actors, layouts and props as the text of their files."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from takewright.body.layout import Layout, load_layout

if TYPE_CHECKING:
    from takewright.props.prop import Prop
    from takewright.solving.actor import Actor


@dataclass(frozen=True)
class Document:
    name: str
    text: str = ""  # of its file


@dataclass(frozen=True)
class Subjects:
    """What is known of who and what is in a take."""

    layout: Document
    count: int | None  # of the people
    actors: list[str]  # the texts of their files
    trust_labels: bool = False
    recognise: bool = True
    props: tuple[str, ...] = ()  # the texts of their files


class ReadOptions(TypedDict, total=False):
    """The arguments of `read_markers`. None has a value worked out from the take."""

    units: str | None
    up: str | None
    mirrored: bool | None


def document_of(kept: "Actor | Layout | Prop") -> Document:
    return Document(kept.name, kept.to_json())


def load_chosen_layout(choice: Document) -> Layout | None:
    """A layout comes as the text of its file, or by the name of a built-in one, or not at all."""
    if choice.text:
        return Layout.from_json(choice.text)
    return load_layout(choice.name) if choice.name else None
