"""An actor's motion on their character, packed small. It is kept, so that an edit retargets only its own frames."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from takewright.arrays import Array
from takewright.maths.quaternions import from_quaternions, to_quaternions
from takewright.motion import Contacts, Motion, Skeleton
from takewright.runtime.threads import by_pieces

PERFORMANCE_SERIES = ("root", "rotations", "planted", "soles", "body", "misses", "depth", "drift")
_UNIT = 32767  # a quaternion's 1, in 16 bits


class StoredPin(NamedTuple):
    """Holds a character's wrist or ankle where it is at `start`, up to `stop`. Both are frames of the take."""

    limb: str
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Performance:
    """Its rows are those of the solve."""

    recipe: str  # a digest of the take's rigs and their settings
    bone_map: dict[str, str]
    driven: tuple[str, ...]  # the bones that have data
    skeleton: Skeleton  # those of the rig's bones that carry the body
    rate: float
    floor: float
    scale: float  # of travel
    prop_scale: float  # of the props' size
    root: Array  # (frames, 3)
    rotations: Array  # (frames, J, 4) as `pack_rotations` gives them
    planted: Array  # (frames, 4)
    soles: Array  # (frames, 4, 3)
    body: Array  # (frames, 9)
    misses: Array  # (frames, 4) metres by which each of `LIMBS` falls short of what it should touch
    depth: Array  # (frames,) metres of its mesh under the floor
    drift: Array  # (frames, 4) metres that a planted heel or toe has slid, seen from above

    def motion(self, rows: slice = slice(None)) -> Motion:
        contacts = Contacts(self.planted[rows], self.soles[rows].astype(float), self.floor, self.body[rows])
        rotations = from_quaternions(self.quaternions(rows))
        return Motion(self.skeleton, self.root[rows].astype(float), rotations, self.rate, contacts)

    def quaternions(self, rows: slice) -> Array:
        return unpack_rotations(self.rotations[rows])

    def patched(self, rows: slice, other: "Performance", part: slice) -> "Performance":
        """With `rows` taken from the rows `part` of another."""
        series = {name: getattr(other, name)[part] for name in PERFORMANCE_SERIES}
        return replace(self, **patch_series(self, rows, series))


def pack_rotations(rotations: Array) -> Array:
    """(frames, J, 4) int16 quaternions, each near the one before, from matrices (frames, J, 3, 3)."""
    (packed,) = by_pieces(lambda span: [pack_quaternions(to_quaternions(rotations[span]))], len(rotations))
    is_reversed = np.einsum("tjq,tjq->tj", packed[1:], packed[:-1], dtype=np.int32) < 0
    packed[1:][np.logical_xor.accumulate(is_reversed)] *= -1
    return packed


def pack_quaternions(quaternions: Array) -> Array:
    return np.round(quaternions * _UNIT).astype(np.int16)


def unpack_rotations(packed: Array) -> Array:
    return packed / np.float32(_UNIT)


def patch_series(owner: object, rows: slice, parts: dict[str, Array]) -> dict[str, Any]:
    """Copies of the owner's series of these names, with the parts in `rows`. Its `rotations` stay continuous."""
    series = {name: getattr(owner, name).copy() for name in parts}
    for name, part in parts.items():
        series[name][rows] = part
    quaternions = series["rotations"]
    for seam, stop in ((rows.start, rows.stop), (rows.stop, len(quaternions))):
        if 0 < seam < len(quaternions):
            quaternions[seam:stop, (quaternions[seam - 1].astype(float) * quaternions[seam]).sum(1) < 0] *= -1
    return series
