"""Copies rotations between humanoids: from the same T-pose, matched bones make the same rotation in the world.

Fingers that the actor lacks are relaxed. A hand is laid flat where its fingers would go through the floor, because few
marker sets show a hand's aim well. Twist bones get their share of a limb's roll, so that its skin is not wrung.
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
from takewright.humanoid.name_words import read_name
from takewright.humanoid.t_pose import UP
from takewright.maths.easing import blurred, envelope
from takewright.maths.quaternions import slerp, to_quaternions, to_rotvec
from takewright.maths.rotations import from_rotvec
from takewright.maths.segments import nearest_on_segment
from takewright.maths.series import frames_in, smoothstep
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
_LIMB_JOINTS = (("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot"))
_OFF_AXIS = 0.15  # share of a segment's length by which a twist bone may lie beside it
_SINGULAR = 0.3  # a quaternion's scalar part below which twist is ill defined, and is faded out


def copy_rotations(
    motion: Motion, contacts: Contacts, source: Soles, target: Soles, posture: Posture
) -> tuple[Array, list[int]]:
    """The rotations (frames, J, 3, 3) of the target's bones, and the bones that are driven. The others stay at rest."""
    skeleton = target.body.skeleton
    with single_threaded_blas():
        world = _copy_world_rotations(motion, source, target)
    add_posture(world, target, posture)
    trunk = [target.body.bones.get(name) for name, side in zip(rig.NAMES, rig.SIDE, strict=True) if not side]
    for upper in [bone for bone in world if bone in trunk]:
        _share_bend(skeleton, upper, world)
    for side in SIDES:
        if side + "Hand" in source.body.bones and side + "Hand" in target.body.bones:
            _lay_hand(world, side, motion, source.body, target, contacts.floor)
    rotations = np.empty((len(motion.root), len(skeleton.names), 3, 3), np.float32)
    rotations[:] = np.eye(3)
    for bone, rotation in world.items():
        above = next((other for other in ancestors(skeleton, bone) if other in world), None)
        rotations[:, bone] = rotation if above is None else np.ascontiguousarray(world[above].swapaxes(1, 2)) @ rotation
    driven = list(world)
    for side, resting in zip(SIDES, weigh_resting_hands(contacts, len(rotations), motion.rate).T, strict=True):
        fingers = {name: bone for name, bone in target.body.bones.items() if name[:-1].startswith(side + "Hand")}
        if world.keys().isdisjoint(fingers.values()) and side + "Hand" in target.body.bones:
            _relax_fingers(rotations, target, list(fingers), resting)
            driven += fingers.values()
    return rotations, sorted(driven)


def share_twist(body: Humanoid, rotations: Array) -> list[int]:
    """Changes `rotations` (frames, J, 3, 3) in place, so that no joint moves, and gives the twist bones."""
    driven: list[int] = []
    for side in SIDES:
        for parts in _LIMB_JOINTS:
            if all(side + part in body.bones for part in parts):
                top, middle, end = (body.bones[side + part] for part in parts)
                driven += _share_segment_twist(body, rotations, top, middle, is_lower=False)
                driven += _share_segment_twist(body, rotations, middle, end, is_lower=True)
    return driven


def _copy_world_rotations(motion: Motion, source: Soles, target: Soles) -> dict[int, Array]:
    """For the target's bones that are matched, and that the source has too."""
    world = {}
    for name, bone in target.body.bones.items():
        driver = name if name in source.body.bones else _STAND_INS.get(name, "")
        if driver in source.body.bones:
            rows = motion.world_rotations[:, source.body.bones[driver]].astype(np.float32).reshape(-1, 3)
            between_rests = source.t_pose[driver].T @ target.t_pose[name]
            world[bone] = (rows @ between_rests.astype(np.float32)).reshape(-1, 3, 3)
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


def _share_segment_twist(body: Humanoid, rotations: Array, top: int, end: int, is_lower: bool) -> list[int]:
    """An upper limb's roll is undone towards its top. A lower limb starts at a hinge, and rolls towards its end."""
    skeleton = body.skeleton
    above_end = list(ancestors(skeleton, end))
    chain = above_end[: above_end.index(top)] if top in above_end else []
    shares = _find_twist_bones(body, top, end, chain)
    if not shares:
        return []
    axis = unit(skeleton.heads[end] - skeleton.heads[top])
    inherited = _measure_twist(rotations[:, top], axis)
    whole = inherited + _measure_twist(rotations[:, end], axis) if is_lower else inherited
    in_chain = [bone for bone in chain if bone in shares]
    if in_chain and not is_lower:
        shares[in_chain[0]] = 1.0  # it carries the hinge
    if in_chain or is_lower:
        shares[top] = 0.0

    rolls = {}
    for bone, share in shares.items():
        # A bone that carries the end of the segment must roll about the line to it, or the end would move.
        own_axis = unit(skeleton.heads[end] - skeleton.heads[bone]) if bone in chain else axis
        rolls[bone] = from_rotvec(np.outer(share * whole - inherited, own_axis))
    for bone in sorted({*rolls, end}):
        roll_above = next((rolls[one] for one in ancestors(skeleton, bone) if one in rolls), None)
        if roll_above is not None:
            rotations[:, bone] = roll_above.swapaxes(1, 2) @ rotations[:, bone]
        if bone in rolls:
            rotations[:, bone] = rotations[:, bone] @ rolls[bone]
    return [bone for bone in shares if bone != top]


def _find_twist_bones(body: Humanoid, top: int, end: int, chain: list[int]) -> dict[int, float]:
    """Each with how far along the segment its middle is. They are in the `chain` to its end, or hang beside it."""
    skeleton = body.skeleton
    start, stop = skeleton.heads[[top, end]]
    along, beside = nearest_on_segment(skeleton.heads, start, stop)
    middles = (skeleton.heads + skeleton.tails) / 2 if body.has_true_tails else skeleton.heads
    middles_along = nearest_on_segment(middles, start, stop)[0]
    shares = {}
    for bone in np.flatnonzero(length(beside) < _OFF_AXIS * length(stop - start)).tolist():
        name = skeleton.names[bone]
        above = list(ancestors(skeleton, bone))
        if top not in above or end in (bone, *above) or is_machinery(name):
            continue
        is_leaf = bone not in skeleton.parents
        if read_name(name).is_twist or (0.2 < along[bone] < 0.9 and (bone in chain or is_leaf)):
            shares[bone] = float(middles_along[bone])
    return shares


def _measure_twist(rotations: Array, axis: Array) -> Array:
    """Radians about `axis`, by swing-twist decomposition."""
    quaternions = to_quaternions(rotations)
    angles = 2 * np.arctan2(quaternions[:, 1:] @ axis, quaternions[:, 0])
    return angles * smoothstep(quaternions[:, 0] / _SINGULAR)
