"""Gives twist bones their share of a limb's roll, so that its skin is not wrung at one joint. No joint moves."""

import re
from itertools import pairwise

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.humanoid.bone_names import ancestors, is_machinery
from takewright.humanoid.mapping import SIDES, Humanoid
from takewright.maths.quaternions import to_quaternions
from takewright.maths.rotations import from_rotvec
from takewright.maths.segments import nearest_on_segment
from takewright.maths.series import smoothstep

_CHAINS = (("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot"))
_OFF_AXIS = 0.15  # share of a segment's length by which a twist bone may lie beside it
_SINGULAR = 0.3  # a quaternion's scalar part below which twist is ill defined, and is faded out


def share_twist(body: Humanoid, rotations: Array) -> list[int]:
    """Changes `rotations` (frames, J, 3, 3) in place, and gives the twist bones."""
    driven: list[int] = []
    for names in ([side + part for part in chain] for side in SIDES for chain in _CHAINS):
        if set(names) <= body.bones.keys():
            for lower, (top, end) in enumerate(pairwise(body.bones[name] for name in names)):
                driven += _share(body, rotations, top, end, bool(lower))
    return driven


def _share(body: Humanoid, rotations: Array, top: int, end: int, lower: bool) -> list[int]:
    """An upper limb's roll is undone towards its top. A lower limb starts at a hinge, and rolls towards its end."""
    skeleton, line = body.skeleton, [end, *ancestors(body.skeleton, end)]
    chain = line[1 : line.index(top)] if top in line else []
    shares = _twist_bones(body, top, end, chain)
    if not shares:
        return []
    axis = unit(skeleton.heads[end] - skeleton.heads[top])
    carried = _twist(rotations[:, top], axis)
    whole = carried + _twist(rotations[:, end], axis) if lower else carried
    in_line = [bone for bone in chain if bone in shares]
    if in_line and not lower:
        shares[in_line[0]] = 1.0  # it carries the hinge
    if in_line or lower:
        shares[top] = 0.0
    # Each bone's extra roll in the world is about the line from its head to the end of the segment.
    rolls = {
        bone: from_rotvec(np.outer(share * whole - carried, unit(skeleton.heads[end] - skeleton.heads[bone])))
        if bone in chain
        else from_rotvec(np.outer(share * whole - carried, axis))
        for bone, share in shares.items()
    }
    for bone in sorted({*rolls, end}):
        above = next((rolls[one] for one in ancestors(skeleton, bone) if one in rolls), None)
        rotations[:, bone] = rotations[:, bone] if above is None else above.swapaxes(1, 2) @ rotations[:, bone]
        if bone in rolls:
            rotations[:, bone] = rotations[:, bone] @ rolls[bone]
    return [bone for bone in shares if bone != top]


def _twist_bones(body: Humanoid, top: int, end: int, chain: list[int]) -> dict[int, float]:
    """Each with how far along the segment its middle is. They are in the `chain` to its end, or hang beside it."""
    skeleton, shares = body.skeleton, {}
    start, stop = skeleton.heads[[top, end]]
    along, beside = nearest_on_segment(skeleton.heads, start, stop)
    middles = (
        nearest_on_segment((skeleton.heads + skeleton.tails) / 2, start, stop)[0] if body.has_true_tails else along
    )
    for bone in np.flatnonzero(length(beside) < _OFF_AXIS * length(stop - start)).tolist():
        name, above = skeleton.names[bone], list(ancestors(skeleton, bone))
        if top in above and end not in (bone, *above) and not is_machinery(name):
            named = re.search("twist|roll", name, re.IGNORECASE)
            if named or (0.2 < along[bone] < 0.9 and (bone in chain or bone not in skeleton.parents)):
                shares[bone] = float(middles[bone])
    return shares


def _twist(rotations: Array, axis: Array) -> Array:
    """Radians about `axis`, by swing-twist decomposition."""
    quaternions = to_quaternions(rotations)
    angles = 2 * np.arctan2(quaternions[:, 1:] @ axis, quaternions[:, 0])
    return angles * smoothstep(quaternions[:, 0] / _SINGULAR)
