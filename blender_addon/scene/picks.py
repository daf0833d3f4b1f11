"""What the artist is looking at: the picked markers, and a repair that is shown before it is applied.

The picked markers are a take's `marker`, then `other` to swap it with, and any more in `also_picked`.
"""

from collections.abc import Sequence
from typing import ClassVar

from bpy.types import PropertyGroup

from takewright.editing.session import Proposal, Session
from takewright.worker.remote import Edit


class Preview:
    """It is no part of the .blend, nor of undo."""

    kind = ""  # of the repair that is being previewed
    made_for: ClassVar[tuple[Session, Edit] | None] = None
    proposal: ClassVar[Proposal | None] = None
    summary = ""

    @classmethod
    def of(cls, session: Session) -> Proposal | None:
        return cls.proposal if cls.made_for and cls.made_for[0] is session else None

    @classmethod
    def clear(cls, kind: str = "") -> None:
        cls.kind = kind
        cls.made_for = cls.proposal = None
        cls.summary = ""


def picked(settings: PropertyGroup) -> list[str]:
    return [name for name in dict.fromkeys((settings.marker, settings.other, *settings.also_picked.keys())) if name]


def pick(settings: PropertyGroup, names: Sequence[str], extend: bool = False) -> None:
    names = list(dict.fromkeys([*picked(settings), *names] if extend else names))
    settings.marker = names[0] if names else ""
    settings.other = names[1] if len(names) > 1 else ""
    settings.point = -1
    set_names(settings.also_picked, names[2:])


def toggle(settings: PropertyGroup, name: str) -> None:
    """As Shift-click does. The marker that was added last is the one to swap with."""
    names = picked(settings)
    if name in names:
        names.remove(name)
    else:
        names.insert(1, name)
    pick(settings, names)


def set_names(collection: PropertyGroup, names: Sequence[str]) -> None:
    collection.clear()
    for name in names:
        collection.add().name = name


def drop_unknown(settings: PropertyGroup, session: Session) -> None:
    """Labelling again may rename markers and actors."""
    known = session.take.names if session.labels else ()
    if not set(known).issuperset(picked(settings)):
        pick(settings, [name for name in picked(settings) if name in known])
    set_names(settings.donors, [one.name for one in settings.donors if one.name in known])
    actors = {name for solved in session.solves for name in (solved.owner, solved.name or "Actor")}
    if settings.actor and settings.actor not in actors:
        settings.actor = ""


def picked_column(settings: PropertyGroup, session: Session, sample: int) -> int:
    return int(session.take.columns[sample, session.marker(settings.marker)]) if settings.marker else settings.point
