"""What the scene asks for, and the keys that it gets."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from takewright.arrays import Array
from takewright.baking.rigs import Rig

# An object that a take keys: an actor's own armature, their character, or a prop, and which one.
Target: TypeAlias = tuple[Literal["actor", "character", "prop"], int]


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

    def rig(self, actor: int) -> Rig | None:
        return self.rigs[actor] if actor < len(self.rigs) else None


@dataclass(frozen=True, eq=False)
class KeyTrack:
    """The keys of one property."""

    bone: str  # "" for the object itself
    path: str  # Blender's name for the property
    frames: Array  # (keys,) of the scene
    values: Array  # (keys, components)


@dataclass(frozen=True, eq=False)
class Keys:
    target: Target
    tracks: list[KeyTrack]
    replaced: list[KeyTrack] | None = None  # the keys that each track takes the place of; None for a whole action
