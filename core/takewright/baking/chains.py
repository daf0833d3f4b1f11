"""What Blender's IK solver makes of a chain of bones whose target is already reached."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.baking.rigs import Bone
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import frame_from, from_rotvec, shortest_arc

_ASTRAY = 0.045  # share of a bone's length by which its tail may be moved: 2 cm at a knee
_ROLL = 0.25  # the lever at which its roll is measured, in its own lengths


@dataclass(frozen=True)
class Chain:
    bones: list[Bone]  # from the top
    pole: Bone | None
    pole_angle: float


@dataclass(frozen=True, eq=False)
class PosedChain:
    """Rotations are (frames, 3, 3), from rest."""

    chain: Chain
    start: Array  # (frames, 3) the head of its first bone
    above: Array  # the rotations of the bone that carries it
    rotations: list[Array]

    def place_pole(self) -> Array:
        """(frames, 3): where the pole leaves the chain as it is."""
        bones, pole = self.chain.bones, self.chain.pole
        assert pole
        reach = self._measure_reach(self.rotations)
        rest_middle = np.add(bones[0].head, bones[-1].tail) / 2
        distance = max(length(pole.head - rest_middle), length(bones[-1].tail - rest_middle))
        return self.start + reach / 2 + distance * self._aim(self.rotations)[..., 1]

    def breaks_locks(self) -> bool:
        """Whether the pose would be visibly another, without its turns about the axes that are locked."""
        if not any(any(bone.ik_locks) for bone in self.chain.bones):
            return False
        locked = [self.above]
        for bone, above, own in zip(self.chain.bones, [self.above, *self.rotations], self.rotations, strict=False):
            axes = np.array(bone.axes)
            angles = to_rotvec(above.swapaxes(1, 2) @ own) @ axes
            locked.append(locked[-1] @ from_rotvec(np.where(bone.ik_locks, 0, angles) @ axes.T))
        locked = locked[1:]
        if self.chain.pole:
            onto_target = self._aim(self.rotations) @ self._aim(locked).swapaxes(1, 2)
        else:
            onto_target = shortest_arc(self._measure_reach(locked), self._measure_reach(self.rotations))
        for bone, solved, wanted in zip(self.chain.bones, locked, self.rotations, strict=True):
            levers = np.array(bone.axes) * [_ROLL, 1, _ROLL]
            if np.linalg.norm((onto_target @ solved - wanted) @ levers, axis=1).max() > _ASTRAY:
                return True
        return False

    def _measure_reach(self, rotations: list[Array]) -> Array:
        """(frames, 3) from the chain's start to its end."""
        joints = [*(bone.head for bone in self.chain.bones), self.chain.bones[-1].tail]
        return np.sum([one @ span for one, span in zip(rotations, np.diff(joints, axis=0), strict=True)], axis=0)

    def _aim(self, rotations: list[Array]) -> Array:
        """The frames whose x is towards the target, and whose y is towards the pole.

        The solver turns a chain about the line to its target, until an axis of its first bone faces the pole.
        """
        angle = self.chain.pole_angle
        facing = np.array(self.chain.bones[0].axes) @ [np.cos(angle), 0, np.sin(angle)]
        return frame_from(unit(self._measure_reach(rotations)), rotations[0] @ facing)
