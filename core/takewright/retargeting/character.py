"""What retargeting takes and gives. Metres, with Z up."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.humanoid.mapping import BoneMap
from takewright.motion import LIMBS, Motion, Skeleton
from takewright.retargeting.skin import Skin
from takewright.selection import find_indices

_MOST_POSTURE = 0.786  # radians: 45 degrees, and what single precision adds


@dataclass(frozen=True, eq=False)
class LimbPin:
    """Holds the wrist or ankle of one of `LIMBS` still in the world over `frames`, a start and a stop."""

    limb: str
    frames: tuple[int, int]
    position: Sequence[float] | Array | None = None  # None for where it is in the first of those frames

    def __post_init__(self) -> None:
        find_indices(self.limb, LIMBS, "limb")
        if self.position is not None and (np.shape(self.position) != (3,) or not np.isfinite(self.position).all()):
            raise TakewrightError(f"a pin's position must be three finite numbers, not {self.position}")


@dataclass(frozen=True)
class Posture:
    """How a character carries itself unlike the actor, in radians. It gives way where something is touched."""

    head: float = 0.0  # lifts the chin
    shoulders: float = 0.0  # raises them, if the rig has clavicles
    arms: float = 0.0  # holds them further from the body

    def __post_init__(self) -> None:
        for name, angle in asdict(self).items():
            if not abs(angle) <= _MOST_POSTURE:
                raise TakewrightError(f"the posture's {name} must be in radians, within 45 degrees of 0, not {angle}")


@dataclass(frozen=True, eq=False)
class Character:
    """A rig, and how a motion is to be put on it."""

    skeleton: Skeleton
    bone_map: BoneMap = None  # None to match by name and by shape
    skin: Skin | None = None  # its mesh; without one, it is taken to be as thick as the actor
    reach: Mapping[str, float] = field(default_factory=dict)  # by limb: 0 copies rotations, 1 (the default) touches
    pins: Sequence[LimbPin] = ()
    lock: bool = True  # hold the feet wherever the actor's are planted
    twist: bool = True  # drive its twist bones
    posture: Posture = field(default_factory=Posture)

    def __post_init__(self) -> None:
        find_indices(self.reach, LIMBS, "limb")
        for limb, weight in self.reach.items():
            if not 0 <= weight <= 1:
                raise TakewrightError(f"the reach of {limb} must be from 0 to 1, not {weight}")


@dataclass(frozen=True, eq=False)
class PropMotion:
    """A rigid prop, whose markers are at `positions + rotations @ points[marker]`."""

    positions: Array  # (frames, 3)
    rotations: Array  # (frames, 3, 3)
    points: Array  # (markers, 3) in its own frame


@dataclass(frozen=True, eq=False)
class Retargeted:
    """A take on its characters. The lists are in the order in which the motions and props were given."""

    motions: list[Motion]
    props: list[PropMotion]
    scale: float  # of everyone's travel
    driven: list[tuple[str, ...]]  # the bones whose rotations come from the actor; the others stay at rest
    misses: list[Array]  # (frames, 4) metres by which each of `LIMBS` falls short of what it should touch
    prop_scale: float = 1.0  # of the props' size, already in their `points`: 1 for characters near the actors' size
