"""What the scene asks for, and the keys that it gets."""

import zlib
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from takewright.arrays import Array
from takewright.baking.intended import Intended
from takewright.baking.rigs import Rig
from takewright.findings import Finding

# An object that a take keys: an actor's own armature, their character, or a prop, and which one.
Target: TypeAlias = tuple[Literal["actor", "character", "prop"], int]


@dataclass(frozen=True)
class Correction:
    """What one layer adds to one property of a bone."""

    target: Target
    bone: str
    path: str  # "location", or Blender's name for the rotation in the bone's mode
    samples: Array = field(compare=False, repr=False)  # (keys,) of the take, so that they move with it
    values: Array = field(compare=False, repr=False)  # (keys, components)
    holds: bool = True  # contacts are kept in spite of it
    digest: int = field(init=False)  # which stands for those two in comparisons

    def __post_init__(self) -> None:
        rounded = np.c_[self.samples.round(1), self.values.round(5)] + 0.0  # with no negative zero
        object.__setattr__(self, "digest", zlib.crc32(rounded.tobytes()))


@dataclass(frozen=True)
class Keying:
    start: float  # the scene frame of the take's first sample
    step: float  # scene frames from one sample to the next
    scale: float = 1.0  # scene units in a metre
    whole_frames: bool = False  # a key on each of the scene's frames, in place of one for each sample
    angle: float = 0.0  # radians by which dropping keys may turn a bone; 0 drops none
    distance: float = 0.0  # metres by which it may move the root
    # These two are for an actor's character, or for their own armature if they have none.
    root_motion: str = "HIPS"
    loop: tuple[int, int] | None = None  # the first and last scene frame of a clip to key alone, and close
    rigs: list[Rig | None] = field(default_factory=list)  # each actor's character
    current: list[Target] = field(default_factory=list)  # those whose keys show the earlier session
    unwanted: list[Target] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)  # the artist's, lowest layer first

    def rig(self, actor: int) -> Rig | None:
        return self.rigs[actor] if actor < len(self.rigs) else None

    def corrections_of(self, target: Target) -> list[Correction]:
        return [one for one in self.corrections if one.target == target]


@dataclass(frozen=True, eq=False)
class KeyTrack:
    """The keys of one property."""

    bone: str  # "" for the object itself
    path: str  # Blender's name for the property
    frames: Array  # (keys,) of the scene
    values: Array  # (keys, components)

    def excerpt(self, first: float, last: float) -> "KeyTrack":
        """With only the keys that bear on these frames."""
        start = max(int(np.searchsorted(self.frames, first, "right")) - 1, 0)
        kept = slice(start, int(np.searchsorted(self.frames, last)) + 1)
        return KeyTrack(self.bone, self.path, self.frames[kept], self.values[kept])


@dataclass(frozen=True, eq=False)
class Keys:
    target: Target
    tracks: list[KeyTrack]
    replaced: list[KeyTrack] | None = None  # the keys that each track takes the place of; None for a whole action
    findings: list[Finding] = field(default_factory=list)  # the contacts that corrections have broken
    intended: Intended | None = None  # for a character's whole action, to check it by
