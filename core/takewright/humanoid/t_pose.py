"""Finds how a skeleton in any rest pose would have to turn to stand in our T-pose.

Only joint positions are relied on, so bone axes and rolls do not matter. Limbs are straightened. The trunk and the
clavicles keep the shape that they have at rest, which is the character's own posture.
"""

from functools import lru_cache

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.body import rig
from takewright.humanoid.bone_names import points_at
from takewright.humanoid.mapping import SIDES, Humanoid
from takewright.maths.rotations import frame_from, shortest_arc

LEFT, FORWARD, UP = np.array([[1.0, 0, 0], [0, -1, 0], [0, 0, 1]])

_CLEAR_BEND = np.sin(np.radians(15))  # an elbow bent this far shows which way it hinges
_ASTRAY = np.cos(np.radians(50))  # a clavicle or toe this far from its usual direction is not a matter of posture


@lru_cache(maxsize=16)
def turn_to_t_pose(body: Humanoid) -> dict[str, Array]:
    """For each matched bone, by our name, the world rotation that takes it from rest to the T-pose."""
    trunk = _turn_trunk(body)
    rotations = dict.fromkeys(rig.NAMES, trunk)
    for side, outward in zip(SIDES, (LEFT, -LEFT), strict=True):
        rotations |= _straighten_leg(body, side, trunk)
        rotations |= _straighten_arm(body, side, outward, trunk)
        rotations |= _straighten_fingers(body, side, rotations[side + "Hand"])
    return {name: rotations[name] for name in body.bones}


def stands_on_ground(body: Humanoid) -> bool:
    """Whether the rest pose is upright, with its ankles as far above Z = 0 as feet would hold them."""
    hips, ankles = (body.skeleton.heads[body.both(part), 2] / body.leg_length for part in ("UpLeg", "Foot"))
    return bool(((ankles > 0.02) & (ankles < 0.3) & (hips - ankles > 0.7)).all())


def _align(first: Array, second: Array, first_goal: Array, second_goal: Array) -> Array:
    """The rotation that takes `first` to its goal exactly, and `second` as near to its own as it can."""
    return frame_from(first_goal, second_goal) @ frame_from(first, second).T


def _aim(rotation: Array, along: Array, goal: Array) -> Array:
    """`rotation`, then the least swing that brings `along` to `goal`. A zero `along` changes nothing."""
    return shortest_arc(rotation @ along, goal) @ rotation


def _point_along(body: Humanoid, start: str, end: str) -> Array:
    """The direction from one joint to another; zero if either is not matched."""
    return unit(body.head(end) - body.head(start)) if {start, end} <= body.bones.keys() else np.zeros(3)


def _turn_trunk(body: Humanoid) -> Array:
    hips, ankles = (body.skeleton.heads[body.both(part)].mean(0) for part in ("UpLeg", "Foot"))
    top = next((name for name in ("Neck", "Head", "Spine2") if name in body.bones), None)
    up = unit(body.head(top) - hips if top else hips - ankles)
    if np.abs(up).max() > np.cos(np.radians(20)):  # rigs are built along an axis, and the rest is the spine's curve
        up = np.round(up)
    return _align(up, _point_along(body, "RightUpLeg", "LeftUpLeg"), UP, LEFT)


def _straighten_leg(body: Humanoid, side: str, trunk: Array) -> dict[str, Array]:
    hip, knee, ankle, ball = (side + part for part in ("UpLeg", "Leg", "Foot", "ToeBase"))
    thigh, shin = _point_along(body, hip, knee), _point_along(body, knee, ankle)
    foot = _point_along(body, ankle, ball) if ball in body.bones else body.to_tail(ankle)
    if length(np.cross(shin, foot)) < 0.2:
        foot = FORWARD @ trunk
    # A character that stands has flat feet, however its legs are set. Other rest poses splay the foot with the leg.
    flat = stands_on_ground(body) or (trunk @ shin) @ -UP > np.cos(np.radians(12))
    foot_rotation = _align(UP @ trunk if flat else -shin, foot, UP, FORWARD)
    hinge = np.cross(FORWARD @ foot_rotation, shin)
    rotations = {
        hip: _align(thigh, hinge, -UP, LEFT),
        knee: _align(shin, hinge, -UP, LEFT),
        ankle: foot_rotation,
        ball: foot_rotation,
    }
    if ball in body.bones and (rotations[ankle] @ body.to_tail(ball)) @ FORWARD < _ASTRAY:
        rotations[ball] = _aim(rotations[ankle], body.to_tail(ball), FORWARD)
    return rotations


def _straighten_arm(body: Humanoid, side: str, outward: Array, trunk: Array) -> dict[str, Array]:
    collar, shoulder, elbow, wrist = (side + part for part in ("Shoulder", "Arm", "ForeArm", "Hand"))
    clavicle = _point_along(body, collar, shoulder)
    upper = _point_along(body, shoulder, elbow)
    lower = _point_along(body, elbow, wrist)
    if elbow in body.bones and wrist not in body.bones:
        lower = body.to_tail(elbow)
    astray = (trunk @ clavicle) @ outward < _ASTRAY
    rotations = {collar: _hold_out(trunk, clavicle, outward) if astray else trunk}
    bent = length(np.cross(upper, lower)) > _CLEAR_BEND
    rotations[shoulder] = _align(upper, lower, outward, FORWARD) if bent else _hold_out(trunk, upper, outward)
    rotations[elbow] = _aim(rotations[shoulder], lower, outward)
    rotations[wrist] = rotations[elbow]
    knuckles = [f"{wrist}{finger}1" for finger in rig.FINGERS[1:]]
    knuckles = [name for name in knuckles if name in body.bones]
    if len(knuckles) > 1:
        along = np.sum([_point_along(body, wrist, knuckle) for knuckle in knuckles[:3]], axis=0)
        hand = _align(along, _point_along(body, knuckles[-1], knuckles[0]), outward, FORWARD)
        if np.linalg.det(hand) > 0.5:  # or else the knuckles are all in one place
            rotations[wrist] = hand
    return rotations


def _hold_out(trunk: Array, along: Array, outward: Array) -> Array:
    """A straight arm bends forwards, unless it is overhead, as in a Biped's zero pose: then it bends backwards."""
    if (trunk @ along) @ UP > np.cos(np.radians(30)):
        return _align(along, -FORWARD @ trunk, outward, FORWARD)
    return _aim(trunk, along, outward)


def _straighten_fingers(body: Humanoid, side: str, hand: Array) -> dict[str, Array]:
    rotations = {}
    for finger in rig.FINGERS:
        rotation = hand
        for joint in (1, 2, 3):
            name = f"{side}Hand{finger}{joint}"
            after = f"{side}Hand{finger}{joint + 1}"
            along = _point_along(body, name, after) if after in body.bones else _find_fingertip(body, name)
            rotation = _aim(rotation, along, rig.ALONG[rig.INDEX[name]])
            rotations[name] = rotation
    return rotations


def _find_fingertip(body: Humanoid, name: str) -> Array:
    """The direction of a finger's last bone, from the bone that marks its tip or else its tail; zero if not known."""
    if name not in body.bones:
        return np.zeros(3)
    skeleton, bone = body.skeleton, body.bones[name]
    tips = np.flatnonzero(skeleton.parents == bone)
    if len(tips):
        return unit(skeleton.heads[tips[0]] - skeleton.heads[bone])
    return body.to_tail(name) * points_at(skeleton, skeleton.parents[bone], bone)
