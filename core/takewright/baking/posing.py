"""Where a rig's bones are under its keys, and the keys that put a bone in a given place."""

from collections.abc import Iterable, Mapping

import numpy as np

from takewright.arrays import Array, rotate, unrotate
from takewright.baking.rigs import Bone
from takewright.baking.tracks import Channel
from takewright.maths.quaternions import continuous_quaternions, from_quaternions


class RigPose:
    """Each bone's transform from its rest, in some frames. Constraints play no part, and bones are posed on demand.

    A point of a bone that rests at `point` is at `shifts + rotations @ point`. The name "" is the armature itself.
    """

    def __init__(self, parents: Mapping[str, str], channels: Iterable[Channel], count: int) -> None:
        self._parents = parents
        self._channels = {(channel.bone.name, channel.is_location): channel for channel in channels}
        self._known = {"": (np.broadcast_to(np.eye(3), (count, 3, 3)), np.zeros((count, 3)))}

    def rotations(self, name: str) -> Array:
        """(frames, 3, 3)"""
        return self._transform(name)[0]

    def locate(self, name: str, point: Array | list[float]) -> Array:
        """(frames, 3): where the bone takes a point from its rest."""
        rotations, shifts = self._transform(name)
        return shifts + rotations @ np.asarray(point)

    def head(self, bone: Bone) -> Array:
        return self.locate(bone.name, bone.head)

    def place(self, bone: Bone, rotations: Array, head: Array) -> None:
        """Puts the bone there, whatever its parent does. Its children must not have been asked for yet."""
        self._known[bone.name] = rotations, head - rotations @ np.asarray(bone.head)

    def make_channels(self, bone: Bone, parent: str, rotations: Array, head: Array) -> list[Channel]:
        """Its rotation, and its location unless it cannot travel, with which it is there as a child of `parent`."""
        above = self.rotations(parent)
        own = above.swapaxes(1, 2) @ rotations if bone.inherits_rotation else rotations
        channels = [Channel(bone, continuous_quaternions(own))]
        if not bone.connected:
            channels.append(Channel(bone, unrotate(above, head - self.locate(parent, bone.head))))
        return channels

    def _transform(self, name: str) -> tuple[Array, Array]:
        if name not in self._known:
            rotations, shifts = self._transform(self._parents.get(name, ""))
            if location := self._channels.get((name, True)):
                shifts = shifts + rotate(rotations, location.values)
            if rotation := self._channels.get((name, False)):
                turned = rotations @ from_quaternions(rotation.values)
                shifts = shifts + (rotations - turned) @ np.asarray(rotation.bone.head)
                rotations = turned
            self._known[name] = rotations, shifts
        return self._known[name]


def overlay(channels: Iterable[Channel], others: Iterable[Channel]) -> list[Channel]:
    """The `others` join the channels, each in place of the one for the same bone and property."""
    return list({(one.bone.name, one.is_location): one for one in (*channels, *others)}.values())
