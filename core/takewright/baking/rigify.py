"""Rigify's switches, and its IK controls, which are keyed to follow the FK controls so that a limb can be switched."""

from itertools import product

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


def set_switches(bones: dict[str, Bone]) -> dict[tuple[str, str], float]:
    """The value for each switch that the rig has, by its bone and its custom property."""
    wanted = {"torso": _TORSO} | {f"{limb[0]}_parent.{side}": _LIMB for limb, side in product(_LIMBS, "LR")}
    switches: dict[tuple[str, str], float] = {}
    for name in wanted.keys() & bones.keys():
        switches |= {(name, key): value for key, value in wanted[name].items() if key in bones[name].properties}
    return switches


def key_ik_controls(bones: dict[str, Bone], motion: Motion) -> list[Channel]:
    """`motion` is on the FK controls, relative to the root."""
    index = {name: at for at, name in enumerate(motion.skeleton.names)}
    channels = []
    for limb, side in product(_LIMBS, "LR"):
        chain = [index.get(f"{part}_fk.{side}", -1) for part in limb]
        control = bones.get(f"{limb[2]}_ik.{side}")
        pole = bones.get(f"{limb[0]}_ik_target.{side}")
        if -1 in chain or control is None or pole is None:
            continue
        end = chain[2]
        rotations = motion.world_rotations[:, end]
        position = motion.joints[:, end] + rotate(rotations, control.head - motion.skeleton.heads[end])
        channels += [
            Channel(control, position - control.head),
            Channel(control, continuous_quaternions(rotations)),
            Channel(pole, _place_pole(motion, chain, np.array(pole.head)) - pole.head),
        ]
        toe = index.get(f"toe_fk.{side}")
        if limb[2] == "foot" and toe and f"toe_ik.{side}" in bones:
            channels.append(Channel(bones[f"toe_ik.{side}"], continuous_quaternions(motion.rotations[:, toe])))
    return channels


def _place_pole(motion: Motion, chain: list[int], at_rest: Array) -> Array:
    """The pole target's positions (frames, 3): in the plane of the limb's three joints, beyond the middle one."""
    top, middle, end = motion.joints[:, chain].swapaxes(0, 1)
    rest = motion.skeleton.heads[chain]
    axis = unit(end - top)
    rest_direction = rotate(motion.world_rotations[:, chain[0]], unit(at_rest - rest[1]))
    limb_length = length(np.diff(rest, axis=0)).sum()
    bend = middle - top + _NEARLY_STRAIGHT * limb_length * rest_direction
    across = bend - axis * (bend * axis).sum(1, keepdims=True)
    return middle + length(at_rest - rest[1]) * unit(across)
