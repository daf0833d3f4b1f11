"""Adds a character's own posture to the pose that is copied from the actor. Contacts are reached for afterwards."""

import numpy as np

from takewright.arrays import Array
from takewright.feet.soles import Soles
from takewright.humanoid.mapping import SIDES
from takewright.humanoid.t_pose import FORWARD, LEFT, UP
from takewright.maths.rotations import from_rotvec
from takewright.retargeting.character import Posture


def add_posture(world: dict[int, Array], target: Soles, posture: Posture) -> None:
    """Changes the `world` rotations (frames, 3, 3) of the target's driven bones."""
    bones = {name: bone for name, bone in target.body.bones.items() if bone in world}
    turns = {"Neck": -posture.head / 2 * LEFT, "Head": -posture.head * LEFT}  # about the axes of the T-pose
    turns |= {"LeftShoulder": posture.shoulders * FORWARD, "RightShoulder": -posture.shoulders * FORWARD}
    for name, turn in turns.items():
        if name in bones and turn.any():
            world[bones[name]] = world[bones[name]] @ from_rotvec(turn @ target.t_pose[name]).astype(np.float32)
    for side, outward in zip(SIDES, (LEFT, -LEFT), strict=True):
        if posture.arms and side + "Arm" in bones:
            _spread_arm(world, bones, target, side, outward, posture.arms)


def _spread_arm(
    world: dict[int, Array], bones: dict[str, int], target: Soles, side: str, outward: Array, angle: float
) -> None:
    """Swings it towards the line of the shoulders, whether it hangs, reaches forward or is raised."""

    def find_direction(name: str, in_t_pose: Array) -> Array:
        return world[bones[name]] @ (in_t_pose @ target.t_pose[name])

    chest = next(name for name in ("Spine2", "Spine1", "Spine", "Hips") if name in bones)
    swings = angle * np.cross(find_direction(side + "Arm", outward), find_direction(chest, outward))
    # A hand that hangs goes with its arm. One that is held out may bear weight or touch something, and keeps its aim.
    lower = side + "ForeArm" if side + "ForeArm" in bones else side + "Arm"
    hanging = np.maximum((find_direction(lower, outward) * find_direction(chest, -UP)).sum(1, keepdims=True), 0)
    of_arm, of_hand = from_rotvec(np.array([swings, hanging * swings], np.float32))
    for name, bone in bones.items():
        if name.startswith((side + "Arm", side + "ForeArm", side + "Hand")):
            world[bone] = (of_hand if "Hand" in name else of_arm) @ world[bone]
