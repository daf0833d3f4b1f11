"""The picked markers: `marker`, then `other` to swap it with, and any more in `also_picked`."""

from collections.abc import Sequence

from bpy.types import PropertyGroup

from takewright.editing.session import Session


def picked(settings: PropertyGroup) -> list[str]:
    return [name for name in dict.fromkeys((settings.marker, settings.other, *settings.also_picked.keys())) if name]


def pick(settings: PropertyGroup, names: Sequence[str], extend: bool = False) -> None:
    names = list(dict.fromkeys([*picked(settings), *names] if extend else names))
    settings.marker, settings.other, settings.point = *[*names, "", ""][:2], -1
    set_names(settings.also_picked, names[2:])


def toggle(settings: PropertyGroup, name: str) -> None:
    """As Shift-click does. The marker that was added last is the one to swap with."""
    names = picked(settings)
    pick(settings, [one for one in names if one != name] if name in names else [*names[:1], name, *names[1:]])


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
    if settings.actor and not any(
        settings.actor in (one.owner, one.name, one.name or "Actor") for one in session.solves
    ):
        settings.actor = ""


def picked_column(settings: PropertyGroup, session: Session, sample: int) -> int:
    return int(session.take.columns[sample, session.marker(settings.marker)]) if settings.marker else settings.point
