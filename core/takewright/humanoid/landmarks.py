"""Points that any humanoid has, whatever its rig, with an adult's thickness at each."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, rotate
from takewright.humanoid.mapping import SIDES, Humanoid
from takewright.humanoid.t_pose import FORWARD, LEFT, UP, turn_to_t_pose
from takewright.motion import Motion

# Metres from each point to the skin that would rest on the floor.
_CENTRE = {"Seat": 0.1, "Back": 0.11, "Neck": 0.06, "Head": 0.095}
_SIDED = {
    "Shoulder": 0.06, "Elbow": 0.04, "Hand": 0.025, "Fingers": 0.01, "Hip": 0.08, "Knee": 0.05, "Ankle": 0.04,
    "Toe": 0.02,
}  # fmt: skip
_JOINTS = {
    "Shoulder": "Arm", "Elbow": "ForeArm", "Hand": "Hand", "Hip": "UpLeg", "Knee": "Leg", "Ankle": "Foot",
    "Toe": "ToeBase",
}  # fmt: skip
_HEAD_CENTRE = 0.07 * UP + 0.01 * FORWARD  # from the head's joint
_HAND_LENGTH = 0.17

NAMES = (*_CENTRE, *(side + name for side in SIDES for name in _SIDED))
INDEX = {name: index for index, name in enumerate(NAMES)}
RADII = np.array([*_CENTRE.values(), *_SIDED.values(), *_SIDED.values()])


def both(name: str) -> list[int]:
    return [INDEX[side + name] for side in SIDES]


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Rows are in the order of `NAMES`. `Hand` is the wrist, and `Fingers` the tip of a flat hand."""

    bones: Array  # (L,) that carry them
    offsets: Array  # (L, 3) from those bones' heads, at rest
    present: Array  # (L,) False where the bone is not matched, and the hips stand in

    @classmethod
    def from_body(cls, body: Humanoid) -> "Landmarks":
        bones = body.bones
        to_t_pose = turn_to_t_pose(body)
        seat = body.skeleton.heads[body.both("UpLeg")].mean(0)
        found = {"Seat": (bones["Hips"], seat - body.head("Hips"))}  # each one's bone, and its offset from that
        neck = next((name for name in ("Neck", "Head") if name in bones), None)
        if neck:
            found["Neck"] = bones[neck], np.zeros(3)
            chest = next(name for name in ("Spine2", "Spine1", "Spine", "Hips") if name in bones)
            back = seat + 2 / 3 * (body.head(neck) - seat)
            found["Back"] = bones[chest], back - body.head(chest)
        if "Head" in bones:
            found["Head"] = bones["Head"], body.upper_size * _HEAD_CENTRE @ to_t_pose["Head"]
        for side, outward in zip(SIDES, (LEFT, -LEFT), strict=True):
            for name, joint in _JOINTS.items():
                if side + joint in bones:
                    found[side + name] = bones[side + joint], np.zeros(3)
            hand = side + "Hand"
            if hand in bones:
                found[side + "Fingers"] = bones[hand], body.upper_size * _HAND_LENGTH * outward @ to_t_pose[hand]
        carriers, offsets = zip(*(found.get(name, found["Seat"]) for name in NAMES), strict=True)
        return cls(np.array(carriers), np.array(offsets), np.array([name in found for name in NAMES]))

    def positions(self, motion: Motion, rows: list[int] | slice = slice(None)) -> Array:
        """(frames, rows, 3) in the world."""
        bones, offsets = self.bones[rows], self.offsets[rows]
        positions = motion.joints[:, bones]
        apart = offsets.any(1)
        positions[:, apart] += rotate(motion.world_rotations[:, bones[apart]], offsets[apart].astype(positions.dtype))
        return positions
