"""Copies rotations between humanoids: from the same T-pose, matched bones make the same rotation in the world.

Fingers that the actor lacks are relaxed. A hand is laid flat where its fingers would go through the floor, because few
marker sets show a hand's aim well.
"""

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.body import rig
from takewright.body.hands import pose_at_rest
from takewright.body.surface import surface
from takewright.feet.lifting import lifting_angle
from takewright.feet.soles import Soles
from takewright.hands import weigh_resting_hands
from takewright.humanoid import landmarks
from takewright.humanoid.bone_names import ancestors, is_machinery
from takewright.humanoid.landmarks import Landmarks
from takewright.humanoid.mapping import SIDES, Humanoid
from takewright.humanoid.t_pose import UP
from takewright.maths.easing import blurred, envelope
from takewright.maths.quaternions import slerp, to_rotvec
from takewright.maths.rotations import from_rotvec
from takewright.maths.series import frames_in
from takewright.motion import Contacts, Motion, Skeleton
from takewright.retargeting.character import Posture
from takewright.retargeting.posture import add_posture
from takewright.retargeting.settings import GOALS
from takewright.runtime.threads import single_threaded_blas

# These may be far from a T-pose at rest, so they follow their parents when the source lacks them.
_STAND_INS = {
    "LeftToeBase": "LeftFoot",
    "RightToeBase": "RightFoot",
    "LeftShoulder": "Spine2",
    "RightShoulder": "Spine2",
}


def copy_rotations(
    motion: Motion, contacts: Contacts, source: Soles, target: Soles, posture: Posture
) -> tuple[Array, list[int]]:
    """The rotations (frames, J, 3, 3) of the target's bones, and the bones that are driven. The others stay at rest."""
    skeleton = target.body.skeleton
    with single_threaded_blas():
        world = copy_world_rotations(motion, source, target, posture)
    for side in SIDES:
        if side + "Hand" in source.body.bones and side + "Hand" in target.body.bones:
            _lay_hand(world, side, motion, source.body, target, contacts.floor)
    rotations = np.empty((len(motion.root), len(skeleton.names), 3, 3), np.float32)
    rotations[:] = np.eye(3)
    set_from_world(rotations, skeleton, world)
    driven = list(world)
    for side, resting in zip(SIDES, weigh_resting_hands(contacts, len(rotations), motion.rate).T, strict=True):
        fingers = {name: bone for name, bone in target.body.bones.items() if name[:-1].startswith(side + "Hand")}
        if world.keys().isdisjoint(fingers.values()) and side + "Hand" in target.body.bones:
            _relax_fingers(rotations, target, list(fingers), resting)
            driven += fingers.values()
    return rotations, sorted(driven)


def set_from_world(rotations: Array, skeleton: Skeleton, world: dict[int, Array]) -> None:
    """Sets the `rotations` (frames, J, 3, 3) of the bones that have `world` ones. Any between them are at rest."""
    for bone, rotation in world.items():
        above = next((other for other in ancestors(skeleton, bone) if other in world), None)
        rotations[:, bone] = rotation if above is None else np.ascontiguousarray(world[above].swapaxes(1, 2)) @ rotation


def copy_world_rotations(motion: Motion, source: Soles, target: Soles, posture: Posture) -> dict[int, Array]:
    """For the target's bones that are matched and that the source has too, and for those between them on the trunk."""
    world = {}
    for name, bone in target.body.bones.items():
        driver = name if name in source.body.bones else _STAND_INS.get(name, "")
        if driver in source.body.bones:
            rows = motion.world_rotations[:, source.body.bones[driver]].astype(np.float32).reshape(-1, 3)
            between_rests = source.t_pose[driver].T @ target.t_pose[name]
            world[bone] = (rows @ between_rests.astype(np.float32)).reshape(-1, 3, 3)
    add_posture(world, target, posture)
    trunk = [target.body.bones.get(name) for name, side in zip(rig.NAMES, rig.SIDE, strict=True) if not side]
    for upper in [bone for bone in world if bone in trunk]:
        _share_bend(target.body.skeleton, upper, world)
    return world


def _relax_fingers(rotations: Array, target: Soles, fingers: list[str], resting: Array) -> None:
    """Sets the `rotations` of one hand's `fingers`, whatever their rest pose. They flatten where it is `resting`."""
    bones = target.body.bones
    names = {bone: name for name, bone in bones.items()}
    poses = np.array([pose_at_rest(pose, surface().joints)[0] for pose in ("relaxed", "flat")])
    rows = np.flatnonzero(resting)
    for name in fingers:
        carrier = next(names[bone] for bone in ancestors(target.body.skeleton, bones[name]) if bone in names)
        own, above = (poses[:, rig.INDEX[one]] @ target.t_pose[one] for one in (name, carrier))
        relaxed, flat = above.swapaxes(1, 2) @ own
        rotations[:, bones[name]] = relaxed
        rotations[rows, bones[name]] = slerp(relaxed, flat, resting[rows])


def _share_bend(skeleton: Skeleton, upper: int, world: dict[int, Array]) -> None:
    """Gives the bones between `upper` and the driven one that carries it a share of the bend. Machinery takes none."""
    between: list[int] = []
    for lower in ancestors(skeleton, upper):
        if lower in world:
            for count, bone in enumerate(between, 1):
                world[bone] = slerp(world[upper], world[lower], np.float64(count / (len(between) + 1)))
            return
        if not is_machinery(skeleton.names[lower]):
            between.append(lower)


def _lay_hand(world: dict[int, Array], side: str, motion: Motion, actor: Humanoid, target: Soles, floor: float) -> None:
    """Changes the `world` rotations of one hand and its fingers in place, where the actor's wrist is low."""
    body = target.body
    name = side + "Hand"
    hand = body.bones[name]
    wrist_heights = (motion.joints[:, actor.bones[name], 2] - floor) / actor.size
    heights = wrist_heights - landmarks.RADII[landmarks.INDEX[name]]
    to_fingertips = Landmarks.from_body(body).offsets[landmarks.INDEX[side + "Fingers"]] / body.upper_size
    low = np.flatnonzero(heights < length(to_fingertips))
    if not len(low):
        return
    rotations = world[hand][low]
    lowest = -np.maximum(heights[low], 0)
    tips = rotations @ to_fingertips
    backs = rotations @ (UP @ target.t_pose[name])
    # Fingers that point straight down give way towards the back of the hand.
    leaning = tips - 0.5 * backs * np.minimum(tips[:, 2:], 0)
    axes = unit(np.cross(leaning, UP))
    lift = from_rotvec(axes * lifting_angle(tips, axes, lowest)[:, None])

    rotvecs = np.zeros((len(heights), 3), np.float32)
    rotvecs[low] = to_rotvec(lift)
    ease = frames_in(GOALS.ease, motion.rate)  # the hand is flat by the time that it lands
    rotvecs = unit(blurred(rotvecs, 2 * ease)) * envelope(length(rotvecs), ease)[:, None]
    changed = rotvecs.any(1)
    lift = from_rotvec(rotvecs[changed]).astype(np.float32)
    for bone in world:
        if bone == hand or hand in ancestors(body.skeleton, bone):
            world[bone][changed] = lift @ world[bone][changed]
