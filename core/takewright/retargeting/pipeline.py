"""Puts a motion on another humanoid skeleton.

Both skeletons are brought to the same T-pose, from which matched bones make the same rotation in the world.
"""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.feet.contacts import contacts_of
from takewright.feet.locking import hold_feet
from takewright.feet.settings import LOCK
from takewright.feet.soles import Soles
from takewright.feet.splicing import with_moved_contacts
from takewright.humanoid.bone_names import ancestors, is_machinery
from takewright.humanoid.hierarchy import connected
from takewright.humanoid.mapping import BoneMap, Humanoid
from takewright.humanoid.t_pose import UP
from takewright.maths.quaternions import slerp
from takewright.maths.series import frames_in
from takewright.motion import Motion, Skeleton

# These may be far from a T-pose at rest, so they follow their parents when the source lacks them.
_STAND_INS = {
    "LeftToeBase": "LeftFoot",
    "RightToeBase": "RightFoot",
    "LeftShoulder": "Spine2",
    "RightShoulder": "Spine2",
}


def retarget(
    motion: Motion, skeleton: Skeleton, bone_map: BoneMap = None, lock: bool = True, source_map: BoneMap = None
) -> Motion:
    """The motion on `skeleton`, with rotations relative to its rest pose, whatever that is.

    Travel is scaled by the height of the hips, and the floor stays where it is. With `lock`, the feet are held
    wherever the source's are planted. `source_map` is for a source whose bone names are not recognised.
    The bones of a control rig may come back in another order and under other parents, so look them up by name.
    """
    source = Soles.from_body(Humanoid.from_skeleton(motion.skeleton, source_map))
    target = Soles.from_body(connected(Humanoid.from_skeleton(skeleton, bone_map)))
    contacts = contacts_of(motion, source_map)
    source = source.levelled(motion, contacts.points)
    scale, ground = target.hip_height / source.hip_height, contacts.floor * UP

    rotations = _local_rotations(target.body.skeleton, _world_rotations(motion, source, target), len(motion.root))
    at_origin = Motion(target.body.skeleton, np.zeros((len(rotations), 3)), rotations, motion.rate, actor=motion.actor)
    root = ground + scale * (_hips(motion, source.body) - ground) - _hips(at_origin, target.body)
    scaled = replace(contacts, points=ground + scale * (contacts.points - ground))
    result = replace(at_origin, root=root, contacts=scaled)
    if lock:
        result = hold_feet(result, target, scaled, [0, 1], frames_in(LOCK.ease, motion.rate))
    return with_moved_contacts(result, target)


def _hips(motion: Motion, body: Humanoid) -> Array:
    """Midway between the hip joints: rigs do not agree on where the Hips bone starts."""
    return motion.joints[:, body.both("UpLeg")].mean(1)


def _world_rotations(motion: Motion, source: Soles, target: Soles) -> dict[int, Array]:
    """For the target's bones that are driven: those matched, and those between them along the spine and neck."""
    world = {}
    for name, bone in target.body.bones.items():
        driver = name if name in source.body.bones else _STAND_INS.get(name, "")
        if driver in source.body.bones:
            from_t_pose = motion.world_rotations[:, source.body.bones[driver]] @ source.t_pose[driver].T
            world[bone] = from_t_pose @ target.t_pose[name]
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


def _local_rotations(skeleton: Skeleton, driven: dict[int, Array], count: int) -> Array:
    """Bones that are not driven stay as they are at rest, relative to their parents."""
    rotations = np.tile(np.eye(3, dtype=np.float32), (count, len(skeleton.names), 1, 1))
    for bone, rotation in driven.items():
        above = next((other for other in ancestors(skeleton, bone) if other in driven), None)
        rotations[:, bone] = rotation if above is None else driven[above].swapaxes(1, 2) @ rotation
    return rotations
