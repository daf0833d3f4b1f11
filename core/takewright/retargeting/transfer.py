"""Copies rotations between humanoids: from the same T-pose, matched bones make the same rotation in the world."""

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.feet.soles import Soles
from takewright.humanoid.bone_names import ancestors, is_machinery
from takewright.maths.quaternions import slerp
from takewright.motion import Motion, Skeleton
from takewright.retargeting.hands import lay_hands

# These may be far from a T-pose at rest, so they follow their parents when the source lacks them.
_STAND_INS = {
    "LeftToeBase": "LeftFoot",
    "RightToeBase": "RightFoot",
    "LeftShoulder": "Spine2",
    "RightShoulder": "Spine2",
}


def copied_rotations(motion: Motion, source: Soles, target: Soles, floor: float) -> tuple[Array, list[int]]:
    """(frames, J, 3, 3) for the target's bones, and those that are driven. The others stay at rest."""
    skeleton, world = target.body.skeleton, _world_rotations(motion, source, target)
    lay_hands(world, motion, source, target, floor)
    rotations = np.empty((len(motion.root), len(skeleton.names), 3, 3), np.float32)
    rotations[:] = np.eye(3)
    for bone, rotation in world.items():
        above = next((other for other in ancestors(skeleton, bone) if other in world), None)
        rotations[:, bone] = rotation if above is None else np.ascontiguousarray(world[above].swapaxes(1, 2)) @ rotation
    return rotations, sorted(world)


def _world_rotations(motion: Motion, source: Soles, target: Soles) -> dict[int, Array]:
    """For the target's bones that are driven: those matched, and those between them along the spine and neck."""
    world = {}
    for name, bone in target.body.bones.items():
        driver = name if name in source.body.bones else _STAND_INS.get(name, "")
        if driver in source.body.bones:
            rows = motion.world_rotations[:, source.body.bones[driver]].astype(np.float32).reshape(-1, 3)
            between_rests = source.t_pose[driver].T @ target.t_pose[name]
            world[bone] = (rows @ between_rests.astype(np.float32)).reshape(-1, 3, 3)
    skeleton = target.body.skeleton
    trunk = [target.body.bones.get(name) for name, side in zip(rig.NAMES, rig.SIDE, strict=True) if not side]
    for upper in [bone for bone in world if bone in trunk]:
        chain = [upper]
        for bone in ancestors(skeleton, upper):
            chain.append(bone)
            if bone in world:
                world |= _shared_bend(skeleton, chain, world)
                break
    return world


def _shared_bend(skeleton: Skeleton, chain: list[int], world: dict[int, Array]) -> dict[int, Array]:
    """Bones between the ends of a chain each take a share of the bend. A rig's own machinery takes none."""
    between = [bone for bone in chain[1:-1] if not is_machinery(skeleton.names[bone])]
    shares = np.linspace(0, 1, len(between) + 2)[1:-1]
    return {bone: slerp(world[chain[0]], world[chain[-1]], share) for bone, share in zip(between, shares, strict=True)}
