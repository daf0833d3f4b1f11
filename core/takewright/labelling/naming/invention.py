"""Invents names for markers that no layout knows."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.labelling.perception.anchors import number_markers

# What a take's layout is called if it is none of ours and none was given.
INVENTED = "invented"
OWN_NAMES = "own names"


def name_by_body_part(on_template: Array, taken: Collection[str]) -> list[Marker]:
    """Markers at these positions with names such as `LeftForeArm_2`, numbered outwards and clear of those `taken`."""
    markers = number_markers(on_template)
    bones = [marker.bone for marker in markers]
    outwards = [position @ rig.ALONG[rig.INDEX[bone]] for position, bone in zip(on_template, bones, strict=True)]
    used = set(taken)
    for index in np.argsort(outwards):
        numbered = (f"{bones[index]}_{number}" for number in count(1))
        name = next(name for name in numbered if name not in used)
        used.add(name)
        markers[index] = replace(markers[index], name=name)
    return markers
