"""Adds an artist's correction layers to our keys, as Blender's Combine mode does."""

from collections.abc import Iterable, Mapping

import numpy as np

from takewright.arrays import Array
from takewright.baking.keying import Correction
from takewright.baking.posing import overlay
from takewright.baking.rigs import Bone
from takewright.baking.tracks import REST_VALUES, Channel, from_rotation_property, to_rotation_property
from takewright.maths.interpolation import interpolate
from takewright.maths.quaternions import continuous_quaternions


def add_corrections(
    channels: list[Channel], corrections: Iterable[Correction], bones: Mapping[str, Bone], samples: Array, scale: float
) -> list[Channel]:
    """The channels, whose rows are at these `samples`, as they play under the corrections, lowest layer first.

    `scale` is the armature's units in a metre.
    """
    for correction in corrections:
        bone = bones[correction.bone]
        is_location = correction.path == "location"
        offsets = interpolate(samples, correction.samples, correction.values)
        keyed = (one.values for one in channels if (one.bone.name, one.is_location) == (bone.name, is_location))
        if is_location:
            values = next(keyed, 0) + offsets @ np.array(bone.location_axes or bone.axes).T / scale
        else:
            unturned = np.tile(REST_VALUES["rotation_quaternion"], (len(samples), 1))
            own = to_rotation_property(bone, next(keyed, unturned))
            if bone.mode == "QUATERNION":
                rotations = from_rotation_property(bone, own) @ from_rotation_property(bone, offsets)
            else:
                rotations = from_rotation_property(bone, own + offsets - REST_VALUES[correction.path])
            values = continuous_quaternions(rotations)
        channels = overlay(channels, [Channel(bone, values)])
    return channels
