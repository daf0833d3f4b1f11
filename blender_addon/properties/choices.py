"""Enum items that several settings share."""

from takewright.takes import METRES, TO_Z_UP

Items = list[tuple[str, str, str]]

AUTOMATIC = ("AUTO", "Automatic", "Work it out from the take")
UNITS: Items = [AUTOMATIC, *((unit, unit, f"The numbers are in {unit}") for unit in METRES)]
UP_AXES: Items = [AUTOMATIC, *((axis, axis, f"{axis} points up") for axis in TO_Z_UP)]


def unless_automatic(choice: str) -> str | None:
    """The core takes None for whatever it should work out."""
    return None if choice == AUTOMATIC[0] else choice
