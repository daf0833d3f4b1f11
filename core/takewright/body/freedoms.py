"""The rig's degrees of freedom as a tree: the hips' translation and rotation, then each free angle in order."""

import numpy as np

from takewright.body import rig

ROOT = 6  # for the hips' translation and rotation
ANGLE_BONES, ANGLE_AXES = np.nonzero(rig.FREE)
BONES = np.r_[np.zeros(ROOT, int), ANGLE_BONES]
# Each hangs from the one before it on its bone, or else from the last on the parent bone.
_IS_FIRST = np.diff(BONES, prepend=0) > 0
_LAST_ON_PARENT = np.searchsorted(BONES, rig.PARENTS[BONES], "right") - 1
PARENTS = np.where(_IS_FIRST, _LAST_ON_PARENT, np.arange(len(BONES)) - 1)
# CARRIES[a, b]: b is a, or hangs from it.
CARRIES = np.triu(rig.CARRIES[np.ix_(BONES, BONES)])


def count(bones: int) -> int:
    """How many belong to a skeleton of the rig's first so many bones."""
    return int(np.searchsorted(BONES, bones))
