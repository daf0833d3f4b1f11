"""Turns live poses into the values of a rig's properties, by the route that a take's keys go."""

import numpy as np

from takewright.baking.characters import make_character
from takewright.baking.keying import Keying, KeyTrack
from takewright.baking.rigs import Rig
from takewright.baking.tracks import Poses, make_whole_tracks
from takewright.baking.wiring import Wiring
from takewright.maths.quaternions import to_quaternions
from takewright.motion import Motion
from takewright.retargeting.prepared import PreparedCharacter


class LiveRig:
    def __init__(self, rig: Rig) -> None:
        """Raises a TakewrightError if the rig cannot be read as a person."""
        self._rig = rig
        self._character = make_character(rig)
        self._bone_count = 0  # of the actor

    def make_tracks(self, pose: Motion) -> list[KeyTrack]:
        """Each holds one value."""
        if len(pose.skeleton.names) != self._bone_count:
            self._prepare(pose)
        played = self._prepared.retarget(pose)
        own = self._wiring.make_channels(played.root, to_quaternions(played.rotations).swapaxes(0, 1))
        channels, switches = self._wiring.complete(own, own)
        return make_whole_tracks(Poses(np.zeros(1), channels, self._rig.scale, switches), Keying(start=0, step=1))

    def _prepare(self, pose: Motion) -> None:
        self._prepared = PreparedCharacter(self._character, pose)
        pairs = dict(self._character.bone_map or {})
        self._wiring = Wiring(self._rig, self._prepared.skeleton, pairs, self._prepared.driven)
        self._bone_count = len(pose.skeleton.names)
