"""A marker layout is a list of named positions on the template body. It is stored as versioned JSON."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.surface import surface
from takewright.errors import TakewrightError
from takewright.storage.documents import DocumentFormat
from takewright.storage.files import write_whole

MOST_MARKERS = 200
_BUILT_IN = Path(__file__).with_name("layouts")


@dataclass(frozen=True)
class Marker:
    """A named position on the template body."""

    name: str
    place: tuple[float, float, float]  # on the template body in its T-pose, in metres
    tolerance: float = 0.02  # how far from there it is usually worn

    @property
    def joint(self) -> str:
        """The joint whose centre this is, for a computed point. It is empty for a marker on the skin."""
        (joint,) = surface().joint_at(np.array([self.place]))
        return rig.NAMES[joint] if joint >= 0 else ""

    @property
    def bone(self) -> str:
        body = surface()
        (vertex,) = body.nearest(np.array([self.place]))
        return self.joint or rig.NAMES[body.bones[vertex, 0]]


@dataclass(frozen=True)
class Layout:
    """A marker set: up to 200 named template positions. Its file is described in docs/labelling.md."""

    name: str
    markers: tuple[Marker, ...]
    rigid: tuple[tuple[str, str, float], ...] = ()  # pairs on one plate or band, and the metres between them

    def __post_init__(self) -> None:
        names = self.names
        if not 1 <= len(names) <= MOST_MARKERS:
            raise TakewrightError(f"a layout holds 1 to {MOST_MARKERS} markers, not {len(names)}")
        for marker in self.markers:
            if names.count(marker.name) > 1:
                raise TakewrightError(f"the marker name {marker.name!r} is used twice")
            if not marker.name.strip() or marker.name.startswith("*") or ":" in marker.name:
                raise TakewrightError(f"{marker.name!r} cannot name a marker: it is blank, starts with * or holds a :")
            if np.shape(marker.place) != (3,) or not np.abs(marker.place).max() < 2.5:
                raise TakewrightError(f"the place of {marker.name!r} must be three numbers, in metres")
            if not 0 < marker.tolerance <= 0.5:
                raise TakewrightError(f"the tolerance of {marker.name!r} must be above 0 and at most 0.5 metres")
        for one, other, metres in self.rigid:
            if one not in names or other not in names or not 0 < metres < 1:
                raise TakewrightError(f"the rigid pair {one!r} and {other!r} needs two of the markers and a distance")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(marker.name for marker in self.markers)

    @property
    def places(self) -> Array:
        return np.array([marker.place for marker in self.markers])

    def save(self, path: str | Path) -> None:
        """Write it as JSON, which `load_layout` reads."""
        write_whole({Path(path): self.to_json().encode()})

    @staticmethod
    def from_json(text: str) -> "Layout":
        """From the text of its file."""
        return _FORMAT.decode(text)

    def to_json(self) -> str:
        """The text of its file."""
        markers = [
            {
                "name": marker.name,
                "bone": marker.bone,
                "place": [round(x, 4) for x in marker.place],
                "tolerance": round(marker.tolerance, 4),
            }
            for marker in self.markers
        ]
        return _FORMAT.encode({"name": self.name, "markers": markers, "rigid": list(self.rigid)})


def layout_names() -> list[str]:
    """The names of the built-in layouts, in alphabetical order."""
    return sorted(path.stem for path in _BUILT_IN.glob("*.json"))


def load_layout(name_or_file: str | Path) -> Layout:
    """A built-in layout by one of `layout_names()`, in any case, or else a layout file."""
    name = re.sub(r"[ _]", "-", str(name_or_file).lower())
    if name in layout_names():
        return _load_built_in(name)
    if not Path(name_or_file).is_file():
        choices = ", ".join(layout_names())
        raise TakewrightError(f"unknown layout {str(name_or_file)!r}: give a file or one of {choices}")
    return _FORMAT.read(name_or_file)


@cache
def _load_built_in(name: str) -> Layout:
    return _FORMAT.read(_BUILT_IN / f"{name}.json")


def _parse(data: dict[str, Any]) -> Layout:
    markers = []
    for row in data["markers"]:
        x, y, z = map(float, row["place"])
        markers.append(Marker(str(row["name"]), (x, y, z), float(row.get("tolerance", Marker.tolerance))))
    rigid = tuple((str(one), str(other), float(metres)) for one, other, metres in data.get("rigid", ()))
    return Layout(str(data["name"]), tuple(markers), rigid)


_FORMAT = DocumentFormat("takewright-layout", 1, _parse)
