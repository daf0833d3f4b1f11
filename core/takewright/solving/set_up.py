"""What an artist changes about a calibration. It is kept apart from it, so that it outlives a new one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, TypeAlias

import numpy as np

from takewright.body import rig
from takewright.errors import TakewrightError

Vector: TypeAlias = tuple[float, float, float]

MOST_WEIGHT, MOST_OFFSET, MOST_NUDGE = 100, 1.0, 0.3


@dataclass(frozen=True)
class MarkerRow:
    """A line of an actor's marker table, with the artist's changes applied."""

    name: str
    bone: str
    weight: float  # multiplies the weight that calibration found; 0 leaves the marker out
    offset: Vector  # metres from the bone's calibrated joint, on the axes of the rest pose
    residual: float  # metres by which it usually misses the model


@dataclass(frozen=True)
class MarkerEdit:
    """None leaves a field as calibrated."""

    name: str | None = None
    bone: str | None = None
    weight: float | None = None
    offset: Vector | None = None

    def __post_init__(self) -> None:
        if self.name is not None and not re.fullmatch(r"(?!\*)[^:]*[^:\s][^:]*", self.name):
            raise TakewrightError(f"{self.name!r} cannot name a marker: it is blank, starts with * or holds a :")
        if self.weight is not None and not 0 <= self.weight <= MOST_WEIGHT:
            raise TakewrightError(f"a marker's weight must be from 0 to {MOST_WEIGHT}, not {self.weight}")


@dataclass(frozen=True)
class SetUp:
    """An artist's edits to how an actor is solved. `Actor.with_set_up` carries them to another calibration."""

    markers: Mapping[str, MarkerEdit] = field(default_factory=dict)  # by the name that each was calibrated under
    nudges: Mapping[str, Vector] = field(default_factory=dict)  # metres by which a bone's joint is moved
    turns: Mapping[str, Vector] = field(default_factory=dict)  # a rotation vector that is added to a bone, in radians

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "SetUp":
        markers = {name: MarkerEdit(**edit) for name, edit in dict(data["markers"]).items()}
        return cls(markers, dict(data["nudges"]), dict(data["turns"]))

    def to_json(self) -> dict[str, Any]:
        markers = {name: asdict(edit) for name, edit in self.markers.items()}
        return {"markers": markers, "nudges": dict(self.nudges), "turns": dict(self.turns)}


def to_vector(values: Sequence[float], what: str, most: float) -> Vector:
    """Three numbers, no longer than `most` together."""
    if np.shape(values) != (3,) or not np.linalg.norm(np.array(values, float)) <= most:
        raise TakewrightError(f"{what} must be three numbers, with a length of at most {most:.3g}")
    x, y, z = map(float, values)
    return x, y, z


def check_bone(name: str, count: int) -> None:
    """Raises an error unless it is among the rig's first `count`."""
    if name not in rig.NAMES[:count]:
        raise TakewrightError(f"unknown bone {name!r}: choose from {', '.join(rig.NAMES[:count])}")
