"""Hides the change from one calibration to the next: the old skeleton and pose fade into the new."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.live.following.settings import FOLLOW
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import from_rotvec
from takewright.maths.series import smoothstep
from takewright.motion import Motion


class Glide:
    """The difference between two motions of one frame, which is added to the later frames less and less."""

    def __init__(self, old: Motion, new: Motion) -> None:
        shared = min(len(old.skeleton.names), len(new.skeleton.names))  # one may have fingers

        def pad(differences: Array) -> Array:
            return np.pad(differences, ((0, len(new.skeleton.names) - shared), (0, 0)))

        self._heads = pad(old.skeleton.heads[:shared] - new.skeleton.heads[:shared])
        self._tails = pad(old.skeleton.tails[:shared] - new.skeleton.tails[:shared])
        # Each bone is turned by itself, about its own axes. Joint by joint, a new twist would swing the whole limb.
        self._turns = pad(to_rotvec(new.world_rotations[0, :shared].swapaxes(1, 2) @ old.world_rotations[0, :shared]))
        self._root = old.root - new.root
        self.seconds = 0.0

    def apply(self, motion: Motion) -> Motion:
        share = 1 - smoothstep(np.array(self.seconds / FOLLOW.glide))
        if not share:
            return motion
        skeleton = motion.skeleton
        heads, tails = skeleton.heads + share * self._heads, skeleton.tails + share * self._tails
        turns = from_rotvec(share * self._turns)
        rotations = motion.rotations @ turns
        rotations[:, 1:] = turns[skeleton.parents[1:]].swapaxes(1, 2) @ rotations[:, 1:]
        skeleton = replace(skeleton, heads=heads, tails=tails)
        return replace(motion, skeleton=skeleton, root=motion.root + share * self._root, rotations=rotations)
