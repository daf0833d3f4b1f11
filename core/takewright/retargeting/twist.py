"""Gives twist bones their share of a limb's roll, so that its skin is not wrung."""

from typing import NamedTuple

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.humanoid.bone_names import ancestors, is_machinery
from takewright.humanoid.mapping import SIDES, Humanoid
from takewright.humanoid.name_words import read_name
from takewright.maths.quaternions import to_quaternions
from takewright.maths.rotations import from_rotvec
from takewright.maths.segments import nearest_on_segment
from takewright.maths.series import smoothstep
from takewright.motion import Skeleton

_LIMB_JOINTS = (("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot"))
_OFF_AXIS = 0.15  # share of a segment's length by which a twist bone may lie beside it
_SINGULAR = 0.3  # a quaternion's scalar part below which twist is ill defined, and is faded out


class Segment(NamedTuple):
    """Half of a limb. An upper one's roll is undone towards its top. A lower one rolls from its hinge to its end."""

    top: int
    end: int
    is_lower: bool
    chain: list[int]  # the bones between the two
    shares: dict[int, float]  # of the roll, by bone


def find_twisting_segments(body: Humanoid) -> list[Segment]:
    """Those that have twist bones."""
    segments = []
    for side in SIDES:
        for parts in _LIMB_JOINTS:
            if all(side + part in body.bones for part in parts):
                top, middle, end = (body.bones[side + part] for part in parts)
                segments.append(_find_segment(body, top, middle, is_lower=False))
                segments.append(_find_segment(body, middle, end, is_lower=True))
    return [segment for segment in segments if segment.shares]


def share_twist(skeleton: Skeleton, segments: list[Segment], rotations: Array) -> list[int]:
    """Changes `rotations` (frames, J, 3, 3) in place, so that no joint moves, and gives the twist bones."""
    for segment in segments:
        _share_segment_twist(skeleton, segment, rotations)
    return [bone for segment in segments for bone in segment.shares if bone != segment.top]


def _find_segment(body: Humanoid, top: int, end: int, is_lower: bool) -> Segment:
    above_end = list(ancestors(body.skeleton, end))
    chain = above_end[: above_end.index(top)] if top in above_end else []
    shares = _find_twist_bones(body, top, end, chain)
    in_chain = [bone for bone in chain if bone in shares]
    if in_chain and not is_lower:
        shares[in_chain[0]] = 1.0  # it carries the hinge
    if shares and (in_chain or is_lower):
        shares[top] = 0.0
    return Segment(top, end, is_lower, chain, shares)


def _share_segment_twist(skeleton: Skeleton, segment: Segment, rotations: Array) -> None:
    top, end, is_lower, chain, shares = segment
    axis = unit(skeleton.heads[end] - skeleton.heads[top])
    inherited = _measure_twist(rotations[:, top], axis)
    whole = inherited + _measure_twist(rotations[:, end], axis) if is_lower else inherited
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
