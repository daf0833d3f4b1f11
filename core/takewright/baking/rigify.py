"""Rigify's switches, and its IK controls, which are keyed to follow the FK controls so that a limb can be switched."""

import numpy as np

from takewright.arrays import Array, length, rotate, unit
from takewright.baking.rigs import Bone
from takewright.baking.tracks import Channel
from takewright.maths.quaternions import continuous_quaternions
from takewright.motion import Motion

_LIMBS = (("upper_arm", "forearm", "hand"), ("thigh", "shin", "foot"))
# Under these, each FK control simply follows the one before it, and each IK control the root.
_TORSO = {"neck_follow": 1, "head_follow": 1}
_LIMB = {"IK_FK": 1, "FK_limb_follow": 0, "IK_parent": 1, "pole_parent": 1, "pole_vector": 1}
_NEARLY_STRAIGHT = 0.005  # share of a limb's length under which its middle joint says little of the way that it bends


def switches(bones: dict[str, Bone]) -> dict[tuple[str, str], float]:
    wanted = {"torso": _TORSO} | {f"{limb[0]}_parent.{side}": _LIMB for limb in _LIMBS for side in "LR"}
    return {
        (name, switch): value
        for name in wanted.keys() & bones.keys()
        for switch, value in wanted[name].items()
        if switch in bones[name].properties
    }


def ik_controls(bones: dict[str, Bone], motion: Motion) -> list[Channel]:
    """`motion` is on the FK controls, relative to the root."""
    index, channels = {name: at for at, name in enumerate(motion.skeleton.names)}, []
    for limb, side in ((limb, side) for limb in _LIMBS for side in "LR"):
        chain = [index.get(f"{part}_fk.{side}", -1) for part in limb]
        control, pole = bones.get(f"{limb[2]}_ik.{side}"), bones.get(f"{limb[0]}_ik_target.{side}")
        if -1 in chain or control is None or pole is None:
            continue
        end, rotations = chain[2], motion.world_rotations[:, chain[2]]
        position = motion.joints[:, end] + rotate(rotations, control.head - motion.skeleton.heads[end])
        channels += [
            Channel(control, position - control.head),
            Channel(control, continuous_quaternions(rotations)),
            Channel(pole, _pole(motion, chain, np.array(pole.head)) - pole.head),
        ]
        if limb[2] == "foot" and f"toe_ik.{side}" in bones and (toe := index.get(f"toe_fk.{side}")):
            channels.append(Channel(bones[f"toe_ik.{side}"], continuous_quaternions(motion.rotations[:, toe])))
    return channels


def _pole(motion: Motion, chain: list[int], at_rest: Array) -> Array:
    """In the plane of the limb's three joints, beyond the middle one."""
    top, middle, end = motion.joints[:, chain].swapaxes(0, 1)
    rest = motion.skeleton.heads[chain]
    axis, carried = unit(end - top), rotate(motion.world_rotations[:, chain[0]], unit(at_rest - rest[1]))
    bend = middle - top + _NEARLY_STRAIGHT * length(np.diff(rest, axis=0)).sum() * carried
    return middle + length(at_rest - rest[1]) * unit(bend - axis * (bend * axis).sum(1, keepdims=True))
