"""Invents names for markers that no layout knows."""

from collections.abc import Collection
from itertools import count

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.labelling.perception.anchors import marker_at

# What a take's layout is called if it is none of ours and none was given.
INVENTED, OWN_NAMES = "invented", "own names"


def by_body_part(places: Array, taken: Collection[str]) -> list[Marker]:
    """Names such as `LeftForeArm_2`, numbered outwards and clear of those `taken`, in the order of `places`."""
    bones = [marker_at("unnamed", place).bone for place in places]
    outwards = [place @ rig.ALONG[rig.INDEX[bone]] for place, bone in zip(places, bones, strict=True)]
    names: dict[int, str] = {}
    for index in np.argsort(outwards).tolist():
        numbered = (f"{bones[index]}_{number}" for number in count(1))
        names[index] = next(name for name in numbered if name not in taken and name not in names.values())
    return [marker_at(names[index], place) for index, place in enumerate(places)]
