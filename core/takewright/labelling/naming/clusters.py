"""A cluster is strapped on a little higher or further round on each person, and all its markers go with it."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.layout import Layout
from takewright.body.surface import surface
from takewright.labelling.naming.settings import NAMING
from takewright.maths.rotations import from_rotvec


def with_clusters_moved(layout: Layout, places: Array) -> Layout:
    """The layout with each limb's cluster slid and turned to where the markers at `places` have theirs.

    The move is from mean to mean, so it does not depend on which marker is which.
    """
    body, moved = surface(), layout.places
    for bone in rig.bones("Arm", "ForeArm", "UpLeg", "Leg"):
        axis, joint = rig.ALONG[bone], body.joints[bone]
        (expected, usual), (_, worn) = (_along_limb(bone, one) for one in (layout.places, places))
        if len(usual) < NAMING.cluster_size or len(worn) != len(usual):
            continue
        slide = (worn.mean(0) - usual.mean(0)) @ axis
        before, after = (offsets.mean(0) - offsets.mean(0) @ axis * axis for offsets in (usual, worn))
        # Markers all round a limb have no side to turn.
        is_sided = min(length(before), length(after)) > NAMING.cluster_side
        angle = np.arctan2(np.cross(before, after) @ axis, before @ after) * is_sided
        moved[expected] = joint + usual @ from_rotvec(angle * axis).T + slide * axis
    markers = (replace(one, place=tuple(place.tolist())) for one, place in zip(layout.markers, moved, strict=True))
    return replace(layout, markers=tuple(markers))


def _along_limb(bone: int, places: Array) -> tuple[Array, Array]:
    """Which places are on a long bone and clear of its joints, and their offsets from its head."""
    body = surface()
    offsets, span = places - body.joints[bone], length(body.joints[rig.CHILD[bone]] - body.joints[bone])
    along = offsets @ rig.ALONG[bone]
    chosen = (body.bones[body.nearest(places), 0] == bone) & (np.abs(along - span / 2) < span / 2 - NAMING.joint_margin)
    return chosen, offsets[chosen]
