"""How a body's motion reaches one armature: which bones are keyed, and what its hierarchy and constraints need."""

from takewright.arrays import Array
from takewright.baking import rigify
from takewright.baking.controls import Controls
from takewright.baking.posing import RigPose, overlay
from takewright.baking.rigs import Rig, lineage
from takewright.baking.tracks import Channel
from takewright.motion import Skeleton

Switches = dict[tuple[str, str], float]  # by bone and data path


class Wiring:
    """It is the same for any motion.

    Args:
        skeleton: The rig's bones that carry the body.
        pairs: Our bone names, each with the rig's.
        driven: The bones that have data.
        root: The bone that carries the travel, if one does.
    """

    def __init__(self, rig: Rig, skeleton: Skeleton, pairs: dict[str, str], driven: list[str], root: str = "") -> None:
        self._skeleton, self._root, self._is_rigify = skeleton, root, rig.is_rigify
        self.bones = {bone.name: bone for bone in rig.bones}
        self.joints = {ours: self.bones[theirs] for ours, theirs in pairs.items() if theirs}
        self._rig_parents = rig.find_parents()
        # A bone that does not turn with its parent has to be turned, even if it only carries others.
        carriers = {name for one in driven for name in lineage(self._rig_parents, one)}
        hinges = [name for name in skeleton.names if name in carriers and not self.bones[name].inherits_rotation]
        self._keyed = list(dict.fromkeys([skeleton.names[0], *driven, *hinges]))
        self.parents = self._rig_parents | self._find_body_parents()
        # Rigify's controls follow one another through constraints.
        rehung = [] if self._is_rigify else self._keyed[1:]
        self.detached = {name for name in rehung if self.parents[name] != self._rig_parents[name]}
        self._controls = None if self._is_rigify else Controls(self.bones, self.parents, self._keyed, self.joints)

    def make_channels(self, root: Array, quaternions: Array) -> list[Channel]:
        """The body's own, from the places (frames, 3) of its top bone and from `quaternions` (bones, frames, 4)."""
        skeleton = self._skeleton
        travel = Channel(self.bones[skeleton.names[0]], root - skeleton.heads[0])
        return [travel, *(Channel(self.bones[name], quaternions[skeleton.names.index(name)]) for name in self._keyed)]

    def pose(self, channels: list[Channel], count: int) -> RigPose:
        return RigPose(self.parents, channels, count)

    def complete(self, channels: list[Channel], shown: list[Channel]) -> tuple[list[Channel], Switches]:
        """The `channels` with all that the rig needs to show them. `shown` is what corrections make of them."""
        count = len(channels[0].values)
        body, whole = self.pose(shown, count), self.pose(shown, count)
        if self._controls:
            of_controls = self._controls.make_channels(body, whole)
            switched_off = self._controls.list_switched_off(body, self._list_carriers())
            switches = {(bone, f"{path}.enabled"): 0.0 for bone, path in switched_off}
        else:
            of_root = [one for one in channels if one.bone.name == self._root]
            of_controls = rigify.key_ik_controls(self.bones, body, self.pose(of_root, count))
            switches = rigify.set_switches(self.bones)
        return overlay(channels, self._key_detached(channels, shown, whole)) + of_controls, switches

    def list_staging(self) -> list[str]:
        """The bones above the body, with which the artist may place it."""
        return list(lineage(self.parents, self.parents[self._keyed[0]]))

    def _find_body_parents(self) -> dict[str, str]:
        """For the keyed bones that the rig does not hang where a body has them, as a spine beside the pelvis."""
        skeleton = self._skeleton
        in_body = {name: skeleton.names[at] for name, at in zip(skeleton.names[1:], skeleton.parents[1:], strict=True)}

        def find_keyed_above(parents: dict[str, str], name: str) -> str:
            return next((one for one in lineage(parents, parents.get(name, "")) if one in self._keyed), "")

        parents = {}
        for name in self._keyed[1:]:
            if (above := find_keyed_above(in_body, name)) != find_keyed_above(self._rig_parents, name):
                parents[name] = above
        if self._root and self._root not in lineage(self._rig_parents, self._keyed[0]):
            parents[self._keyed[0]] = self._root
        return parents

    def _list_carriers(self) -> set[str]:
        """The bones that are keyed, and those between them."""
        above_keyed = {name for one in self._keyed for name in lineage(self._rig_parents, one)}
        return above_keyed.difference(self.list_staging()).union(filter(None, [self._root]))

    def _key_detached(self, channels: list[Channel], shown: list[Channel], whole: RigPose) -> list[Channel]:
        """The channels of bones that the rig does not carry as a body would. `whole` has its controls in place."""
        keyed = []
        for name in self._keyed:
            bone = self.bones[name]
            is_elsewhere = name in self.detached
            if is_elsewhere or not bone.inherits_rotation:
                own = [one for one in channels if one.bone is bone]
                pose = self.pose(overlay(shown, own), len(own[0].values))
                parent = self._rig_parents[name] if is_elsewhere else self.parents[name]
                placed = whole.make_channels(bone, parent, pose.rotations(name), pose.head(bone))
                keyed += placed if is_elsewhere else placed[:1]
        return keyed
