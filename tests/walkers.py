"""Made-up motion whose contacts are known exactly, and skeletons in the styles of other rigs."""

from dataclasses import replace

import numpy as np

from takewright.arrays import length, rotate, runs
from takewright.body import rig
from takewright.body.kinematics import forward
from takewright.body.surface import surface
from takewright.maths.easing import blurred
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import from_rotvec
from takewright.maths.series import smoothstep
from takewright.motion import Motion, Skeleton

X, Y, Z = np.eye(3)


def our_skeleton(size=1.0, bones=52):
    joints = surface().joints.astype(float) * size
    joints[rig.bones("ToeBase"), 0] = joints[rig.bones("Foot"), 0]
    tails = np.where(rig.CHILD[:, None] >= 0, joints[rig.CHILD], joints + 0.06 * size * rig.ALONG)
    soles = np.stack([joints[rig.bones("Foot")] + 0.04 * size * Y, joints[rig.bones("ToeBase")]], 1) * [1, 1, 0]
    return Skeleton(rig.NAMES[:bones], rig.PARENTS[:bones], joints[:bones], tails[:bones], soles.reshape(4, 3))


def standing(frames=60, rate=60.0, skeleton=None):
    skeleton = skeleton or our_skeleton()
    rotations = np.tile(np.eye(3), (frames, len(skeleton.names), 1, 1))
    return Motion(skeleton, np.tile(skeleton.heads[0], (frames, 1)), rotations, rate)


def turned(motion, **rotvecs):
    rotations = motion.rotations.copy()
    for name, rotvec in rotvecs.items():
        rotations[:, motion.skeleton.names.index(name)] = from_rotvec(np.asarray(rotvec, float))
    return replace(motion, rotations=rotations)


def walk(rate=120.0, size=1.0, rise=0.0, floor=0.0, seconds=4.0):
    """Flat-footed steps along -Y, each `rise` above the last. Returns the motion, and when each foot is down."""
    time = np.arange(round(seconds * rate)) / rate
    motion, stride = standing(len(time), rate, our_skeleton(size)), size * (-0.3 * Y + rise * Z)
    heads, down = motion.skeleton.heads, []
    travel = np.outer(2 * time - 0.15, stride) + (floor - size * (0.06 + 1.3 * rise)) * Z
    for side, lag in (("Left", 0.0), ("Right", 0.5)):
        cycles, phase = np.divmod(time - lag, 1)
        swing = np.clip((phase - 0.65) / 0.35, 0, 1)
        step = np.outer(2 * (cycles + smoothstep(swing) + lag) + 0.5, stride) + floor * Z
        step += np.outer(0.08 * size * np.sin(np.pi * swing), Z) - 0.5 * size * rise * Z
        hip, knee, ankle = heads[rig.bones(side + "UpLeg", side + "Leg", side + "Foot")]
        reach = ankle + step - hip - travel
        thigh, shin, span = length(knee - hip), length(ankle - knee), length(reach)
        bend = np.arccos((span**2 - thigh**2 - shin**2) / (2 * thigh * shin))
        lean = np.arctan2(reach[:, 1], -reach[:, 2]) - np.arcsin(shin * np.sin(bend) / span)
        angles = {"UpLeg": lean, "Leg": bend, "Foot": -lean - bend}
        motion = turned(motion, **{side + part: np.outer(angle, X) for part, angle in angles.items()})
        down.append(swing == 0)
    return replace(motion, root=motion.root + travel), np.repeat(np.transpose(down), 2, axis=1)


def skating(motion, seed=0, metres=0.008):
    """With a slow wander of the whole body, as a poor solve has."""
    wander = blurred(np.random.default_rng(seed).normal(size=(len(motion.root) + 200, 3)), round(motion.rate / 3))
    return replace(motion, root=motion.root + metres * wander[100:-100] / wander[100:-100].std())


def slip(motion):
    """Metres that a heel or a toe travels along the floor in one of its contacts, at most."""
    contacts = motion.contacts
    spans = [(point, start, stop) for point in range(4) for start, stop in runs(contacts.planted[:, point])]
    return max(np.ptp(contacts.points[start:stop, point, :2], axis=0).max() for point, start, stop in spans)


def on_slope(motion, degrees):
    """With the floor tilted about the origin, so that it falls along -Y."""
    tilt, rotations = from_rotvec(np.radians(degrees) * X), motion.rotations.copy()
    rotations[:, 0] = tilt @ rotations[:, 0]
    return replace(motion, root=motion.root @ tilt.T, rotations=rotations)


def reposed(skeleton, **rotvecs):
    """The same body with another rest pose, and the world rotations that led there."""
    local = turned(standing(1, skeleton=skeleton), **rotvecs).rotations
    turns, heads = (part[0] for part in forward(skeleton.parents, skeleton.heads, local, skeleton.heads[:1]))
    heads += (skeleton.heads - heads)[rig.INDEX["LeftFoot"]] * Z
    tails = heads + rotate(turns, skeleton.tails - skeleton.heads)
    return Skeleton(skeleton.names, skeleton.parents, heads, tails), turns


def stretched(size=1.0, bones=22, **factors):
    """Our skeleton on the floor, with the distance from each named joint to its parent multiplied, on both sides."""
    skeleton = our_skeleton(size, bones)
    heads = skeleton.heads.copy()
    for part, factor in factors.items():
        for bone in rig.bones(part):
            heads[rig.CARRIES[bone, :bones]] += (factor - 1) * (heads[bone] - heads[rig.PARENTS[bone]])
    heads += (skeleton.heads - heads)[rig.INDEX["LeftFoot"]] * Z
    return Skeleton(skeleton.names, skeleton.parents, heads, skeleton.tails + heads - skeleton.heads)


def on_all_fours(seconds=2.0, rate=60.0):
    """Stands, then sinks until knees, wrists and toes are on the floor for the last third."""
    count = round(seconds * rate)
    share = smoothstep(np.linspace(-0.3, 1.7, count))[:, None]
    pose = {"Hips": 1.42 * X}
    for side, sign in (("Left", 1), ("Right", -1)):
        arm = to_rotvec(from_rotvec(-1.42 * X) @ from_rotvec(sign * 1.5 * Y))
        pose |= {side + "UpLeg": -1.42 * X, side + "Leg": 1.8 * X, side + "Arm": arm, side + "Foot": -0.3 * X}
    motion = turned(standing(count, rate, our_skeleton(bones=22)), **{name: share * one for name, one in pose.items()})
    lowest = motion.joints[:, rig.bones("Leg", "ToeBase", "Hand"), 2].min(1)
    return replace(motion, root=motion.root + np.outer(0.04 - lowest, Z))


def with_leaf(skeleton, name, parent, head):
    rows = ((skeleton.parents, skeleton.names.index(parent)), (skeleton.heads, head), (skeleton.tails, head))
    return Skeleton((*skeleton.names, name), *(np.concatenate([values, [row]]) for values, row in rows))


def with_bone(skeleton, name, child):
    """With a new bone halfway between `child` and its parent."""
    at = skeleton.names.index(child)
    parent = skeleton.parents[at]
    parents = np.insert(skeleton.parents + (skeleton.parents >= at), at, parent)
    parents[at + 1] = at
    heads = np.insert(skeleton.heads, at, skeleton.heads[[parent, at]].mean(0), axis=0)
    tails = np.insert(skeleton.tails, at, skeleton.heads[at], axis=0)
    return Skeleton((*skeleton.names[:at], name, *skeleton.names[at:]), parents, heads, tails)
