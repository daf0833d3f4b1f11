"""Rigify's switches, and its IK controls, which are keyed to follow the FK controls so that a limb can be switched."""

from itertools import product

import numpy as np

from takewright.arrays import Array, length, rotate, unit
from takewright.baking.posing import RigPose
from takewright.baking.rigs import Bone
from takewright.baking.tracks import Channel
from takewright.maths.quaternions import continuous_quaternions

_LIMBS = (("upper_arm", "forearm", "hand"), ("thigh", "shin", "foot"))
# Under these, each FK control simply follows the one before it, and each IK control the root.
_TORSO = {"neck_follow": 1, "head_follow": 1}
_LIMB = {"IK_FK": 1, "FK_limb_follow": 0, "IK_parent": 1, "pole_parent": 1, "pole_vector": 1}
_NEARLY_STRAIGHT = 0.005  # share of a limb's length under which its middle joint says little of the way that it bends


def set_switches(bones: dict[str, Bone]) -> dict[tuple[str, str], float]:
    """The value for each switch that the rig has, by its bone and its data path."""
    wanted = {"torso": _TORSO} | {f"{limb[0]}_parent.{side}": _LIMB for limb, side in product(_LIMBS, "LR")}
    switches: dict[tuple[str, str], float] = {}
    for name in wanted.keys() & bones.keys():
        own = {key: value for key, value in wanted[name].items() if key in bones[name].properties}
        switches |= {(name, f'["{key}"]'): value for key, value in own.items()}
    return switches


def key_ik_controls(bones: dict[str, Bone], pose: RigPose, root: RigPose) -> list[Channel]:
    """`pose` is that of the FK controls, and `root` has the root's channels alone."""
    channels = []
    for limb, side in product(_LIMBS, "LR"):
        names = [*(f"{part}_fk.{side}" for part in limb), f"{limb[2]}_ik.{side}", f"{limb[0]}_ik_target.{side}"]
        if not bones.keys() >= set(names):
            continue
        *chain, control, pole = (bones[name] for name in names)
        rotations = pose.rotations(chain[2].name)
        channels += root.make_channels(control, "root", rotations, pose.locate(chain[2].name, control.head))
        channels += root.make_channels(pole, "root", rotations, _place_pole(pose, chain, np.array(pole.head)))[1:]
        if limb[2] == "foot" and (toe := bones.get(f"toe_ik.{side}")) and f"toe_fk.{side}" in bones:
            toe_rotations = rotations.swapaxes(1, 2) @ pose.rotations(f"toe_fk.{side}")
            channels.append(Channel(toe, continuous_quaternions(toe_rotations)))
    return channels


def _place_pole(pose: RigPose, chain: list[Bone], at_rest: Array) -> Array:
    """The pole target's positions (frames, 3): in the plane of the limb's three joints, beyond the middle one."""
    top, middle, end = map(pose.head, chain)
    rest = np.array([bone.head for bone in chain])
    axis = unit(end - top)
    rest_direction = rotate(pose.rotations(chain[0].name), unit(at_rest - rest[1]))
    limb_length = length(np.diff(rest, axis=0)).sum()
    bend = middle - top + _NEARLY_STRAIGHT * limb_length * rest_direction
    across = bend - axis * (bend * axis).sum(1, keepdims=True)
    return middle + length(at_rest - rest[1]) * unit(across)
