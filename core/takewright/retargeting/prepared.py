"""Retargets poses one at a time, as they stream in. Rotations are copied: no foot is locked, nor any contact kept."""

import numpy as np

from takewright.feet.soles import Soles
from takewright.humanoid.hierarchy import connect
from takewright.humanoid.mapping import Humanoid
from takewright.motion import Contacts, Motion, Skeleton
from takewright.retargeting.character import Character
from takewright.retargeting.pairing import find_hips
from takewright.retargeting.transfer import copy_rotations, copy_world_rotations, set_from_world
from takewright.retargeting.twist import find_twisting_segments, share_twist

_NO_CONTACTS = Contacts(np.zeros((1, 4), bool), np.zeros((1, 4, 3)), floor=0.0)


class PreparedCharacter:
    """All that is the same for every pose is worked out once, from a `first` one.

    A pose is a motion of one frame, on a solved actor's skeleton. The bones' lengths may change, but not their number.
    """

    def __init__(self, character: Character, first: Motion) -> None:
        self._posture = character.posture
        self._source = _measure_actor(first.skeleton)
        self._target = Soles.from_body(connect(Humanoid.from_skeleton(character.skeleton, character.bone_map)))
        self.skeleton = self._target.body.skeleton
        self._segments = find_twisting_segments(self._target.body) if character.twist else []
        self._scale = self._target.hip_height / self._source.hip_height
        # Fingers with no data keep the relaxed pose that they get here.
        self._first, driven = copy_rotations(first, _NO_CONTACTS, self._source, self._target, self._posture)
        twisted = share_twist(self.skeleton, self._segments, self._first.copy())
        self.driven = [self.skeleton.names[bone] for bone in sorted({*driven, *twisted})]

    def retarget(self, pose: Motion) -> Motion:
        """The floor is at zero, and travel is scaled about the origin by the ratio of the hips' heights."""
        if pose.skeleton is not self._source.body.skeleton:
            self._source = _measure_actor(pose.skeleton)
            self._scale = self._target.hip_height / self._source.hip_height
        rotations = self._first.copy()
        set_from_world(rotations, self.skeleton, copy_world_rotations(pose, self._source, self._target, self._posture))
        share_twist(self.skeleton, self._segments, rotations)
        at_origin = Motion(self.skeleton, np.zeros((1, 3)), rotations, pose.rate)
        root = self._scale * find_hips(pose, self._source.body) - find_hips(at_origin, self._target.body)
        return Motion(self.skeleton, root, rotations, pose.rate)


def _measure_actor(skeleton: Skeleton) -> Soles:
    return Soles.from_body(Humanoid(skeleton, {name: bone for bone, name in enumerate(skeleton.names)}))
